"""The fitted model: what every learner yields, and what predicting, scoring, forecasting and the model file use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np

from kernelopt.kernels import Kernel, Linear, Precomputed, Stationary
from kernelopt.kernels.pairs import Pairs
from kernelopt.learners.expansion import Expansion
from kernelopt.learners.held_out_errors import HeldOutErrors
from kernelopt.learners.links import Classes, Link, Quantities
from kernelopt.learners.training import Query, Scaling
from kernelopt.runtime.checks import check_number


class Uncertainty:
    """What a model keeps in order to make its error bars, which cost too much to be made by every fit."""

    def error_bars(self, model: "Model") -> "ErrorBars":
        raise NotImplementedError

    def sized(self, model: "Model") -> "Uncertainty":
        """A form from which `error_bars` is quick."""
        return model.error_bars

    def for_storage(self, model: "Model") -> "Uncertainty":
        """A form that holds no training row besides the model's basis."""
        return model.error_bars


class ErrorBars(Uncertainty):
    """A Bayesian standard deviation gives their shape, and `errors`, one for each target, give their size."""

    errors: tuple[HeldOutErrors, ...]

    def std(self, model: "Model", query: Query) -> np.ndarray:
        """Of a new observation, shape (n_rows, n_targets), in scaled units."""
        raise NotImplementedError

    def error_bars(self, model: "Model") -> Self:
        return self


@dataclass(frozen=True, eq=False)
class Model:
    """A row is scaled, its kernel values against the basis are expanded, and the link reads the outputs.

    The `kernel` is fitted, so that no parameter is left to the data. The `basis` holds scaled training rows, which
    stood in X at `support`. `details` are further results of the solver, and `interval_scale` multiplies every
    standard deviation and interval.
    """

    scaling: Scaling
    kernel: Kernel
    basis: np.ndarray
    expansion: Expansion
    link: Link
    support: np.ndarray
    converged: bool = True
    uncertainty: Uncertainty | None = None
    details: Mapping[str, float | np.ndarray] = field(default_factory=dict)
    interval_scale: float = 1.0

    def query(self, X: np.ndarray) -> Query:
        """Finite rows of shape (n_rows, n_features), in the form that the other methods take."""
        return Query(self.scaling(X))

    def predict(self, query: Query) -> np.ndarray:
        return self._through(self.link.predict, query)

    def predictor(self, n_rows: int) -> Callable[[np.ndarray], np.ndarray]:
        """For many small calls of `n_rows` unscaled rows each, as in a forecast, where the set-up would cost most."""
        kernel = self.kernel
        if not isinstance(kernel, Stationary) or kernel.columns or kernel.per_feature or not len(self.basis):
            return lambda X: self.predict(self.query(X))
        # Such a kernel prepares the basis now, and reads the rows only when it is asked for their values.
        rows, values = np.empty((n_rows, self.basis.shape[1])), np.empty((n_rows, len(self.basis)))
        fill = kernel.filler(Pairs(rows, self.basis), np.float64)

        def predict(X: np.ndarray) -> np.ndarray:
            np.divide(X - self.scaling.mean, self.scaling.unit, out=rows)
            fill(slice(0, n_rows), values)
            return self.link.predict(self.expansion(values), values)

        return predict

    def decide(self, query: Query) -> np.ndarray:
        return self._through(cast(Classes, self.link).decide, query)

    def probabilities(self, query: Query) -> np.ndarray:
        return self._through(cast(Classes, self.link).probabilities, query)

    def with_std(self, query: Query) -> tuple[np.ndarray, np.ndarray]:
        """Predictions, and the standard deviation of a new observation."""
        link, (outputs, std) = cast(Quantities, self.link), self._outputs_and_std(query)
        return link.predict(outputs), link.spread(outputs, std)

    def interval(self, query: Query, level: float) -> tuple[np.ndarray, ...]:
        """The predictions, and the lower and upper ends of their intervals."""
        check_number("level", level, above=0)
        if level >= 1:
            raise ValueError(f"level must be below 1, such as 0.9 for a 90% interval, not {level!r}.")
        link, (outputs, std) = cast(Quantities, self.link), self._outputs_and_std(query)
        below, above = np.transpose([errors.multiples(level) for errors in self.error_bars.errors])
        lower, middle, upper = (
            link.quantile(outputs - below * std),
            link.predict(outputs),
            link.quantile(outputs + above * std),
        )
        return middle, np.minimum(lower, middle), np.maximum(upper, middle)  # a skewed target's mean may lie far out

    @cached_property
    def error_bars(self) -> ErrorBars:
        if isinstance(self.kernel, Precomputed):
            raise ValueError("A predictive variance needs the features. Pass them, and the kernel as a function.")
        if self.uncertainty is None:
            raise ValueError(f"A predictive variance has no meaning for the indefinite kernel {self.kernel!r}.")
        return self.uncertainty.error_bars(self)

    def pruned(self) -> Self:
        """Without the rows of the basis that do not count. A search keeps them, so that its models share one basis."""
        if self.uncertainty or self.link.needs_values:  # these refer to the basis by position
            return self
        kept = np.flatnonzero(self.expansion.coefficients.any(axis=1))
        return replace(self, expansion=self.expansion.on(kept), basis=self.basis[kept], support=self.support[kept])

    def for_storage(self) -> Self:
        return replace(self, uncertainty=self.uncertainty and self.uncertainty.for_storage(self))

    def with_sized_error_bars(self) -> Self:
        return replace(self, uncertainty=self.uncertainty and self.uncertainty.sized(self))

    def over_blocks(self, query: Query, function: Callable[..., np.ndarray], least_rows: int = 64) -> np.ndarray:
        """Stack `function(kernel values against the basis, rows)` over blocks of the rows, in bounded memory."""
        if (values := query.shared_values(self.kernel, self.basis)) is not None:
            return function(values, query.rows)
        return self.kernel.reduce_rows(Pairs(query.rows, self.basis), function, least_rows)

    def _through(self, read: Callable[..., np.ndarray], query: Query) -> np.ndarray:
        expansion = self.expansion
        if not isinstance(self.kernel, Linear) or query.pairs or self.link.needs_values:
            return self.over_blocks(query, lambda values, _: read(expansion(values), values))
        planes = expansion.without_intercepts(self.basis.T).T  # one row an output stands for all the basis
        return self.kernel.reduce_rows(Pairs(query.rows, planes), lambda values, _: read(values + expansion.intercepts))

    def _outputs_and_std(self, query: Query) -> tuple[np.ndarray, np.ndarray]:
        bars, scaling = self.error_bars, cast(Quantities, self.link).scaling
        outputs = self._through(lambda outputs, values=None: outputs, query)
        scales = [errors.scale_at(column) for errors, column in zip(bars.errors, scaling(outputs).T, strict=True)]
        return outputs, bars.std(self, query) * np.transpose(scales) * (scaling.unit * self.interval_scale)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        """Without `error_bars`, which may be as large as a Gram matrix."""
        return type(self), tuple(getattr(self, each.name) for each in fields(self))
