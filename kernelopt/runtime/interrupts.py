"""Let a search pause or abandon a solver that is in the middle of its work."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Cancelled(BaseException):
    """Unwinds abandoned work. Not an `Exception`, so that it is never recorded as a candidate's failure."""


class Gate:
    """The switch through which one thread controls the work of another."""

    def __init__(self) -> None:
        self.cancelled = False
        self.may_pause = True
        self.open = threading.Event()
        self.open.set()

    def cancel(self) -> None:
        self.cancelled = True
        self.open.set()


current_gate: ContextVar[Gate | None] = ContextVar("gate", default=None)


@contextmanager
def without_pausing() -> Iterator[None]:
    """For work that holds a lock, behind which a pause would stop everyone."""
    gate = current_gate.get() or Gate()
    gate.may_pause = False
    try:
        yield
    finally:
        gate.may_pause = True


def checkpoint() -> None:
    """Wait while this work is paused, and raise if it is cancelled. Long loops call this several times a second."""
    gate = current_gate.get()
    if gate is not None:
        if gate.may_pause and not gate.open.is_set():
            gate.open.wait()
        if gate.cancelled:
            raise Cancelled
