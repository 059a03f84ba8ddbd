"""Fitting a batch to the machine, and to Python."""

import gc
import math
import os
from contextlib import suppress
from pathlib import Path

_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")
_OBJECTS_BETWEEN_COLLECTIONS = 700_000
"""More than a stage of runs holds at once. Scoring leaves no cycles, so collecting there finds nothing."""


def usable_cores() -> int:
    """A container sees all of its host's cores, however few it may keep busy."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, _CPU_QUOTA.read_text().split())
        return min(cores, math.ceil(quota / period))
    return cores


def collect_seldom() -> None:
    """For a process that is ours alone, once its imports are done."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()
