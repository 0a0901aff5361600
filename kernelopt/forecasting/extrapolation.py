"""Let a forecast follow inputs far beyond those of the past."""

import numpy as np

from kernelopt.forecasting.recipe import Predict


def continued_linearly(predict: Predict, features: np.ndarray, target: np.ndarray) -> Predict:
    """`predict`, up to half a range outside the training `features`, and from there on their least-squares slopes.

    Out there a kernel would fade back to its mean, and a planned jump in an input would seem to do little or nothing.
    """
    spans = np.ptp(features, axis=0)
    low, high = features.min(axis=0) - spans / 2, features.max(axis=0) + spans / 2
    units = np.where(spans > 1e-12 * abs(features).max(axis=0), spans, np.inf)  # a constant has shown no effect
    slopes = np.linalg.lstsq((features - features.mean(axis=0)) / units, target - target.mean(), rcond=1e-3)[0] / units

    def continued(rows: np.ndarray) -> np.ndarray:
        nearest = rows.clip(low, high)
        return predict(nearest) + (rows - nearest) @ slopes

    return continued
