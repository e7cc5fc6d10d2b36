"""A job with an outbox, declared alike by the executor and by the benchmark that writes to it."""

from collections.abc import Callable

from sqlalchemy import MetaData, create_engine

from tickwell import App
from tickwell.outbox.sqlalchemy import SQLAlchemyOutbox


class OutboxJob:
    def __init__(self, app: App, url: str, stamp: Callable[[int], object]) -> None:
        metadata = MetaData()
        self.engine = create_engine(url.replace("postgresql:", "postgresql+psycopg:", 1))
        self.outbox = SQLAlchemyOutbox(app, metadata, self.engine, poll="20ms")
        metadata.create_all(self.engine)

        @app.job(outbox=self.outbox)
        async def relayed(number: int, padding: str) -> None:
            stamp(number)

        self.job = relayed
