"""`kernelopt compare`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from sklearn.model_selection import TimeSeriesSplit

from kernelopt.cli.compare_report import Findings, OnOneFile, OnSeveralFiles
from kernelopt.cli.terminal import print_result, tell, tell_notes
from kernelopt.comparison import Comparison, ComparisonOverDatasets, compare
from kernelopt.comparison.entries import list_entries
from kernelopt.preparation.splits import FOLDS, has_rare_class
from kernelopt.report.page import figure_bytes
from kernelopt.tables.writing import refuse_replacing_inputs
from kernelopt.tuning.folder import OutputFolder
from kernelopt.tuning.settings import Settings, stem_of
from kernelopt.tuning.study import Study, prepare_study

_USUAL_EVALS = 50
_TABLES = [f"{name}.csv" for name in ("summary", "tests", "runs", "trials")]
_TABLES += [f"{name}.{kind}" for name in ("summary", "scores") for kind in ("md", "tex")]


def run(options: dict[str, Any]) -> None:
    files = _settings_by_file(options)
    first, *others = files.values()
    if first.folds == "loo" or (first.folds == "time" and first.group):
        raise ValueError("compare takes a number for --cv, or else --cv time without --group.")
    if first.test and others:
        raise ValueError("--test belongs to one file. Leave it out, or compare on one file at a time.")
    targets = [each.target for each in files.values()]
    always: dict[str, Any] = {"kernel": first.kernel, "target": targets if len(set(targets)) > 1 else first.target}
    command = first.command_line("compare", *(each.data for each in others), **always)
    figures = (OnSeveralFiles if others else OnOneFile).figure_names(list(files))
    names = (*_TABLES, *(f"{name}.{kind}" for name in figures for kind in ("png", "pdf")), "report.html")
    with OutputFolder(first.folder("comparison"), names, first, tell) as folder:
        refuse_replacing_inputs([folder.path / name for name in names], *(each.data for each in others))
        studies = {name: _studies(settings) for name, settings in files.items()}  # every mistake shows before any run
        main = {name: next(iter(each.values())) for name, each in studies.items()}
        notes = [f"{name}: " * bool(others) + note for name, study in main.items() for note in study.notes]
        with folder.resumable(command, *(study.problem.hashes.tobytes() for study in main.values())):
            tell_notes(notes)
            results = {name: _compare(studies[name], files[name], folder.path / "journal.db") for name in files}
            findings: Findings
            if others:
                findings = OnSeveralFiles(ComparisonOverDatasets(results), first)
            else:
                findings = OnOneFile(next(iter(results.values())), next(iter(main.values())), first)
            tell_notes(findings.result.notes)
            report = findings.report(notes + findings.result.notes, command)
            contents: dict[str, str | bytes] = {name: findings.table(name) for name in _TABLES}
            for name, draw in zip(figures, report.plots.values(), strict=True):
                contents |= {f"{name}.{kind}": image for kind, image in figure_bytes(draw, "png", "pdf").items()}
            folder.write(contents | {"report.html": report.html()})
            folder.finish()
        print_result(report, findings.summary(), folder.path, first.json)


def _settings_by_file(options: dict[str, Any]) -> dict[str, Settings]:
    """By a short name for each file."""
    paths: list[Path] = options["data"]
    targets = options["target"]
    if len(set(paths)) < len(paths):
        raise ValueError("A file is given twice. Each data set counts once.")
    if len(paths) > 1 and len(targets) not in (1, len(paths)):
        raise ValueError(f"Give one --target for all {len(paths)} files, or one for each in their order.")
    names = list(map(stem_of, paths))
    names = names if len(set(names)) == len(names) else list(map(str, paths))
    evals = options["evals"] or (None if options["time"] else _USUAL_EVALS)
    own_targets = targets if len(targets) == len(paths) else [targets] * len(paths)
    each_file = zip(names, paths, own_targets, strict=True)
    return {name: Settings.of(options | {"data": p, "target": t, "evals": evals}) for name, p, t in each_file}


def _names(text: str | None) -> list[str] | None:
    return None if text is None else [name.strip().lower() for name in text.split(",") if name.strip()]


def _studies(settings: Settings) -> dict[str, Study]:
    """One for each learner."""
    learners = _names(settings.learners) or [settings.learner_name]
    studies = {name: prepare_study(replace(settings, learner=name)) for name in learners}
    pipelines = {name: study.pipeline for name, study in studies.items()}
    if len(list_entries(pipelines, _names(settings.kernels), _names(settings.optimizers))[0]) < 2:
        raise ValueError("--optimizers, --learners or --kernels needs two names or more, such as ga,qpso.")
    return studies


def _scoring(study: Study) -> str:
    if study.problem.task == "regression":
        return "neg_mean_squared_error"
    return "neg_log_loss" if has_rare_class(study.problem) else "accuracy"


def _compare(studies: dict[str, Study], settings: Settings, journal: Path) -> Comparison:
    study = next(iter(studies.values()))
    comparison = compare(
        {name: each.pipeline for name, each in studies.items()},
        study.problem.X,
        study.problem.y,
        optimizers=_names(settings.optimizers),
        kernels=_names(settings.kernels),
        max_evals=settings.evals,
        max_time=settings.time,
        repeats=settings.repeats,
        scoring=_scoring(study),
        cv=TimeSeriesSplit(FOLDS) if settings.folds == "time" else settings.folds,
        groups=study.splitter.units if settings.group else None,
        test=(study.test.X, study.test.y) if study.test else 0.25,
        n_jobs=settings.jobs,
        random_state=settings.seed,
        journal=journal,
        verbose=1,
    )
    comparison.notes = [note for note in comparison.notes if note not in study.notes]
    return comparison
