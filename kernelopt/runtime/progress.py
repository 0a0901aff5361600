"""A progress bar on standard error."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[..., None]
"""Takes the work that is done, its total, and optionally a remark."""


@contextmanager
def progress_bar(title: str, patience: float = 0.0) -> Iterator[Progress]:
    """It appears once the work has taken `patience` seconds."""
    from rich import progress
    from rich.console import Console

    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn(), "{task.description}")
    bars = progress.Progress(
        title, *columns, console=Console(stderr=True), redirect_stdout=False, redirect_stderr=False
    )
    bar, timer = bars.add_task("", total=None), threading.Timer(patience, bars.start)
    timer.start() if patience else bars.start()
    try:
        yield lambda done, total, remark="": bars.update(bar, completed=done, total=total, description=remark)
    finally:
        timer.cancel()
        if patience:
            timer.join()
        if bars.live.is_started:
            bars.stop()
