import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kernelopt.fitness.collector import Collector
from kernelopt.fitness.tasks import FoldResult, FoldScores, Scope

SCORES = st.lists(st.integers(0, 3).map(float), min_size=5, max_size=5)


@given(SCORES, st.lists(SCORES, min_size=1, max_size=2), st.permutations(range(5)))
def test_a_race_ends_at_the_first_fold_behind_all_rivals_in_any_order_of_arrival(own, rivals, order):
    collector = Collector((1, 5), {7: Scope(rivals=np.array(rivals))})
    ((_, outcome),) = filter(None, (collector.add(FoldResult(7, k, FoldScores((own[k],)), 1.0)) for k in order))
    n_folds = next((n for n in range(1, 5) if all(sum(own[:n]) < sum(rival[:n]) for rival in rivals)), 5)
    np.testing.assert_array_equal(outcome.scores, own[:n_folds] + [np.nan] * (5 - n_folds))
    assert (outcome.is_estimate, outcome.seconds) == (n_folds < 5, n_folds)
