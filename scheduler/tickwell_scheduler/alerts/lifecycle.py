"""How an alert opens, is announced and closes. Pure."""

from tickwell.values.instants import HOUR
from tickwell_scheduler.alerts.findings import Finding
from tickwell_scheduler.alerts.rulebook import Terms
from tickwell_scheduler.store.alerts import AlertRow, Subject

REMIND_AFTER = 4 * HOUR


class Doubts:
    """Since when each finding that has no alert yet has been seen, without a break."""

    def __init__(self) -> None:
        self._before: dict[Subject, int] = {}
        self._now: dict[Subject, int] = {}

    def next_round(self) -> None:
        self._before, self._now = self._now, {}

    def are_over(self, finding: Finding, now: int) -> bool:
        if finding.doubt is None:
            return False
        subject = finding.alert.subject
        since = self._now[subject] = self._before.get(subject, now)
        return now - since >= finding.doubt


def seen(old: AlertRow | None, found: AlertRow, now: int) -> AlertRow:
    """The alert, now that its trouble has been found. A new one has no id yet."""
    if old is None:
        return found._replace(opened_at=now, since_at=found.since_at or now)
    return found._replace(
        id=old.id,
        opened_at=old.opened_at,
        since_at=found.since_at or old.since_at,
        told_at=old.told_at,
        muted=old.muted,
    )


def failed(old: AlertRow | None, more: AlertRow, now: int) -> AlertRow:
    """Adds failures, which ended at `more.since_at`. Hours after the last message they are news."""
    alert = seen(old, more, now)._replace(failed_at=more.since_at)
    if old is None:
        return alert
    told_at = old.told_at if now - old.told_at < REMIND_AFTER else 0
    return alert._replace(since_at=old.since_at, number=old.number + more.number, told_at=told_at)


def well(alert: AlertRow, since: int) -> AlertRow:
    return alert if 0 < alert.well_since <= since else alert._replace(well_since=since)


def settled(alert: AlertRow, terms: Terms, now: int) -> tuple[AlertRow, bool]:
    """Mutes, announces or closes it. Also says whether that is news."""
    muted = terms.mutes(alert.kind, now)
    if muted != alert.muted:
        alert = alert._replace(muted=int(muted))
    if alert.well_since and now - alert.well_since >= terms.threshold("recovery_us"):
        return alert._replace(closed_at=now), bool(alert.told_at and not muted)
    if alert.told_at or muted or alert.well_since:
        return alert, False
    return alert._replace(told_at=now), True
