"""The channels that carry alerts, and the news that waits for each."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, and_, case, delete, func, insert, select, update

from tickwell_scheduler.store import alerts as alert_store
from tickwell_scheduler.store.alerts import NamedAlert
from tickwell_scheduler.store.statements import Statement
from tickwell_scheduler.store.tables import alert_channels, alert_news, alerts
from tickwell_scheduler.store.tx import Tx


class ChannelRow(NamedTuple):
    name: str
    url: str
    service: str = ""
    address: str = ""
    email: int = 0
    only_when_named: int = 0
    last_sent_at: int = 0
    last_error_at: int = 0
    last_error: str = ""

    def __repr__(self) -> str:
        return f"<channel {self.name}>"  # The URL holds secrets.


class Recipient(NamedTuple):
    channel: str
    email: str = ""  # Empty for those that the channel's URL names.


class Digest(NamedTuple):
    """All the news for one recipient."""

    through_id: int
    open: int
    closed: int
    first: list[NamedAlert]  # Open ones ahead of closed ones.


_add_news = Statement(lambda sql: sql.insert(alert_news, "channel", "email", "alert_id"))
_waiting = select(alert_news.c.channel, alert_news.c.email).distinct()


def every(tx: Tx) -> dict[str, ChannelRow]:
    rows = tx.execute(select(alert_channels).order_by(alert_channels.c.name))
    return {row.name: ChannelRow(*row) for row in rows}


def save(tx: Tx, channel: ChannelRow) -> None:
    tx.execute(delete(alert_channels).where(alert_channels.c.name == channel.name))
    tx.execute(insert(alert_channels), **channel._asdict())


def remove(tx: Tx, name: str) -> None:
    tx.execute(delete(alert_channels).where(alert_channels.c.name == name))
    tx.execute(delete(alert_news).where(alert_news.c.channel == name))


def note_outcome(tx: Tx, name: str, error: str, now: int) -> None:
    outcome = {"last_error": error, "last_error_at" if error else "last_sent_at": now}
    tx.execute(update(alert_channels).where(alert_channels.c.name == name).values(outcome))


def add_news(tx: Tx, news: list[tuple[Recipient, int]]) -> None:
    """Takes each with its alert's id."""
    _add_news.run(tx, rows=[(*recipient, alert_id) for recipient, alert_id in news])


def waiting(tx: Tx) -> list[Recipient]:
    return [Recipient(*row) for row in tx.execute(_waiting)]


def _for(recipient: Recipient) -> ColumnElement[bool]:
    return and_(alert_news.c.channel == recipient.channel, alert_news.c.email == recipient.email)


def digest(tx: Tx, recipient: Recipient, listed: int) -> Digest:
    through = tx.execute(select(func.max(alert_news.c.id)).where(_for(recipient))).scalar() or 0
    is_closed = case((alerts.c.closed_at > 0, 1), else_=0).label("is_closed")
    news = (
        select(alerts.c.id, is_closed)
        .join_from(alert_news, alerts, alerts.c.id == alert_news.c.alert_id)
        .where(_for(recipient), alert_news.c.id <= through)
        .distinct()
        .subquery()
    )
    total, closed = tx.execute(select(func.count(), func.sum(news.c.is_closed))).one()
    ids = tx.execute(select(news.c.id).order_by(news.c.is_closed, news.c.id).limit(listed))
    first = alert_store.by_id(tx, ids.scalars())
    first.sort(key=lambda named: (named[0].closed_at > 0, named[0].id))
    return Digest(through, total - int(closed or 0), int(closed or 0), first)


def forget_news(tx: Tx, recipient: Recipient, through_id: int) -> None:
    tx.execute(delete(alert_news).where(_for(recipient), alert_news.c.id <= through_id))
