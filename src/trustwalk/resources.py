"""Where long work runs, and in how much memory. None of it changes a result."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from trustwalk.cluster import map_on
from trustwalk.errors import InputError
from trustwalk.files import FilePath
from trustwalk.jobs import Job, thread_count

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

INTERPRETER = 230_000_000  #: Bytes that Python and the libraries take.

_LIMIT_FILES = (("memory.max", "memory.current"), ("memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes"))


def parse_size(size: str | float) -> int:
    """Return the bytes in a size.

    >>> parse_size("3GB"), parse_size("1,5 gib"), parse_size(4096)
    (3000000000, 1610612736, 4096)
    """
    if not (match := re.fullmatch(r"(\d+(?:\.\d+|,\d\d?)?) ?(?:([kmgt])(i)?)?b?", str(size).strip().lower())):
        raise InputError(f"a memory size is a number and a unit, such as 3GB or 500MB, and not {size!r}")
    return int(float(match[1].replace(",", ".")) * (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " "))


def free_memory(root: Path = Path("/sys/fs/cgroup")) -> int:
    """Return the bytes that this process can still take, within its container's limit if it has one."""
    import psutil

    free, folders = psutil.virtual_memory().available, [root]
    with suppress(OSError):
        own = Path(Path("/proc/self/cgroup").read_text().rpartition("0::/")[2].strip())
        folders += [root / folder for folder in (own, *own.parents)]
    for folder in folders:
        for names in _LIMIT_FILES:
            with suppress(OSError, ValueError):  # There is no such group, or its limit is "max".
                limit, used = (int((folder / name).read_text()) for name in names)
                cached = re.findall(
                    r"(?m)^(?:in)?active_file (\d+)", (folder / names[0]).with_name("memory.stat").read_text()
                )
                free = min(free, limit - used + sum(map(int, cached)))
    return int(free)


@dataclass(frozen=True)
class Resources:
    threads: int
    memory: int | None = None  #: The most that the process should hold. By default, what is free.
    cluster: Any = None  #: A Dask client.
    checkpoints: Path | None = None  #: A folder for unfinished work.

    @classmethod
    def of(
        cls,
        threads: int | None,
        memory: str | float | None = None,
        cluster: Any = None,
        checkpoints: FilePath | None = None,
    ) -> "Resources":
        folder = None if checkpoints is None else Path(checkpoints)
        return cls(thread_count(threads), None if memory is None else parse_size(memory), cluster, folder)

    def room(self, held: int, fixed: int, each: int) -> tuple[int, int]:
        """Return how many threads fit and the bytes left over, or refuse a job that cannot fit.

        `held` bytes are in use already. The job needs `fixed` more, and `each` for each thread.
        """
        budget, each = self.memory or free_memory() + held + INTERPRETER, 0 if self.cluster else each
        if (spare := budget - INTERPRETER - held - fixed) < each:
            needed = f"{(INTERPRETER + held + fixed + each) / 1e9 + 0.005:.2f}GB"
            raise InputError(f"this job needs {needed} of memory, and has {budget / 1e9:.2f}GB: see --memory")
        threads = min(self.threads, spare // each) if each else self.threads
        return threads, spare - threads * each

    def map(
        self, job: Job, function: Callable[[Shared, Item, Job], Result], shared: Shared, items: Iterable[Item]
    ) -> Iterator[Result]:
        """Yield a pure function's result for each item, in order: from the job's threads, or from the cluster."""
        if self.cluster is not None:
            return map_on(self.cluster, job, partial(_alone, function), shared, items)
        return job.map(lambda item: function(shared, item, job), items)


def _alone(function: Callable[[Shared, Item, Job], Result], shared: Shared, item: Item) -> Result:
    return function(shared, item, Job("", 0, 1))
