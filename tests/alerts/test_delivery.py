"""Messages reach a real webhook and a real SMTP server, grouped, whatever goes wrong."""

import pytest

from tests.alerts.receivers import Mailbox, Webhook
from tests.alerts.watched import WatchedShop
from tests.node.shop import ONCE, SECOND, refused
from tests.servers import free_port
from tests.waiting import wait_until
from tickwell.v1 import types_pb2 as pb
from tickwell.v1.alerts_pb2 import ALERT_KIND_NO_EXECUTOR

HOSTILE = "<b>x</b> @all <!channel> [a](http://evil) \x1b[2J\r\nBcc: evil@example.com"


@pytest.fixture
def lite(node, app_name):
    with WatchedShop(node, app_name) as watched:
        yield watched


@pytest.fixture
def hook():
    with Webhook() as webhook:
        yield webhook


def test_thousands_of_failures_make_one_message_and_recovery_another(lite, hook):
    lite.channel(hook.url)
    executor = lite.executor({"job": ONCE}, slots=2000)
    lite.submit_many([{}] * 2000)
    executor.finish(executor.take(2000), pb.OUTCOME_FAILED, error=HOSTILE)
    message = hook.wait_for("is failing")
    assert message["title"] == f"[Tickwell] {lite.app}/job is failing"
    assert not set(message["message"]) & set("<>@\x1b\r") and "](" not in message["message"]
    wait_until(lambda: lite.wait_for_alert("FAILING").count == 2000)

    lite.submit()
    executor.finish(executor.take())
    assert "2,000 runs" in hook.wait_for("succeeds again")["message"]
    assert [each["type"] for each in hook.messages] == ["failure", "success"]
    assert lite.node.token not in "".join(hook.requests)


def test_a_dead_channel_holds_up_no_other_and_gets_one_message_when_it_is_back(lite, hook):
    with Webhook() as hung:
        hung.answering.clear()
        name = lite.channel(f"{hung.url}?rto=30")
        lite.channel(hook.url)
        names = [f"job{n}" for n in range(300)]
        executor = lite.executor(dict.fromkeys(["job", *names], ONCE), slots=300)
        lite.fail(executor)
        wait_until(lambda: hung.requests, 40)
        hook.wait_for("job is failing")
        lite.submit_many([{"job": job} for job in names])
        executor.finish(executor.take(300), pb.OUTCOME_FAILED, error="Boom")
        wait_until(lambda: lite.api.ListAlerts(app=lite.app, limit=1).open_count == 301)
        hook.wait_for("more: tickwell alerts")

        hung.status = 503
        hung.answering.set()
        assert "503" in wait_until(lambda: lite.channel_named(name).last_error)
        hung.status = 200
        assert len(hung.wait_for("301 open")["message"].encode()) < 1800
        wait_until(lambda: not lite.channel_named(name).pending)
        assert len(hung.messages) == 1 and not lite.channel_named(name).last_error


def test_mail_goes_to_the_channel_and_to_each_address_of_the_job_despite_a_bad_one(lite):
    with Mailbox() as mailbox:
        executor = lite.executor({"job": {}, "other": {}})
        passing = ["busy@example.com", "far@example.com"]
        lite.rule("job", emails=["gone@example.com", " owner@example.com ", *passing])
        lite.rule("other", emails=["other@example.com"])
        name = lite.channel(f"{mailbox.url}&to=ops@example.com,gone@example.com")
        run = lite.fail(executor, error=HOSTILE + " 库存不足")
        for address in ("ops@example.com", "owner@example.com"):
            letter = mailbox.wait_for(address)
            assert letter["Subject"] == f"[Tickwell] {lite.app}/job is failing"
            assert letter.get_content_type() == "text/plain" and not letter["Bcc"]
            assert "库存不足" in letter.get_content() and str(run.run_id) in letter.get_content()
        wait_until(lambda: lite.channel_named(name).pending == 2)  # Not for the one that is gone.
        wait_until(lambda: "will not be sent again: To gone@example.com" in lite.node.output)
        wait_until(lambda: {"busy", "far"} <= {each.split("@")[0] for each in mailbox.asked_twice})
        assert len(mailbox.letters) == 2 and lite.channel_named(name).pending == 2
        error = lite.api.TestAlertChannel(name=name, email="gone@example.com").error
        assert "gone@example.com" in error and "550" in error


