"""News gathers for each recipient, and goes with its alert."""

import asyncio

from tests.node.shop import in_sql
from tickwell_scheduler.store import alert_channels, alerts
from tickwell_scheduler.store.alert_channels import ChannelRow, Recipient
from tickwell_scheduler.store.alerts import AlertQuery, AlertRow
from tickwell_scheduler.store.migration import prepare_schema
from tickwell_scheduler.store.url import parse_url


def test_news_is_digested_forgotten_and_purged(database_url):
    asyncio.run(prepare_schema(parse_url(database_url), migrate=True))
    chat, mail = Recipient("群"), Recipient("群", "a@example.com")

    def story(tx):
        alert_channels.save(tx, ChannelRow("群", "json://localhost"))
        alerts.save(tx, [AlertRow(1, "shop", id=n, closed_at=n * (n < 3)) for n in range(1, 6)])
        alert_channels.add_news(tx, [(chat, n) for n in (1, 2, 3, 4, 1)] + [(mail, 1)])
        digest = alert_channels.digest(tx, chat, listed=3)
        assert (digest.open, digest.closed) == (2, 2)
        assert [alert.id for alert, _ in digest.first] == [3, 4, 1]

        alert_channels.add_news(tx, [(chat, 5)])  # While the digest is on its way.
        alert_channels.forget_news(tx, chat, digest.through_id)
        alert_channels.note_outcome(tx, "群", "", now=7)
        assert [alert.id for alert, _ in alert_channels.digest(tx, chat, 3).first] == [5]
        assert alert_channels.every(tx)["群"].last_sent_at == 7

        assert set(alert_channels.waiting(tx)) == {chat, mail}
        alerts.purge(tx, 0, before=10, limit=100)
        assert alert_channels.waiting(tx) == [chat]
        assert [alerts.count(tx, AlertQuery(closed=each)) for each in (False, True)] == [3, 0]

    in_sql(database_url, story)
