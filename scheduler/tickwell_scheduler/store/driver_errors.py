"""What each driver's errors mean."""

from enum import Enum, auto

import asyncpg
from sqlalchemy import exc

from tickwell_scheduler.store.postgres import ConnectionLost
from tickwell_scheduler.store.tx import Collision

FAILURES = (
    exc.DBAPIError,
    exc.TimeoutError,
    Collision,
    OSError,
    asyncpg.PostgresError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
)


class Trouble(Enum):
    CLASH = auto()  # With another transaction. Another try may well work.
    CONSTRAINT = auto()  # A clash too, unless it happens on every try.
    BAD_VALUE = auto()  # No try will work.
    READ_ONLY = auto()  # As a primary is once it has been replaced.
    CONNECTION_LOST = auto()
    OTHER = auto()


# PostgreSQL's states, or their first two characters; and MySQL's numbers.
_BY_CODE: dict[object, Trouble] = {
    **dict.fromkeys(["40001", "40P01", 1020, 1213], Trouble.CLASH),
    "23": Trouble.CONSTRAINT,
    **dict.fromkeys(["22", "54", 1292, 1366, 1690], Trouble.BAD_VALUE),
    **dict.fromkeys(["25006", 1290, 1792, 1836], Trouble.READ_ONLY),
}
_BY_TYPE = (
    (Collision, Trouble.CLASH),
    (asyncpg.InvalidCachedStatementError, Trouble.CLASH),  # A newer node has migrated the schema.
    (ConnectionLost, Trouble.CONNECTION_LOST),
    (exc.IntegrityError, Trouble.CONSTRAINT),
    (exc.DataError, Trouble.BAD_VALUE),
)


def trouble_of(error: BaseException) -> Trouble | None:
    """None if it is not the database's or a driver's."""
    if isinstance(error, RuntimeError) and "transport" in str(error).lower():
        return Trouble.OTHER  # From asyncmy and uvloop, on a connection that has just been reset.
    if not isinstance(error, FAILURES):
        return None
    if getattr(error, "connection_invalidated", False):
        return Trouble.CONNECTION_LOST
    for kind, trouble in _BY_TYPE:
        if isinstance(error, kind):
            return trouble
    cause = _cause(error)
    codes = cause.args[:1] if isinstance(error, exc.DBAPIError) else ()
    if isinstance(state := getattr(cause, "sqlstate", None), str):
        codes = (*codes, state, state[:2])
    return next((_BY_CODE[code] for code in codes if code in _BY_CODE), Trouble.OTHER)


def reason_of(error: BaseException) -> str:
    cause = _cause(error)
    return (str(cause).splitlines() or [type(cause).__name__])[0]


def _cause(error: BaseException) -> BaseException:
    return getattr(error, "orig", None) or error
