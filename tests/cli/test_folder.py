from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from kernelopt import KernelSearchCV, load
from kernelopt.tuning.folder import OutputFolder
from kernelopt.tuning.settings import Settings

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

        monkeypatch.setattr("kernelopt.tuning.choice.KernelSearchCV", partial(KernelSearchCV, callbacks=[callback]))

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


def test_a_last_fit_that_would_not_fit_in_memory_is_refused_before_the_search(kernelopt, frame, monkeypatch):
    monkeypatch.setattr("kernelopt.learners.base.fits_in_memory", lambda n_bytes: n_bytes < 16 * 300**2)
    ended = kernelopt(f"{TUNE} out --landmarks 0 --search-rows 60")
    ended.assert_refused("320 rows", "--landmarks")
    assert "Tuning" not in ended.err and not Path("out").exists()


def test_a_journal_with_trials_outlives_an_error_and_force(kernelopt, frame, stop_once):
    stop_once(MemoryError("No room."))
    kernelopt(f"{TUNE} out").assert_refused("No room")
    journal = Path("out/journal.db").read_bytes()
    assert kernelopt(f"{TUNE} out --seed 1 --force").code == 0
    assert Path("out/earlier-1/journal.db").read_bytes() == journal
    assert "Resuming" in kernelopt(f"{TUNE} out/earlier-1").err


def test_a_run_that_was_begun_with_other_scores_keeps_its_journal_and_goes_on(kernelopt, frame, stop_once, monkeypatch):
    stop_once(Killed)
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr("kernelopt.tuning.choice.choose_scoring", lambda *given: "r2")
        kernelopt(f"{TUNE} out")
    assert kernelopt(f"{TUNE} out").json["cv_score"] < 0
    assert Path("out/earlier-1/journal.db").exists()


COMMANDS = [
    TUNE,
    "compare data.csv --target y --repeats 2 --evals 3 --jobs 1 --out",
    "forecast data.csv --target y --horizon 2 --out",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_folder_in_use_or_out_of_reach_is_refused_at_once(kernelopt, frame, command):
    with OutputFolder(Path("out"), (), Settings(Path("data.csv"))):
        in_use = kernelopt(f"{command} out --force")
    in_use.assert_refused("Another run")
    out_of_reach = kernelopt(f"{command} data.csv/out")
    out_of_reach.assert_refused("Cannot write")
    assert len(in_use.err.splitlines()) == len(out_of_reach.err.splitlines()) == 1


@pytest.mark.parametrize("locked", ["model.kopt", "trials.csv", "report.html"])
def test_if_one_file_is_locked_none_changes(kernelopt, frame, monkeypatch, locked):
    def outputs():
        return {path.name: path.read_bytes() for path in Path("out").glob("*.*") if path.suffix not in (".db", ".txt")}

    def unless_locked(source, target, replace=Path.replace):
        if locked in (source.name, target.name):
            raise PermissionError(13, "In use by another process", locked)
        return replace(source, target)

    assert kernelopt(f"{TUNE} out --evals 3").code == 0
    before = outputs()
    monkeypatch.setattr(Path, "replace", unless_locked)
    kernelopt(f"{TUNE} out --evals 3 --seed 1 --force").assert_refused("No file was changed", locked)
    assert outputs() == before
