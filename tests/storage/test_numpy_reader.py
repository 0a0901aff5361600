"""The reader in docs/model-file.md, on every kernel and learner."""

import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from kernelopt import LSSVC, LSSVR, RVC, RVR, SVC, SVR, save, tune
from kernelopt.kernels import RBF, Additive, Laplacian, Linear, Matern, Periodic, Polynomial, Sigmoid, Warped

PAGE = (Path(__file__).parents[2] / "docs" / "model-file.md").read_text(encoding="utf-8")
SOURCE = re.findall(r"```python\n(.*?)\nstored = ", PAGE[PAGE.index("## Predicting") :], re.DOTALL)[0]
exec(SOURCE, READER := {})
RNG = np.random.default_rng(0)
X, NEW = RNG.normal(5, 2, (80, 3)), RNG.normal(5, 2, (30, 3))
Y = np.sin(X[:, 0]) + X[:, 1] / 2
LABELS = np.array(["a", "b", "c", "d"])[np.digitize(Y, [1.5, 2.3, 3.1])]
KERNELS = [
    RBF([1, 0.2, 0.1]), Matern(nu=0.5), Matern([1, 2, 3]), Matern(nu=2.5), Laplacian([1, 0.5], columns=[2, 0]),
    Sigmoid(), Linear(), Polynomial() + Periodic(period=6, columns=[0]) * RBF() + Linear(columns=[1]),
    Warped(Matern(), [1, 2], [0, 0, 1], bends=np.linspace(0.5, 2, 42)) + Warped(Additive(), ranks=0.5, columns=[2]),
]  # fmt: skip


@pytest.fixture
def stored(tmp_path):
    def read_back(model):
        save(model, tmp_path / "model.kopt")
        return READER["read"](tmp_path / "model.kopt")

    return read_back


def test_the_reader_does_without_kernelopt():
    assert "kernelopt" not in SOURCE


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
@pytest.mark.parametrize("learner", [SVR(), LSSVR(floor=2.0), LSSVR(n_landmarks=20), RVR()], ids=str)
def test_quantities(stored, learner, kernel):
    learner = learner.with_params({"kernel": kernel}).fit(X, Y)
    model = stored(learner)["model_"]
    predicted = READER["quantities"](model, NEW)[:, 0]
    np.testing.assert_allclose(predicted, learner.predict(NEW), atol=1e-6)


@pytest.mark.parametrize("learner", [SVC(), SVC(n_landmarks=20)], ids=str)
def test_votes(stored, learner):
    model = stored(learner.fit(X, LABELS))["model_"]
    margins, points = READER["outputs"](model, NEW), np.zeros((len(NEW), 4))
    for margin, (first, second) in zip(margins.T, combinations(range(4), 2), strict=True):
        points[:, first] += (margin <= 0) - margin / 1000
        points[:, second] += (margin > 0) + margin / 1000
    np.testing.assert_array_equal(model["link"]["labels"][points.argmax(axis=1)], learner.predict(NEW))


@pytest.mark.parametrize("learner", [SVC(probability=True), LSSVC(probability=True)], ids=str)
def test_calibrated_probabilities(stored, learner):
    model = stored(learner.fit(X, Y > 2.3))["model_"]
    slope, offset = model["link"]["calibration"]
    np.testing.assert_allclose(expit(READER["outputs"](model, NEW) * slope + offset), learner.predict_proba(NEW)[:, 1:])


def test_moderated_probabilities(stored):
    learner = RVC(scale=False).fit(X, Y > 2.3)
    model = stored(learner)["model_"]
    (posterior,) = model["link"]["posteriors"]
    values, spread = READER["kernel_values"](model["kernel"], NEW, model["basis"]), posterior["spread"]
    variance = (((values[:, posterior["active"]] - spread["centre"]) @ spread["root"].T) ** 2).sum(1)
    log_odds = READER["outputs"](model, NEW)[:, 0] / np.sqrt(1 + np.pi * (variance + spread["at_centre"]) / 8)
    np.testing.assert_allclose(expit(log_odds), learner.predict_proba(NEW)[:, 1], atol=1e-7)


def test_the_model_of_a_table(stored):
    frame = pd.DataFrame(
        {"kind": RNG.choice(["u", "v"], 80), "a": np.where(X[:, 2] > 7, np.nan, X[:, 0]), "b": X[:, 1]}
    )
    pipeline = tune(frame.assign(y=Y), "y", evals=3, allow_negative=True).model
    (_, encoder), (_, learner) = stored(pipeline)["steps"]
    assert dict(encoder["columns"]) == {"kind": ["u", "v"], "a": "gaps", "b": None}
    numbers = frame[["a", "b"]].to_numpy()
    scaled = (np.where(np.isnan(numbers), encoder["median_"], numbers) - encoder["mean_"]) / encoder["scale_"]
    rows = np.c_[scaled, frame["a"].isna(), frame["kind"] == "u", frame["kind"] == "v"]
    weights = dict(learner["weights_"])
    parts = [weights[name] * READER["quantities"](member["model_"], rows)[:, 0] for name, member in learner["members_"]]
    np.testing.assert_allclose(sum(parts), pipeline.predict(frame), atol=1e-6)


@pytest.mark.parametrize("name", ["log", "sqrt"])
def test_a_transformed_target(stored, name):
    learner, far = LSSVR(Linear(), target_transform=name).fit(X, np.exp(Y)), 2 * NEW
    np.testing.assert_allclose(READER["quantities"](stored(learner)["model_"], far)[:, 0], learner.predict(far))
