"""What `tune` returns for several targets."""

from functools import cached_property
from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from kernelopt.preparation.several import SeveralTargets
from kernelopt.report.page import Report
from kernelopt.tuning.result import Result, TuneResult
from kernelopt.tuning.settings import Settings, name_of


class SeveralResults(Result):
    """`targets` has a `TuneResult` for each, and `scores`, `intervals` and `importance` have theirs by target.

    The `predict` of `model` gives a DataFrame with a column for each target.
    """

    def __init__(self, targets: dict[str, TuneResult], settings: Settings) -> None:
        self.targets, self._settings = targets, settings
        self.model = Pipeline([("learner", SeveralTargets({name: each.model for name, each in targets.items()}))])
        self.scores = {name: each.scores for name, each in targets.items()}
        self.intervals = {name: each.intervals for name, each in targets.items()}
        self.importance = {name: each.importance for name, each in targets.items()}
        self.notes = list(dict.fromkeys(note for each in targets.values() for note in each.notes))
        parts = [each.report for each in targets.values()]
        scores = pd.concat({name: next(iter(each.report.tables.values())) for name, each in targets.items()})
        self.report = Report(
            title=f"Predicting {', '.join(targets)} from {name_of(settings.data)}",
            headline=f"A model for each of {len(targets)} targets",
            summary=[f"{name}: {each.report.headline}" for name, each in targets.items()],
            tables={"Scores on rows that the search never saw": scores.droplevel(1).reset_index(names="Target")},
            notes=[],
            plots={},
            listings=settings.listings(),
            parts=parts,
        )

    @cached_property
    def held_out(self) -> pd.DataFrame:
        return self._stacked({name: each.held_out for name, each in self.targets.items()})

    @cached_property
    def trials(self) -> pd.DataFrame:
        return self._stacked({name: each.trials for name, each in self.targets.items()}).reset_index(drop=True)

    @staticmethod
    def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
        return pd.concat(tables, names=["target"]).reset_index(level=0)

    def summary(self) -> dict[str, Any]:
        targets = {name: each.summary() | {"notes": each.notes} for name, each in self.targets.items()}
        return {"targets": targets, "notes": self.notes}
