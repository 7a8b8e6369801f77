"""Long work: spread over threads, watched by a progress display, and stopped by Ctrl-C."""

import os
import secrets
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextvars import ContextVar
from typing import TypeVar

import numpy as np

from trustwalk.errors import check_count

Item = TypeVar("Item")
Result = TypeVar("Result")

#: Called in the caller's thread with a job's title, the units done and the units in all.
watcher: ContextVar[Callable[[str, float, float], None] | None] = ContextVar("watcher", default=None)

LENGTHS_SEED = 0  #: Fixed, so that a run resumes from its checkpoints and an audit repeats the lengths.

_POLL_SECONDS = 0.1


def thread_count(threads: int | None) -> int:
    """Return `threads`, or by default the number of cores that this process may use."""
    if threads is not None:
        check_count("threads", threads, 1)
        return threads
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def fresh_seed(seed: int | None) -> int:
    """Return `seed`, or for None one that nobody can aim at and that JSON readers keep exactly."""
    if seed is None:
        return secrets.randbits(53)
    check_count("seed", seed, 0)
    return seed


def lengths_seed(seed: int | None) -> int:
    """Return `seed`, or for None the one that lengths have by default."""
    return LENGTHS_SEED if seed is None else fresh_seed(seed)


class Job:
    """One stretch of parallel work.

    `done` and `stop` are one-item arrays so that compiled kernels can use them too. Workers add to
    `done` without a lock: it only feeds the display.
    """

    def __init__(self, title: str, total: float, threads: int | None) -> None:
        self.title = title
        self.total = total
        self.threads = thread_count(threads)
        self.done = np.zeros(1)
        self.stop = np.zeros(1, np.bool_)

    def check(self) -> None:
        """Leave a worker early if the caller has given up."""
        if self.stop[0]:
            raise CancelledError

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Yield results in order, with only a few ahead in memory.

        The pool lives for this call alone, so concurrent callers and forks share nothing.
        """
        pool = ThreadPoolExecutor(self.threads)
        pending: deque[Future[Result]] = deque()
        try:
            for item in items:
                pending.append(pool.submit(function, item))
                if len(pending) > 2 * self.threads:
                    yield self._finish(pending.popleft())
            while pending:
                yield self._finish(pending.popleft())
        except BaseException:
            self.stop[0] = True
            raise
        finally:
            # A stopped worker may be deep in the compiler, which nothing can interrupt.
            pool.shutdown(wait=not self.stop[0], cancel_futures=True)

    def run(self, function: Callable[[Item], object], items: Iterable[Item]) -> None:
        """Call `function` on every item, for its effect."""
        deque(self.map(function, items), maxlen=0)

    def show(self) -> None:
        if watch := watcher.get():
            watch(self.title, float(self.done[0]), self.total)

    def _finish(self, future: Future[Result]) -> Result:
        while True:
            finished = wait([future], _POLL_SECONDS).done
            self.show()
            if finished:
                return future.result()
