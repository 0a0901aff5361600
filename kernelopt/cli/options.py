"""The options of the subcommands, each described once."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from kernelopt.tuning.families import FAMILIES

Learners = StrEnum("Learners", list(FAMILIES))  # type: ignore[misc]
Tasks = StrEnum("Tasks", ["regression", "classification"])
DateOrders = StrEnum("DateOrders", ["dmy", "mdy", "ymd"])


def _value(kind: Any, metavar: str | None, text: str, **more: Any) -> Any:
    return Annotated[kind | None, Option(metavar=metavar, help=text, case_sensitive=False, **more)]


File = _value(Path, "FILE", "The CSV or .xlsx file to write. [default: standard output]")
Files = Annotated[list[Path], Argument(metavar="DATA...", help="One table or several, with one --target or one each.")]
ANNOTATIONS: dict[str, Any] = {
    "data": Annotated[Path, Argument(metavar="DATA", help="CSV, TSV (also .gz), Excel, Parquet, LIBSVM text or .mat.")],
    "model": Annotated[Path, Argument(metavar="MODEL", help="A model.kopt, or the folder that holds it.")],
    "target": _value(list[str], "COL", "The column to predict. `tune` takes several."),
    "learner": _value(Learners, None, "The kind of kernel machine. [default: lssvm, and for tune a blend of them]"),
    "kernel": _value(str, "NAME", "auto, rbf, laplacian, matern, poly, sigmoid, linear, periodic, or a+b or a*b."),
    "optimizer": _value(str, "NAME", "auto, ga, qpso, qga, pso, de, gwo, cmaes, grid, random or tpe."),
    "evals": _value(int, "N", "The most candidates that a search tries.", min=1),
    "time": _value(float, "SECONDS", "The most time to spend searching.", min=0.01),
    "landmarks": _value(int, "N", "Approximate the kernel on N rows; 0 never does. [default: by size]", min=0),
    "cell_size": _value(int, "N", "Fit local models on cells of N rows; 0 never does. [default: by size]", min=0),
    "search_rows": _value(int, "N", "Search on a sample of N rows; 0 means all. [default: by size]", min=0),
    "cv": _value(str, "N|loo|time", "The number of folds, leave-one-out, or folds that follow the rows in time."),
    "group": _value(str, "COL", "Rows that share this column's value stay on one side of every split."),
    "date": _value(str, "COL", "The column that orders the rows in time."),
    "drop": _value(list[str], "COL", "A column not to use. May be repeated."),
    "keep": _value(list[str], "COL", "Use a column that would be left out, with any wild values. May be repeated."),
    "categorical": _value(list[str], "COL", "A column whose numbers are labels. May be repeated."),
    "select": _value(int, "K", "Use the K best features, chosen inside each fold.", min=1),
    "task": _value(Tasks, None, "By default the target shows it."),
    "test": _value(Path, "FILE", "Rows on which to measure the result, instead of holding some out."),
    "allow_negative": Annotated[bool, Option("--allow-negative", help="Do not stop at 0 for a price or count.")],
    "race": Annotated[bool, Option("--race", help="Stop a search's hopeless candidates after a few folds.")],
    "optimizers": _value(str, "NAMES", "The optimizers to compare, separated by commas. [default: ga,qpso,qga,grid]"),
    "learners": _value(str, "NAMES", "The learners to compare, such as svm,lssvm,rvm."),
    "kernels": _value(str, "NAMES", "The kernels to compare, such as rbf,poly+rbf."),
    "repeats": _value(int, "N", "Runs of each optimizer, with different seeds.", min=1),
    "metric": _value(
        str,
        "NAME",
        "What to tune and report first: rmse, mae, r2, accuracy, balanced_accuracy, f1_macro, roc_auc or log_loss.",
    ),
    "maximize": Annotated[bool, Option("--maximize", help="Look for the highest prediction.")],
    "minimize": Annotated[bool, Option("--minimize", help="Look for the lowest prediction.")],
    "aim": _value(str, "VALUE", "A number to come near, or a class to make likely."),
    "fix": _value(list[str], "COL=VALUE", "An input to hold. May be repeated."),
    "limit": _value(list[str], "COL=LOW:HIGH", "An input's limits, or its allowed categories. May be repeated."),
    "count": _value(int, "N", "The most settings to give.", min=1),
    "extrapolate": Annotated[bool, Option("--extrapolate", help="Allow settings unlike the training rows.")],
    "horizon": _value(int, "N", "The number of steps to forecast.", min=1),
    "season": _value(int, "N", "The steps in a season; 1 for none. [default: from the values]", min=1),
    "lags": _value(int, "N", "The past values that the model sees. [default: tuned]", min=1),
    "future": _value(Path, "FILE", "Other columns' values over the horizon. Those columns become inputs."),
    "level": _value(float, "SHARE", "The share of observations that an interval should hold.", min=0.01, max=0.999),
    "intervals": Annotated[bool, Option(help="Whether to write lower and upper.")],
    "seed": _value(int, "N", "One seed gives one result.", min=0, max=2**32 - 1),
    "jobs": _value(int, "N", "The cores to use. [default: all]"),
    "scheduler": _value(str, "ADDRESS", "Search on the Dask cluster at this address."),
    "sheet": _value(str, "NAME", "The sheet of a workbook. [default: the first with the columns]"),
    "encoding": _value(str, "NAME", "The encoding of text files."),
    "decimal": _value(str, ".|,", "The decimal mark, for a file that leaves it in doubt."),
    "date_order": _value(DateOrders, None, "Day, month or year first, for a file that leaves it in doubt."),
    "out": _value(Path, "DIR", "The output folder. [default: named after DATA]"),
    "force": Annotated[bool, Option("--force", help="Replace the output of an earlier run.")],
    "json": Annotated[bool, Option("--json", help="Print the result as one JSON object.")],
}
