# mypy: allow-untyped-calls
"""The processes and files of one trial."""

import itertools
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.stamps import StampFile
from bench.work import InvalidTrial
from tests.harness import Processes
from tests.servers import reaper

SHARED_MEMORY = Path("/dev/shm")


class Workbench:
    def __init__(self, directory: Path) -> None:
        self.processes = Processes(directory)
        self._directory = directory
        self._numbers = itertools.count(1)

    def stamp_file(self) -> StampFile:
        return StampFile(self._directory / f"stamps-{next(self._numbers)}")


@contextmanager
def open_workbench() -> Iterator[Workbench]:
    """Kills its processes at the end. An error from the block is given their output."""
    # On a disk, a handler's stamp could wait behind the database's syncs.
    parent = SHARED_MEMORY if SHARED_MEMORY.is_dir() else None
    with tempfile.TemporaryDirectory(prefix="tickwell-bench-", dir=parent) as directory:
        reaper.watch_directory(directory)
        workbench = Workbench(Path(directory))
        with workbench.processes:
            try:
                yield workbench
            except AssertionError as error:  # How the test harness says that it waited in vain.
                invalid = InvalidTrial(error)
                invalid.add_note(workbench.processes.outputs())
                raise invalid from error
            except Exception as error:
                error.add_note(workbench.processes.outputs())
                raise
