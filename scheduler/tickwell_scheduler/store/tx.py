"""A transaction, as store functions see it."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, CursorResult, Executable


class Arrival(NamedTuple):
    """A run that began to wait. It stands for any later ones in its lane, too."""

    lane: int
    ready_at: int
    run_id: int


class Collision(Exception):
    """Another transaction got there first. This one is rolled back and run again."""


class Tx:
    """Besides running statements, it notes what others must hear of once it has committed."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.dialect = connection.dialect.name
        self.begun = False
        self.arrivals: list[Arrival] = []
        self.stopped: list[int] = []  # Attempts that no longer count as running.
        self.needs_look = False  # It changed a job, or left a notice.
        self.ended_runs = False

    def execute(
        self, statement: Executable, /, **parameters: object
    ) -> CursorResult[*tuple[Any, ...]]:
        result = self._connection.execute(statement, parameters)
        self.begun = True
        return result
