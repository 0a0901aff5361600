"""Run tasks on threads, so that the caller stays free to watch the clock and take Ctrl-C."""

import atexit
import threading
import weakref
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import sklearn

from kernelopt.fitness.collector import Collector
from kernelopt.fitness.routes import Route, run_task
from kernelopt.fitness.tasks import Outcome, Task
from kernelopt.runtime.compiling import clock
from kernelopt.runtime.interrupts import Cancelled, Gate, checkpoint, current_gate
from kernelopt.runtime.memory import reusing_buffers
from kernelopt.runtime.threads import limit_new_thread

HEARTBEAT = 0.05  # seconds
_LOOK_AHEAD = 200  # tasks
_threads: "weakref.WeakSet[threading.Thread]" = weakref.WeakSet()


@atexit.register
def _let_abandoned_threads_end() -> None:
    """BLAS frees its buffers at exit, which would crash a thread that is still inside a factorisation."""
    deadline = clock() + 10
    for thread in list(_threads):
        thread.join(max(0, deadline - clock()))


@dataclass(eq=False)
class _Job:
    task: Task
    collector: Collector
    gate: Gate = field(default_factory=Gate)
    since: float = field(default_factory=clock)  # when the present solve began
    spent: float = 0.0  # seconds on the present solve, when it was last paused
    n_done: int = 0

    @property
    def chain(self) -> int:
        """Equal for the folds of the same candidates."""
        return self.task.numbers[0]

    @property
    def is_wanted(self) -> bool:
        return self.n_done < len(self.collector.trimmed(self.task).numbers)


