"""The method: alternate the contenders, take medians, and set quality beside every ratio."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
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


def _wait_for_rest() -> None:
    """BLAS threads spin for a while after their last call, and would take a core from the next contender."""
    for _ in range(100):
        before = time.process_time()
        time.sleep(0.002)
        if time.process_time() - before < 0.0005:
            return


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    _wait_for_rest()
    started = time.perf_counter()
    value = work()
    return time.perf_counter() - started, value


def fastest(peers: dict[str, Any], work: Callable[[Any], Any]) -> tuple[str, Any]:
    """The peer that does `work` soonest, once its code is loaded."""
    seconds = {}
    for name, peer in peers.items():
        seconds[name] = timed(partial(work, peer))[0]
        if len(peers) > 1 and seconds[name] < 10:
            seconds[name] = timed(partial(work, peer))[0]
    return min(peers.items(), key=lambda item: seconds[item[0]])


def race(
    case: str,
    ours: Callable[[], Any],
    peer: Callable[[], Any],
    peer_name: str,
    loss: Callable[[Any], float],
    quick: bool,
) -> Result:
    """Medians of alternating runs: as many as the peer does in ten seconds, from 3 to 15. In quick mode, one second."""
    if timed(ours)[0] < 0.05:  # also loads compiled code
        peer()
    rounds = [(timed(ours), timed(peer))]
    n_rounds = min(max(int((1 if quick else 10) / rounds[0][1][0]), 1 if quick else 3), 15)
    rounds += [(timed(ours), timed(peer)) for _ in range(n_rounds - 1)]
    sides = list(zip(*rounds, strict=True))
    medians = (statistics.median(seconds for seconds, _ in side) for side in sides)
    return Result(case, *medians, peer_name, *(loss(side[-1][1]) for side in sides))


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


def table(title: str, columns: Sequence[Any], rows: dict[str, Any]) -> None:
    print(f"\n### {title}\n\n| | {' | '.join(map(str, columns))} |\n|---{'|---' * len(columns)}|")
    for name, values in rows.items():
        print(f"| {name} | {' | '.join(f'{value:.3g}' for value in values)} |", flush=True)
