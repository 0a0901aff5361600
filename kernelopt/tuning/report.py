"""The words, tables and plots that describe a run of `tune`."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from kernelopt import plots
from kernelopt.kernels import Stationary, WeightedSum
from kernelopt.learners.blend import Blend, machines_in
from kernelopt.learners.cell_model import parts_of
from kernelopt.preparation.splits import has_rare_class
from kernelopt.report.page import Drawing, Report, Section, shown
from kernelopt.tuning.explanation import each_class, what_matters, where_it_errs
from kernelopt.tuning.importance import Importance
from kernelopt.tuning.run import Measured
from kernelopt.tuning.settings import Settings, in_command_terms, name_of


def floor_sentence(target: str) -> str:
    why = "is an amount (never negative, and skewed or often zero)"
    return f"{target} {why}, so predictions and their intervals stop at 0. --allow-negative lifts that."


def tune_report(outcome: Measured, settings: Settings, ranked: list[Importance], rows: pd.DataFrame) -> Report:
    study, choice, machines = outcome.study, outcome.choice, machines_in(outcome.model["learner"])
    problem = study.problem
    name = "rmse" if problem.task == "regression" else "roc_auc" if has_rare_class(problem) else "accuracy"
    name = settings.metric or name
    name = name if np.isfinite(outcome.scores[name].value) else "log_loss"  # the measured rows have one class only
    first = outcome.scores[name]
    number = "{:.1%}".format if first.metric.is_share else shown
    baseline = "Always predicting the most frequent class" if name == "accuracy" else "Guessing"
    baseline = "Always predicting the mean" if problem.task == "regression" else baseline
    verdict = "" if first.beats_baseline else " The model is not clearly better than that."
    summary = [
        f"Its 95% interval is {number(first.low)} to {number(first.high)}. "
        f"{baseline} gives {number(first.baseline)}.{verdict} "
        f"A linear model gives {number(outcome.linear_scores[name].value)}.",
        f"{_method(outcome, settings)} The saved model is fitted on all {len(problem.y):,} rows.",
    ]
    if name == "roc_auc" and not settings.metric:
        why = "A class is rare, so accuracy says little."
        summary.insert(1, f"{why} AUC is the chance that a class's row is rated above one of the other rows.")
    if outcome.random_scores:
        summary.append(
            f"The errors drift with {study.date!r}, so later rows give the figure. Rows held out at random give "
            f"{number(outcome.random_scores[name].value)}, which holds only within the period of the data."
        )
    if machines[0].get_params().get("floor") is not None:
        summary.append(floor_sentence(problem.target))
    notes = [*study.notes, *outcome.notes, *map(in_command_terms, choice.notes)]
    if not all(machine.converged_ for machine in machines):
        notes.append("The solver did not converge for the saved model.")
    if outcome.interrupted:
        notes.append("The search was interrupted, so these results are provisional. The same command resumes it.")
    tuning_score = f"{shown(choice.score)} ({_scoring_title(outcome)})"
    remarks = " ".join(map(in_command_terms, choice.remarks))
    which = "later" if study.splitter.cv == "time" else "new"
    return Report(
        title=f"Predicting {problem.target} from {name_of(settings.data)}",
        headline=f"{first.metric.title} on {which} rows: {number(first.value)}",
        summary=summary,
        tables={"Scores on rows that the search never saw": _score_table(outcome)},
        notes=notes,
        plots={},
        sections=[
            what_matters(outcome, ranked),
            *([] if study.classes is None else each_class(outcome, study.classes)),
            where_it_errs(outcome, rows),
            _the_search(outcome),
        ],
        details={
            "Model": _model_details(outcome, settings),
            "Settings": {
                "Task": problem.task,
                **({} if settings.blends else {"Optimizer": settings.optimizer_name, "Kernel": settings.kernel_name}),
                "Folds": choice.folds,
                "Seed": settings.seed,
                "Landmarks": machines[0].n_landmarks,
                "Rows in a cell": machines[0].cell_size,
                "Candidates tried": len(choice.trials["params"]),
                "Evaluations, with the gradient steps that fit widths": max(choice.trials["evaluations"]),
                "Search ended by": choice.stop_reason,
                "Winner's tuning score (optimistic)": tuning_score,
                **({"Remarks on the search": remarks} if remarks else {}),
            },
        },
        listings=settings.listings(),
    )


def _model_details(outcome: Measured, settings: Settings) -> dict[str, Any]:
    learner, machines = outcome.model["learner"], machines_in(outcome.model["learner"])
    if settings.blends:
        model: dict[str, Any] = {"Learner": f"A blend of {len(machines)} × {type(machines[0]).__name__}"}
    else:
        model = {"Learner": type(learner).__name__, **outcome.choice.params}
        if isinstance(kernel := learner.kernel_, Stationary) and kernel.per_feature:
            widths = zip(learner.feature_names_in_, kernel.gamma, strict=True)
            model["kernel__gamma"] = [f"{name}: {shown(gamma)}" for name, gamma in widths]
    model["Columns used"] = list(outcome.study.problem.columns)
    model["Rows kept as vectors"] = max(len(machine.support_) for machine in machines)
    if settings.select:
        model["Features selected"] = outcome.model[:-1].get_feature_names_out()
    if (scale := parts_of(machines[0].model_)[0].interval_scale) > 1:
        model["Intervals widened, to hold the measured rows, by"] = scale
    return model


def _member_row(member: dict[str, Any]) -> dict[str, str]:
    parts = member["kernel"] if isinstance(member["kernel"], dict) else {"Matérn": 1}
    kernel = " + ".join(f"{weight:.0%} {name}" for name, weight in parts.items() if weight >= 0.005)
    return {"Member": member["name"], "Weight": f"{member['weight']:.0%}", "Kernel": kernel}


def _scoring_title(outcome: Measured) -> str:
    return str(outcome.choice.scoring).replace("neg_", "minus the ").replace("_", " ")


def _method(outcome: Measured, settings: Settings) -> str:
    n_rows = len(outcome.held_out.rows)
    if settings.test is not None:
        return f"Measured on the {n_rows:,} rows of {name_of(settings.test)}."
    whole = f", holding out whole groups of {settings.group!r}" if settings.group else ""
    if outcome.method == "nested":
        return f"Measured by nested folds{whole}: each row was predicted by a model tuned and fitted without it."
    last = "the last " if outcome.study.splitter.cv == "time" else ""
    return f"Measured on {last}{n_rows:,} rows that the search never saw{whole}."


def _score_table(outcome: Measured) -> pd.DataFrame:
    scores = outcome.scores.values()
    rows = [(s.metric.title, s.value, f"{shown(s.low)} to {shown(s.high)}", s.baseline) for s in scores]
    table = pd.DataFrame(rows, columns=["Metric", "Model", "95% interval", "Baseline"])
    table["Linear"] = [score.value for score in outcome.linear_scores.values()]
    if outcome.random_scores:
        table["Random split"] = [score.value for score in outcome.random_scores.values()]
    return table


def _the_search(outcome: Measured) -> Section:
    learner, results = outcome.model["learner"], outcome.choice.trials
    if isinstance(learner, Blend):
        text = "The model is a weighted mean of these LS-SVMs. Each has a weighted sum of kernels."
        return Section(
            "What is in the blend", [text], [pd.DataFrame(map(_member_row, outcome.choice.params["members"]))]
        )
    drawings: dict[str, Drawing] = {}
    if isinstance(learner.kernel_, WeightedSum):
        drawings["The weight of each kernel in the sum."] = partial(plots.plot_kernel_weights, learner)
    drawings[f"The search's progress. Its score is {_scoring_title(outcome)}."] = partial(
        plots.plot_convergence, results
    )
    if results["params"][0]:
        drawings["The candidates that the search tried on all its rows."] = partial(plots.plot_scores, results)
    return Section("The search", plots=drawings)
