from dataclasses import replace

import numpy as np
import pytest

from kernelopt import LSSVR, RVR
from kernelopt.kernels import RBF


def rows(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 6))
    return X, np.sin(2 * X[:, 0]) + X[:, 5] / 2 + rng.normal(0, 0.15, n_rows)


@pytest.mark.parametrize(
    "learner", [RVR(), LSSVR(RBF(0.5), C=30, robust="huber"), LSSVR(C=30, n_landmarks=30)], ids=str
)
def test_intervals_hold_their_level_where_rows_are_summed_up_discounted_or_approximated(learner):
    X, y = rows(1000, 99)
    intervals = [learner.fit(*rows(200, seed)).predict_interval(X) for seed in range(6)]
    assert np.mean([(lower <= y) & (y <= upper) for lower, upper in intervals]) == pytest.approx(0.9, abs=0.035)


def test_weights_count_as_repeats_in_an_rvms_held_out_errors():
    (X, y), new = rows(120, 0), rows(20, 1)[0]
    kept = RVR(n_landmarks=10).fit(X, y, sample_weight=np.full(120, 4)).model_
    bars = kept.uncertainty
    repeated = replace(bars._take(np.repeat(np.arange(120), 4)), counts=np.ones(480))
    widths = [
        np.ptp(replace(kept, uncertainty=each).interval(kept.query(new), 0.8)[1:], axis=0) for each in (bars, repeated)
    ]
    np.testing.assert_allclose(*widths, rtol=0.1)
