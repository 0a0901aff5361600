"""The output folder: who may write there and what, and what may be taken up again."""

import hashlib
import itertools
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import filelock

from kernelopt.search.journal_file import holds_trials
from kernelopt.tables.writing import refuse_replacing_inputs, replace_together
from kernelopt.tuning.settings import Settings

UNFINISHED = "unfinished.txt"
_LOCK = ".kernelopt.lock"
_JOURNAL = re.compile(r"journal(-target\d+)?(-fold\d|-later)?\.db(-wal|-shm|-journal)?")


@dataclass
class OutputFolder:
    """A folder, and the names of the files that a subcommand writes to it.

    Entering it claims it for this run, and stops before any work is done if the files could not be written.
    """

    path: Path
    names: tuple[str, ...]
    settings: Settings
    say: Callable[[str], None] | None = None

    def __enter__(self) -> Self:
        if self.path.exists() and not self.path.is_dir():
            raise ValueError(f"{self.path} is a file. --out takes a folder.")
        with ExitStack() as stack:
            for folder in reversed([each for each in (self.path, *self.path.parents) if not each.exists()]):
                stack.callback(_remove_if_empty, folder)
            try:
                self.path.mkdir(parents=True, exist_ok=True)
                stack.enter_context(filelock.FileLock(self.path / _LOCK, timeout=0))
            except filelock.Timeout:
                raise ValueError(f"Another run is writing to {self.path}. Let it end, or give another --out.") from None
            except OSError as error:
                raise OSError(f"Cannot write to {self.path}: {error.strerror}. Give another --out.") from error
            stack.callback(_remove_lock, self.path / _LOCK)
            refuse_replacing_inputs(self._taken(), self.settings.data, self.settings.test, self.settings.future)
            for path in self._taken():
                _refuse_locked(path)
            self._release = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._release.close()

    def refuse_overwriting(self) -> None:
        if self._taken() and not self.settings.force:
            raise ValueError(f"{self._taken()[0]} exists. Give --force to replace it, or --out for another folder.")

    def write(self, contents: dict[str, str | bytes]) -> None:
        """All the files change, or none."""
        replace_together({self.path / name: _as_bytes(content) for name, content in contents.items()})

    @contextmanager
    def resumable(self, command: str, *row_hashes: bytes) -> Iterator[None]:
        """Mark the folder as this run's until `finish`. The same command on the same rows resumes it."""
        digest = hashlib.sha256(b"".join(row_hashes)).hexdigest()[:16]
        marker, identity = self.path / UNFINISHED, f"{command}\ndata {digest}\n"
        if marker.is_file() and marker.read_bytes() == _as_bytes(identity):
            self._tell(f"Resuming the unfinished run in {self.path}.")
            try:
                yield
            except ValueError as error:
                raise ValueError(f"{error} To start afresh here, delete {marker} and give --force.") from error
            return
        self.refuse_overwriting()
        if (marker.exists() or self._journals()) and not self.settings.force:
            raise ValueError(
                f"{self.path} holds an unfinished run with other data or options; {UNFINISHED} there names them. "
                "Repeat that command to resume it, give --force to set it aside, or --out for another folder."
            )
        self.set_aside()
        self.write({UNFINISHED: identity})
        try:
            yield
        except (ValueError, MemoryError, ImportError, TimeoutError):
            if not any(holds_trials(path) for path in self._journals() if path.suffix == ".db"):
                for path in (*self._journals(), marker):  # they would only block the corrected command
                    path.unlink()
            raise

    def finish(self) -> None:
        """From now on the outputs are replaced only with --force."""
        (self.path / UNFINISHED).unlink(missing_ok=True)

    def set_aside(self, *journals: Path) -> None:
        """Move these journals, or else all of an earlier run, to a new folder inside this one."""
        if paths := journals or [*self._journals(), *self.path.glob(UNFINISHED)]:
            folder = next(each for n in itertools.count(1) if not (each := self.path / f"earlier-{n}").exists())
            folder.mkdir()
            for path in paths:
                path.rename(folder / path.name)
            self._tell(f"The trials of an earlier run were moved to {folder}.")

    def _tell(self, line: str) -> None:
        if self.say:
            self.say(line)

    def _taken(self) -> list[Path]:
        return [self.path / name for name in self.names if (self.path / name).exists()]

    def _journals(self) -> list[Path]:
        return [path for path in self.path.glob("journal*") if _JOURNAL.fullmatch(path.name)]


def _as_bytes(content: str | bytes) -> bytes:
    return content.encode(errors="surrogateescape") if isinstance(content, str) else content


def _refuse_locked(path: Path) -> None:
    try:
        path.open("rb+").close()
    except OSError as error:
        raise OSError(f"{path} cannot be replaced: {error.strerror}. Close it, or give another --out.") from error


def _remove_lock(path: Path) -> None:
    with suppress(OSError):  # Windows keeps an open file, which the lock then removes itself
        path.unlink()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
