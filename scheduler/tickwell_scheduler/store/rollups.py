"""What ended in each minute and each hour: a row for each app, and one for all of them."""

from collections.abc import Sequence

from sqlalchemy import Executable, delete, func, select, update

from tickwell.values.instants import DAY, HOUR, MINUTE
from tickwell_scheduler.store.sql import Sql
from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import ROLLUP_COUNTS, rollups
from tickwell_scheduler.store.tx import Tx

KEPT = {MINUTE: 2 * DAY, HOUR: 400 * DAY}  # By span.
WHOLE_CLUSTER = ""  # In place of an app's name.
_KEY = ("span", "app", "at")

Counts = Sequence[int]  # In the order of ROLLUP_COUNTS.

_make = Statement(lambda sql: sql.insert(rollups, *_KEY, skip_existing=True))


@Statement
def _add(sql: Sql) -> Executable:
    given = sql.rows(*(rollups.c[name] for name in (*_KEY, *ROLLUP_COUNTS)))
    same = (rollups.c.span == given.c.span, rollups.c.app == given.c.app)
    sums = {name: rollups.c[name] + given.c[name] for name in ROLLUP_COUNTS}
    return update(rollups).where(*same, sql.joins(rollups.c.at, given.c.at)).values(sums)


def add(tx: Tx, counted: list[tuple[int, str, Counts]]) -> None:
    """Takes (time, app, counts). Nodes add to the same rows."""
    parts: dict[tuple[int, str, int], list[Counts]] = {}
    for at, app, counts in counted:
        for key in ((span, each, at - at % span) for span in KEPT for each in (app, WHOLE_CLUSTER)):
            parts.setdefault(key, []).append(counts)
    keys = sorted(parts)
    _make.run(tx, rows=keys)
    _add.run(tx, rows=[(*key, *total(parts[key])) for key in keys])


def total(several: Sequence[Counts]) -> list[int]:
    return [sum(each) for each in zip([0] * len(ROLLUP_COUNTS), *several, strict=True)]


def series(tx: Tx, apps: list[str], span: int, steps: range) -> dict[int, Counts]:
    """The sums of each step that has any, by its number."""
    number = ((rollups.c.at - steps.start) // steps.step).label("number")
    rows = (
        select(number, *(rollups.c[name] for name in ROLLUP_COUNTS))
        .where(rollups.c.span == span, rollups.c.app.in_(apps))
        .where(rollups.c.at >= steps.start, rollups.c.at < steps.stop)
        .subquery()
    )
    sums = select(rows.c.number, *(func.sum(rows.c[name]) for name in ROLLUP_COUNTS))
    return {int(n): list(map(int, rest)) for n, *rest in tx.execute(sums.group_by(rows.c.number))}


def purge(tx: Tx, since: int, *, span: int, before: int, limit: int) -> int | None:
    """Gives the `since` for the next batch, or None if this was the last."""
    old = (rollups.c.span == span, rollups.c.at >= since)
    ages = select(rollups.c.at).where(*old, rollups.c.at < before).order_by(rollups.c.at)
    last: int | None = tx.execute(ages.offset(limit).limit(1)).scalar()
    tx.execute(delete(rollups).where(*old, rollups.c.at <= (last or before - 1)))
    return last
