"""The options of one run, in Python or of the command."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from enum import Enum
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias

if TYPE_CHECKING:
    from pandas import DataFrame

Source: TypeAlias = "Path | DataFrame"

_READING = ("sheet", "encoding", "decimal", "date_order")
_SEARCH = ("learner", "kernel", "evals", "seed", "jobs", "date", "drop", "keep")
_STUDY = (*_SEARCH, "cv", "group", "categorical", "select", "task", "test", "landmarks", "cell_size")
_FITTING, _FILES = ("optimizer", "time", "allow_negative"), (*_READING, "out", "force")
_SUGGESTING = ("level", "optimizer", "seed", "out", "force")
OPTIONS = {
    "tune": (*_STUDY, *_FITTING, "metric", "search_rows", "race", "scheduler", *_FILES),
    "predict": ("level", "intervals", "sheet", "encoding", "decimal", "out", "force"),
    "suggest": ("maximize", "minimize", "aim", "fix", "limit", "count", "target", "extrapolate", *_SUGGESTING),
    "compare": ("optimizers", "learners", "kernels", "repeats", "time", *_STUDY, *_FILES),
    "forecast": ("season", "lags", "future", "level", *_SEARCH, *_FITTING, *_FILES),
}
# These change how a run proceeds, never what it finds.
_INCIDENTAL = ("jobs", "scheduler", "out", "force", "json")


@dataclass(frozen=True)
class Settings:
    """Every option of every subcommand, under its own name. The defaults here are the command's defaults."""

    data: Source = Path()
    target: str = ""
    more_targets: Sequence[str] = ()
    model: Path = Path()
    learner: str | None = None
    kernel: str | None = None
    optimizer: str | None = None
    evals: int | None = None
    time: float | None = None
    landmarks: int | None = None
    cell_size: int | None = None
    search_rows: int | None = None
    cv: str = "5"
    group: str | None = None
    date: str | None = None
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    categorical: Sequence[str] = ()
    select: int | None = None
    task: str | None = None
    test: "Source | None" = None
    allow_negative: bool = False
    race: bool = False
    optimizers: str | None = None
    learners: str | None = None
    kernels: str | None = None
    repeats: int = 10
    metric: str | None = None
    maximize: bool = False
    minimize: bool = False
    aim: str | None = None
    fix: Sequence[str] = ()
    limit: Sequence[str] = ()
    count: int = 5
    extrapolate: bool = False
    horizon: int = 0
    season: int | None = None
    lags: int | None = None
    future: Path | None = None
    level: float = 0.9
    intervals: bool = True
    seed: int = 0
    jobs: int | None = None
    scheduler: str | None = None
    sheet: str | None = None
    encoding: str = "utf-8-sig"
    decimal: str | None = None
    date_order: str | None = None
    out: Path | None = None
    force: bool = False
    json: bool = False

    @classmethod
    def of(cls, options: dict[str, Any], several_targets: bool = False) -> Self:
        """From keywords, among which None means the default."""
        given = {name: _in_own_type(name, value) for name, value in options.items() if value is not None}
        first, *others = dict.fromkeys(given.pop("target", None) or [""])
        if others and not several_targets:
            raise ValueError(f"--target was given {1 + len(others)} times. Only `tune` takes several.")
        return cls(**given, target=first, more_targets=others or ())

    def for_each_target(self) -> list[Self]:
        """The other targets are no inputs. The time is shared."""
        targets = [self.target, *self.more_targets]
        if not self.more_targets:
            return [self]
        shared = replace(self, more_targets=(), time=self.time and self.time / len(targets))
        return [
            replace(shared, target=own, drop=[*self.drop, *(each for each in targets if each != own)])
            for own in targets
        ]

    @property
    def blends(self) -> bool:
        """Naming a learner, a kernel or an optimizer asks for a single model."""
        return self.learner is self.kernel is self.optimizer is None

    learner_name = property(lambda self: self.learner or "lssvm")
    kernel_name = property(lambda self: self.kernel or "auto")
    optimizer_name = property(lambda self: self.optimizer or "auto")

    @property
    def folds(self) -> int | str:
        """`--cv` as a number, "loo" or "time"."""
        if self.cv.lower() in ("loo", "time"):
            return self.cv.lower()
        if not self.cv.isdecimal() or int(self.cv) < 2:
            raise ValueError(f"--cv must be a number of folds from 2 up, loo or time, not {self.cv!r}.")
        return int(self.cv)

    def changed(self, *names: str) -> dict[str, Any]:
        """The options that differ from their defaults and bear on the result: those named, or else all."""
        changed = {
            each.name: value
            for each in fields(self)[1:]
            if (value := getattr(self, each.name)) is not each.default
            and (each.default is None or value != each.default)
            and (each.name in names if names else each.name not in _INCIDENTAL)
        }
        if others := changed.pop("more_targets", None):
            changed["target"] = [self.target, *others]
        return changed

    @property
    def reading(self) -> dict[str, Any]:
        """The keywords for `read_table`."""
        return self.changed(*_READING)

    def folder(self, suffix: str) -> Path:
        """The output folder."""
        return self.out or Path(f"{stem_of(self.data)}-{suffix}")

    def command_line(self, subcommand: str, *more_data: Source, **always: Any) -> str:
        """The command that repeats the run. `always` holds options whose default differs for this subcommand."""
        words = ["kernelopt", subcommand, *map(_word, (self.data, *more_data))]
        for name, value in (self.changed() | always).items():
            for each in value if isinstance(value, list) else [value]:
                words += [f"--{name.replace('_', '-')}", *([] if each is True else [_word(each)])]
        return shlex.join(words)

    def listings(self) -> dict[str, str]:
        return {
            "The command that repeats the run": self.command_line("tune"),
            "The same in Python": self._python_call(),
        }

    def _python_call(self) -> str:
        """The same for `tune` in Python. The user's text enters it only through `repr`."""
        data = _literal(self.data, "frame")
        arguments = "".join(f", {name}={_literal(value, name)}" for name, value in self.changed().items())
        return f"from kernelopt import tune\n\nresult = tune({data}{arguments})"


def _word(value: Any) -> str:
    return str(value) if isinstance(value, str | int | float | Path) else "FILE"


def _literal(value: Any, name_of_frame: str) -> str:
    value = str(value) if isinstance(value, Path) else value
    return repr(value) if isinstance(value, str | int | float | list) else name_of_frame


def name_of(source: Source) -> str:
    return source.name if isinstance(source, Path) else "the DataFrame"


def stem_of(source: Source) -> str:
    return Path(name_of(source).removesuffix(".gz")).stem


def _in_own_type(name: str, value: Any) -> Any:
    """Python may give a path as text, one column without a list, or the folds as a number."""
    if name in ("data", "test", "out") and isinstance(value, str | PathLike):
        return Path(value)
    if name in ("drop", "keep", "categorical", "fix", "limit", "target"):
        columns = [str(each) for each in ([value] if isinstance(value, str | int) else value)]
        return columns or ()
    return str(value) if name == "cv" or isinstance(value, Enum) else value


def in_command_terms(message: str) -> str:
    """A message of the library on one line, with options in place of Python's parameter names."""
    return re.sub(r"\b(n_landmarks|cell_size|max_time|max_evals|learner__)=?", _as_option, " ".join(message.split()))


def _as_option(match: re.Match[str]) -> str:
    options = {
        "n_landmarks": "--landmarks",
        "cell_size": "--cell-size",
        "max_time": "--time",
        "max_evals": "--evals",
        "learner__": "",
    }
    return options[match[1]] + " " * match[0].endswith("=")
