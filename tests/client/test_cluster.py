from datetime import UTC, datetime, timedelta

import pytest

from tickwell import Client, InvalidInput


def test_jobs(shop):
    assert [job.name for job in shop.jobs()] == ["echo", "fail", "report", "talk"]
    job = shop.job("report")
    assert (job.cron, job.zone, job.every) == ("0 9 1 1 *", "Asia/Shanghai", None)
    assert (job.timeout, job.retry.attempts, job.offered) == (timedelta(hours=1), 5, True)
    assert f"{job.next_tick_at:%m-%d %H}" == "01-01 01"
    paused = shop.pause("report")
    assert (paused.paused, paused.next_tick_at) == (True, None)
    assert shop.resume("report").next_tick_at == job.next_tick_at
    assert shop.wait(shop.trigger("report"), timeout=20).origin == "trigger"


def test_preview(client):
    after = datetime(2030, 1, 1, tzinfo=UTC)
    ticks = client.preview("0 0 9 ? * MON", zone="Asia/Shanghai", after=after, count=2)
    assert ticks == [datetime(2030, 1, day, 1, tzinfo=UTC) for day in (7, 14)]
    assert (ticks[0].hour, ticks.zone) == (9, "Asia/Shanghai")
    assert "Monday" in ticks.words
    first, second = client.preview(every="90s", count=2)
    assert second - first == timedelta(seconds=90)
    with pytest.raises(InvalidInput, match="61"):
        client.preview("61 * * * *", zone=UTC)


def test_status(shop, node):
    status = shop.status()
    assert status.leader == status.nodes[0].address == node.address
    assert [each.slots for each in status.executors if each.app == shop.app] == [100]


def test_tokens(client, node):
    token = client.create_token(client.app, f"{client.app}:submit")
    assert token.secret not in repr(token)
    assert Client(client.app, url=node.address, token=token.secret).submit("work").created
    revoked = client.revoke_token(token.name)
    assert revoked.revoked_at is not None
    assert revoked in client.tokens()
