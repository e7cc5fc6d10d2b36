"""When each handler started, as told by the handler itself.

A worker stamps into a memory-mapped file. That takes no system call, lock or thread, the
benchmark can follow it without disturbing the worker, and it outlives a `kill -9`.
"""

import bisect
import fcntl
import itertools
import mmap
import os
import struct
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from time import time_ns
from typing import NamedTuple

from bench.work import InvalidTrial, Run

FILE_VARIABLE = "BENCH_STAMPS"
CAPACITY = 1 << 24  # The file is sparse, so only the stamps that are made take room.

_RECORD = struct.Struct("qq")


class Stamp(NamedTuple):
    number: int
    started: int


def open_stamper(*, among_processes: bool = False) -> Callable[[int], None]:
    """For a worker: a function that notes that a run is starting. Threads may share it.

    For processes to share the file takes a lock, which is little beside handing them a run.
    """
    descriptor = os.open(os.environ[FILE_VARIABLE], os.O_RDWR)
    memory = mmap.mmap(descriptor, 0)
    offsets = itertools.count(0, _RECORD.size)
    write = _RECORD.pack_into

    def stamp(number: int) -> None:
        write(memory, next(offsets), number, time_ns() // 1000)

    def stamp_under_lock(number: int) -> None:
        started = time_ns() // 1000
        fcntl.lockf(descriptor, fcntl.LOCK_EX)
        blank = next(offset for offset in offsets if not any(_RECORD.unpack_from(memory, offset)))
        write(memory, blank, number, started)
        fcntl.lockf(descriptor, fcntl.LOCK_UN)

    return stamp_under_lock if among_processes else stamp


class StampFile:
    """For the benchmark: the stamps of one worker, which must be started with `variables`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._taken = 0
        self.variables = {FILE_VARIABLE: str(path)}
        with path.open("xb") as file:
            file.truncate(CAPACITY * _RECORD.size)

    def count(self) -> int:
        with self._path.open("rb", buffering=0) as file:

            def is_blank(position: int) -> bool:
                return not any(os.pread(file.fileno(), _RECORD.size, position * _RECORD.size))

            return bisect.bisect_left(range(self._taken, CAPACITY), True, key=is_blank)

    def read(self) -> list[Stamp]:
        with self._path.open("rb") as file:
            file.seek(self._taken * _RECORD.size)
            records = file.read(self.count() * _RECORD.size)
        return [Stamp(*record) for record in _RECORD.iter_unpack(records)]

    def take(self) -> list[Stamp]:
        """Reads the stamps, which are then left out of any later count or reading."""
        stamps = self.read()
        self._taken += len(stamps)
        return stamps


def checked_lateness(
    runs: Sequence[Run], stamps: Sequence[Stamp], may_be_early_by: int = 0
) -> dict[int, int]:
    """Each run's lateness, by number. Raises unless each started exactly once, and none early."""
    due = dict(runs)
    starts = Counter(stamp.number for stamp in stamps)
    wrong = {
        "never started": due.keys() - starts.keys(),
        "started more than once": {number for number, count in starts.items() if count > 1},
        "started without being submitted": starts.keys() - due.keys(),
        "started early": {
            number for number, started in stamps if started + may_be_early_by < due.get(number, 0)
        },
    }
    complaints = [
        f"{len(numbers):,} {how}, such as number {min(numbers)}"
        for how, numbers in wrong.items()
        if numbers
    ]
    if complaints:
        raise InvalidTrial(f"Of {len(runs):,} runs, {'; '.join(complaints)}.")
    return {number: started - due[number] for number, started in stamps}
