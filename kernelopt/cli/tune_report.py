"""The words, tables and plots that describe a run of `kernelopt tune`."""

from functools import partial
from typing import Any

import pandas as pd

from kernelopt import plots
from kernelopt.cli.script import python_lines
from kernelopt.cli.settings import Settings
from kernelopt.cli.study import Study
from kernelopt.cli.terminal import in_command_terms
from kernelopt.cli.tuning import Outcome
from kernelopt.report.accuracy import Score
from kernelopt.report.page import Drawing, Report, shown


def learner_params(params: dict[str, Any]) -> dict[str, Any]:
    """Parameters under the names that the learner itself uses."""
    return {name.removeprefix("learner__"): value for name, value in params.items()}


def tune_report(study: Study, outcome: Outcome, settings: Settings) -> Report:
    problem, search, learner = study.problem, outcome.search, outcome.model["learner"]
    first = next(iter(outcome.scores.values()))
    number = shown if problem.task == "regression" else "{:.1%}".format
    baseline = "the mean" if problem.task == "regression" else "the most frequent class"
    verdict = "" if first.beats_baseline else " The model is not clearly better than that."
    notes = [*study.notes, *map(in_command_terms, search.notes_)]
    if not learner.converged_:
        notes.append("The solver did not converge for the saved model.")
    if outcome.interrupted:
        notes.append("The search was interrupted, so these results are provisional. The same command resumes it.")
    model = {"Learner": type(learner).__name__, **learner_params(search.best_params_)}
    if hasattr(learner, "feature_relevance_"):
        widths = zip(learner.feature_names_in_, learner.kernel_.gamma, strict=True)
        model["kernel__gamma"] = [f"{name}: {shown(gamma)}" for name, gamma in widths]
    model |= {"Columns used": list(problem.columns), "Rows kept as vectors": len(learner.support_)}
    if settings.select:
        model["Features selected"] = outcome.model[:-1].get_feature_names_out()
    tuning_score = f"RMSE {shown((-search.best_score_) ** 0.5)}" if problem.task == "regression" else search.best_score_
    return Report(
        title=f"Predicting {problem.target} from {settings.data.name}",
        headline=f"{first.metric.title} on new rows: {number(first.value)}",
        summary=[
            f"Its 95% interval is {number(first.low)} to {number(first.high)}. "
            f"Always predicting {baseline} gives {number(first.baseline)}.{verdict}",
            f"{_method(outcome, settings)} The saved model is fitted on all {len(problem.y):,} rows.",
        ],
        tables={"Scores on rows that the search never saw": _score_table(outcome.scores)},
        notes=notes,
        plots=_plots(study, outcome),
        details={
            "Model": model,
            "Settings": {
                "Task": problem.task,
                "Optimizer": settings.optimizer,
                "Kernel": settings.kernel,
                "Folds": settings.cv,
                "Seed": settings.seed,
                "Landmarks": learner.n_landmarks or "none: the fit is exact",
                "Candidates tried": len(search.cv_results_["params"]),
                "Evaluations, with the gradient steps that fit widths": max(search.cv_results_["evaluations"]),
                "Search ended by": search.stop_reason_,
                "Winner's tuning score (optimistic)": tuning_score,
            },
        },
        listings={
            "The command that repeats the run": settings.command_line("tune"),
            "The same in Python": python_lines(study, outcome, settings),
        },
    )


def _method(outcome: Outcome, settings: Settings) -> str:
    n_rows = len(outcome.actual)
    if settings.test:
        return f"Measured on the {n_rows:,} rows of {settings.test.name}."
    whole = f", holding out whole groups of {settings.group!r}" if settings.group else ""
    if outcome.method == "nested":
        return f"Measured by nested folds{whole}: each row was predicted by a model tuned and fitted without it."
    return f"Measured on {'the last ' * (settings.folds == 'time')}{n_rows:,} rows that the search never saw{whole}."


def _score_table(scores: dict[str, Score]) -> pd.DataFrame:
    rows = [(s.metric.title, s.value, f"{shown(s.low)} to {shown(s.high)}", s.baseline) for s in scores.values()]
    return pd.DataFrame(rows, columns=["Metric", "Model", "95% interval", "Baseline"])


def _plots(study: Study, outcome: Outcome) -> dict[str, Drawing]:
    learner, results = outcome.model["learner"], outcome.search.cv_results_
    pair = (outcome.actual, outcome.predicted)
    drawings: dict[str, Drawing] = {}
    if study.problem.task == "regression":
        caption = "Predicted against actual values, on rows that the search never saw."
        drawings[caption] = partial(plots.plot_predictions, *pair, name=study.problem.target)
    else:
        drawings["Classes of the rows that the search never saw."] = partial(plots.plot_confusion, *pair)
    if getattr(learner, "feature_relevance_", None):
        caption = "How quickly the model varies along each feature, not how much: a strong but linear effect ranks low."
        drawings[caption] = partial(plots.plot_feature_relevance, learner)
    if hasattr(learner.kernel_, "named_weights"):
        drawings["The weight of each kernel in the sum."] = partial(plots.plot_kernel_weights, learner)
    results = {**results, "params": [learner_params(each) for each in results["params"]]}
    unit = "minus the mean squared error" if study.problem.task == "regression" else "accuracy"
    drawings[f"The search's progress. Its score is {unit}."] = partial(plots.plot_convergence, results)
    if outcome.search.best_params_:
        drawings["The candidates that the search tried."] = partial(plots.plot_scores, results)
    return drawings
