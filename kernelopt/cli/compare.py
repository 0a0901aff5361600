"""`kernelopt compare`."""

from functools import partial
from typing import Any

import pandas as pd
from sklearn.model_selection import TimeSeriesSplit

from kernelopt.cli.folder import OutputFolder
from kernelopt.cli.settings import Settings
from kernelopt.cli.study import Study, prepare_study
from kernelopt.cli.terminal import print_result, tell_notes
from kernelopt.cli.tune_report import learner_params
from kernelopt.comparison import Comparison, compare
from kernelopt.preparation.splits import FOLDS
from kernelopt.report.page import Report, aligned, shown

_TABLES = ("summary", "tests", "runs", "trials")
_FILES = (*(f"{table}.csv" for table in _TABLES), "summary.md", "summary.tex", "report.html")


def run(settings: Settings) -> None:
    names = [name.strip() for name in settings.optimizers.split(",") if name.strip()]
    if len(names) < 2:
        raise ValueError("--optimizers needs two names or more, separated by commas, such as ga,qpso.")
    if settings.folds == "loo" or (settings.folds == "time" and settings.group):
        raise ValueError("compare takes a number for --cv, or else --cv time without --group.")
    folder = OutputFolder(settings.folder("comparison"), _FILES, settings)
    folder.refuse_overwriting()
    study = prepare_study(settings)
    tell_notes(study.notes)
    comparison = _compare(study, names, settings)
    tell_notes(comparison.notes)

    summary = comparison.summary()
    best = summary["mean_rank"].idxmin()
    report = _report(comparison, best, study, settings)
    contents = {f"{table}.csv": comparison.to_csv(table=table) for table in _TABLES}
    contents |= {"summary.md": comparison.to_markdown(), "summary.tex": comparison.to_latex()}
    folder.write({**contents, "report.html": report.html()})

    runs = comparison.runs[comparison.runs["entry"] == best]
    held_out = summary.loc[best, "test_score"]
    result = {
        "task": study.problem.task,
        "target": study.problem.target,
        "n_rows": len(study.problem.y),
        "best_optimizer": best,
        "best_params": learner_params(runs.loc[runs["cv_score"].idxmax(), "best_params"]),
        "cv_score": summary.loc[best, "cv_score"],
        "test": {"rmse": (-held_out) ** 0.5} if study.problem.task == "regression" else {"accuracy": held_out},
        "summary": summary.to_dict(orient="index"),
        "tests": comparison.tests().to_dict(orient="records"),
    }
    print_result(report, result, folder.path, settings.json)


def _compare(study: Study, names: list[str], settings: Settings) -> Comparison:
    options: dict[str, Any] = {"max_evals": settings.evals} | ({"test": study.test} if study.test else {})
    if settings.folds == "time":
        options["cv"] = TimeSeriesSplit(FOLDS)
    else:
        options["cv"] = settings.folds
        if settings.group or study.splitter.n_duplicates:
            options["groups"] = study.splitter.units
    return compare(
        study.pipeline,
        study.problem.X,
        study.problem.y,
        optimizers=names,
        repeats=settings.repeats,
        n_jobs=settings.jobs,
        random_state=settings.seed,
        verbose=1,
        **options,
    )


def _report(comparison: Comparison, best: str, study: Study, settings: Settings) -> Report:
    summary, tests = comparison.summary(), comparison.tests()
    against_best = tests[((tests["first"] == best) | (tests["second"] == best)) & tests["significant"]]
    beaten = [
        name for name in summary.index if name != best and name in {*against_best["first"], *against_best["second"]}
    ]
    verdict = f"significantly ahead of {', '.join(beaten)}" if beaten else "but by no significant margin"
    unit = "minus the mean squared error" if study.problem.task == "regression" else "accuracy"
    sentences = [
        f"Medians of {settings.repeats} runs of at most {settings.evals} evaluations. Scores are {unit}; greater is "
        "better. The tuning score is what the optimizers raise; the held-out score is what new rows can expect."
    ]
    if friedman := comparison.friedman():
        sentences.append(f"Friedman's test of any difference at all gives p = {shown(friedman.pvalue)}.")
    titles = {"entry": "Optimizer", "cv_score": "Tuning score", "test_score": "Held-out score"}
    titles |= {"mean_rank": "Mean rank", "reached_target": "Share within 1% of the best", "seconds": "Seconds"}
    pairs = {"first": "First", "second": "Second", "effect_size": "Effect for the first", "p_holm": "p (Holm)"}
    return Report(
        title=f"Optimizers compared on {study.problem.target} of {settings.data.name}",
        headline=f"{best} ranks first, {verdict}",
        summary=sentences,
        tables={"Summary": _titled(aligned(summary).reset_index(), titles), "Wilcoxon tests": _titled(tests, pairs)},
        notes=study.notes + comparison.notes,
        plots={
            "The best score so far against evaluations: median and quartiles.": comparison.plot,
            "The same against time.": partial(comparison.plot, "time"),
        },
        details={
            "Settings": {
                "Learner": type(study.pipeline["learner"]).__name__,
                "Kernel": settings.kernel,
                "Folds": settings.cv,
                "Seed": settings.seed,
            }
        },
        listings={"The command that repeats the run": settings.command_line("compare", kernel=settings.kernel)},
    )


def _titled(table: pd.DataFrame, titles: dict[str, str]) -> pd.DataFrame:
    return table[list(titles)].rename(columns=titles)
