from pathlib import Path

import numpy as np
import pytest

from kernelopt import load
from kernelopt.storage.archive import VERSION


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_file_of_every_version_still_gives_its_predictions(version):
    stored = load(Path(__file__).with_name(f"version{version}.kopt"))
    assert len(stored["models"]) >= 8
    for model, answers in zip(stored["models"], stored["answers"], strict=True):
        for method, expected in answers.items():
            if method == "predict_interval":  # a later release may calibrate them better
                np.testing.assert_allclose(
                    model.predict_interval(stored["X"]), expected, atol=np.ptp(expected, axis=0).mean() / 4
                )
                continue
            is_text = np.asarray(expected).dtype.kind == "U"
            check = np.testing.assert_array_equal if is_text else np.testing.assert_allclose
            check(getattr(model, method)(stored["X"]), expected)
    np.testing.assert_allclose(stored["forecaster"].forecast()["prediction"], stored["forecast"])
