"""How long ended runs are kept: what an administrator has set, and the leader's flags."""

from typing import NamedTuple

from sqlalchemy import select, update

from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import counters
from tickwell_scheduler.store.tx import Tx


class Kept(NamedTuple):
    """Zero for a part that is not set."""

    ended_us: int
    failed_us: int

    def or_else(self, other: Kept) -> Kept:
        return Kept(self.ended_us or other.ended_us, self.failed_us or other.failed_us)


class Settings(NamedTuple):
    stored: Kept
    flags: Kept


_STORED = ("retention", "failed_retention")
_FLAGS = ("retention_flag", "failed_retention_flag")
_all = select(counters.c.name, counters.c.value).where(counters.c.name.in_((*_STORED, *_FLAGS)))
_make = Statement(lambda sql: sql.insert(counters, "name", skip_existing=True))


def read(tx: Tx) -> Settings:
    values = dict(tx.execute(_all).all())
    return Settings(*(Kept(*(values.get(name, 0) for name in each)) for each in (_STORED, _FLAGS)))


def store(tx: Tx, kept: Kept) -> None:
    _write(tx, _STORED, kept)


def note_flags(tx: Tx, flags: Kept) -> None:
    if read(tx).flags != flags:
        _write(tx, _FLAGS, flags)


def _write(tx: Tx, names: tuple[str, str], kept: Kept) -> None:
    _make.run(tx, rows=[(name,) for name in names])
    for name, value in zip(names, kept, strict=True):
        tx.execute(update(counters).where(counters.c.name == name), value=value)
