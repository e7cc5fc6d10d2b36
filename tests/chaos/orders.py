"""A shop with a database of its own, which times its orders out through the outbox.

Each step writes a row beside its entry, so the table says what committed even if the shop was
never told. A timeout is a day away until the order's last step, so the order in which the steps
took effect decides what becomes of each run, and timing does not.
"""

import itertools
import time
from dataclasses import replace

from sqlalchemy import Column, MetaData, String, Table, create_engine, select
from sqlalchemy.exc import DBAPIError

from tests.chaos.app import THRICE, app, in_task
from tests.chaos.evidence import Entry
from tickwell.outbox.sqlalchemy import SQLAlchemyOutbox
from tickwell.values.instants import DAY, from_us, now_us

VARIABLE = "CHAOS_SHOP_DB"
_DRIVERS = {"postgresql": "postgresql+psycopg", "mysql": "mysql+pymysql"}

metadata = MetaData()
steps = Table("order_steps", metadata, Column("tag", String(40), primary_key=True))
# The lease is shorter than most freezes, so a thawed relay has often been replaced.
outbox = SQLAlchemyOutbox(app, metadata, poll="200ms", lease="2s")
close_order = app.job(in_task, name="close_order", retry=THRICE, outbox=outbox)


def connect(url):
    scheme, rest = url.split(":", 1)
    return create_engine(f"{_DRIVERS[scheme]}:{rest}")


class Orders:
    def __init__(self, url):
        self._engine = connect(url)
        self._entries, self._numbers = [], itertools.count(1)

    def __enter__(self):
        metadata.create_all(self._engine)
        return self

    def __exit__(self, *_):
        self._engine.dispose()

    def take_step(self, key, action, *, commit, linger=0):
        """False if the database failed, which may leave the commit in doubt.

        An entry that lingers commits after others with higher ids.
        """
        entry = Entry(f"step-{next(self._numbers)}", key, action, now_us() + DAY)
        self._entries.append(entry)
        try:
            with self._engine.connect() as connection:
                connection.execute(steps.insert(), {"tag": entry.tag})
                _write(close_order.in_transaction(connection), entry)
                time.sleep(linger)
                connection.commit() if commit else connection.rollback()
        except DBAPIError:
            return False
        return True

    def entries(self):
        written = list(self._entries)
        committed = set(self._read(steps.c.tag))
        return [replace(entry, committed=entry.tag in committed) for entry in written]

    def backlog(self):
        return len(self._read(outbox.table.c.id))

    def _read(self, column):
        self._engine.dispose()  # A fault may have broken its idle connections.
        with self._engine.connect() as connection:
            return connection.scalars(select(column)).all()


def _write(job, entry):
    match entry.action:
        case "cancel":
            job.cancel(key=entry.key)
        case "hurry":
            job.reschedule(key=entry.key, delay=0)
        case if_exists:
            timeout = job.using(key=entry.key, at=from_us(entry.due_at), if_exists=if_exists)
            timeout.submit(tag=entry.tag)
