"""Why a row's prediction may not hold, and how much an unknown input adds to its interval."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from kernelopt.preparation.categories import level_codes
from kernelopt.preparation.domain import N_PLAUSIBLE
from kernelopt.preparation.encoder import TableEncoder
from kernelopt.preparation.inputs import GAPS
from kernelopt.tables.text import listing


def unknown_cells(encoder: TableEncoder, X: pd.DataFrame) -> Iterator[tuple[str, np.ndarray]]:
    """The columns that have a gap or an unknown category, each with a mask of those rows."""
    for name, kind in encoder.columns.items():
        is_unknown = level_codes(X[name], kind) < 0 if isinstance(kind, list) else X[name].isna().to_numpy()
        if is_unknown.any():
            yield name, is_unknown


def warnings_for(
    encoder: TableEncoder, X: pd.DataFrame, features: np.ndarray, predicted: np.ndarray, wild: dict[str, np.ndarray]
) -> list[str]:
    """One for each row, or "". `wild` has the rows whose value in a column was so far out that it counts as a gap."""
    found: dict[str, dict[str, np.ndarray]] = {
        "Outside the training range": dict(wild), "Missing, so filled in": {}, "Unknown category": {},
    }  # fmt: skip
    outside, missing, unknown = found.values()
    domain, numeric, places = encoder.domain_, list(encoder.numeric_columns), encoder.feature_places()
    for name, is_unknown in unknown_cells(encoder, X):
        if isinstance(encoder.columns[name], list):
            # Where one training row in twenty had a category of its own, another such row is no surprise.
            if not domain or domain.shape.cloud.mean[places[name]].sum() > 0.95:
                is_blank = X[name].to_numpy() == ""
                missing[name], unknown[name] = (np.flatnonzero(is_unknown & each) for each in (is_blank, ~is_blank))
        elif encoder.columns[name] != GAPS:
            missing[name] = np.setdiff1d(np.flatnonzero(is_unknown), wild.get(name, []))
    if domain:
        numbers = X[numeric].to_numpy(float)
        is_outside = (numbers < domain.bounds[0]) | (numbers > domain.bounds[1])
        for column in np.flatnonzero(is_outside.any(axis=0)):
            outside[numeric[column]] = np.r_[wild.get(numeric[column], []), np.flatnonzero(is_outside[:, column])]
    texts: dict[int, list[str]] = {}
    for reason, by_column in found.items():
        columns_by_row: dict[int, list[str]] = {}
        for name, rows in by_column.items():
            for row in rows.astype(int).tolist():
                columns_by_row.setdefault(row, []).append(name)
        for row, names in columns_by_row.items():
            texts.setdefault(row, []).append(f"{reason}: {listing(names, 4)}.")
    odd = _odd_combinations(encoder, features)
    if domain and domain.target_limits:
        low, high = domain.target_limits
        unseen = np.flatnonzero((predicted < low) | (predicted > high)).tolist()
        odd = dict.fromkeys(unseen, f"Predicted outside the training range: {domain.target!r}.") | odd
    return [" ".join(texts[row]) if row in texts else odd.get(row, "") for row in range(len(X))]


def _odd_combinations(encoder: TableEncoder, features: np.ndarray) -> dict[int, str]:
    if not (domain := encoder.domain_):
        return {}
    oddness, places = domain.shape.oddness(features) / domain.limits, encoder.feature_places()
    if not len(rows := np.flatnonzero((oddness > 1).any(axis=1))):
        return {}
    kinds = [
        np.pad(each, [(0, 0), (0, features.shape[1] - each.shape[1])]) for each in domain.shape.amounts(features[rows])
    ]
    amounts = np.array(kinds)[oddness[rows].argmax(axis=1), np.arange(len(rows))] + 1e-6 * kinds[-1]
    by_column = np.transpose([np.linalg.norm(amounts[:, own], axis=1) for own in places.values()])
    names = np.array(list(places), object)[np.argsort(-by_column, axis=1)[:, :2]]
    return {
        row: f"Unlike any training row in: {listing(each)}." for row, each in zip(rows.tolist(), names, strict=True)
    }


def spread_from_unknowns(
    encoder: TableEncoder, X: pd.DataFrame, features: np.ndarray, predict: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """The root mean square by which each prediction would move, if the row's unknown inputs took plausible values."""
    unknown, spread, domain = dict(unknown_cells(encoder, X)), np.zeros(len(X)), encoder.domain_
    if not unknown or not domain:
        return spread
    rows, places, rng = (
        np.flatnonzero(np.any(list(unknown.values()), axis=0)),
        encoder.feature_places(),
        np.random.default_rng(0),
    )
    variants, numeric = np.tile(features[rows], (N_PLAUSIBLE, 1, 1)), list(encoder.numeric_columns)
    for name, kind in encoder.columns.items():
        order, own = rng.permutation(N_PLAUSIBLE), places[name]  # drawn for all, so that no row depends on the others
        if name not in unknown:
            continue
        if isinstance(kind, list):
            shares = domain.shape.cloud.mean[own].cumsum()
            values = np.eye(len(own))[shares.searchsorted((order + 0.5) / N_PLAUSIBLE * shares[-1])]
        else:
            k, own = numeric.index(name), own[:1]
            values = (domain.plausible[order, k, None] - encoder.mean_[k]) / encoder.scale_[k]
        variants[np.ix_(order, np.flatnonzero(unknown[name][rows]), own)] = values[order, None]
    moved = predict(variants.reshape(-1, features.shape[1])).reshape(N_PLAUSIBLE, -1) - predict(features[rows])
    spread[rows] = np.sqrt((moved**2).mean(axis=0))
    return spread
