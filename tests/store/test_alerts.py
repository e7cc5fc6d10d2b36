"""News gathers for each recipient, and goes with its alert."""

import asyncio

from tests.node.shop import in_sql
from tickwell.v1 import types_pb2 as pb
from tickwell_scheduler.store import activity, alert_channels, alerts, history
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


def test_a_success_counts_only_among_the_latest_runs_of_its_job(database_url):
    asyncio.run(prepare_schema(parse_url(database_url), migrate=True))
    good, bad = pb.RUN_STATE_SUCCEEDED, pb.RUN_STATE_FAILED
    ended = [(1, good), (1, good), (1, bad), (2, good), (2, bad), (2, bad), (2, bad), (3, good)]

    def story(tx):
        rows = [
            history.Stillborn(n, job_id, 0, 10 * n, 0, pb.ORIGIN_SUBMISSION, state, None)
            for n, (job_id, state) in enumerate(ended, 1)
        ]
        history.record(tx, [*rows, rows[3]._replace(id=99, whole_id=7)])  # A shard's is no success.
        assert activity.last_successes(tx, [1, 2, 3, 4], 3) == {1: 20, 2: 0, 3: 80, 4: 0}

    in_sql(database_url, story)
