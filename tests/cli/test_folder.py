from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from kernelopt import KernelSearchCV, load

TUNE = "tune data.csv --target y --kernel rbf --optimizer random --evals 30 --json --out"


class Killed(BaseException):
    """Nothing catches it, as nothing would catch a kill."""


@pytest.fixture
def stop_once(monkeypatch):
    """Raise an exception in the next search, once it has some trials."""

    def arrange(exception):
        pending = [exception]

        def callback(trials):
            if pending and len(trials) >= 10:
                raise pending.pop()

        monkeypatch.setattr("kernelopt.cli.tuning.KernelSearchCV", partial(KernelSearchCV, callbacks=[callback]))

    return arrange


def trials(folder):
    return pd.read_csv(f"{folder}/trials.csv").filter(regex="param|score")


def test_only_force_replaces_a_finished_run_and_it_spares_other_files(kernelopt, frame):
    first = kernelopt(f"{TUNE} out").json
    Path("out/journal-notes.txt").write_text("mine")
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    kernelopt(f"{TUNE} out").assert_refused("--force")
    kernelopt(f"{TUNE} out --force --group kind").assert_refused("groups")
    assert Path("out/model.kopt").read_bytes() == before[Path("out/model.kopt")]
    assert kernelopt(f"{TUNE} out --force --seed 1").json["test"] != first["test"]
    assert Path("out/journal-notes.txt").read_text() == "mine"


def test_force_never_replaces_an_input(kernelopt, frame):
    Path("data.csv").rename("trials.csv")
    kernelopt("tune trials.csv --target y --out . --force").assert_refused("is an input")


def test_a_killed_run_is_resumed_by_the_same_command_alone(kernelopt, frame, stop_once):
    unbroken = kernelopt(f"{TUNE} unbroken").json
    stop_once(Killed)
    with pytest.raises(Killed):
        kernelopt(f"{TUNE} out")
    assert not Path("out/model.kopt").exists()
    kernelopt(f"{TUNE} out --seed 1").assert_refused("unfinished run")
    resumed = kernelopt(f"{TUNE} out --jobs 1")
    assert "Resuming" in resumed.err
    assert resumed.json["test"] == unbroken["test"]
    pd.testing.assert_frame_equal(trials("out"), trials("unbroken"))


@pytest.mark.parametrize("n_rows", [320, 60])
def test_ctrl_c_leaves_a_usable_result_that_can_be_completed(kernelopt, frame, stop_once, n_rows):
    frame[:n_rows].to_csv("data.csv", index=False)
    stop_once(KeyboardInterrupt)
    assert kernelopt(f"{TUNE} out").json["stop_reason"] == "interrupt"
    assert len(load("out/model.kopt").predict(frame)) == 320
    assert "provisional" in Path("out/report.html").read_text(encoding="utf-8")
    assert kernelopt(f"{TUNE} out").json["n_trials"] == 30
    kernelopt(f"{TUNE} out").assert_refused("--force")
