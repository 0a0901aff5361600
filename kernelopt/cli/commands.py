"""The subcommands and the options that each takes."""

import gc
import inspect
from importlib import import_module
from typing import Annotated, Any

import typer

from kernelopt.cli.options import ANNOTATIONS, File, Files
from kernelopt.tuning.settings import OPTIONS, Settings
from kernelopt.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,  # importing rich would double the time of --help
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"kernelopt {__version__}")
        raise typer.Exit


@app.callback()
def kernelopt(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Tune kernel machines (SVM, LS-SVM, RVM) on a table, and say how well they do on new rows."""


def _add(subcommand: str, summary: str, *required: str, **own_defaults: Any) -> None:
    """Its options are those of `OPTIONS`, with the defaults of `Settings` unless it has its own."""

    def command(**options: Any) -> None:
        # Libraries make half a million objects as they load, and looking through those for garbage outlasts a fit.
        gc.disable()
        try:
            import_module("kernelopt.learners")
            module = import_module(f"kernelopt.cli.{subcommand}")
        finally:
            gc.freeze()
            gc.enable()
        # `compare` has settings for each file.
        module.run(options if subcommand == "compare" else Settings.of(options, several_targets=subcommand == "tune"))

    names = dict.fromkeys([*required, *OPTIONS[subcommand], *["json"] * ("model" not in required)])
    defaults = vars(Settings) | {"target": None} | own_defaults | dict.fromkeys(required, inspect.Parameter.empty)
    kinds = ANNOTATIONS | {"predict": {"out": File}, "suggest": {"out": File}, "compare": {"data": Files}}.get(
        subcommand, {}
    )
    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [inspect.Parameter(name, keyword, default=defaults[name], annotation=kinds[name]) for name in names]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {name: kinds[name] for name in names}
    app.command(subcommand, help=summary)(command)


_add("tune", "Tune a model, measure it on unseen rows and write a report.", "data", "target")
_add("predict", "Apply a saved model to new rows.", "model", "data")
_add("suggest", "Find settings of a model's inputs that give a wanted result.", "model")
_add("compare", "Compare optimizers, learners or kernels at equal budgets.", "data", "target", kernel="rbf")
_add("forecast", "Forecast a series, with intervals.", "data", "target", "horizon", kernel="rbf", evals=24)
