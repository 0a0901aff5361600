"""The attributes through which a user reads a fitted learner."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError

from kernelopt.kernels import Additive, Linear, Warped, WeightedSum
from kernelopt.learners.cell_model import AnyModel
from kernelopt.learners.links import Quantities
from kernelopt.learners.model import Model


class FittedViews:
    """All are derived from `model_`, so that a model file holds each fact once."""

    model_: AnyModel
    n_features_in_: int

    @property
    def column_names(self) -> np.ndarray | None:
        """`feature_names_in_`, which scikit-learn leaves unset for an array."""
        return vars(self).get("feature_names_in_")

    @property
    def _model(self) -> AnyModel:
        if "model_" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.model_

    @property
    def _whole(self) -> Model:
        if not isinstance(model := self._model, Model):
            raise AttributeError("Each cell has coefficients of its own. They are in model_.cells.")
        return model

    def _detail(self, name: str) -> Any:
        if name not in self._model.details:
            raise AttributeError(f"This {type(self).__name__} has no {name}_.")
        return self._model.details[name]

    kernel_ = property(lambda self: self._model.kernel, doc="The kernel, with every parameter settled.")
    scaling_ = property(lambda self: self._model.scaling, doc="The `mean` and `unit` of each feature.")
    support_ = property(lambda self: self._model.support, doc="The training rows that the model keeps.")
    support_vectors_ = property(lambda self: self._model.basis, doc="Those rows, scaled.")
    converged_ = property(lambda self: self._model.converged)

    @property
    def dual_coef_(self) -> np.ndarray:
        """The coefficients of the rows in `support_`, shape (n_outputs, n_support)."""
        return self._whole.expansion.coefficients.T

    @property
    def coef_(self) -> np.ndarray:
        """With a linear kernel, the coefficients of the features in their own units, shape (n_outputs, n_features)."""
        model = self._whole
        if not isinstance(model.kernel, Linear):
            raise AttributeError("coef_ exists only with a linear kernel.")
        slopes = model.expansion.without_intercepts(model.basis.T).T / model.scaling.unit
        if model.kernel.columns is not None:
            slopes *= np.bincount(model.kernel.columns, minlength=slopes.shape[1])
        return self._per_output(slopes)

    @property
    def intercept_(self) -> np.ndarray:
        """The constant term; with a linear kernel, the one that goes with `coef_`."""
        intercepts = self._per_output(self._whole.expansion.intercepts)
        return intercepts - self.coef_ @ self.scaling_.mean if isinstance(self.kernel_, Linear) else intercepts

    def _per_output(self, values: np.ndarray) -> np.ndarray:
        return values[0] if isinstance(link := self._model.link, Quantities) and link.is_vector else values

    @property
    def feature_relevance_(self) -> dict[str, float]:
        """With a width per feature, each feature's share of the kernel's distance, by name, largest first."""
        if not (shares := self.relevance_by(None)):
            raise AttributeError("feature_relevance_ needs a kernel with a width per feature.")
        return shares

    def relevance_by(self, names: Sequence[str] | np.ndarray | None) -> dict[str, float]:
        """`feature_relevance_` under these names for the columns, or under their own. Empty without such widths."""
        if (shares := self._model.kernel.relevance(self._model.basis)) is None:
            return {}
        names, seen = self._names(names), self._model.kernel.columns or range(len(shares))
        return {names[k]: float(shares[k]) for k in sorted(seen, key=lambda k: -shares[k])}

    @property
    def kernel_weights_(self) -> dict[str, float]:
        """With a sum of kernels, each part's weight by name. An additive part has one for each of its columns."""
        return self.weights_by(None)

    def weights_by(self, names: Sequence[str] | np.ndarray | None) -> dict[str, float]:
        """`kernel_weights_` under these names for the columns, or under their own."""
        if not isinstance(kernel := self._model.kernel, WeightedSum):
            raise AttributeError(f"kernel_weights_ needs a sum of kernels, and the kernel is {kernel!r}.")
        weights, names = dict[str, float](), self._names(names)
        for name, weight in kernel.named_weights.items():
            part = kernel.named_parts[name]
            if isinstance(inner := part.kernel if isinstance(part, Warped) else part, Additive):
                shares = zip(part.columns or range(len(names)), inner.weights.tolist(), strict=True)
                weights |= {f"{name}: {names[column]}": weight * share for column, share in shares}
            else:
                weights[name] = weight
        return weights

    def _names(self, given: Sequence[str] | np.ndarray | None) -> list[str]:
        names = self.column_names if given is None else given
        return [f"x{k}" for k in range(self.n_features_in_)] if names is None else list(map(str, names))
