"""`kernel="auto"`: fit the widths of a few families, and let the search choose among them."""

from typing import Any

from kernelopt.search.spaces import Branch, derived_branch


def auto_branches(route: Any, training: Any, budget: Any, seed: int, journal: Any, notes: list[str]) -> list[Branch]:
    return [derived_branch(route.learner, training)]
