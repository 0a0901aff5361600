"""What `kernelopt compare` says of one file, or of several."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from kernelopt.comparison import Comparison, ComparisonOverDatasets
from kernelopt.plots.style import as_shown
from kernelopt.report.page import Drawing, Report, aligned, shown
from kernelopt.tuning.choice import learner_params
from kernelopt.tuning.settings import Settings, name_of
from kernelopt.tuning.study import Study

# How the JSON gives each score.
_FIGURES: dict[str, Callable[[float], dict[str, float]]] = {
    "neg_mean_squared_error": lambda score: {"rmse": (-score) ** 0.5},
    "neg_log_loss": lambda score: {"log_loss": -score},
    "accuracy": lambda score: {"accuracy": score},
}
_SCORES = {"cv_score": "the tuning score", "test_score": "held-out rows"}
_TITLES = {
    "entry": "Entry", "cv_score": "Tuning score", "test_score": "Held-out score", "mean_rank": "Mean rank",
    "reached_target": "Share within 1% of the best", "seconds": "CPU seconds", "first": "First", "second": "Second",
    "effect_size": "Effect for the first", "p_holm": "p (Wilcoxon, Holm)", "p_nemenyi": "p (Nemenyi)",
}  # fmt: skip


class Findings:
    result: Comparison | ComparisonOverDatasets
    settings: Settings

    def table(self, file_name: str) -> str:
        name, kind = file_name.split(".")
        return {"csv": self.result.to_csv, "md": self.result.to_markdown, "tex": self.result.to_latex}[kind](table=name)

    @property
    def leader(self) -> str:
        return self.result.mean_ranks().idxmin()

    @property
    def beaten(self) -> list[str]:
        """The entries that are significantly behind the leader."""
        tests = self.result.tests()
        pairs = tests.loc[tests["significant"], ["first", "second", "effect_size"]].to_numpy()
        ordered = [(first, second) if effect > 0 else (second, first) for first, second, effect in pairs]
        return [loser for winner, loser in ordered if winner == self.leader]

    @property
    def winner(self) -> str | None:
        return self.leader if len(self.beaten) == len(self.result.mean_ranks()) - 1 else None

    def summary(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        tables = {"summary": self.result.summary().to_dict("index"), "tests": self.result.tests().to_dict("records")}
        return {"winner": self.winner, "best_optimizer": self.leader, "judged_on": self.result.judged_on, **tables}

    def report(self, notes: list[str], command: str) -> Report:
        raise NotImplementedError

    def _report(
        self, data: str, tables: dict[str, pd.DataFrame], plots: dict[str, Drawing], notes: list[str], command: str
    ) -> Report:
        settings, score = self.settings, _SCORES[self.result.judged_on]
        limits = [f"{settings.evals} evaluations"] * bool(settings.evals)
        limits += [f"{settings.time:g} CPU seconds"] if settings.time else []
        sentences = [
            f"Each entry had {settings.repeats} runs of at most {' and '.join(limits)}. The tuning score is what the "
            "optimizers raise; the held-out score is what new rows can expect."
        ]
        if self.winner:
            headline = f"{self.winner} is significantly ahead of all others on {score}"
        else:
            headline = f"No entry is significantly ahead of all others on {score}"
            margin = f"significantly ahead of {', '.join(self.beaten)}" if self.beaten else "by no significant margin"
            ranks = self.result.mean_ranks()
            tied = ranks.index[ranks == ranks.min()]
            alone = f"{self.leader} has the best mean rank, {margin}."
            sentences.insert(0, f"{', '.join(tied)} share the best mean rank." if len(tied) > 1 else alone)
        if friedman := self.result.friedman():
            sentences.append(f"Friedman's test of any difference at all gives p = {shown(friedman.pvalue)}.")
        model = {
            "Learner": settings.learners or settings.learner_name,
            "Kernel": settings.kernels or settings.kernel_name,
        }
        details = {"Settings": model | {"Folds": settings.cv, "Seed": settings.seed}}
        tables |= {"Tests of each pair": _titled(self.result.tests())}
        listings = {"The command that repeats the run": command}
        return Report(f"A comparison on {data}", headline, sentences, tables, notes, plots, details, listings)


@dataclass
class OnOneFile(Findings):
    result: Comparison
    study: Study
    settings: Settings

    @staticmethod
    def figure_names(files: list[str]) -> list[str]:
        return ["convergence", "convergence-time"]

    def summary(self) -> dict[str, Any]:
        problem, medians = self.study.problem, self.result.summary().loc[self.leader]
        runs = self.result.runs[self.result.runs["entry"] == self.leader]
        return super().summary() | {
            "task": problem.task,
            "target": problem.target,
            "n_rows": len(problem.y),
            "best_params": learner_params(runs.loc[runs["cv_score"].idxmax(), "best_params"]),
            "cv_score": medians["cv_score"],
            "test": _FIGURES[self.result.scoring](medians["test_score"]),
        }

    def report(self, notes: list[str], command: str) -> Report:
        sign, measure = as_shown(self.result.scoring)
        medians = self.result.summary()
        medians[["cv_score", "test_score"]] *= sign
        plots: dict[str, Drawing] = {
            "The best score so far against evaluations: median and quartiles.": self.result.plot,
            "The same against each run's own CPU time.": partial(self.result.plot, "time"),
        }
        tables = {f"Medians; scores are the {measure.lower()}": _titled(aligned(medians).reset_index())}
        data = f"{self.study.problem.target} of {name_of(self.settings.data)}"
        return self._report(data, tables, plots, notes, command)


@dataclass
class OnSeveralFiles(Findings):
    result: ComparisonOverDatasets
    settings: Settings

    @staticmethod
    def figure_names(files: list[str]) -> list[str]:
        plain = (re.sub(r"\W+", "_", name)[-60:] for name in files)
        return ["ranks", *(f"convergence-{number}-{name}" for number, name in enumerate(plain, 1))]

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"table": self.result.table().to_dict("index")}

    def report(self, notes: list[str], command: str) -> Report:
        columns = dict.fromkeys([self.result.judged_on, "test_score"])
        tables = {f"Mean ± SD on {_SCORES[on]}": self.result.spreads(on) for on in columns}
        plots: dict[str, Drawing] = {"The entries' mean ranks over the files.": self._draw_ranks}
        against = "time" if self.settings.time else "evaluations"
        for name, each in self.result.by_dataset.items():
            plots[f"The best score so far on {name}: median and quartiles."] = partial(each.plot, against)
        return self._report(f"{len(self.result.by_dataset)} files", tables, plots, notes, command)

    def _draw_ranks(self, ax: Any) -> None:
        ax.figure.set_size_inches(7, 2 + 0.25 * len(self.result.mean_ranks()))  # the names stand beside the axis
        self.result.plot_ranks(ax=ax)


def _titled(table: pd.DataFrame) -> pd.DataFrame:
    return table[[name for name in _TITLES if name in table]].rename(columns=_TITLES)
