"""Why a waiting run has not started. It reads only SQL, so any node can say."""

from collections import Counter

from tickwell.v1 import types_pb2 as pb
from tickwell.values.instants import SECOND
from tickwell_scheduler.insight.staff import Staff, state_of
from tickwell_scheduler.insight.wait_words import words_for
from tickwell_scheduler.leader import routing
from tickwell_scheduler.leader.crew import Offer
from tickwell_scheduler.leader.job import Job
from tickwell_scheduler.leader.rules import Rules
from tickwell_scheduler.runs.context import context_of
from tickwell_scheduler.store import backlog, cluster, jobs, lanes, members
from tickwell_scheduler.store.jobs import PAUSED_BY_APP, JobRow
from tickwell_scheduler.store.members import ExecutorRow
from tickwell_scheduler.store.search import RunRow
from tickwell_scheduler.store.tx import Tx

MOST_AHEAD = 10_000
_RATE_JUST_USED = SECOND // 10  # The leader may not have got round to the next start yet.


def why_waiting(tx: Tx, run: RunRow, job: JobRow, last_outcome: int, now: int) -> pb.Wait:
    ready_at = run.ready_at or now
    wait = _not_its_time(tx, run, job, last_outcome, now) or _held_back(tx, run, job, now)
    if ready_at <= now and wait.reason != pb.WAIT_REASON_BEHIND_KEY:
        lane = lanes.lane_of(job.id, run.priority)
        ahead = backlog.ahead_of(tx, run.id, lane, ready_at, now, MOST_AHEAD)
        wait.ahead.value, wait.ahead.more = ahead
        if ahead.value and wait.reason == pb.WAIT_REASON_ABOUT_TO_START:
            wait.reason = pb.WAIT_REASON_BEHIND_OTHERS
    wait.words = words_for(wait, now)
    return wait


def _not_its_time(tx: Tx, run: RunRow, job: JobRow, last_outcome: int, now: int) -> pb.Wait | None:
    if job.paused:
        by_app = job.paused & PAUSED_BY_APP
        return pb.Wait(reason=pb.WAIT_REASON_APP_PAUSED if by_app else pb.WAIT_REASON_JOB_PAUSED)
    if run.key and (followed := backlog.followed_by(tx, run.id, job.id, run.key)):
        return pb.Wait(reason=pb.WAIT_REASON_BEHIND_KEY, run_id=followed)
    if (run.ready_at or now) <= now:
        return None
    reason = pb.WAIT_REASON_NOT_DUE
    if last_outcome == pb.OUTCOME_SNOOZED:
        reason = pb.WAIT_REASON_SNOOZED
    elif last_outcome in (pb.OUTCOME_FAILED, pb.OUTCOME_TIMED_OUT, pb.OUTCOME_KILLED):
        reason = pb.WAIT_REASON_BACKING_OFF
    return pb.Wait(reason=reason, until_at_us=run.ready_at or now)


def _held_back(tx: Tx, run: RunRow, row: JobRow, now: int) -> pb.Wait:
    if not members.leader_in(cluster.lead(tx)):
        return pb.Wait(reason=pb.WAIT_REASON_NO_LEADER)
    staff, job = Staff(tx), Job.of(row)
    if not (offers := staff.offers(job)):
        return _unoffered(staff, job)
    active = [(each, offer) for each, offer in offers if state_of(each, led=True) == "active"]
    if not active:
        return pb.Wait(reason=pb.WAIT_REASON_EXECUTORS_AWAY, executors=len(offers))
    running = backlog.running_of(tx, job.id)
    if wait := _against_rules(run, job.rules, running):
        return wait
    if job.rules.spacing and row.rate_at > now - _RATE_JUST_USED:
        rate = job.rules.definition.rate
        return pb.Wait(reason=pb.WAIT_REASON_RATE, rate=rate, until_at_us=row.rate_at)
    if not (free := _with_room(tx, active)):
        return pb.Wait(reason=pb.WAIT_REASON_EXECUTORS_FULL, executors=len(active))
    if not free & _routed_to(run, job, [each for each, _ in active], running):
        return pb.Wait(reason=pb.WAIT_REASON_ROUTE, route=job.rules.definition.route)
    return pb.Wait(reason=pb.WAIT_REASON_ABOUT_TO_START)


def _unoffered(staff: Staff, job: Job) -> pb.Wait:
    labels, anywhere = job.rules.labels, pb.JobDefinition()
    anywhere.CopyFrom(job.rules.definition)
    anywhere.ClearField("labels")
    if staff.is_offered(Job(job.id, job.app, job.name, job.former_names, Rules(anywhere))):
        return pb.Wait(reason=pb.WAIT_REASON_NO_EXECUTOR_WITH_LABELS, labels=labels)
    return pb.Wait(reason=pb.WAIT_REASON_NO_EXECUTOR)


def _against_rules(run: RunRow, rules: Rules, running: list[tuple[int, int]]) -> pb.Wait | None:
    """As in the leader's `Job.open_heads`."""
    attempts = sum(lane != lanes.WHOLES for lane, _ in running)
    at_limit = 0 < rules.limit <= attempts
    if at_limit and rules.definition.limit:
        return pb.Wait(reason=pb.WAIT_REASON_LIMIT, limit=rules.limit)
    if at_limit or (rules.exclusive and rules.sharded and running and not run.whole_id):
        return pb.Wait(reason=pb.WAIT_REASON_OVERLAP, run_id=running[0][1])
    return None


def _with_room(tx: Tx, offers: list[tuple[ExecutorRow, Offer]]) -> set[int]:
    """The lanes of the executors that could start another attempt of the job."""
    by_lane = {lanes.executor_lane(each.id): (each, offer) for each, offer in offers}
    held = backlog.running_by_job(tx, list(by_lane))
    wanted = {job_id for lane, job_id, _ in held if by_lane[lane][1].threaded}
    their_jobs = {job_id: Job.of(row) for job_id, row in jobs.by_id(tx, wanted).items()}
    slots: Counter[int] = Counter()
    threads: Counter[int] = Counter()
    for lane, job_id, count in held:
        slots[lane] += count
        other = by_lane[lane][1].crew.offer(their_jobs[job_id]) if job_id in their_jobs else None
        threads[lane] += count if other and other.threaded else 0
    return {
        lane
        for lane, (each, offer) in by_lane.items()
        if slots[lane] < each.slots and (not offer.threaded or threads[lane] < each.threads)
    }


def _routed_to(
    run: RunRow, job: Job, executors: list[ExecutorRow], running: list[tuple[int, int]]
) -> set[int]:
    """The lanes of the executors that the run may go to."""
    by_name = {each.name: lanes.executor_lane(each.id) for each in executors}
    context, every = context_of(run.context), set(by_name.values())
    if context.lane in every:
        return {context.lane}
    if job.rules.route == pb.ROUTE_BUSY_OVER:
        return every - {lane for lane, _ in running}
    key = routing.key_of(job, run.key, context)
    name = routing.settled_on(job.rules.route, sorted(by_name), key)
    return every if name is None else {by_name[name]}
