"""What a model file holds of an object: its constructor's parameters, and the fitted fields that it declares."""

import dataclasses
import inspect
from typing import Any, cast

from sklearn.base import BaseEstimator

from kernelopt.learners import KernelMachine, Model
from kernelopt.learners.cell_model import CellModel

Fields = dict[str, Any]


def taken_apart(value: Any) -> tuple[Fields, Fields]:
    value = value.for_storage() if isinstance(value, Model) else value
    value = value.packed() if isinstance(value, CellModel) else value
    state = value.__getstate__() or {}
    state = state | state.get("cvargs", {})  # where scikit-learn's repeated splitters keep n_splits
    params = {name: state[name] if name in state else getattr(value, name) for name in _parameters(type(value))}
    return params, {name: state[name] for name in fitted_names(type(value), state)}


def put_together(kind: type, params: Fields, fitted: Fields) -> Any:
    """A parameter that was added since gets its default. One that another library has dropped since is left out."""
    known = _parameters(kind)
    value = kind(**{name: each for name, each in params.items() if name in known or not _is_foreign(kind)})
    if undeclared := set(fitted) - set(fitted_names(kind, fitted)):
        raise ValueError(f"{kind.__name__} has no fields {sorted(undeclared)}")
    for name, each in fitted.items():
        setattr(value, name, each)
    return value.unpacked() if isinstance(value, CellModel) else value


def fitted_names(kind: type, state: Fields) -> list[str]:
    """Those in `state` that belong in a file. scikit-learn declares none, so of its steps all the state is taken."""
    if issubclass(kind, BaseEstimator) and _is_foreign(kind):
        ignored = {*_parameters(kind), "_sklearn_version", "_sklearn_output_config"}
        return [name for name in state if name not in ignored and not name.startswith("__")]
    if issubclass(kind, BaseEstimator):
        return [name for name in cast(KernelMachine, kind).fitted_fields if name in state]
    declared = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    return [each.name for each in declared if not each.init and each.name in state]


def _parameters(kind: type) -> list[str]:
    return list(inspect.signature(kind).parameters)


def _is_foreign(kind: type) -> bool:
    return kind.__module__.startswith("sklearn.")
