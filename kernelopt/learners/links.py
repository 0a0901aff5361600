"""Links turn an expansion's outputs, of shape (n_rows, n_outputs), into predictions, decisions and probabilities.

They are also given the kernel `values` from which the outputs came, if they declare that they need them.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import expit, log_expit, log_softmax

from kernelopt.learners.expansion import class_pairs, votes
from kernelopt.learners.target_transform import TargetTransform
from kernelopt.learners.training import Scaling
from kernelopt.solvers.probabilities import couple
from kernelopt.solvers.sparse_bayes import Posterior

_DECIMALS = 12  # a difference too small to show in the probabilities must not decide a tie


@dataclass(frozen=True, eq=False)
class Quantities:
    """An output for each target, in the units of any `transform`. They were solved for under `scaling`."""

    scaling: Scaling
    is_vector: bool
    floor: float | None = None
    transform: TargetTransform | None = None
    needs_values: ClassVar = False

    def shaped_like_y(self, columns: np.ndarray) -> np.ndarray:
        return columns[:, 0] if self.is_vector else columns

    def predict(self, outputs: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        return self._floored(self.transform.mean(outputs) if self.transform else outputs)

    def quantile(self, outputs: np.ndarray) -> np.ndarray:
        return self._floored(self.transform.undo(outputs) if self.transform else outputs)

    def spread(self, outputs: np.ndarray, std: np.ndarray) -> np.ndarray:
        """A standard deviation of the outputs in the target's units: half the range that it spans either way."""
        if self.transform:
            std = (self.transform.undo(outputs + std) - self.transform.undo(outputs - std)) / 2
        return self.shaped_like_y(std)

    def _floored(self, values: np.ndarray) -> np.ndarray:
        return self.shaped_like_y(values if self.floor is None else np.maximum(values, self.floor))


@dataclass(frozen=True, eq=False)
class Classes:
    """An output for each pair of classes if `by_pairs`, and otherwise for each class against the rest.

    `calibration`, of shape (2, n_pairs), holds the slopes and offsets that turn the pairs' margins into log odds.
    """

    labels: np.ndarray
    by_pairs: bool
    calibration: np.ndarray | None = None
    needs_values: ClassVar = False

    def predict(self, outputs: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        return self.labels_for(self.labels, self.decide(outputs, values))

    @staticmethod
    def labels_for(labels: np.ndarray, decisions: np.ndarray) -> np.ndarray:
        return labels[(decisions > 0).astype(int) if decisions.ndim == 1 else decisions.argmax(axis=1)]

    @staticmethod
    def decisions_for(probabilities: np.ndarray) -> np.ndarray:
        """Log odds for two classes, and log probabilities for more."""
        logs = np.log(np.maximum(probabilities, 1e-300))
        return logs[:, 1] - logs[:, 0] if logs.shape[1] == 2 else logs

    def decide(self, outputs: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        if len(self.labels) == 2:
            return (outputs if self.calibration is None else self._log_odds(outputs))[:, 0]
        if self.calibration is not None:
            return np.log(self.probabilities(outputs))
        return votes(outputs, np.zeros((len(outputs), len(self.labels)))) if self.by_pairs else outputs

    def probabilities(self, outputs: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        return couple(self._log_odds(outputs), len(self.labels))

    def margins(self, outputs: np.ndarray) -> np.ndarray:
        """One for each pair of classes, positive for the second."""
        first, second = class_pairs(len(self.labels))
        return outputs if self.by_pairs or len(self.labels) == 2 else outputs[:, second] - outputs[:, first]

    def _log_odds(self, outputs: np.ndarray) -> np.ndarray:
        if self.calibration is None:
            raise ValueError("This model was fitted without probabilities. Fit it again with probability=True.")
        return self.margins(outputs) * self.calibration[0] + self.calibration[1]


@dataclass(frozen=True, eq=False)
class Moderated:
    """The log odds of each class against the rest, drawn towards 0 where the `posteriors` are unsure of them."""

    labels: np.ndarray
    posteriors: tuple[Posterior, ...]
    needs_values: ClassVar = True

    def predict(self, outputs: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Moderation keeps the signs, so its cost is paid only where they do not name one class."""
        is_claimed = outputs.round(_DECIMALS) > 0
        if len(self.labels) == 2:
            return self.labels[is_claimed[:, 0].astype(int)]
        numbers, is_unclear = is_claimed.argmax(axis=1), np.count_nonzero(is_claimed, axis=1) != 1
        if is_unclear.any():
            numbers[is_unclear] = self.decide(outputs[is_unclear], values[is_unclear]).argmax(axis=1)
        return self.labels[numbers]

    def decide(self, outputs: np.ndarray, values: np.ndarray) -> np.ndarray:
        moderation = [posterior.spread.moderation(values.T[posterior.active]) for posterior in self.posteriors]
        log_odds = outputs.round(_DECIMALS) * np.transpose(moderation)
        return log_odds[:, 0] if len(self.labels) == 2 else log_softmax(log_expit(log_odds), axis=1).round(_DECIMALS)

    def probabilities(self, outputs: np.ndarray, values: np.ndarray) -> np.ndarray:
        decisions = self.decide(outputs, values)
        return expit(np.outer(decisions, [-1, 1])) if decisions.ndim == 1 else np.exp(decisions)


Link = Quantities | Classes | Moderated
