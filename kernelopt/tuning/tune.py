"""`tune`, which the command calls too."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext
from os import PathLike
from typing import Any

import pandas as pd

from kernelopt.optimizers import optimizer_from
from kernelopt.runtime.checks import check_choice
from kernelopt.runtime.executors import Crew, working_with
from kernelopt.runtime.progress import progress_bar
from kernelopt.tuning.effort import choose_search_rows
from kernelopt.tuning.folder import OutputFolder
from kernelopt.tuning.result import FILES, TuneResult
from kernelopt.tuning.run import Tuning
from kernelopt.tuning.settings import OPTIONS, Settings
from kernelopt.tuning.several import SeveralResults
from kernelopt.tuning.study import Study, prepare_study


def tune(data: pd.DataFrame | str | PathLike[str], target: str | Sequence[str], **options: Any) -> Any:
    """Tune a model on a table, measure it on rows that the search never saw, and fit it on all rows.

    Parameters
    ----------
    data : DataFrame or path
        Numbers, text, categories and gaps, as they come.
    target : str or list of str
        Several each get a model, for which the others are no inputs.
    **options
        Those of `kernelopt tune`, with `_` for `-`: such as `group="batch"`, `drop=["id"]`, `cv="time"` or a DataFrame
        as `test`. With `out`, the result is saved there, and a run that was cut short resumes from there.

    Returns
    -------
    TuneResult, or for several targets SeveralResults
    """
    for name in options:
        check_choice("option", name, OPTIONS["tune"])
    return run(Settings.of({"data": data, "target": target, **options}, several_targets=True), say=None)


def run(settings: Settings, say: Callable[..., None] | None) -> Any:
    """With `say`, someone is watching: it gets the progress, and their first Ctrl-C leaves a provisional result."""
    optimizer_from(settings.optimizer_name)
    with ExitStack() as stack:
        folder = stack.enter_context(OutputFolder(settings.out, FILES, settings, say)) if settings.out else None
        studies = [(_study_for(each), each) for each in settings.for_each_target()]
        told = list(dict.fromkeys(note for study, _ in studies for note in study.notes))
        if folder:
            hashes = (study.problem.hashes.tobytes() for study, _ in studies)
            stack.enter_context(folder.resumable(settings.command_line("tune"), *hashes))
        if say:
            say(*(f"Note: {note}" for note in told))
        stack.enter_context(working_with(Crew(settings.jobs, settings.scheduler, bool(say))))
        results, interrupted = {}, False
        for number, (study, own) in enumerate(studies, 1):
            tuning = Tuning(study, own, folder, say, interrupted, "journal" + f"-target{number}" * (number > 1))
            outcome, interrupted = tuning.run(), tuning.interrupted
            with progress_bar("Explaining", patience=2.0) if say else nullcontext():
                results[study.problem.target] = TuneResult(outcome, own)
        result = SeveralResults(results, settings) if len(results) > 1 else next(iter(results.values()))
        if say:
            say(*(f"Note: {note}" for note in result.notes if note not in told))
        if folder:
            folder.write(result.files())
            if not interrupted:
                folder.finish()
    return result


def _study_for(settings: Settings) -> Study:
    study = prepare_study(settings)
    n_rows = len(study.problem.y)
    study.pipeline["learner"].check_memory(n_rows)  # of the last fit, which a search on a sample never meets
    study.splitter.search_rows, notes = choose_search_rows(settings, n_rows)
    study.notes += notes
    return study
