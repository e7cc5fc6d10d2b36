"""An app with an outbox, on any of the test databases."""

from contextlib import contextmanager

from sqlalchemy import Column, Integer, MetaData, Table, create_engine, make_url
from sqlalchemy.ext.asyncio import create_async_engine

from tests.waiting import wait_until
from tickwell import App
from tickwell.outbox.forwarder import Forwarder
from tickwell.outbox.sqlalchemy import SQLAlchemyOutbox

DRIVERS = {"sqlite": "pysqlite", "postgresql": "psycopg", "mysql": "pymysql"}
ASYNC_DRIVERS = {"sqlite": "aiosqlite", "postgresql": "asyncpg", "mysql": "asyncmy"}


def with_driver(url, drivers):
    url = make_url(url)
    return url.set(drivername=f"{url.drivername}+{drivers[url.drivername]}")


class Shop:
    """Its job `close` notes each order in `closed`."""

    def __init__(self, name, url, node=None, **options):
        self.url = url
        self.app = App(name, url=node and node.address, token=node and node.token)
        self.metadata = MetaData()
        self.orders = Table("orders", self.metadata, Column("id", Integer, primary_key=True))
        self.engine = create_engine(with_driver(url, DRIVERS))
        self.outbox = SQLAlchemyOutbox(self.app, self.metadata, self.engine, **options)
        self.closed = []

        @self.app.job(outbox=self.outbox)
        async def close(order: int = 0, note: str = ""):
            self.closed.append(order)

        self.close = close

    def __enter__(self):
        self.metadata.create_all(self.engine)
        return self

    def __exit__(self, *_):
        self.engine.dispose()

    def async_engine(self):
        return create_async_engine(with_driver(self.url, ASYNC_DRIVERS))

    @contextmanager
    def transaction(self):
        with self.engine.begin() as connection:
            yield self.close.in_transaction(connection)

    def forward(self, **options):
        """Does a relay's work here and now, until nothing is ready."""
        options = {"now_us": self.app.now_us, **options}
        with self.outbox.open() as store:
            while Forwarder(store, self.app.client, **options).forward_page():
                pass

    def wait_until_empty(self):
        wait_until(lambda: not self.outbox.backlog(), 40)

    def states(self, key):
        """Of the runs that have had the key, oldest first."""
        return [run.state for run in sorted(self.app.client.runs(key=key), key=lambda r: r.id)]
