import json
from functools import partial

import numpy as np
import pandas as pd
import pytest

from kernelopt import KernelSearchCV, load, tune
from kernelopt.cli import main

QUICK = {"kernel": "rbf", "evals": 6}


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({
        "x": np.where(rng.random(330) < 0.1, np.nan, rng.normal(size=330)),
        "count": pd.array([None, *rng.integers(5, size=329)], dtype="Int64"),
        "kind": pd.Categorical(rng.choice(["soft", "hard", None], 330)),
        "line": pd.Categorical(rng.choice([10, 20, 30], 330)),
        "shop": pd.array(rng.choice(["a", "b", None], 330), dtype="string"),
        "wet": rng.random(330) < 0.5,
        "made": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.permutation(330), "D"),
    }, index=np.arange(330) * 2 + 1000)  # fmt: skip
    effects = frame["x"].fillna(0) + 2 * (frame["kind"] == "hard") + 3 * (frame["line"] == 20) + frame["wet"]
    return frame.assign(y=effects + rng.normal(0, 0.1, 330))


def test_a_dataframe_gives_what_its_file_gives_the_command(frame, tmp_path, capsys):
    result = tune(frame, target="y", **QUICK)
    assert capsys.readouterr() == ("", "")
    frame.to_csv(tmp_path / "data.csv", index=False)
    options = f"--kernel rbf --evals 6 --json --out {tmp_path}"
    with pytest.raises(SystemExit):
        main(f"tune {tmp_path}/data.csv --target y --categorical line {options}".split())
    printed = json.loads(capsys.readouterr().out)
    assert result.scores == pytest.approx(printed["test"]) and result.notes == printed["notes"]
    np.testing.assert_allclose(result.model.predict(frame), load(tmp_path / "model.kopt").predict(frame))
    assert result.scores["rmse"] < 0.3


def test_the_held_out_rows_go_by_the_frames_index(frame):
    result = tune(frame.assign(y=np.where(frame["y"] > 2, "high", "low")), "y", drop="made", cv=3, **QUICK)
    held_out = result.held_out
    assert list(held_out) == ["actual", "prediction", "probability_high", "probability_low"]
    assert ((frame.loc[held_out.index, "y"] > 2) == (held_out["actual"] == "high")).all()
    assert (held_out["actual"] == held_out["prediction"]).mean() == pytest.approx(result.scores["accuracy"])


def test_a_result_is_saved_as_the_commands_folder_and_replaced_only_by_force(frame, tmp_path):
    result = tune(frame[:250], "y", test=frame[250:], **QUICK)
    np.testing.assert_array_equal(result.held_out["prediction"], result.model.predict(frame[250:]))
    result.save(tmp_path / "out")
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "model.kopt",
        "report.html",
        "trials.csv",
        "held_out.csv",
    }
    assert "tune(frame, target=&#39;y&#39;" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    with pytest.raises(ValueError, match="force"):
        result.save(tmp_path / "out")
    result.save(tmp_path / "out", force=True)


def test_ctrl_c_is_raised(frame, monkeypatch):
    def interrupt(trials):
        raise KeyboardInterrupt

    monkeypatch.setattr("kernelopt.tuning.choice.KernelSearchCV", partial(KernelSearchCV, callbacks=[interrupt]))
    with pytest.raises(KeyboardInterrupt):
        tune(frame, "y", **QUICK)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": "kind"}, "'group'"),
        ({"learner": "svr"}, "'svm'"),
        ({"task": "regress"}, "'regression'"),
        ({"evals": 0}, "at least 1"),
    ],
)
def test_a_wrong_option_names_the_right_ones(frame, options, message):
    with pytest.raises(ValueError, match=message):
        tune(frame, "y", **options)
