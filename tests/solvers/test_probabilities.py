import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from kernelopt.solvers.probabilities import couple, fit_sigmoid


@given(st.lists(st.floats(0.01, 1), min_size=2, max_size=8))
def test_coupling_recovers_consistent_probabilities(sizes):
    probabilities = np.array(sizes) / sum(sizes)
    first, second = np.triu_indices(len(sizes), 1)
    log_odds = np.log(probabilities[second] / probabilities[first])
    np.testing.assert_allclose(couple(log_odds[None], len(sizes))[0], probabilities, atol=1e-8)


def test_the_sigmoid_finds_the_true_one_and_never_turns_round():
    rng = np.random.default_rng(0)
    margins = rng.normal(size=20000)
    positive = rng.random(20000) < expit(2 * margins - 1)
    assert fit_sigmoid(margins, positive, np.ones(20000)) == pytest.approx((2, -1), abs=0.06)
    assert 0 < fit_sigmoid(-margins, positive, np.ones(20000))[0] < 0.01
