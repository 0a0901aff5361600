"""`kernelopt tune`."""

from dataclasses import replace

from kernelopt.cli.terminal import print_result, tell
from kernelopt.tuning import tune
from kernelopt.tuning.settings import Settings


def run(settings: Settings) -> None:
    result = tune.run(replace(settings, out=settings.folder("model")), say=tell)
    print_result(result.report, result.summary(), settings.folder("model"), settings.json)
