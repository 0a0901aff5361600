import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from kernelopt import tune


def test_importance_follows_known_effects_and_noise_is_at_zero():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 4)), columns=["noise", "wavy", "strong", "weak"])
    frame["kind"] = rng.choice(["u", "v"], 600)
    frame["y"] = (
        3 * frame["strong"] + 1.4 * np.sin(3 * frame["wavy"]) + 4 * (frame["kind"] == "u") + 0.4 * frame["weak"]
    )
    frame["y"] += rng.normal(0, 0.3, 600)
    result = tune(frame, "y")
    assert list(result.importance) == ["strong", "kind", "wavy", "weak", "noise"]
    assert result.importance["strong"] == pytest.approx(np.sqrt(2 * 9 + 0.1) - 0.32, rel=0.15)
    low, high = result.importance_intervals["noise"]
    assert low <= 0 <= high < 0.02 and result.importance_intervals["weak"][0] > 0
    held_out, X = result.held_out, pd.get_dummies(frame.drop(columns="y"))
    assert result.summary()["coverage"] == held_out["actual"].between(held_out["lower"], held_out["upper"]).mean()
    line = LinearRegression().fit(X.drop(held_out.index), frame["y"].drop(held_out.index))
    assert result.summary()["linear"]["r2"] == pytest.approx(
        line.score(X.loc[held_out.index], held_out["actual"]), 1e-3
    )


def test_collinear_spectral_columns_count_together():
    rng, bands = np.random.default_rng(0), np.arange(100)
    amounts = rng.normal(size=(200, 3))
    spectra = amounts @ np.exp(-(((bands - [[15], [50], [85]]) / 14) ** 2)) + rng.normal(0, 0.01, (200, 100))
    importance = tune(pd.DataFrame(spectra).add_prefix("nm").assign(y=amounts[:, 1]), "y", evals=40).importance
    assert importance["nm50"] > 0.5 > 5 * importance["nm15"]


def test_age_and_cement_lead_for_concrete(data_folder):
    assert set(list(tune(data_folder / "data" / "concrete.csv", "strength").importance)[:2]) == {"age", "cement"}


@pytest.mark.parametrize("learner", [None, "svm"])
def test_a_metric_is_tuned_for_and_leads(learner):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.normal(size=2400), "b": rng.normal(size=2400)})
    frame["y"] = np.where(frame["a"] + rng.normal(size=2400) > 2, "rare", "usual")
    plain, balanced = (
        tune(frame[:400], "y", test=frame[400:], learner=learner, evals=24, metric=each)
        for each in (None, "balanced_accuracy")
    )
    assert (
        balanced.report.headline.startswith("Balanced accuracy")
        and balanced.summary()["scoring"] == "balanced_accuracy"
    )
    assert balanced.scores["balanced_accuracy"] > plain.scores["balanced_accuracy"] + 0.1
    with pytest.raises(ValueError, match="'roc_auc'"):
        tune(frame, "y", metric="rmse")