def test_those_who_hear_of_one_job_hear_when_its_whole_app_has_no_executor(lite):
    with Mailbox() as mailbox:
        for job in ("job", "twin", "quiet", "doomed"):
            lite.edit(job, handler=job)
        lite.rule("job", emails=["owner@example.com"])
        lite.rule("twin", emails=["owner@example.com"])
        lite.rule("quiet", emails=["quiet@example.com"], muted=[ALERT_KIND_NO_EXECUTOR])
        name = lite.channel(f"{mailbox.url}&to=ops@example.com")
        lite.rule("doomed", emails=["doomed@example.com"])
        lite.rule(no_executor_us=SECOND)
        lite.api.DeleteJob(app=lite.app, job="doomed")
        lite.submit()
        letter = mailbox.wait_for("owner@example.com")
        assert letter["Subject"] == f"[Tickwell] {lite.app} has no executor"
        wait_until(lambda: not lite.channel_named(name).pending)

        executor = lite.executor({"job": {}})
        executor.finish(executor.take())
        wait_until(lambda: len(mailbox.letters) >= 4 and not lite.channel_named(name).pending, 40)
        told = sorted(to for (to,), _ in mailbox.letters)
        assert told == ["ops@example.com"] * 2 + ["owner@example.com"] * 2


def test_a_channel_can_be_tested_and_never_shows_its_secrets(lite, hook):
    name = lite.channel(hook.url.replace("//", "//robot:hunter2@"))
    assert lite.api.TestAlertChannel(name=name).error == ""
    assert name in hook.wait_for("Test")["message"]
    dead = f"127.0.0.1:{free_port()}"
    lite.api.PutAlertChannel(name=name, url=f"json://robot:hunter2@{dead}/s3cret-path")
    assert "Connection refused" in lite.api.TestAlertChannel(name=name).error
    channel = lite.channel_named(name)
    assert (channel.address, channel.only_when_named) == (f"json://{dead}", True)
    seen = str(channel) + lite.node.output
    assert "hunter2" not in seen and "s3cret" not in seen


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("syslog://", "own machine"),
        ("dbus://", "own machine"),
        ("mailto://127.0.0.1?from=a@example.com&pgppub=/tmp/s3cret", "pgppub="),
        ("https://127.0.0.1/s3cret", "jsons://"),
        ("s3cret", "not the URL"),
        ("mailto://127.0.0.1?from=a@example.com&mode=s3cret", "mode"),
        ("", "needs a URL"),
    ],
)
def test_a_url_that_is_local_or_wrong_is_refused_without_being_quoted(node, url, words):
    with refused("INVALID_ARGUMENT", words) as caught:
        node.api.PutAlertChannel(name="wrong", url=url, only_when_named=True)
    assert caught.detail.field == "url" and "s3cret" not in caught.message


def test_another_node_sends_what_a_dead_leader_could_not_repeats_nothing_and_closes_it(
    processes, postgres_url, etcd, hook
):
    console = "https://console.example.com/tw"
    flags = ("--console-url", console, *(f"--etcd={each}" for each in etcd.endpoints))
    first = processes.node(postgres_url, *flags)
    shop = WatchedShop(first).__enter__()
    executor = shop.executor({"job": {}, "second": {}})
    second = processes.node(postgres_url, *flags)
    wait_until(lambda: f"follows: {first.address}" in second.output)
    through_second = WatchedShop(second)
    second.api.PutAlertChannel(name="hook", url=hook.url)  # The leader finds it in SQL.
    shop.fail(executor)
    hook.wait_for("shop/job")
    wait_until(lambda: not shop.channel_named("hook").pending)
    hook.status = 500
    run = shop.fail(executor, "second")
    wait_until(lambda: shop.channel_named("hook").last_error)
    opened = shop.alerts()

    executor.disconnect()
    first.kill()
    hook.status = 200
    assert f"{console}/runs/{run.run_id}" in hook.wait_for("shop/second")["message"]
    assert through_second.alerts() == opened and len(hook.messages) == 2

    executor = through_second.executor({"job": {}, "second": {}})
    through_second.submit()
    executor.finish(executor.take())
    hook.wait_for("shop/job succeeds again")
    assert len(hook.messages) == 3
