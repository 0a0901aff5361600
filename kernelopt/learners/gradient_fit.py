"""Fit a kernel's widths and weights by gradient on an LS-SVM, which stands in for any learner."""

from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise, starmap, takewhile

import numpy as np
from scipy.optimize import minimize

from kernelopt.kernels import Kernel
from kernelopt.kernels.base import PRIOR_SPREAD
from kernelopt.learners.sample import USUAL_C, KernelFit, Sample
from kernelopt.solvers.leave_one_out import Loss, evidence_loss, left_out_loss

# On fewer rows, many widths fit the noise in the leave-one-out error. The evidence is steadier, but trusts the kernel.
FEW_ROWS, _FEW_ROWS_PER_VALUE = 150, 10
_STRIDE = 10  # L-BFGS-B's first step is the gradient itself, and that of a log error is small
_C_LIMITS = (1e-2, 1e7)
_REACH = (1e-6, 1e4)  # times a parameter's usual value

BATCH_STEPS = 36
_BATCH_ROWS, _SMALL_BATCHES = (400, 800), 0.7  # rows of the early and the late steps, and the share of the early
_MOST_ROWS_AGAINST_PRIOR = 1000
_RATE, _RATE_FALLS = 0.35, 2.2  # in logarithms. It falls to 0 over the last 1 / 2.2 of the steps.
_MEMORY = (0.7, 0.9)  # Adam's β₁ and β₂
_FAINT = 0.05  # a gradient of the log posterior below which the steps shrink
_FIRST_C, _SINGLE_PRECISION_C = 4, 200
_PULL_TO_NOISE = 0.5  # on ln C. On few rows the evidence hardly tells noise from a rough kernel.
_MOST_C_FOR_CLASSES = 20  # more would interpolate the labels, and leave no margin to turn into a probability

Objective = Callable[[np.ndarray, np.ndarray, np.ndarray, float], Loss]


class _Enough(Exception):
    pass


class _Logs:
    """A kernel's fitted parameters and C, as one vector of logarithms."""

    def __init__(self, sample: Sample, kernel: Kernel, C: float | None) -> None:
        self._features, unit = sample.features, 1 / float(sample.weights.mean())
        self._kernel = kernel.fitted(sample.features)
        usual, self._params = self._kernel.usual_values(sample.features), self._kernel.get_params()
        ends = np.cumsum([0, *map(len, usual.values())]).tolist()
        self.parts = dict(zip(usual, starmap(slice, pairwise(ends)), strict=True))
        self.usual = np.log(np.hstack([*usual.values(), USUAL_C * unit]))
        self.bounds = np.vstack([self.usual[:-1, None] + np.log(_REACH), np.log(unit * np.array(_C_LIMITS))])
        given = np.hstack([*(self._params[name] for name in usual), C or USUAL_C * unit])
        self.start = np.clip(np.log(np.maximum(given, 1e-300)), *self.bounds.T)

    def _kernel_at(self, logs: np.ndarray) -> Kernel:
        values = {name: np.exp(logs[part]) for name, part in self.parts.items()}
        return self._kernel.with_params({k: x if np.ndim(self._params[k]) else float(x[0]) for k, x in values.items()})

    def fit_at(self, logs: np.ndarray, n_steps: int) -> KernelFit:
        return KernelFit(self._kernel_at(logs).fitted(self._features), float(np.exp(logs[-1])), n_steps)

    def loss(self, logs: np.ndarray, sample: Sample, objective: Objective, dtype: type) -> tuple[float, np.ndarray]:
        """With its gradient."""
        gram, gradient_from = self._kernel_at(logs).differentiated(sample.features, dtype)
        loss, by_entry, by_log_C = objective(gram, sample.targets, sample.weights, float(np.exp(logs[-1])))
        gradient = gradient_from(by_entry)
        return loss, np.hstack([*(gradient[name] for name in self.parts), by_log_C])

    def prior(self, logs: np.ndarray, spread: float) -> tuple[float, np.ndarray]:
        """Minus the logarithm of a heavy-tailed prior that draws a vector's entries towards their common size."""
        loss, gradient = 0.0, np.zeros(len(logs))
        for part in self.parts.values():
            offsets = logs[part] - self.usual[part]
            sizes = np.hypot(1, offsets := (offsets - offsets.sum() / len(offsets)) / spread)
            loss, pulls = loss + sizes.sum(), offsets / sizes / spread
            gradient[part] = pulls - pulls.sum() / len(pulls)
        return loss, gradient


