"""Keep every finished trial, and find it again by its parameters and what it was scored on."""

import os
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from kernelopt.fitness.tasks import Outcome, Params, Scope
from kernelopt.search.fingerprint import describe, fingerprint
from kernelopt.search.journal_file import PLAN, JournalFile, plan_name
from kernelopt.search.trials import Trial
from kernelopt.version import __version__


class OtherSearchError(ValueError):
    """The journal holds work that was done with other data or settings."""


class Journal:
    """Trials belong to a context: the data, estimator, folds and scorer that decide their scores."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path, self._file = os.fspath(path), JournalFile(path)
        self._n_trials = 1 + max(map(int, self._of_kind("trial")), default=-1)
        self._prefix, self.close = "", self._file.close
        self._context: dict[str, Any]
        self.is_in_doubt = False  # whether the stored scores must pass `still_holds` before they are used

    def enter(self, settings: dict[str, Any]) -> None:
        """Take up the context of these settings. Other settings are a mistake, unless another release chose them."""
        variables: list[Any] = []
        prints = {name: fingerprint(value, variables) for name, value in settings.items()}
        self._plan = plan_name([prints.pop(name) for name in PLAN])
        self._context = {"release": __version__, "settings": prints, "variables": fingerprint(variables)}
        name, stored = max(self._of_kind("context").items(), key=lambda item: int(item[0]), default=("", self._context))
        changed = [key for key, value in prints.items() if stored["settings"].get(key) != value]
        self._is_own = stored["release"] == __version__
        if changed and (self._is_own or changed[0].startswith("data")):
            raise OtherSearchError(
                f"The journal {self._path} belongs to a search with other {', '.join(changed)}. "
                "Resume with the same data and settings, or name another file."
            )
        self._use(None if changed else name)
        # Most changes, as of a variable that holds a time limit, leave the scores as they are.
        self.is_in_doubt = not changed and stored != self._context

    def still_holds(self, pairs: list[tuple[Outcome, Outcome]]) -> bool:
        """Whether stored outcomes equal new ones. Another release's that do not are kept, but answer nothing more."""
        holds = all(np.allclose(old.by_scorer, new.by_scorer, 1e-5, 0, True) for old, new in pairs if not old.error)
        if not holds and self._is_own:
            raise ValueError(
                f"The scores in the journal {self._path} no longer hold: a variable or a function that the scorer or "
                "the estimator uses has changed. Change it back, or name another file."
            )
        if holds:
            self._file.add("context", self._name, self._context)
        else:
            self._use(None)
        self.is_in_doubt = False
        return holds

    def remember(self, name: str, compute: Callable[[], Any]) -> Any:
        """The JSON value that an earlier run stored under `name`, or else that of `compute()`, which is stored."""
        if not self.knows(name):
            self._file.add("value", self._prefix + name, compute())
        return self._file.entries["value", self._prefix + name]

    def knows(self, name: str) -> bool:
        return ("value", self._prefix + name) in self._file.entries

    def recall(self, name: str) -> Any:
        """What `keep` stored under `name`, or None."""
        return self._file.entries.get(("member", self._prefix + name))

    def keep(self, name: str, value: Any) -> None:
        """Write a member of a blend, which is finished work as a trial is."""
        self._file.add("member", self._prefix + name, value)
        self._file.save()

    def find(self, params: Params, scope: Scope) -> tuple[Outcome, float] | None:
        """A stored outcome, with the seconds into the search at which it came."""
        if not (entries := self._unclaimed and self._unclaimed.get((_rounded(describe(params)), _key(scope)))):
            return None
        entry = entries.pop(0)  # two candidates may have one description
        scores = np.array(entry["scores"])
        outcome = Outcome(
            scores, entry["seconds"], entry["converged"], entry["error"], bool(scope.key or np.isnan(scores).any())
        )
        return outcome, entry["elapsed"]

    def write(self, trial: Trial, scope: Scope) -> None:
        outcome = trial.outcome
        entry = {
            "context": self._name,
            "params": describe(trial.params),
            "scope": _key(scope),
            "elapsed": trial.elapsed,
        }
        entry |= {"seconds": outcome.seconds, "converged": outcome.converged, "error": outcome.error}
        self._file.add("trial", str(self._n_trials), entry | {"scores": outcome.by_scorer.tolist()})
        self._n_trials += 1
        self._file.save()

    def _use(self, name: str | None) -> None:
        """The stored context of that name, or else a new one."""
        self._name = name or str(len(self._of_kind("context")))
        if not name:
            self._file.add("context", self._name, self._context)
        self._prefix = f"{self._name} {self._plan} "
        self._unclaimed: dict[tuple[str, str], list[dict[str, Any]]] = {}
        for _, entry in sorted(self._of_kind("trial").items(), key=lambda item: int(item[0])):
            # A lack of memory says nothing of the candidate, so it gets another try.
            if entry["context"] == self._name and not str(entry["error"]).startswith("MemoryError"):
                self._unclaimed.setdefault((_rounded(entry["params"]), entry["scope"]), []).append(entry)

    def _of_kind(self, wanted: str) -> dict[str, Any]:
        return {name: value for (kind, name), value in self._file.entries.items() if kind == wanted}


def _key(scope: Scope) -> str:
    """A race's outcomes answer only a race."""
    return scope.key if scope.rivals is None else "race"


def _rounded(params: str) -> str:
    """Without the last digits of numbers, which another release may round otherwise in a derived range."""
    return re.sub(r"[\d.]+e[-+]\d+|\d+\.\d+", lambda number: f"{float(number[0]):.11e}", params)
