"""A transaction, as store functions see it."""

import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import Connection, CursorResult, Executable, select

from tickwell_scheduler.rows import maker

Parameters = Mapping[str, object]

BREATH = 0.005  # Seconds.


class Arrival(NamedTuple):
    """A run that began to wait. It stands for any later ones in its lane, too."""

    lane: int
    ready_at: int
    run_id: int


@dataclass(slots=True)
class Timings:
    """What an executor's report adds to the tally. The lists have an item for each attempt."""

    app: str
    succeeded: int = 0
    lateness: list[int] = field(default_factory=list)
    durations: list[int] = field(default_factory=list)


@dataclass(slots=True)
class Prepared:
    """A statement that is run again and again."""

    statement: Executable
    row: type[tuple[Any, ...]] | None = None  # The named tuple that each of its rows becomes.
    forms: dict[object, Any] = field(default_factory=dict)  # For a kind of `Tx` to keep things in.


_SIGN_OF_LIFE = Prepared(select(1))


class Collision(Exception):
    """Another transaction got there first. This one is rolled back and run again."""


class Tx:
    """Besides running statements, it notes what others must hear of once it has committed."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.dialect = connection.dialect.name
        self.begun = False
        self.arrivals: list[Arrival] = []
        self.stopped: list[tuple[int, int]] = []  # The ids of runs and attempts that have stopped.
        self.needs_look = False  # It changed a job, or left a notice.
        self.ended_runs = False
        # For the tally. Attempts that succeed, and their runs, are only in the first.
        self.timings: list[Timings] = []
        self.run_states: list[tuple[int, int]] = []  # Each with its job's id first.
        self.attempt_outcomes: list[tuple[int, int]] = []  # Likewise.

    def execute(
        self, statement: Executable, /, **parameters: object
    ) -> CursorResult[*tuple[Any, ...]]:
        result = self._connection.execute(statement, parameters)
        self.begun = True
        return result

    def fetch(self, prepared: Prepared, parameters: Parameters) -> list[Any]:
        rows = self.execute(prepared.statement, **parameters).all()
        return list(map(maker(prepared.row), rows) if prepared.row else rows)

    def run(self, prepared: Prepared, parameters: Parameters) -> int:
        return self.execute(prepared.statement, **parameters).rowcount

    def defer(self, prepared: Prepared, parameters: Parameters) -> None:
        """Like `run`, but it may be sent later, with others. It is before whatever follows."""
        self.run(prepared, parameters)

    def prepare_commit(self) -> None:
        """After this, a failure may leave it unknown whether the transaction took effect."""

    def commit(self) -> None:
        self._connection.commit()

    def roll_back(self) -> None:
        self._connection.rollback()

    def paced[T](self, items: Iterable[T]) -> Iterator[T]:
        """For long work between statements. A statement now and then lets the node's other tasks
        run, and keeps the database from taking the transaction for abandoned."""
        breathe_at = time.monotonic() + BREATH
        for item in items:
            yield item
            if time.monotonic() > breathe_at:
                self.fetch(_SIGN_OF_LIFE, {})
                breathe_at = time.monotonic() + BREATH
