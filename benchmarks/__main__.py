"""Run the benchmarks, with nothing else running, and print Markdown tables."""

import argparse
import warnings

from benchmarks import (
    command,
    estimates,
    forecasts,
    large,
    large_tables,
    limits,
    optimizers,
    overheads,
    searches,
    simulations,
    single,
    studies,
    tables,
    tpe,
    trust,
    tuning,
)

_IN_QUICK_MODE = [
    searches.svm_grid, searches.svm_scattered, searches.lssvm_grid, searches.himalaya, searches.lssvm_scattered,
    searches.rvm_width, searches.pipeline, searches.two_cores, single.fit, single.predict, tpe.auto_against_tpe,
    overheads.overheads,
]  # fmt: skip
_OTHERS = [
    single.shapes, command.command, tuning.auto_kernel, trust.robust, trust.intervals, trust.probabilities,
    large.hundred_thousand_rows, large.exact_memory, large.landmarks, limits.inner_loops, tables.tables,
    tables.table_intervals, forecasts.competitions,
    simulations.report_intervals, simulations.compare_tests, studies.true_features, studies.feature_search,
    studies.small_models, estimates.few_rows_first, estimates.racing, estimates.sixteen_workers, large.words,
    large_tables.large_tables, large_tables.more_rows, large_tables.million_rows,
]  # fmt: skip
BENCHMARKS = {run.__name__: run for run in _IN_QUICK_MODE + _OTHERS} | {
    "optimizers": optimizers.main,
    "forecasts": forecasts.main,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}; all by default")
    parser.add_argument("--quick", action="store_true", help="small cases, one run each; without names, speed only")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"unknown benchmark: {', '.join(unknown)}")
    warnings.filterwarnings("ignore", module="sklearn|fastrvm|himalaya|scipy")
    for name in arguments.names or ([run.__name__ for run in _IN_QUICK_MODE] if arguments.quick else BENCHMARKS):
        BENCHMARKS[name](arguments.quick)
