"""Runs and attempts as the API shows them."""

from tickwell.v1 import insight_pb2 as insight
from tickwell.v1 import types_pb2 as pb
from tickwell.v1.executor_pb2 import AttemptProgress
from tickwell_scheduler.jobs.definition import parse
from tickwell_scheduler.runs.cancellation import Cancel
from tickwell_scheduler.runs.context import shard_numbers
from tickwell_scheduler.runs.skip_reasons import reason_for
from tickwell_scheduler.store.activity import EndedRow
from tickwell_scheduler.store.attempts import AttemptRow
from tickwell_scheduler.store.jobs import JobRow
from tickwell_scheduler.store.search import RunRow

ATTEMPTS_SHOWN = 100


def run_view(run: RunRow, job: JobRow) -> pb.Run:
    shard, shards = shard_numbers(run.context)
    skipped = run.state == pb.RUN_STATE_SKIPPED
    return pb.Run(
        id=run.id,
        app=job.app,
        job=job.name,
        key=run.key or "",
        state=pb.RunState.ValueType(run.state),
        origin=pb.Origin.ValueType(run.origin),
        arguments_json=run.arguments or "",
        priority=0 if run.whole_id else run.priority,
        created_at_us=run.created_at,
        due_at_us=run.due_at,
        next_attempt_at_us=run.ready_at or 0,
        expires_at_us=run.expires_at or 0,
        started_at_us=run.started_at or 0,
        ended_at_us=run.ended_at or 0,
        tries=run.tries,
        snoozes=run.snoozes,
        result_json=run.result or "",
        error=run.error or "",
        retry_of=run.retry_of or 0,
        retried_as=run.retried_as or 0,
        cancel_requested=bool(run.cancel_requested) and run.state == pb.RUN_STATE_RUNNING,
        skipped_through_at_us=run.skipped_through or 0,
        whole_id=run.whole_id or 0,
        shard=shard,
        shards=shards,
        skip_reason=reason_for(run.error or "") if skipped else pb.SKIP_REASON_UNSPECIFIED,
        progress=_progress(run) if run.state == pb.RUN_STATE_RUNNING else None,
    )


def _progress(run: RunRow) -> pb.Progress | None:
    said = parse(AttemptProgress, run.progress)
    if said.attempt_id != run.attempt_id:  # It is an earlier attempt's.
        said.Clear()
    if (run.cancel_requested or 0) >= Cancel.KILLED:
        said.progress.stopping = True
    return said.progress if said.HasField("progress") else None


def attempt_views(run: RunRow, earlier: list[AttemptRow]) -> list[pb.Attempt]:
    views = [
        pb.Attempt(
            id=each.id,
            number=each.number,
            executor=each.executor,
            started_at_us=each.started_at,
            ended_at_us=each.ended_at,
            outcome=pb.Outcome.ValueType(each.outcome),
            error=each.error or "",
            traceback=each.traceback or "",
        )
        for each in earlier
        if each.id <= run.attempt_id  # Any later one ended after the run was read.
    ]
    # The run's own row has the attempt that is running, or the one that succeeded.
    if run.executor and all(each.id != run.attempt_id for each in views):
        latest = pb.Attempt(id=run.attempt_id, number=run.tries, executor=run.executor)
        latest.started_at_us = run.started_at or 0
        if run.state == pb.RUN_STATE_SUCCEEDED:
            latest.outcome, latest.ended_at_us = pb.OUTCOME_SUCCEEDED, run.ended_at or 0
        views.append(latest)
    return views[-ATTEMPTS_SHOWN:]


def ended_view(run: EndedRow) -> insight.EndedRun:
    return insight.EndedRun(
        id=run.id,
        state=pb.RunState.ValueType(run.state),
        due_at_us=run.due_at,
        started_at_us=run.started_at or 0,
        ended_at_us=run.ended_at,
    )
