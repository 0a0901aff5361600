"""A progress bar on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[..., None]
"""Takes the work that is done, its total, and optionally a remark."""


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    from rich import progress
    from rich.console import Console

    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn(), "{task.description}")
    with progress.Progress(title, *columns, console=Console(stderr=True), redirect_stdout=False) as bars:
        bar = bars.add_task("", total=None)
        yield lambda done, total, remark="": bars.update(bar, completed=done, total=total, description=remark)
