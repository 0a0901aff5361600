import io
from pathlib import Path

import numpy as np
import openpyxl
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
    assert list(table) == ["id", "prediction", "lower", "upper", "warning"]
    assert table["id"].tolist() == ["007", "x", "z"]
    np.testing.assert_allclose(table["prediction"], load("out/model.kopt").predict(clean), rtol=1e-14)
    assert (table["lower"] < table["prediction"]).all() and (table["prediction"] < table["upper"]).all()
    assert "'novel'" in ended.err and "2 of 3 rows are doubtful" in ended.err
    assert list(table_of(kernelopt("predict out new.csv --no-intervals"))) == ["id", "prediction", "warning"]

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


def test_a_workbook_has_rounded_numbers_and_text_that_stays_text(kernelopt, frame):
    kernelopt(TUNE)
    frame.assign(id="=1+1", code="007").to_csv("new.csv", index=False)
    ended = kernelopt("predict out new.csv --out result.xlsx")
    header, first, *_ = openpyxl.load_workbook("result.xlsx").active.rows
    cells = {name.value: cell for name, cell in zip(header, first, strict=True)}
    assert [(cells[name].value, cells[name].data_type) for name in ("id", "code")] == [("=1+1", "s"), ("007", "s")]
    predicted = load("out/model.kopt").predict(frame)
    assert (cells["prediction"].value, cells["y"].value) == pytest.approx(
        (round(predicted[0], 3), frame["y"][0]), 1e-12
    )
    assert f"RMSE is {np.sqrt(np.mean((predicted - frame['y']) ** 2)):.4g}" in ended.err


def test_several_targets_share_a_file_and_are_no_inputs_of_each_other(kernelopt, frame):
    frame.assign(grade=np.where(frame["y"] > 101, "high", "low")).to_csv("data.csv", index=False)
    result = kernelopt(f"{TUNE} --target grade --json").json["targets"]
    assert [result[name]["features"] for name in ("y", "grade")] == [["a", "b", "kind"]] * 2
    assert result["y"]["test"] == kernelopt(f"{TUNE} --drop grade --out one --json").json["test"]
    table = table_of(ended := kernelopt("predict out data.csv"))
    assert {"prediction_y", "lower_y", "prediction_grade", "probability_high_grade", "warning"} < set(table)
    assert (
        load("out/model.kopt").predict(frame)["grade"] == table["prediction_grade"]
    ).all() and "are right" in ended.err
    assert pd.read_csv("out/held_out.csv")["target"].value_counts().to_dict() == {"y": 64, "grade": 64}
    kernelopt("suggest out --maximize").assert_refused("'y', 'grade'")
    found = table_of(kernelopt("suggest out --target y --minimize --fix kind=hard --limit a=-2:0 --count 2"))
    assert len(found) == 2 and found["a"][0] == pytest.approx(-np.pi / 4, abs=0.3) and set(found["kind"]) == {"hard"}
    kernelopt("suggest out --target y --minimize --fix kind").assert_refused("COL=VALUE")


def test_a_missing_model_is_named_with_the_remedy(kernelopt, frame):
    ended = kernelopt("predict nowhere.kopt data.csv")
    assert ended.code != 0
    assert "no model at nowhere.kopt" in ended.err and "kernelopt tune" in ended.err
