"""What a peer will spend on others."""

import time
from collections import OrderedDict
from dataclasses import dataclass

_MOST_TRACKED = 4096


@dataclass(frozen=True)
class Limits:
    frame_bytes: int = 1 << 19
    connections: int = 64
    connections_per_peer: int = 8
    idle_seconds: float = 5  #: For each step of a connection.
    queries_per_peer: int = 120  #: In a minute, and also in one burst.
    queries: int = 3000  #: From all friends and allowed cards together. All others together get as many again.
    tries: int = 3


class Budget:
    """Token buckets, one for each of the callers seen most recently."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._buckets: OrderedDict[object, tuple[float, float]] = OrderedDict()

    def spend(self, caller: object) -> bool:
        now = time.monotonic()
        left, then = self._buckets.pop(caller, (self._per_minute, now))
        left = min(left + (now - then) * self._per_minute / 60, self._per_minute)
        self._buckets[caller] = left - (left >= 1), now
        if len(self._buckets) > _MOST_TRACKED:
            self._buckets.popitem(last=False)
        return left >= 1
