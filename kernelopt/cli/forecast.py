"""`kernelopt forecast`."""

from dataclasses import asdict
from functools import partial

import pandas as pd

from kernelopt.cli.series import Series, read_series
from kernelopt.cli.terminal import print_result, tell, tell_notes
from kernelopt.forecasting import Forecaster
from kernelopt.forecasting.timeline import time_text
from kernelopt.plots import plot_backtest, plot_forecast
from kernelopt.report.page import Report, aligned, shown
from kernelopt.storage.archive import model_bytes
from kernelopt.tables.text import listing
from kernelopt.tables.writing import csv_text
from kernelopt.tuning.families import make_learner
from kernelopt.tuning.folder import OutputFolder
from kernelopt.tuning.report import floor_sentence
from kernelopt.tuning.settings import Settings, name_of


def run(settings: Settings) -> None:
    names = ("forecast.csv", "forecaster.kopt", "report.html")
    with OutputFolder(settings.folder("forecast"), names, settings) as folder:
        folder.refuse_overwriting()
        _forecast_into(folder, settings)


def _forecast_into(folder: OutputFolder, settings: Settings) -> None:
    series = read_series(settings)
    tell_notes(series.notes)
    tell(f"Tuning a forecast of {settings.horizon} steps on {len(series.y):,} values.")
    forecaster = Forecaster(
        make_learner(settings, "regression"),
        horizon=settings.horizon,
        floor=None if settings.allow_negative else "auto",
        optimizer=settings.optimizer_name,
        max_evals=settings.evals,
        max_time=settings.time,
        n_jobs=settings.jobs,
        random_state=settings.seed,
        **settings.changed("lags", "season"),
    ).fit(series.y, series.X, dates=series.dates)
    table = forecaster.forecast(series.X_future, dates=series.future_dates, level=settings.level)
    tell_notes(forecaster.notes_)

    report = _report(forecaster, table, series, settings)
    folder.write(dict(zip(folder.names, (csv_text(table), model_bytes(forecaster), report.html()), strict=True)))
    result = {
        "task": "forecast",
        "target": series.name,
        "n_rows": len(series.y),
        "horizon": settings.horizon,
        "season": forecaster.season_,
        "best_params": forecaster.best_params_,
        "cv_score": -(forecaster.backtest_rmse_**2),
        "test": {name: forecaster.test_[name] for name in ("rmse", "mae", "r2")},
        "baseline": {name: forecaster.test_[f"persistence_{name}"] for name in ("rmse", "mae")},
        "prediction": table["prediction"].to_numpy(),
    }
    print_result(report, result, folder.path, settings.json)


def _members(forecaster: Forecaster) -> dict[str, str]:
    described = {}
    for number, (recipe, learner, weight) in enumerate(forecaster.members_, 1):
        settings = ", ".join(f"{name} {shown(value)}" for name, value in asdict(recipe).items())
        described[f"{type(learner).__name__} {number}"] = f"{weight:.0%}: {settings}"
    return described | {"Exponential smoothing": f"{abs(1 - sum(weight for *_, weight in forecaster.members_)):.0%}"}


def _report(forecaster: Forecaster, table: pd.DataFrame, series: Series, settings: Settings) -> Report:
    test = forecaster.test_
    verdict = "" if test["rmse"] < min(test["persistence_rmse"], test["mean_rmse"]) else " The model did not beat both."
    repeated = f"the last season of {forecaster.season_} steps" if (forecaster.season_ or 1) > 1 else "the last value"
    readable = aligned(table).assign(**{table.columns[0]: table.iloc[:, 0].map(time_text)})
    history = forecaster.history_
    plot = partial(plot_forecast, history.values, table, dates=history.dates, name=series.name)
    dates = None if history.dates is None else history.by_clock(history.dates[: len(history.values)])
    backtest = partial(
        plot_backtest, history.by_clock(history.values), forecaster.test_forecasts_, dates=dates, name=series.name
    )
    others = f", and {listing(history.input_names)}" if history.input_names else " alone"
    return Report(
        title=f"Forecast of {series.name} from {name_of(settings.data)}",
        headline=f"RMSE up to {min(settings.horizon, forecaster.n_test_)} steps ahead: {shown(test['rmse'])}",
        summary=[
            f"Persistence, which repeats {repeated}, gives {shown(test['persistence_rmse'])}. "
            f"The mean of all earlier values gives {shown(test['mean_rmse'])}.{verdict}",
            f"Measured on the last {forecaster.n_test_:,} values, with settings that were chosen without them. "
            f"The forecast uses all values. It draws on the series' own past{others}.",
            *([] if forecaster.floor_ is None else [floor_sentence(series.name)]),
        ],
        tables={f"Forecast, with a {100 * settings.level:g}% interval": readable},
        notes=series.notes + forecaster.notes_,
        plots={
            "The end of the series, and its forecast.": plot,
            "The backtest: forecasts that knew only the values up to their dot.": backtest,
        },
        details={
            "Model": _members(forecaster),
            "Settings": {"Optimizer": settings.optimizer_name, "Kernel": settings.kernel_name, "Seed": settings.seed},
        },
        listings={"The command that repeats the run": settings.command_line("forecast", kernel=settings.kernel_name)},
    )
