"""Alerts as the API shows them, and as messages. Pure."""

import re
from typing import NamedTuple
from urllib.parse import quote

from tickwell.v1 import alerts_pb2 as pb
from tickwell.values.durations import format_duration
from tickwell.values.instants import from_us
from tickwell_scheduler.store.alert_channels import Digest
from tickwell_scheduler.store.alerts import AlertRow

LISTED = 10
BODY_BYTES = 1600  # WeCom takes 2,048 bytes and Discord 2,000 characters, with the title.
SHORT_DETAIL = 120

# What is wrong, and what is so once it no longer is.
_STATES = {
    pb.ALERT_KIND_FAILING: ("is failing", "succeeds again"),
    pb.ALERT_KIND_RUNNING_LONG: ("is running long", "is no longer running long"),
    pb.ALERT_KIND_OVERDUE: ("is overdue", "is no longer overdue"),
    pb.ALERT_KIND_SKIPPING: ("is skipping ticks", "is no longer skipping ticks"),
    pb.ALERT_KIND_BEHIND: ("is behind", "has caught up"),
    pb.ALERT_KIND_NO_EXECUTOR: ("has no executor", "no longer waits for an executor"),
    pb.ALERT_KIND_CLOCK_OFF: ("has a clock that is off", "no longer has a clock that is off"),
    pb.ALERT_KIND_BAD_SCHEDULE: ("cannot tick", "can tick again"),
}
# Chat services find tags, mentions and links even in what they call plain text.
_LOOKALIKES = str.maketrans("<>@`", "‹›＠'")


class Message(NamedTuple):
    title: str
    body: str
    good_news: bool = False


def view(alert: AlertRow, job: str) -> pb.Alert:
    return pb.Alert(
        id=alert.id,
        kind=pb.AlertKind.ValueType(alert.kind),
        app=alert.app,
        job=job,
        node=alert.node,
        opened_at_us=alert.opened_at,
        closed_at_us=alert.closed_at,
        since_at_us=alert.since_at,
        count=alert.number,
        run_id=alert.run_id,
        detail=alert.detail,
        threshold_us=alert.threshold,
        paused=bool(alert.paused),
        clock_offset_us=alert.clock_offset,
        muted=bool(alert.muted),
        dismissed=bool(alert.dismissed),
        summary=summary(alert),
    )


def summary(alert: AlertRow) -> str:
    since = f"{from_us(alert.since_at):%Y-%m-%d %H:%M:%S} UTC"
    limit = format_duration(alert.threshold)
    match alert.kind:
        case pb.ALERT_KIND_FAILING if alert.number == 1:
            return f"A run failed for good at {since}."
        case pb.ALERT_KIND_FAILING:
            return f"{alert.number:,} runs have failed for good since {since}."
        case pb.ALERT_KIND_RUNNING_LONG if alert.number == 1:
            return f"An attempt has been running for over {limit}, since {since}."
        case pb.ALERT_KIND_RUNNING_LONG:
            return f"{alert.number:,} attempts have been running for over {limit}."
        case pb.ALERT_KIND_OVERDUE:
            return f"The run due at {since} has not succeeded within {limit}."
        case pb.ALERT_KIND_SKIPPING:
            return f"Ticks have been skipped since {since}."
        case pb.ALERT_KIND_BEHIND:
            because = ", because of a pause" if alert.paused else ""
            return f"Due runs have waited for over {limit}{because}: the oldest since {since}."
        case pb.ALERT_KIND_NO_EXECUTOR:
            of_jobs = f" of {alert.number:,} jobs" if alert.number > 1 else ""
            return f"Due runs{of_jobs} wait for an executor: the oldest since {since}."
        case pb.ALERT_KIND_CLOCK_OFF:
            side = "ahead of" if alert.clock_offset > 0 else "behind"
            return f"Its clock is {format_duration(abs(alert.clock_offset))} {side} the database's."
        case pb.ALERT_KIND_BAD_SCHEDULE:
            return "Its schedule cannot be evaluated, so it makes no ticks."
    return "A newer release opened this alert."


def inert(text: str) -> str:
    """Users' text as one line in which no service or terminal finds anything to act on."""
    line = " ".join(text.split()).translate(_LOOKALIKES)
    line = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)
    return re.sub(r"(?<=\])(?=[(\[])|(?<=&)(?=#?\w+;)", " ", line)


def compose(digest: Digest, cluster: str, console_url: str) -> Message:
    total = digest.open + digest.closed
    if total == 1:
        headline = _headline(*digest.first[0])
    else:
        counts = ((digest.open, "open"), (digest.closed, "resolved"))
        headline = "Alerts: " + ", ".join(f"{count:,} {word}" for count, word in counts if count)
    entries: list[str] = []
    for alert, job in digest.first:
        entry = _entry(alert, job, console_url, short=total > 1)
        if entries and len("\n\n".join([*entries, entry]).encode()) > BODY_BYTES:
            break
        entries.append(entry)
    if left := total - len(entries):
        where = f"{console_url}/alerts" if console_url else "tickwell alerts"
        entries.append(f"And {left:,} more: {where}")
    return Message(_title(cluster, headline), "\n\n".join(entries), good_news=not digest.open)


def test_message(cluster: str, channel: str, console_url: str) -> Message:
    body = f"This is a test of the alert channel {channel}. Nothing is wrong.\n{console_url}"
    return Message(_title(cluster, "Test"), body.strip(), good_news=True)


def _title(cluster: str, headline: str) -> str:
    # A DingTalk or Feishu robot may demand a keyword, and this one is in every message.
    return f"[Tickwell{'' if cluster == 'default' else f' {cluster}'}] {headline}"


def _headline(alert: AlertRow, job: str) -> str:
    subject = f"Node {inert(alert.node)}" if alert.node else f"{alert.app}/{job}".rstrip("/")
    wrong, right = _STATES.get(pb.AlertKind.ValueType(alert.kind), ("has an alert", "is well"))
    if alert.dismissed:
        return f"Dismissed: {subject} {wrong}"
    return f"Resolved: {subject} {right}" if alert.closed_at else f"{subject} {wrong}"


def _entry(alert: AlertRow, job: str, console_url: str, *, short: bool) -> str:
    lines = [_headline(alert, job)] if short else []
    lines.append(("The alert was: " if alert.closed_at else "") + summary(alert))
    detail = inert(alert.detail)
    room = SHORT_DETAIL if short else 4 * SHORT_DETAIL
    lines.append(detail if len(detail) <= room else detail[:room] + "…")
    lines.append(_link(alert, job, console_url))
    return "\n".join(filter(None, lines))


def _link(alert: AlertRow, job: str, console_url: str) -> str:
    if not console_url:
        return f"tickwell runs show {alert.run_id}" if alert.run_id else ""
    if alert.run_id:
        return f"{console_url}/runs/{alert.run_id}"
    return (
        f"{console_url}/apps/{quote(alert.app)}/jobs/{quote(job)}"
        if job
        else f"{console_url}/alerts"
    )
