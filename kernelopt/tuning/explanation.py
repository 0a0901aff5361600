"""The part of `tune`'s report that explains the model: what matters, how, and where it errs."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from kernelopt import plots
from kernelopt.report.page import Bar, Section, shown
from kernelopt.tables.text import listing
from kernelopt.tuning.importance import Importance, curves
from kernelopt.tuning.run import Measured

_MOST_LISTED, _N_WORST, _MOST_LINES = 15, 8, 5
_THRESHOLDS = (0.5, 0.3, 0.2, 0.1, 0.05, 0.02)


def what_matters(outcome: Measured, ranked: list[Importance]) -> Section:
    problem, classes = (
        outcome.study.problem,
        outcome.model["learner"].classes_ if outcome.study.classes is not None else (),
    )
    loss, largest = "RMSE" if problem.task == "regression" else "log loss", max(ranked[0].rise, 1e-300)
    digits = f"z,.{int(np.clip(2 - np.floor(np.log10(largest)), 0, 12))}f"
    rows = [
        (
            _named(each.columns),
            Bar(each.rise / largest, f"{each.rise:{digits}}"),
            f"{each.low:{digits}} to {each.high:{digits}}",
        )
        for each in ranked[:_MOST_LISTED]
    ]
    text = [
        f"How much the {loss} of the measured rows rises when a column is shuffled. If the interval reaches 0, the "
        "model does about as well without it. This shows what the model relies on, which need not be a cause."
    ]
    if any(len(each.columns) > 1 for each in ranked):
        text.append("Columns that go closely together are shuffled together, and count as one.")
    if len(ranked) > _MOST_LISTED:
        text.append(f"These are the first {_MOST_LISTED} of {len(ranked)}.")
    section = Section("What matters", text, [pd.DataFrame(rows, columns=["Column", f"Rise in {loss}", "95% interval"])])
    if found := curves(problem, outcome.model, ranked):
        counts = pd.Series(problem.y).value_counts().reindex(classes).to_numpy()
        lines = (
            [counts.argmin()]
            if len(classes) == 2
            else np.sort(np.argsort(-counts)[:_MOST_LINES])
            if len(classes)
            else [0]
        )
        name = (
            f"Probability of {classes[lines[0]]}"
            if len(classes) == 2
            else "Probability"
            if len(classes)
            else problem.target
        )
        by_column = {each.column: (each.values, each.means[:, lines]) for each in found}
        caption = "The mean prediction as one input changes, with the others as in real rows."
        section.plots[caption] = partial(
            plots.plot_responses, by_column, name, lines=[classes[k] for k in lines[: len(classes)]]
        )
    return section


def _named(columns: tuple[str, ...]) -> str:
    return ", ".join(columns) if len(columns) <= 4 else f"{columns[0]}, …, {columns[-1]} ({len(columns)} columns)"


def where_it_errs(outcome: Measured, rows: pd.DataFrame) -> Section:
    """`rows` is the table of `held_out.csv`."""
    found, classes, target = outcome.held_out, outcome.study.classes, outcome.study.problem.target
    section, pair = Section("Where it errs"), found.in_own_terms(classes)
    worst = rows[["actual", "prediction"]].reset_index().set_axis(["Row", "Actual", "Predicted"], axis=1)
    if classes is None:
        if found.coverage is not None:
            section.text.append(f"The 90% intervals held {found.coverage:.1%} of the {len(rows):,} measured rows.")
        section.plots["Predicted against actual values."] = partial(plots.plot_predictions, *pair, name=target)
        section.plots["The errors against the predictions."] = partial(plots.plot_residuals, *pair, name=target)
    else:
        worst["Probability of the actual class"] = np.exp(-found.losses).round(3)
        section.plots["Actual and predicted classes."] = partial(plots.plot_confusion, *pair)
    section.text.append(
        f"The table has the rows that were missed by most, which are worth a check. held_out.csv has all {len(rows):,}."
    )
    section.tables.append(worst.iloc[np.argsort(-found.losses, kind="stable")[:_N_WORST]])
    return section


def each_class(outcome: Measured, classes: pd.Index) -> list[Section]:
    actual, shares = outcome.held_out.actual, outcome.held_out.predicted
    is_own, is_said = (each[:, None] == np.arange(len(classes)) for each in (actual, shares.argmax(axis=1)))
    counts, hits = is_own.sum(axis=0), (is_own & is_said).sum(axis=0)
    areas = [
        roc_auc_score(own, share) if 0 < own.sum() < len(own) else np.nan
        for own, share in zip(is_own.T, shares.T, strict=True)
    ]
    table = {
        "Class": classes,
        "Rows": counts,
        "Recall": _percent(hits, counts),
        "Precision": _percent(hits, is_said.sum(axis=0)),
    }
    text = "Recall is the share of a class's rows that were found. Precision is how often naming it was right."
    overview = Section("Each class", [text], [pd.DataFrame(table | {"AUC": np.round(areas, 3)})])
    rare = int(np.where(counts > 0, counts, np.inf).argmin())
    own, share, name = is_own[:, rare], shares[:, rare], listing([classes[rare]])
    if len(classes) == 2:
        overview.plots[f"The probabilities of {name} can be trusted where the bars reach the line."] = partial(
            plots.plot_calibration, own, share
        )
    else:
        caption = "The probabilities of the predicted classes can be trusted where the bars reach the line."
        overview.plots[caption] = partial(plots.plot_calibration, (is_own & is_said).any(axis=1), shares.max(axis=1))
    flagged = share >= np.array(_THRESHOLDS)[:, None]
    caught, alarms = (flagged & own).sum(axis=1), (flagged & ~own).sum(axis=1)
    table = {
        "Flag from": [f"{each:.0%}" for each in _THRESHOLDS],
        "Caught": [f"{count:,} ({count / own.sum():.0%})" for count in caught],
        "False alarms": [f"{count:,} ({count / max((~own).sum(), 1):.0%})" for count in alarms],
        "Precision": _percent(caught, caught + alarms),
    }
    text = f"What flagging rows as {name} from a lower probability would catch of its {own.sum():,} rows, and cost."
    return [overview, Section("A lower threshold", [text], [pd.DataFrame(table)])]


def _percent(parts: np.ndarray, wholes: np.ndarray) -> list[str]:
    return [f"{part / whole:.1%}" if whole else shown(np.nan) for part, whole in zip(parts, wholes, strict=True)]
