"""The pure parts: thresholds, an alert's life, the pace of messages, and their words."""

import random

import pytest

from tickwell.v1 import alerts_pb2 as pb
from tickwell.v1.types_pb2 import JobDefinition
from tickwell.values.instants import DAY, HOUR, MINUTE, SECOND
from tickwell_scheduler.alerts import findings, lifecycle, wording
from tickwell_scheduler.alerts.courier import BURST, GATHER, LAST_RETRY, Pace
from tickwell_scheduler.alerts.rulebook import Rulebook, Terms
from tickwell_scheduler.leader.job import Job
from tickwell_scheduler.leader.rules import Rules
from tickwell_scheduler.store.alert_channels import ChannelRow, Digest
from tickwell_scheduler.store.alerts import AlertRow
from tickwell_scheduler.store.symptoms import Sign

NO_RULES = Terms(())
START = 20_000 * DAY


def job(*, offered=True, paused=False, **definition):
    pool = object() if offered and not paused else None
    return Job(1, "shop", "job", rules=Rules(JobDefinition(**definition)), paused=paused, pool=pool)


def messages(find, length, step=5 * SECOND):
    """Runs rounds for a while, and gives when there was news, and whether it was of a closing."""
    doubts, alert, told = lifecycle.Doubts(), None, []
    for now in range(START, START + length, step):
        doubts.next_round()
        finding = find(now - START, now)
        if finding and (alert or doubts.are_over(finding, now)):
            alert = lifecycle.seen(alert, finding.alert, now)
        elif alert:
            alert = lifecycle.well(alert, now)
        if alert:
            alert, news = lifecycle.settled(alert, NO_RULES, now)
            told += [(now - START, bool(alert.closed_at))] * news
            alert = None if alert.closed_at else alert
    return told


def test_the_narrowest_threshold_wins_and_mutes_and_recipients_add_up():
    book = Rulebook()
    failing, behind = pb.ALERT_KIND_FAILING, pb.ALERT_KIND_BEHIND
    book.add("", 0, pb.AlertRule(behind_us=HOUR, skipping_us=DAY, emails=["all@example.com"]))
    book.add("shop", 0, pb.AlertRule(muted=[failing], muted_until_at_us=100, channels=["chat"]))
    book.add("shop", 1, pb.AlertRule(behind_us=MINUTE, muted=[behind]))
    terms = book.terms("shop", 1)
    limits = [terms.threshold(f"{name}_us") for name in ("behind", "skipping", "running_long")]
    assert limits == [MINUTE, DAY, HOUR] and book.terms("shop", 2).threshold("behind_us") == HOUR
    assert terms.mutes(failing, 99) and not terms.mutes(failing, 100) and terms.mutes(behind, 100)
    channels = {
        "chat": ChannelRow("chat", "", only_when_named=1),
        "mail": ChannelRow("mail", "", email=1, only_when_named=1),
        "pager": ChannelRow("pager", ""),
    }
    everywhere = {("pager", ""), ("mail", "all@example.com")}
    assert book.terms("other").recipients(channels) == everywhere
    assert terms.recipients(channels) == everywhere | {("chat", "")}


def test_a_job_with_a_long_timeout_is_expected_to_use_it():
    attempts = [Sign(1, 7, START)]
    assert findings.running_long(job(), attempts, NO_RULES, START + 2 * HOUR)
    assert not findings.running_long(job(timeout_us=DAY), attempts, NO_RULES, START + 2 * HOUR)


def test_executors_that_are_off_for_days_make_one_message_and_their_return_one_more():
    def of_kind(rule):
        def find(elapsed, now):
            back = elapsed >= 3 * DAY
            caught_up = elapsed >= 3 * DAY + MINUTE
            return None if caught_up else rule(job(offered=back), Sign(1, 7, START), NO_RULES, now)

        return messages(find, 3 * DAY + HOUR, step=MINUTE)

    assert of_kind(findings.no_executor) == [(2 * MINUTE, False), (3 * DAY + 2 * MINUTE, True)]
    assert of_kind(findings.behind) == of_kind(findings.skipping) == of_kind(findings.overdue) == []


def test_deploys_make_no_message_however_old_the_backlog():
    def find(elapsed, now):
        deploying = elapsed % (5 * MINUTE) < 90 * SECOND
        return findings.no_executor(job(offered=not deploying), Sign(1, 7, 0), NO_RULES, now)

    assert messages(find, HOUR) == []


def test_trouble_that_comes_and_goes_is_one_alert():
    luck = random.Random(1)

    def find(elapsed, now):
        shows = elapsed < MINUTE or (elapsed < HOUR and luck.random() < 0.5)
        return findings.behind(job(paused=True), Sign(1, 7, 0), NO_RULES, now) if shows else None

    assert [closing for _, closing in messages(find, 2 * HOUR)] == [False, True]


def test_a_job_that_keeps_failing_is_news_again_only_after_hours():
    alert, told = None, []
    for minute in range(10 * 60):
        now = START + minute * MINUTE
        more = findings.alert_for(pb.ALERT_KIND_FAILING, job(), Sign(1, 7, now, number=100))
        alert, news = lifecycle.settled(lifecycle.failed(alert, more, now), NO_RULES, now)
        told += [minute] * news
    assert (told, alert.number, alert.since_at) == ([0, 240, 480], 60_000, START)


def test_a_recipient_gets_a_burst_and_then_a_message_a_minute():
    pace, sent = Pace(), []
    for now in range(1000, 1200):
        if pace.next_at() <= now:
            pace, sent = pace.sent(now), [*sent, now - 1000]
    assert sent == [*range(BURST), GATHER, 2 * GATHER, 3 * GATHER]
    for _ in range(100):
        pace = pace.failed(5000)
    assert pace.next_at() == 5000 + LAST_RETRY


@pytest.mark.parametrize("seed", range(3))
def test_any_news_is_inert_fits_a_chat_message_and_links_to_its_first_run(seed):
    luck = random.Random(seed)
    pieces = ["<at>", "@all", "[a]", "(b)", "\x1b", "\u202e", "\r\n", "&lt;", "`", "错误" * 20]
    for _ in range(100):
        first = []
        for run_id in range(1, luck.randint(2, 11)):
            sign = Sign(1, run_id, START, "".join(luck.choices(pieces, k=luck.randrange(200))))
            alert = findings.alert_for(luck.choice(pb.AlertKind.values()), job(), sign, HOUR)
            first.append((alert._replace(closed_at=luck.randrange(2)), "任" * 100))
        message = wording.compose(Digest(1, len(first), 0, first), "prod", "https://c.example")
        text = f"{message.title}\n{message.body}"
        assert all(line.isprintable() for line in text.split("\n"))
        assert not any(active in text for active in ("<", "@", "](", "&lt;", "`"))
        assert len(text.encode()) <= 2048 and "https://c.example/runs/1\n" in text + "\n"


def test_a_clock_is_worded_with_its_direction():
    assert findings.clock_off("a:1", 2 * SECOND) is None
    alert: AlertRow = findings.clock_off("a:1", -90 * SECOND).alert
    assert wording.summary(alert) == "Its clock is 1m30s behind the database's."
