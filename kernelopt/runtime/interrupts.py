"""Let a search pause or abandon a solver that is in the middle of its work."""

import threading
from contextvars import ContextVar


class Cancelled(BaseException):
    """Unwinds abandoned work. Not an `Exception`, so that it is never recorded as a candidate's failure."""


class Gate:
    """The switch through which one thread controls the work of another."""

    def __init__(self) -> None:
        self.cancelled = False
        self.open = threading.Event()
        self.open.set()

    def cancel(self) -> None:
        self.cancelled = True
        self.open.set()


current_gate: ContextVar[Gate | None] = ContextVar("gate", default=None)


def checkpoint() -> None:
    """Wait while this work is paused, and raise if it is cancelled. Long loops call this several times a second."""
    gate = current_gate.get()
    if gate is not None:
        if not gate.open.is_set():
            gate.open.wait()
        if gate.cancelled:
            raise Cancelled
