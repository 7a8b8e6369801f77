"""Running tasks on Dask, which does the scheduling, the retries and TLS."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from typing import Any

from trustwalk.errors import InputError
from trustwalk.jobs import Job, thread_count

_PATIENCE = 8  # Seconds to wait for a scheduler, and for its first worker.
_RESENDS = 3
_LOOPBACK = "127.0.0.1"


@contextmanager
def connect(address: str, threads: int | None = None) -> Iterator[Any]:
    """Yield a client of the scheduler at `address` or, for `local`, of a worker for each thread on loopback."""
    try:
        from distributed import Client, LocalCluster
    except ImportError:
        raise InputError("a cluster needs Dask: install trustwalk with its [cluster] extra") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    with ExitStack() as stack:
        target: Any = address
        if address == "local":
            pages = dict.fromkeys(("dashboard_address", "worker_dashboard_address"), f"{_LOOPBACK}:0")
            quiet = {"silence_logs": logging.CRITICAL, "scheduler_kwargs": {"dashboard": False}, "memory_limit": 0}
            target = stack.enter_context(
                LocalCluster(None, thread_count(threads), 1, host=_LOOPBACK, scheduler_port=0, **pages, **quiet)
            )
        try:
            client = stack.enter_context(Client(target, timeout=_PATIENCE, set_as_default=False))
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        yield client


def map_on(
    client: Any, job: Job, function: Callable[[Any, Any], Any], shared: Any, items: Iterable[Any]
) -> Iterator[Any]:
    """Yield `function(shared, item)` in order. Every worker is sent `shared` once.

    Dask runs a lost task again, but cannot bring back data that it was sent. If every copy is lost, we send it again.
    """
    from distributed import KilledWorker

    remaining = iter(items)
    waiting = deque(islice(remaining, 1))
    for _ in range(_RESENDS if waiting else 0):
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
            (copies,), ahead = client.scatter([shared], broadcast=True, hash=False), 2 * sum(client.nthreads().values())
            futures: deque[Any] = deque()
            while True:
                waiting.extend(islice(remaining, max(ahead - len(waiting), 0)))
                futures.extend(
                    client.submit(function, copies, item, pure=False, retries=2)
                    for item in list(waiting)[len(futures) :]
                )
                if not futures:
                    return
                result = _result(futures.popleft(), job)
                waiting.popleft()
                yield result
        except CancelledError:
            continue
        except (OSError, KilledWorker) as error:
            raise InputError(f"the cluster has no working scheduler or workers: {error}") from None
    if waiting:
        raise InputError("the cluster keeps losing its workers, or its scheduler")


def _result(future: Any, job: Job) -> Any:
    while not future.done():
        with suppress(TimeoutError):
            future.exception(0.2)
        job.show()
    return future.result()
