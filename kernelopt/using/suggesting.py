"""Search a fitted model's inputs for the settings that give a wanted result."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline

from kernelopt.optimizers import optimizer_from
from kernelopt.preparation.categories import level_codes
from kernelopt.preparation.inputs import DATE
from kernelopt.preparation.several import by_target
from kernelopt.runtime.checks import check_count
from kernelopt.space import Space, Uniform
from kernelopt.tables.text import find_names, listing
from kernelopt.using.predicting import encoder_of, input_names, predict, unwrapped
from kernelopt.using.settings_space import SettingsSpace

_EVALS = 5000
_APART = 0.15  # of its range, by which some input of a setting differs from every better one's


def suggest(
    model: Pipeline,
    *,
    maximize: bool = False,
    minimize: bool = False,
    aim: Any = None,
    fix: Mapping[str, Any] | None = None,
    limit: Mapping[str, Any] | None = None,
    count: int = 5,
    target: str | None = None,
    extrapolate: bool = False,
    level: float = 0.9,
    optimizer: Any = "qpso",
    seed: int = 0,
) -> pd.DataFrame:
    """Distinct settings of the inputs, best first, with what `predict` says of each.

    Parameters
    ----------
    model : Pipeline
        One that `tune` made.
    maximize, minimize : bool
    aim : float or class
        A value to come near, or a class to make likely.
    fix : dict
        Inputs with their values.
    limit : dict
        Inputs with `(low, high)`, of which one may be None, or with a list of categories.
    count : int
    target : str
        The one to steer, in a model of several.
    extrapolate : bool
        Allow combinations unlike the training rows, and limits beyond their range.
    level : float
        Of the intervals.
    optimizer : Optimizer or str
    seed : int
    """
    check_count("count", count)
    if bool(maximize) + bool(minimize) + (aim is not None) != 1:
        raise ValueError("Say what to look for, by exactly one of maximize, minimize and aim.")
    own = _model_of(model := unwrapped(model), target)
    if not ((encoder := encoder_of(own)) and (domain := encoder.domain_) and encoder.extent_):
        raise ValueError("This model does not know where its training rows lie. Make it with today's `tune`.")
    space, merit = (
        SettingsSpace(encoder, domain, encoder.extent_, fix or {}, limit or {}, extrapolate),
        _merit(own, maximize, aim),
    )
    tried: list[pd.DataFrame] = []
    ratings: list[np.ndarray] = []

    def rate(settings: pd.DataFrame) -> np.ndarray:
        """How far each is beyond the training rows, and its merit."""
        features = encoder.transform(settings)
        beyond = domain.beyond_usual(features.to_numpy()) * (not extrapolate)
        tried.append(settings)
        ratings.append(np.c_[np.maximum(beyond, 1), merit(features)])
        return ratings[-1]

    worst, best = np.sort(rate(space.typical())[:, 1])[[0, -1]]
    cube = Space({str(k): Uniform(0.0, 1.0) for k in range(space.n_dims)})
    run = optimizer_from(optimizer).start(cube, _EVALS, np.random.default_rng(seed))
    while sum(map(len, tried)) < _EVALS and len(points := run.ask()):
        beyond, merits = rate(space.settings(np.clip(points, 0, 1))).T
        run.tell(merits - 10 * (best - worst or 1.0) * (beyond - 1))  # steep enough that leaving the data never pays
    beyond, merits = np.vstack(ratings).T
    # Where the fixed values are themselves unusual, settings count as usual if they are nearly the least so.
    rows = np.flatnonzero(beyond <= (1 if beyond.min() == 1 else 1.1 * beyond.min()))
    settings = pd.concat(tried, ignore_index=True).iloc[rows[np.argsort(-merits[rows], kind="stable")]]
    settings = _distinct(settings, space, count).reset_index(drop=True)
    found = predict(model, settings, level) if own is model else _for_all_targets(model, own, settings, level)
    if aim is not None:
        is_missed = _misses(predict(own, settings, level), aim)
        found["warning"] = (found["warning"] + np.where(is_missed, " It falls short of the aim.", "")).str.strip()
    found = found if any(found["warning"]) else found.drop(columns="warning")
    for name in space.numeric:
        if encoder.columns[name] == DATE:
            settings[name] = pd.to_datetime(settings[name], unit="D", origin="1899-12-30")
        elif not (settings[name] % 1).any() and abs(settings[name]).max() < 2**53:
            settings[name] = settings[name].astype(int)
    return settings.rename(columns={name: f"input_{name}" for name in found}).join(found)


def _misses(found: pd.DataFrame, aim: Any) -> np.ndarray:
    if any(name.startswith("probability_") for name in found):
        return level_codes(found["prediction"], [str(aim)]) < 0
    ends = [
        found.get(end, found["prediction"] + side * abs(float(aim)))
        for end, side in (("lower", -0.01), ("upper", 0.01))
    ]
    return np.asarray((float(aim) < ends[0]) | (ends[1] < float(aim)))


def _for_all_targets(model: Pipeline, own: Pipeline, settings: pd.DataFrame, level: float) -> pd.DataFrame:
    """Another target's model may have an input that this one left out."""
    return predict(model if set(input_names(model)) <= set(settings) else own, settings, level)


def _model_of(model: Any, target: str | None) -> Any:
    models = by_target(model)
    if len(models) == 1:
        return next(iter(models.values()))
    if not target:
        raise ValueError(
            f"This model has several targets. Name the one to steer as the target: {listing(list(models))}."
        )
    return models[find_names([target], list(models), "The model")[0]]


def _merit(model: Pipeline, maximize: bool, aim: Any) -> Callable[[pd.DataFrame], np.ndarray]:
    """From features to numbers of which greater is better."""
    rest = model[1:]
    if is_classifier(model):
        labels = [str(label) for label in model.classes_]
        if aim is None or (code := level_codes(pd.Series([str(aim)]), labels)[0]) < 0:
            raise ValueError(f"This model predicts classes. Aim at the one to make likely: {listing(labels)}.")
        return lambda features: rest.predict_proba(features)[:, code]
    if aim is None:
        return lambda features: rest.predict(features) * (1 if maximize else -1)
    if not np.isfinite(value := pd.to_numeric(aim, errors="coerce")):
        raise ValueError(f"This model predicts a quantity, so the aim must be a number, not {aim!r}.")
    return lambda features: -abs(rest.predict(features) - value)


def _distinct(settings: pd.DataFrame, space: SettingsSpace, count: int) -> pd.DataFrame:
    numbers, labels = settings[space.numeric].to_numpy(float), settings[list(space.levels)].to_numpy()
    is_open, chosen = np.ones(len(settings), bool), list[int]()
    while is_open.any() and len(chosen) < count:
        chosen.append(row := int(is_open.argmax()))
        is_open &= (abs(numbers - numbers[row]) > _APART * (space.high - space.low)).any(1) | (
            labels != labels[row]
        ).any(1)
    return settings.iloc[chosen]
