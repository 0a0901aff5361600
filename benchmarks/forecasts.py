"""`Forecaster(horizon=h)` against persistence on real series, fitted afresh at each of several origins."""

import statistics
import time
from importlib import import_module

import numpy as np
import pandas as pd

from kernelopt import Forecaster


def real_series() -> list[tuple[str, np.ndarray, int, bool]]:
    """Each with its name, its horizon, and whether it was used while the forecaster was developed."""

    def table(name: str) -> pd.DataFrame:
        return import_module(f"statsmodels.datasets.{name}.data").load_pandas().data

    economy = table("macrodata")
    series = [
        ("CO₂ at Mauna Loa, monthly", table("co2")["co2"].resample("MS").mean().interpolate(), 12, True),
        ("Sunspots, yearly", table("sunspots")["SUNACTIVITY"], 11, True),
        ("Flow of the Nile, yearly", table("nile")["volume"], 5, True),
        ("US real GDP, quarterly", economy["realgdp"], 8, True),
        ("US unemployment, quarterly", economy["unemp"], 4, True),
        ("German inflation, quarterly", table("interest_inflation")["Dp"], 4, True),
        ("Pacific sea temperature, monthly", table("elnino").drop(columns="YEAR"), 12, False),
        ("Euro-area electrical equipment, monthly", table("elec_equip"), 12, False),
        ("US consumer prices, quarterly", economy["cpi"], 8, False),
        ("US real consumption, quarterly", economy["realcons"], 8, False),
        ("US real investment, quarterly", economy["realinv"], 4, False),
        ("US Treasury bill rate, quarterly", economy["tbilrate"], 4, False),
    ]
    return [(name, values.to_numpy(float).ravel(), horizon, used) for name, values, horizon, used in series]


def main(quick: bool = False) -> None:
    n_origins = 1 if quick else 6
    print(f"\n### Forecasts, over the last {n_origins} horizons of each series\n")
    print("| series | developed on | values | horizon | season | RMSE | persistence | ratio | 90% covers | CPU s |")
    print(f"{'|---' * 10}|")
    ratios, coverages = [], []
    for name, values, horizon, used in real_series():
        tables, started = [], time.process_time()
        for origin in len(values) - horizon * np.arange(n_origins, 0, -1):
            forecaster = Forecaster(horizon=horizon).fit(values[:origin])
            tables.append(forecaster.forecast().assign(actual=values[origin : origin + horizon]))
        seconds, steps = (time.process_time() - started) / n_origins, pd.concat(tables)
        ours, theirs = (
            np.sqrt(np.mean((steps[column] - steps["actual"]) ** 2)) for column in ("prediction", "persistence")
        )
        ratios.append(ours / theirs)
        coverages.append(steps["actual"].between(steps["lower"], steps["upper"]).mean())
        print(
            f"| {name} | {'yes' if used else 'no'} | {len(values)} | {horizon} | {forecaster.season_ or ''} "
            f"| {ours:.3g} | {theirs:.3g} | {ratios[-1]:.2f} | {coverages[-1]:.0%} | {seconds:.1f} |",
            flush=True,
        )
    print(
        f"\nBetter than persistence on {sum(ratio < 1 for ratio in ratios)} of {len(ratios)}; geometric mean of the "
        f"ratios {statistics.geometric_mean(ratios):.2f}; mean coverage {np.mean(coverages):.0%}."
    )


if __name__ == "__main__":
    main()
