import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from kernelopt import LSSVR, load, save

TUNE = "tune data.csv --target y --kernel rbf --evals 5 --out out"


def table_of(ended):
    assert ended.code == 0, ended.err
    return pd.read_csv(io.StringIO(ended.out))


def test_columns_match_by_name_and_every_row_keeps_its_place(kernelopt, frame):
    kernelopt(TUNE)
    Path("new.csv").write_text("KIND;B ;id;a\nsoft;50,5;007;0,5\nhard;;x;0,25\nnovel;40;z;-1\n")
    ended = kernelopt("predict out/model.kopt new.csv")
    table = table_of(ended)
    clean = pd.DataFrame({"a": [0.5, 0.25, -1], "b": [50.5, np.nan, 40], "kind": ["soft", "hard", "novel"]})
    assert list(table) == ["id", "prediction", "lower", "upper"]
    assert table["id"].tolist() == ["007", "x", "z"]
    np.testing.assert_allclose(table["prediction"], load("out/model.kopt").predict(clean), rtol=1e-14)
    assert (table["lower"] < table["prediction"]).all() and (table["prediction"] < table["upper"]).all()
    assert "'novel'" in ended.err and "less sure, in row 3" in ended.err
    assert list(table_of(kernelopt("predict out new.csv --no-intervals"))) == ["id", "prediction"]

    assert kernelopt("predict out new.csv --out result.csv").out == ""
    assert Path("result.csv").read_text() == ended.out
    kernelopt("predict out new.csv --out result.csv").assert_refused("--force")
    kernelopt("predict out new.csv --out new.csv --force").assert_refused("is an input")
    Path("new.csv").write_text("a,kind\n1,soft\n")
    kernelopt("predict out new.csv").assert_refused("no column 'b'")
    Path("new.csv").write_text("a,b,kind\nl.5,50,soft\n")
    kernelopt("predict out new.csv").assert_refused("row 2", "'l.5'")


@pytest.mark.parametrize("learner", ["lssvm", "svm", "rvm"])
def test_classes_come_with_probabilities(kernelopt, frame, learner):
    frame.assign(y=np.where(frame["a"] > 0, 7, -3)).to_csv("data.csv", index=False)
    kernelopt(f"{TUNE} --learner {learner}")
    table = table_of(kernelopt("predict out data.csv"))
    assert (table["prediction"] == table["y"]).mean() > 0.9
    assert ((table["probability_7"] > table["probability_-3"]) == (table["prediction"] == 7)).all()
    np.testing.assert_allclose(table["probability_7"] + table["probability_-3"], 1)


@pytest.mark.parametrize("named", [True, False])
def test_a_model_saved_from_python(kernelopt, frame, named):
    X = frame[["a", "id"]] if named else frame[["a", "id"]].to_numpy()
    model = LSSVR().fit(X, frame["y"])
    save(model, "mine.kopt")
    frame[["id", "a"] if named else ["a", "id"]].to_csv("new.csv", index=False)
    np.testing.assert_allclose(table_of(kernelopt("predict mine.kopt new.csv"))["prediction"], model.predict(X))


def test_a_file_that_is_no_model(kernelopt, frame):
    kernelopt("predict data.csv data.csv").assert_refused("data.csv", "not a kernelopt model")
    kernelopt("predict none.kopt data.csv").assert_refused("none.kopt")
