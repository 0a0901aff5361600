"""The output folder: what may be written there, and what may be taken up again."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from kernelopt.cli.settings import Settings
from kernelopt.cli.terminal import tell
from kernelopt.tables.writing import replacing

UNFINISHED = "unfinished.txt"
_JOURNAL = re.compile(r"journal(-fold\d)?\.db(-wal|-shm|-journal)?")


@dataclass
class OutputFolder:
    """A folder, and the names of the files that a subcommand writes to it."""

    path: Path
    names: tuple[str, ...]
    settings: Settings

    def refuse_overwriting(self) -> None:
        """Stop before any work is done if the outputs could not be written."""
        if self.path.exists() and not self.path.is_dir():
            raise ValueError(f"{self.path} is a file. --out takes a folder.")
        taken = [self.path / name for name in self.names if (self.path / name).exists()]
        refuse_replacing_inputs(taken, self.settings.data, self.settings.test, self.settings.future)
        if taken and not self.settings.force:
            raise ValueError(f"{taken[0]} exists. Give --force to replace it, or --out for another folder.")

    def write(self, contents: dict[str, str | bytes]) -> None:
        """Write every file in full before any takes its name."""
        self.path.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            for name, content in contents.items():
                scratch = stack.enter_context(replacing(self.path / name))
                scratch.write_bytes(_as_bytes(content))

    @contextmanager
    def resumable(self, identity: str) -> Iterator[None]:
        """Mark the folder as this run's until `finish`. A run of the same identity goes on from the journals."""
        marker = self.path / UNFINISHED
        if marker.is_file() and marker.read_bytes() == _as_bytes(identity):
            tell(f"Resuming the unfinished run in {self.path}.")
            try:
                yield
            except ValueError as error:
                raise ValueError(f"{error} To start afresh here, delete {marker} and give --force.") from error
            return
        self.refuse_overwriting()
        if (marker.exists() or self._journals()) and not self.settings.force:
            raise ValueError(
                f"{self.path} holds an unfinished run with other data or options; {UNFINISHED} there names them. "
                "Repeat that command to resume it, give --force to discard it, or --out for another folder."
            )
        is_new = not self.path.exists()
        self._discard()
        self.write({UNFINISHED: identity})
        try:
            yield
        except (ValueError, MemoryError, ImportError, TimeoutError):  # must not block the corrected command
            self._discard()
            if is_new:
                with suppress(OSError):
                    self.path.rmdir()
            raise

    def finish(self) -> None:
        """From now on the outputs are replaced only with --force."""
        (self.path / UNFINISHED).unlink(missing_ok=True)

    def _journals(self) -> list[Path]:
        return [path for path in self.path.glob("journal*") if _JOURNAL.fullmatch(path.name)]

    def _discard(self) -> None:
        for path in self._journals():
            path.unlink()
        self.finish()


def _as_bytes(content: str | bytes) -> bytes:
    return content.encode(errors="surrogateescape") if isinstance(content, str) else content


def refuse_replacing_inputs(outputs: list[Path], *inputs: Path | None) -> None:
    """Not even --force may write over a file that the command reads."""
    for output in outputs:
        if any(each and each.exists() and output.exists() and output.samefile(each) for each in inputs):
            raise ValueError(f"{output} is an input of this command. Give another --out.")