class Threads:
    """`n_threads` tasks run at a time. A solve that outlasts `patience` seconds is paused to give the others a turn.

    A paused task keeps its matrices, so at most `capacity` tasks are ever under way. With `lockstep`, no task
    starts until the caller has dealt with every outcome, so that no journal or callback lags behind the work.
    """

    def __init__(self, route: Route, n_threads: int, capacity: int, patience: float, lockstep: bool) -> None:
        self._route, self._config = route, sklearn.get_config()
        self._n_threads, self._capacity, self._patience = min(n_threads, capacity), capacity, patience
        self._waiting: deque[tuple[Task, Collector]] = deque()
        self._running: list[_Job] = []
        self._paused: list[_Job] = []
        self._slow_chains: set[int] = set()  # found since the last solve that finished
        self._last_seconds = (0.0, 0.0)  # of two solves, since one may have waited for code to load
        self._changed = threading.Condition()
        self._finished: deque[Any] = deque()
        self._news = threading.Event()
        self._n_started, self._closed = 0, False
        self._lockstep, self._n_unfinished = lockstep, 0

    def outcomes(self, tasks: list[Task], collector: Collector) -> Iterator[tuple[int, Outcome] | None]:
        n_left = self._n_unfinished = len({number for task in tasks for number in task.numbers})
        with self._changed:
            self._waiting.extend((task, collector) for task in tasks)
            self._wake()
        while n_left:
            self._news.wait(HEARTBEAT)
            self._news.clear()
            for _ in range(len(self._finished)):
                if isinstance(self._finished[0], BaseException):
                    raise self._finished[0]
                n_left -= 1
                yield self._finished[0]
                with self._changed:
                    self._finished.popleft()
                    if self._lockstep:
                        self._changed.notify_all()
            self._pause_slow_jobs()
            yield None

    def close(self) -> None:
        with self._changed:
            self._closed = True
            for job in (*self._running, *self._paused):
                job.gate.cancel()
            self._changed.notify_all()

    def _report(self, finished: tuple[int, Outcome] | BaseException) -> None:
        """Waking the caller costs more than a small fit, so it hears of most outcomes at its next heartbeat."""
        with self._changed:
            self._finished.append(finished)
            self._n_unfinished -= 1
            if self._lockstep or not self._n_unfinished:
                self._news.set()
            for job in (*self._running, *self._paused):
                if job.task.scope.bars and not job.is_wanted:
                    job.gate.cancel()

    def _wake(self) -> None:
        while self._n_started < self._n_threads + len(self._paused):
            self._n_started += 1
            thread = threading.Thread(target=self._work, name="kernelopt", daemon=True)
            _threads.add(thread)
            thread.start()
        self._changed.notify_all()

    def _pause_slow_jobs(self) -> None:
        with self._changed:
            for job in list(self._running):
                # If every candidate turns out slow, patience soon grows to match.
                patience = max(self._patience, 2 * min(self._last_seconds)) * 2 ** len(self._slow_chains)
                spent = clock() - job.since
                is_due = spent > patience and job.gate.may_pause
                if is_due and (self._can_start_another(job) or self._owes_a_turn(job, spent)):
                    self._slow_chains.add(job.chain)
                    if job.n_done == 0:  # its other folds have nothing cheap to offer either
                        self._waiting = deque(
                            sorted(self._waiting, key=lambda item: item[0].numbers == job.task.numbers)
                        )
                    self._pause(job, spent)

    def _give_way(self, job: _Job) -> None:
        """Pause between two solves, rather than begin one that was slow on another fold or leave that fold behind."""
        with self._changed:
            if job in self._running and job.n_done < len(job.task.numbers):
                is_next_slow = any((other.chain, other.n_done) == (job.chain, job.n_done) for other in self._paused)
                if self._is_ahead(job) or (is_next_slow and self._can_start_another(job)):
                    self._pause(job, 0.0)

    def _can_start_another(self, job: _Job) -> bool:
        """Whether a waiting task has something to offer before the job's present solve, and there is room for it."""
        has_offer = any(job.n_done > 0 or task.numbers != job.task.numbers for task, _ in self._waiting)
        return has_offer and self._n_threads + len(self._paused) < self._capacity

    def _is_ahead(self, job: _Job) -> bool:
        """Whether a paused fold has yet to finish an earlier candidate of the job's chain."""
        is_behind = (other.chain == job.chain and other.n_done < job.n_done for other in self._paused)
        return not self._waiting and any(is_behind)

    def _owes_a_turn(self, job: _Job, spent: float) -> bool:
        """Paused chains take turns that double in length, so that an endless solve starves none of them."""
        rivals = (other for other in self._paused if other.chain != job.chain and not self._is_ahead(other))
        return not self._waiting and (self._is_ahead(job) or any(2 * other.spent < spent for other in rivals))

    def _pause(self, job: _Job, spent: float) -> None:
        job.gate.open.clear()
        job.spent = spent
        self._running.remove(job)
        self._paused.append(job)
        self._wake()

    def _resume(self, job: _Job) -> None:
        job.since = clock() - job.spent
        self._paused.remove(job)
        self._running.append(job)
        job.gate.open.set()

    def _take_waiting(self) -> _Job:
        """The first task that is due or unwanted. Failing that, a race runs ahead of its judge."""
        ahead = enumerate(islice(self._waiting, _LOOK_AHEAD))
        place = next((k for k, (task, judge) in ahead if judge.is_due(task) or not judge.trimmed(task).numbers), 0)
        job = _Job(*self._waiting[place])
        del self._waiting[place]
        return job

    def _next_job(self, done: _Job | None) -> _Job | None:
        with self._changed:
            for jobs in (self._running, self._paused):  # code without checkpoints finishes although paused
                if done and done in jobs:
                    jobs.remove(done)
            while not self._closed:
                caller_lags = self._lockstep and self._finished
                if caller_lags or len(self._running) >= self._n_threads or not (self._waiting or self._paused):
                    self._changed.wait()
                elif self._waiting:
                    if (job := self._take_waiting()).is_wanted:
                        self._running.append(job)
                        return job
                else:
                    self._resume(min(self._paused, key=lambda job: (self._is_ahead(job), job.spent)))
            return None

    def _work(self) -> None:
        job = None
        limit_new_thread()
        with sklearn.config_context(**self._config), reusing_buffers({}):
            while job := self._next_job(job):
                current_gate.set(job.gate)
                try:
                    for result in run_task(self._route, job.task):
                        self._last_seconds, self._slow_chains = (self._last_seconds[1], clock() - job.since), set()
                        job.since, job.spent, job.n_done = clock(), 0.0, job.n_done + 1
                        if finished := job.collector.add(result):
                            self._report(finished)
                        if job.task.scope.bars and not job.is_wanted:
                            break
                        if self._paused:
                            self._give_way(job)
                        checkpoint()
                except Cancelled:
                    continue
                except BaseException as error:  # such as KeyboardInterrupt from a scorer: the caller must not wait on
                    self._report(error)
                    return
