import numpy as np
import pytest

from kernelopt.report.accuracy import random_blocks, score_predictions, time_blocks


def scores_of(actual, predicted, blocks, task="regression"):
    return score_predictions(actual, predicted, np.full(len(actual), actual[0]), blocks, task)


def test_values_and_baselines_follow_their_formulas():
    actual, predicted = np.array([1.0, 2, 3, 6]), np.array([1.0, 3, 3, 3])
    scores = score_predictions(actual, predicted, np.full(4, 3.0), np.arange(4), "regression")
    assert [score.value for score in scores.values()] == pytest.approx([2.5**0.5, 1, 1 - 10 / 14])
    assert [score.baseline for score in scores.values()] == pytest.approx([3.5**0.5, 1.5, 0])


def test_the_interval_of_a_mean_is_students():
    from scipy import stats

    errors = np.random.default_rng(0).exponential(size=30)
    score = scores_of(errors, np.zeros(30), np.arange(30))["mae"]
    assert (score.low, score.high) == pytest.approx(stats.ttest_1samp(errors, 0).confidence_interval())


def test_repeated_rows_do_not_narrow_the_interval():
    errors = np.random.default_rng(0).normal(size=20)
    once = scores_of(errors, np.zeros(20), random_blocks(np.arange(20)))["rmse"]
    often = scores_of(np.repeat(errors, 9), np.zeros(180), random_blocks(np.repeat(np.arange(20), 9)))["rmse"]
    assert (often.low, often.high) == pytest.approx((once.low, once.high))


def test_a_perfect_score_on_few_rows_is_uncertain():
    labels = np.array(["a", "b"] * 10, dtype=object)
    score = scores_of(labels, labels, time_blocks(20), "classification")["accuracy"]
    assert (score.value, score.low, score.high) == pytest.approx((1, 20 / (20 + 1.96**2), 1), abs=1e-4)
    assert score.beats_baseline
