"""`kernelopt suggest`."""

from collections.abc import Sequence

from kernelopt.cli.predict import open_model, rounded, write
from kernelopt.tuning.settings import Settings
from kernelopt.using.suggesting import suggest


def run(settings: Settings) -> None:
    limits = {name: text.split(":") for name, text in _by_column("--limit COL=LOW:HIGH", settings.limit).items()}
    options = settings.changed(
        "maximize", "minimize", "aim", "count", "target", "extrapolate", "level", "optimizer", "seed"
    )
    fixed = _by_column("--fix COL=VALUE", settings.fix)
    found = suggest(open_model(settings), fix=fixed, limit=limits, **options)
    first = next(place for place, name in enumerate(found) if name.startswith("prediction"))  # the inputs are round
    write(found.assign(**rounded({name: found[name].to_numpy() for name in found.columns[first:]})), settings.out)


def _by_column(form: str, texts: Sequence[str]) -> dict[str, str]:
    pairs = [text.rpartition("=")[::2] for text in texts]
    if not all(name for name, _ in pairs) or len(dict(pairs)) < len(pairs):
        raise ValueError(f"Write {form}, once for each column, and not {' '.join(texts)!r}.")
    return dict(pairs)