def fit_kernel(
    sample: Sample, kernel: Kernel, C: float | None, n_steps: int, is_late: Callable[[], bool] = lambda: False
) -> KernelFit:
    """The best of at most `n_steps` points of L-BFGS, from `C` and the kernel's own values. It suits few values."""
    space, n_rows = _Logs(sample, kernel, C), len(sample)
    n_values = len(space.start) - 1
    are_few = n_values > 1 and n_rows < max(FEW_ROWS, _FEW_ROWS_PER_VALUE * n_values)
    objective, strength = (evidence_loss, 4 / n_rows) if are_few else (left_out_loss, 2 / n_rows)
    seen: list[tuple[float, np.ndarray]] = []

    def step(logs: np.ndarray) -> tuple[float, np.ndarray]:
        if len(seen) >= n_steps or is_late():
            raise _Enough
        (loss, gradient), (penalty, pull) = space.loss(logs, sample, objective, np.float64), space.prior(logs, 1.0)
        seen.append((loss + strength * penalty, logs.copy()))
        return seen[-1][0] * _STRIDE, (gradient + strength * pull) * _STRIDE

    options = {"ftol": 0, "gtol": 1e-3 * _STRIDE}
    with suppress(_Enough, np.linalg.LinAlgError):
        minimize(step, space.start, jac=True, method="L-BFGS-B", bounds=space.bounds, options=options)
    return space.fit_at(min(seen, key=lambda point: point[0])[1] if seen else space.start, len(seen))


def fit_in_batches(
    sample: Sample,
    kernel: Kernel,
    objective: Objective,
    n_steps: int,
    seed: int,
    is_late: Callable[[], bool] = lambda: False,
) -> KernelFit:
    """Adam's steps, each on other rows. They suit the hundreds of values of a sum, which differ in their effect.

    Most steps take few rows, since the cost grows with their cube.
    """
    space, rng, unit = _Logs(sample, kernel, None), np.random.default_rng(seed), 1 / float(sample.weights.mean())
    logs, highest = space.start.copy(), space.bounds[:, 1].copy()
    logs[-1] = np.log(_FIRST_C * unit)
    if sample.are_classes:
        highest[-1] = np.log(_MOST_C_FOR_CLASSES * unit)
    # The losses are means, and the prior needs totals. Outputs for many classes tell less than as many targets would.
    n_rows = min(sample.n_units, _MOST_ROWS_AGAINST_PRIOR)
    to_total = n_rows / 2 * (np.sqrt(len(sample.targets)) if objective is evidence_loss else 1)
    mean, square, n_done = np.zeros(len(logs)), np.zeros(len(logs)), 0
    for step in takewhile(lambda _: not is_late(), range(n_steps)):
        batch = sample.draw(rng, _BATCH_ROWS[step >= _SMALL_BATCHES * n_steps])
        dtype = np.float32 if np.exp(logs[-1]) < _SINGLE_PRECISION_C * unit else np.float64
        try:
            gradient = to_total * space.loss(logs, batch, objective, dtype)[1] + space.prior(logs, PRIOR_SPREAD)[1]
        except np.linalg.LinAlgError:
            logs[-1] -= 1
            continue
        gradient[-1] += _PULL_TO_NOISE * (logs[-1] > space.usual[-1])
        n_done += 1
        mean += (gradient - mean) * (1 - _MEMORY[0]) / (1 - _MEMORY[0] ** n_done)
        square += (gradient**2 - square) * (1 - _MEMORY[1]) / (1 - _MEMORY[1] ** n_done)
        rate = _RATE * min(1, _RATE_FALLS * (1 - step / n_steps))
        logs = np.clip(logs - rate * mean / (np.sqrt(square) + _FAINT), space.bounds[:, 0], highest)
    return space.fit_at(logs, n_done)


def optimism(kernel: Kernel, n_rows: int) -> float:
    """New rows' errors over the held-out errors of the rows to which the kernel was fitted, as in Akaike's rule."""
    return float(np.exp(min(kernel.freedom / n_rows, np.log(2))))
