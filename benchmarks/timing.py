"""The method: alternate the contenders, take medians, and set quality beside every ratio."""

import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any


@dataclass
class Result:
    """One case. Qualities are losses, so that lower is better on both sides."""

    case: str
    ours: float
    peer: float
    peer_name: str
    our_loss: float
    peer_loss: float

    @property
    def ratio(self) -> float:
        return self.peer / self.ours


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    value = work()
    return time.perf_counter() - started, value


def race(
    case: str, ours: Callable[[], Any], peers: dict[str, Callable[[], Any]], loss: Callable[[Any], float], runs: int
) -> Result:
    """Time `ours` against the fastest of `peers`. The first round, which counts, decides which that is."""
    ours()  # loads compiled code
    first = {name: timed(peer) for name, peer in peers.items()}
    name = min(first, key=lambda peer: first[peer][0])
    theirs, mine = [first[name]], [timed(ours)]
    for _ in range(runs - 1):
        theirs.append(timed(peers[name]))
        mine.append(timed(ours))
    medians = (statistics.median(seconds for seconds, _ in side) for side in (mine, theirs))
    return Result(case, *medians, name, loss(mine[-1][1]), loss(theirs[-1][1]))


def report(title: str, results: Iterable[Result]) -> None:
    """Print each case as it finishes, then the geometric mean and the worst case."""
    print(
        f"\n### {title}\n\n| case | ours, s | peer, s | peer | ratio | our loss | peer's loss |\n{'|---' * 7}|",
        flush=True,
    )
    ratios = []
    for result in results:
        ratios.append(result.ratio)
        print(
            f"| {result.case} | {result.ours:.3g} | {result.peer:.3g} | {result.peer_name} | {result.ratio:.1f}× "
            f"| {result.our_loss:.4g} | {result.peer_loss:.4g} |",
            flush=True,
        )
    print(f"\nGeometric mean {statistics.geometric_mean(ratios):.1f}×, worst {min(ratios):.1f}×.", flush=True)
