"""The upgrade from format 1, which stored each object's attributes as they were."""

import inspect
from typing import Any

import numpy as np

from kernelopt.learners import RVC, RVR, Classifier, KernelMachine, Model
from kernelopt.learners.held_out_errors import HeldOutErrors
from kernelopt.learners.links import Classes, Link, Moderated, Quantities
from kernelopt.learners.lssvm_error_bars import KeptTargets, LeastSquaresBars
from kernelopt.learners.model import Uncertainty
from kernelopt.learners.rvm_error_bars import KeptRows
from kernelopt.space import Axis, Condition, LogVector, Space
from kernelopt.space.axis import requirements_of
from kernelopt.storage.allowed import allowed
from kernelopt.storage.decoding import Decoder
from kernelopt.storage.objects import Fields, fitted_names, put_together

_ADDED_SINCE: dict[str, Fields] = {
    "Forecaster": {"floor": None, "floor_": None},
    "KernelSearchCV": {"range_notes_": []},
    "TableEncoder": {"extent_": None, "domain_": None},
}


class Format1Decoder(Decoder):
    def _other(self, node: dict[str, Any]) -> Any:
        match node:
            case {"same": int(number)}:
                return self.objects[number]
            case {"object": str(name), "id": int(number), "state": dict(state)}:
                self.objects[number] = _upgraded(name, {key: self.decode(each) for key, each in state.items()})
                return self.objects[number]
        return super()._other(node)


def _upgraded(name: str, state: Fields) -> Any:
    match name:
        case "Uncertainty" | "ErrorBars":  # their learner makes something of them
            return state
        case "Axis" | "Condition":
            return (Axis if name == "Axis" else Condition)(**state)
        case "Space":
            spec = [{axis.name: axis.dimension for axis in branch} for branch in state["_branches"]]
            return Space(spec, conditions=[requirements_of(branch) for branch in state["_branches"]])
        case "LogVector":
            return LogVector(*zip(*((each.low, each.high) for each in state["ranges"]), strict=True))
        case "HeldOutErrors":  # one scale, and errors without their signs
            errors, levels = (np.r_[-state[key][::-1], state[key]] for key in ("sizes", "levels"))
            return HeldOutErrors(np.zeros(1), np.array([state["scale"]]), errors, (1 + levels) / 2)
        case "SimpleImputer" if "_fit_dtype" in state:  # scikit-learn 1.8 split this in two
            state.setdefault("_fill_dtype", state["_fit_dtype"])
    is_fitted = any(key.endswith("_") for key in state)
    added = {key: each for key, each in _ADDED_SINCE.get(name, {}).items() if is_fitted or not key.endswith("_")}
    kind, state = allowed(name), added | state | state.get("cvargs", {})
    if name == "Forecaster" and is_fitted:
        state |= {"members_": [(state["recipe_"], state["best_estimator_"], 1.0)], "transforms_": ["none"]}
    if issubclass(kind, KernelMachine) and "expansion_" in state:
        state["model_"] = _model(kind, state)
    params = {key: state[key] for key in inspect.signature(kind).parameters if key in state}
    value = put_together(kind, params, {key: state[key] for key in fitted_names(kind, state)})
    return value.set_output(**state["_sklearn_output_config"]) if "_sklearn_output_config" in state else value


def _model(kind: type[KernelMachine], old: Fields) -> Model:
    link: Link
    if kind is RVC:
        link = Moderated(old["classes_"], tuple(old["posteriors_"]))
    elif issubclass(kind, Classifier):
        link = Classes(old["classes_"], kind.by_pairs, old.get("calibration_") if old["probability"] else None)
    else:
        link = Quantities(old["target_scaling_"], old["target_is_vector_"])
    names = ("robust_weights", "log_marginal_likelihood", "noise_std")
    details = {name: old[f"{name}_"] for name in names if f"{name}_" in old}
    parts = (old["scaling_"], old["kernel_"], old["support_vectors_"], old["expansion_"], link, old["support_"])
    return Model(*parts, old["converged_"], _uncertainty(kind, old), details)


def _uncertainty(kind: type, old: Fields) -> Uncertainty | None:
    if kind is RVR and (bars := old.get("error_bars_")):
        n_bases = min(old["n_landmarks"] or np.inf, len(bars["rows"])) if bars["has_all_rows"] else 0
        return KeptRows(tuple(old["posteriors_"]), bars["rows"], bars["targets"], bars["counts"], int(n_bases))
    if parts := old.get("uncertainties_"):
        errors = tuple(each for part in parts for each in part["errors"])
        return LeastSquaresBars(tuple(part["model"] for part in parts), tuple(part["noise"] for part in parts), errors)
    if "training_targets_" not in old or old["kernel_"].definite is False:
        return None
    robust, weights = old.get("robust_weights_"), old["training_weights_"]
    factors = np.ones((1, 1)) if robust is None else robust.reshape(len(robust), -1)[old["support_"]].T
    return KeptTargets(old["training_targets_"], weights * factors, old["C"], None if robust is None else weights)
