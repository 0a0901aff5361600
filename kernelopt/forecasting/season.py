"""Find the length of a series' season from its values."""

import numpy as np

_MAX_VALUES = 4000
_FALSE_ALARMS, _HINT = 0.01, 0.1


def find_season(values: np.ndarray, usual: int | None = None) -> int | None:
    """The period whose pattern is least likely to be chance, or None if every one could be.

    The `usual` period, which the dates suggest, needs far less evidence, and gives way only to a longer one.

    Each value is regressed on time and on the value before it, which accounts for a trend and for slow wandering.
    A likelihood-ratio test then asks whether an intercept for each phase of the period explains more. Multiples of the
    true period explain as much with more intercepts, and so lose.
    """
    recent = values[-_MAX_VALUES:]
    if np.ptp(recent) == 0:
        return None
    scales = [recent]
    if recent.min() > 0:  # swings may grow with the level; Box and Cox's factor makes the two scales' errors comparable
        scales.append(np.log(recent) * np.exp(np.log(recent).mean()))
    n_rows = len(recent) - 1
    scaled = [(scale - scale.mean()) / np.ptp(recent) for scale in scales]
    tables = [np.array([np.linspace(-1, 1, n_rows), scale[:-1], scale[1:]]) for scale in scaled]
    columns = min(tables, key=lambda table: _unexplained(table, 1))
    periods = np.arange(2, max(len(recent) // 3, usual if usual and len(recent) > 2 * usual else 0) + 1)
    ratios = _unexplained(columns, 1) / np.array([_unexplained(columns, period) for period in periods.tolist()])
    freedom = periods - 1
    statistic = np.maximum((n_rows - 3 - periods / 2) * np.log(ratios), freedom)  # with Bartlett's correction
    # Chernoff's bound on minus the log of the chi-squared tail, which itself underflows for a clear season.
    evidence = (statistic - freedom - freedom * np.log(statistic / freedom)) / 2
    is_clear = len(periods) and evidence.max() >= np.log(len(periods) / _FALSE_ALARMS)
    found = int(periods[evidence.argmax()]) if is_clear else None
    return usual if usual and (found or 0) <= usual and evidence[periods == usual].sum() > _HINT else found


def usual_season(dates: np.ndarray | None) -> int | None:
    """The steps in a day, a week or a year: the shortest of those that has several."""
    if dates is None or dates.dtype.kind != "M":
        return None
    days = (dates[-1] - dates[0]) / np.timedelta64(1, "D") / (len(dates) - 1)
    return next((round(span / days) for span in (1, 7, 365.25) if span / days > 1.5), None)


def _unexplained(columns: np.ndarray, period: int) -> float:
    """The squared error of the last column, regressed on the others and an intercept for each phase."""
    phases = np.arange(columns.shape[1]) % period
    counts = np.bincount(phases)
    centred = np.array([column - (np.bincount(phases, column) / counts)[phases] for column in columns])
    products = centred @ centred.T
    slopes = np.linalg.lstsq(products[:-1, :-1], products[:-1, -1])[0]
    if slopes[1] < -1e-9:  # wandering is never an alternation, which is a season of two
        return _unexplained(columns * [[1], [0], [1]], period)
    return max(products[-1, -1] - slopes @ products[:-1, -1], 1e-12 * len(phases))
