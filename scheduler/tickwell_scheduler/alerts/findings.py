"""When something is wrong: one function for each kind of alert. Pure."""

from typing import NamedTuple

from tickwell.v1 import alerts_pb2 as pb
from tickwell.values.instants import SECOND
from tickwell.values.text import cut
from tickwell_scheduler.alerts.rulebook import Terms
from tickwell_scheduler.cluster.clock import TOLERANCE
from tickwell_scheduler.leader.job import Job
from tickwell_scheduler.store.alerts import AlertRow
from tickwell_scheduler.store.symptoms import Sign

DETAIL_BYTES = 500
# After a failover or a deploy, things look wrong until executors have reported and caught up.
LONGEST_DOUBT = 30 * SECOND
CLOCK_DOUBT = 3 * SECOND


class Finding(NamedTuple):
    alert: AlertRow
    # How long it must be seen before an alert opens. None if another alert tells of its cause: it
    # then opens none, but keeps one open.
    doubt: int | None = 0


def alert_for(kind: int, job: Job, sign: Sign, threshold: int = 0) -> AlertRow:
    detail = cut(sign.detail or "", DETAIL_BYTES)
    return AlertRow(kind, job.app, job.id, "", sign.at, sign.number, sign.run_id, detail, threshold)


def _past(
    kind: int, job: Job, sign: Sign, threshold: int, now: int, *, explained: bool = False
) -> Finding | None:
    if now - sign.at <= threshold:
        return None
    doubt = None if explained else min(threshold // 10, LONGEST_DOUBT)
    return Finding(alert_for(kind, job, sign, threshold), doubt)


def _cannot_run(job: Job) -> bool:
    """It is paused, or no executor offers it."""
    return job.pool is None


def running_long(job: Job, attempts: list[Sign], terms: Terms, now: int) -> Finding | None:
    """Takes the job's running attempts, the oldest first."""
    threshold = terms.threshold("running_long_us", job.rules.timeout)
    oldest = attempts[0]._replace(number=sum(now - each.at > threshold for each in attempts))
    return _past(pb.ALERT_KIND_RUNNING_LONG, job, oldest, threshold, now)


def overdue(job: Job, tick: Sign, terms: Terms, now: int) -> Finding | None:
    threshold = terms.threshold("succeed_within_us", job.rules.timeout) + job.rules.jitter
    return _past(pb.ALERT_KIND_OVERDUE, job, tick, threshold, now, explained=_cannot_run(job))


def skipping(job: Job, record: Sign, terms: Terms, now: int) -> Finding | None:
    threshold = terms.threshold("skipping_us")
    return _past(pb.ALERT_KIND_SKIPPING, job, record, threshold, now, explained=_cannot_run(job))


def missed(job: Job, record: Sign) -> Finding:
    return Finding(alert_for(pb.ALERT_KIND_SKIPPING, job, record))


def bad_schedule(job: Job, problem: Sign) -> Finding:
    return Finding(alert_for(pb.ALERT_KIND_BAD_SCHEDULE, job, problem))


def behind(job: Job, oldest: Sign, terms: Terms, now: int) -> Finding | None:
    threshold, unoffered = terms.threshold("behind_us"), _cannot_run(job) and not job.paused
    found = _past(pb.ALERT_KIND_BEHIND, job, oldest, threshold, now, explained=unoffered)
    return found and found._replace(alert=found.alert._replace(paused=int(job.paused)))


def no_executor(job: Job, oldest: Sign, terms: Terms, now: int) -> Finding | None:
    """The run's age does not say how long it has had no executor, so that is watched for."""
    if job.paused or not _cannot_run(job) or oldest.at > now:
        return None
    threshold = terms.threshold("no_executor_us")
    return Finding(alert_for(pb.ALERT_KIND_NO_EXECUTOR, job, oldest, threshold), threshold)


def for_whole_app(so_far: Finding | None, found: Finding) -> Finding:
    """Folds one more job into the finding for an app that is paused, or has no executor."""
    if so_far is None:
        return found._replace(alert=found.alert._replace(job_id=0))
    oldest = found.alert if found.alert.since_at < so_far.alert.since_at else so_far.alert
    alert = oldest._replace(job_id=0, number=so_far.alert.number + 1)
    return Finding(alert, min(so_far.doubt or 0, found.doubt or 0))


def clock_off(node: str, offset: int) -> Finding | None:
    if abs(offset) <= TOLERANCE:
        return None
    steady = round(offset / SECOND) * SECOND  # Or the alert would be written again every round.
    return Finding(AlertRow(pb.ALERT_KIND_CLOCK_OFF, node=node, clock_offset=steady), CLOCK_DOUBT)
