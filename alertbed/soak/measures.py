"""Measurements that take the same memory however long a soak is."""

import math
import subprocess
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from resource import getpagesize

from alertbed.soak.record import Percentiles, Sample

MAX_SAMPLES = 600
_STEP = 1.01
_SHORTEST = 1e-4


class Durations:
    """Percentiles that are at most 1% too high."""

    def __init__(self) -> None:
        self._buckets: Counter[int] = Counter()
        self._longest = 0.0

    def add(self, seconds: float) -> None:
        self._buckets[math.ceil(math.log(max(seconds, _SHORTEST), _STEP))] += 1
        self._longest = max(self._longest, seconds)

    def _percentile(self, share: float) -> float:
        left = math.ceil(share * self._buckets.total())
        for bucket, count in sorted(self._buckets.items()):
            if (left := left - count) <= 0:
                return min(_STEP**bucket, self._longest)
        return 0

    def percentiles(self) -> Percentiles:
        p50, p90, p99, longest = (round(self._percentile(share), 4) for share in (0.5, 0.9, 0.99, 1))
        return Percentiles(count=self._buckets.total(), p50=p50, p90=p90, p99=p99, max=longest)


class Timeline:
    """Whenever it is full, it drops every other sample, and keeps half as many from then on."""

    def __init__(self, samples: list[Sample]) -> None:
        self._samples = samples
        self._seen = 0
        self._stride = 1

    def add(self, sample: Sample) -> None:
        if self._seen % self._stride == 0:
            self._samples.append(sample)
        self._seen += 1
        if len(self._samples) > MAX_SAMPLES:
            del self._samples[1::2]
            self._stride *= 2


def _resident_bytes(pid: int) -> int:
    if Path("/proc/self/statm").exists():
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * getpagesize()
    return int(subprocess.run(["ps", "-o", "rss=", "-p", str(pid)], capture_output=True, check=False).stdout) << 10


def memory_of(pids: Mapping[str, int]) -> dict[str, int]:
    """Leaves out a process that has just died."""
    found = {}
    for name, pid in pids.items():
        with suppress(OSError, ValueError):
            found[name] = _resident_bytes(pid)
    return {name: size for name, size in found.items() if size}
