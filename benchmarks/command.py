"""What surrounds a search: reading, model files, forecasts, comparisons, and the command from start to exit."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn import svm
from sklearn.datasets import make_friedman1
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.timing import Result, race, report, table, timed
from kernelopt import LSSVR, SVR, Forecaster, compare, load, save
from kernelopt.kernels import RBF
from kernelopt.tables import read_table

_PEER_SCRIPT = """
import sys, joblib, pandas
rows = pandas.read_csv(sys.argv[2])
rows[["y"]].assign(prediction=joblib.load(sys.argv[1]).predict(rows.drop(columns="y"))).to_csv(sys.argv[3], index=False)
"""


def _rows(n_rows: int, n_features: int) -> pd.DataFrame:
    X, y = make_friedman1(n_rows, n_features, noise=1, random_state=1)
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def _python(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def _read(path: Path) -> np.ndarray:
    cells = read_table(path, ["y"])
    return np.column_stack([cells.numbers(name) for name in cells.cells])


def _reading(folder: Path, quick: bool) -> Iterator[Result]:
    """The loss is the largest error in a number."""
    cases = [("long.csv", 100_000, 20), ("commas.csv", 100_000, 20), ("wide.csv", 72, 7_000), ("book.xlsx", 10_000, 20)]
    for name, n_rows, n_features in [("long.csv", 10_000, 20)] if quick else cases:
        path, rows = folder / name, _rows(n_rows, n_features)
        if path.suffix == ".xlsx":
            rows.to_excel(path, index=False)
            peer = partial(pd.read_excel, path, engine="calamine")
        else:
            form = {"sep": ";", "decimal": ","} if name == "commas.csv" else {}
            rows.to_csv(path, index=False, **form)
            peer = partial(pd.read_csv, path, **form)

        def error(read: object, written: np.ndarray = rows.to_numpy()) -> float:  # noqa: B008
            return abs(np.asarray(read) - written).max()

        yield race(f"{name}, {n_rows:,} × {n_features:,}", partial(_read, path), peer, "pandas", error, quick)


def _models(folder: Path, quick: bool) -> Iterator[Result]:
    """The same SVR on both sides. The loss is the RMSE of its predictions."""
    rows = _rows(500 if quick else 5_000, 20)
    X, y = rows.drop(columns="y"), (rows["y"] - rows["y"].mean()) / rows["y"].std(ddof=0)
    ours, theirs = SVR(RBF(0.05)).fit(X, y), make_pipeline(StandardScaler(), svm.SVR(gamma=0.05)).fit(X, y)
    our_file, their_file = folder / "model.kopt", folder / "model.joblib"

    def rmse(predicted: np.ndarray) -> float:
        return np.sqrt(np.mean((np.asarray(predicted) - np.resize(y, len(predicted))) ** 2))

    saves = partial(save, ours, our_file), partial(joblib.dump, theirs, their_file)
    yield race("save", *saves, "joblib", lambda _: np.nan, quick)
    loads = partial(load, our_file), partial(joblib.load, their_file)
    yield race("load", *loads, "joblib", lambda model: rmse(model.predict(X)), quick)

    data, our_out, their_out = folder / "new.csv", folder / "ours.csv", folder / "theirs.csv"

    def our_command() -> Path:
        _python("-m", "kernelopt", "predict", our_file, data, "--out", our_out, "--force")
        return our_out

    def their_script() -> Path:
        _python("-c", _PEER_SCRIPT, their_file, data, their_out)
        return their_out

    for n_rows in [50] if quick else [50, 10_000, 100_000]:
        rows.iloc[np.arange(n_rows) % len(rows)].to_csv(data, index=False)
        yield race(
            f"`kernelopt predict`, {n_rows:,} rows",
            our_command,
            their_script,
            "pandas, joblib and scikit-learn",
            lambda path: rmse(pd.read_csv(path)["prediction"]),
            quick or n_rows > 10_000,
        )


def _whole_jobs(folder: Path, quick: bool) -> dict[str, list[float]]:
    seconds = {}
    for n_rows, n_features in [] if quick else [(50, 5), (1_000, 10), (72, 7_000)]:
        _rows(n_rows, n_features).to_csv(folder / "tune.csv", index=False)
        tune = ["-m", "kernelopt", "tune", folder / "tune.csv", "--target", "y", "--out", folder / "out", "--force"]
        if not seconds:
            _python(*tune)  # compiles
        seconds[f"`kernelopt tune`, {n_rows:,} × {n_features:,}"] = timed(partial(_python, *tune))[0]

    steps = np.arange(3_000)
    series = 50 + 10 * np.sin(steps * np.pi / 6) + np.random.default_rng(0).normal(size=len(steps)).cumsum()
    Forecaster(horizon=2, max_evals=4).fit(series[:40])  # loads compiled code
    for n_values, horizon in [(100, 6)] if quick else [(100, 6), (500, 12), (3_000, 120)]:
        fit = partial(Forecaster(horizon=horizon).fit, series[:n_values])
        seconds[f"`Forecaster`, {n_values:,} values, horizon {horizon}"] = timed(fit)[0]

    rows, repeats = _rows(300, 10), 2 if quick else 10
    contest = partial(compare, LSSVR(), rows.drop(columns="y"), rows["y"], max_evals=50, random_state=0)
    run = partial(contest, repeats=repeats, n_jobs=1 if quick else None)
    seconds[f"`compare`, 4 optimizers × {repeats} runs × 50 evaluations, 300 rows"] = timed(run)[0]
    return {name: [value] for name, value in seconds.items()}


def command(quick: bool = False) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        report("Reading a table", _reading(folder, quick))
        report("Model files, and predicting from the command", _models(folder, quick))
        table("Whole jobs", ["seconds"], _whole_jobs(folder, quick))


if __name__ == "__main__":
    command()
