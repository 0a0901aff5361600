"""`tune`, which the command calls too."""

from collections.abc import Callable
from contextlib import ExitStack
from os import PathLike
from typing import Any

import pandas as pd

from kernelopt.optimizers import optimizer_from
from kernelopt.runtime.checks import check_choice
from kernelopt.runtime.executors import Crew, working_with
from kernelopt.tuning.effort import choose_search_rows
from kernelopt.tuning.folder import OutputFolder
from kernelopt.tuning.result import FILES, TuneResult
from kernelopt.tuning.run import Tuning
from kernelopt.tuning.settings import OPTIONS, Settings
from kernelopt.tuning.study import prepare_study


def tune(data: pd.DataFrame | str | PathLike[str], target: str, **options: Any) -> TuneResult:
    """Tune a model on a table, measure it on rows that the search never saw, and fit it on all rows.

    Parameters
    ----------
    data : DataFrame or path
        Numbers, text, categories and gaps, as they come.
    target : str
    **options
        Those of `kernelopt tune`, with `_` for `-`: such as `group="batch"`, `drop=["id"]`, `cv="time"` or a DataFrame
        as `test`. With `out`, the result is saved there, and a run that was cut short resumes from there.
    """
    for name in options:
        check_choice("option", name, OPTIONS["tune"])
    return run(Settings.of({"data": data, "target": target, **options}), say=None)


def run(settings: Settings, say: Callable[..., None] | None) -> TuneResult:
    """With `say`, someone is watching: it gets the progress, and their first Ctrl-C leaves a provisional result."""
    optimizer_from(settings.optimizer_name)
    with ExitStack() as stack:
        folder = stack.enter_context(OutputFolder(settings.out, FILES, settings, say)) if settings.out else None
        study = prepare_study(settings)
        learner, n_rows = study.pipeline["learner"], len(study.problem.y)
        learner.check_memory(n_rows)  # of the last fit, which a search on a sample never meets
        study.splitter.search_rows, sample_notes = choose_search_rows(settings, n_rows)
        study.notes += sample_notes
        if folder:
            stack.enter_context(folder.resumable(settings.command_line("tune"), study.problem.hashes.tobytes()))
        if say:
            say(*(f"Note: {note}" for note in study.notes))
        stack.enter_context(working_with(Crew(settings.jobs, settings.scheduler, bool(say))))
        result = TuneResult(Tuning(study, settings, folder, say).run(), settings)
        if folder:
            folder.write(result.files())
            if not result.run.interrupted:
                folder.finish()
    return result
