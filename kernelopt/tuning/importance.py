"""Which columns matter, by shuffling them in the held-out rows, and how the prediction follows them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.stats import rankdata
from sklearn.pipeline import Pipeline

from kernelopt.learners.partition import halves
from kernelopt.preparation.problem import Problem
from kernelopt.report.uncertainty import Sample
from kernelopt.tuning.measuring import Exam, losses_of

_TOGETHER = 0.85  # the mean rank correlation from which columns count as one
_MOST_GROUPS, _MOST_LINKED = 100, 500
_PREDICTIONS = 5000  # for all groups together
_FEWEST_ROWS, _MOST_ROWS, _MOST_SHUFFLES = 80, 1500, 5
_N_CURVES, _CURVE_POINTS, _CURVE_ROWS, _LARGEST_CURVE_GROUP = 4, 15, 25, 4


class Importance(NamedTuple):
    """The rise of the RMSE or the log loss when these columns are shuffled together, with its 95% interval."""

    columns: tuple[str, ...]
    rise: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Curve:
    """The mean prediction, or each class's mean probability, when a column takes each of the `values`."""

    column: str
    values: np.ndarray
    means: np.ndarray


def column_groups(problem: Problem) -> list[tuple[str, ...]]:
    """Shuffled alone, a column that others stand in for would look useless, and would make impossible rows."""
    numeric = np.array([name for name, kind in problem.columns.items() if not isinstance(kind, list)], object)
    others = [(name,) for name, kind in problem.columns.items() if isinstance(kind, list)]
    if len(numeric) < 2:
        return [(name,) for name in problem.columns]
    some = problem.X.iloc[:: 1 + len(problem.X) // _MOST_ROWS][numeric].to_numpy(float)
    ranks = np.nan_to_num(rankdata(some, axis=0, nan_policy="omit") - (np.isfinite(some).sum(axis=0) + 1) / 2)
    ranks /= np.linalg.norm(ranks, axis=0) + 1e-300
    if len(numeric) > _MOST_LINKED:
        return [tuple(numeric[np.sort(part)]) for part in halves(ranks.T, _MOST_GROUPS // 2)] + others
    tree = linkage(np.maximum(1 - abs(ranks.T @ ranks), 0)[np.triu_indices(len(numeric), 1)], "average")
    numbers = fcluster(tree, 1 - _TOGETHER, "distance")
    numbers = fcluster(tree, _MOST_GROUPS, "maxclust") if numbers.max() > _MOST_GROUPS else numbers
    return [tuple(numeric[numbers == number]) for number in pd.unique(numbers)] + others


def importances(problem: Problem, exams: list[Exam], units: np.ndarray, in_time: bool) -> list[Importance]:
    """Largest first. A column's values come from random training rows, and `units` are those of the exams' rows."""
    groups, rng, n_measured = column_groups(problem), np.random.default_rng(0), sum(len(exam.rows) for exam in exams)
    n_rows = min(n_measured, int(np.clip(_PREDICTIONS // len(groups), _FEWEST_ROWS, _MOST_ROWS)))
    n_shuffles = int(np.clip(min(_PREDICTIONS, 10 * len(problem.y)) // (len(groups) * n_rows), 1, _MOST_SHUFFLES))
    rows, plain, rises = [], [], []
    for exam in exams:
        chosen = np.sort(rng.permutation(len(exam.rows))[: -(-len(exam.rows) * n_rows // n_measured)])
        encoder, places = exam.model[0], exam.model[0].feature_places()
        own = np.tile(encoder.transform(exam.X.iloc[chosen]).to_numpy(), (n_shuffles, 1))
        donors = encoder.transform(problem.X.iloc[rng.integers(len(problem.y), size=len(own))]).to_numpy()
        masks = [np.isin(np.arange(own.shape[1]), np.concatenate([places[name] for name in each])) for each in groups]
        actual, losses = exam.held_out.actual[chosen], []
        for part in np.array_split(masks, 1 + len(masks) * own.size // 2**23):
            predicted = exam.answers(np.where(part[:, None], donors, own).reshape(-1, own.shape[1]))
            losses.append(losses_of(np.resize(actual, len(predicted)), predicted).reshape(len(part), n_shuffles, -1))
        rows.append(exam.rows[chosen])
        plain.append(exam.held_out.losses[chosen])
        rises.append(np.vstack(losses).mean(axis=1) - plain[-1])
    sample, loss = Sample(pd.factorize(units[np.concatenate(rows)])[0], in_time), np.concatenate(plain).mean()
    found = []
    for group, rise in zip(groups, np.hstack(rises), strict=True):
        ends = rise.mean() + np.array([0, -1, 1]) * min(sample.margin((rise - rise.mean()) / len(rise)), 1e300)
        ends = np.sqrt(np.maximum(loss + ends, 0)) - np.sqrt(loss) if problem.task == "regression" else ends
        found.append(Importance(group, *ends.tolist()))
    return sorted(found, key=lambda each: -each.rise)


def curves(problem: Problem, model: Pipeline, ranked: list[Importance]) -> list[Curve]:
    """Partial dependence for the leading columns. The others of a small group move along, as in real rows."""
    leading = [each.columns for each in ranked if each.low > 0 and len(each.columns) <= _LARGEST_CURVE_GROUP]
    X, found = problem.X, []
    background = np.argsort(problem.y, kind="stable")[
        ((np.arange(_CURVE_ROWS) + 0.5) / _CURVE_ROWS * len(X)).astype(int)
    ]
    for first, *others in leading[:_N_CURVES]:
        if isinstance(levels := problem.columns[first], list):
            counts = X[first].value_counts()
            donors = np.array([(X[first] == level).argmax() for level in counts.index[counts.index.isin(levels)][:8]])
        else:
            order = np.argsort(values := X[first].to_numpy(float))[: np.isfinite(values).sum()]
            inner = order[len(order) // 50 : len(order) - len(order) // 50]
            if len(set(values[inner])) > _CURVE_POINTS:
                inner = inner[np.linspace(0, len(inner) - 1, _CURVE_POINTS).astype(int)]
            donors = inner[np.unique(values[inner], return_index=True)[1]]
        rows = X.iloc[np.tile(background, len(donors))].reset_index(drop=True)
        rows[[first, *others]] = X.iloc[np.repeat(donors, len(background))][[first, *others]].reset_index(drop=True)
        answers = model.predict(rows) if problem.task == "regression" else model.predict_proba(rows)
        means = answers.reshape(len(donors), len(background), -1).mean(axis=1)
        found.append(Curve(first, X[first].to_numpy()[donors], means))
    return found
