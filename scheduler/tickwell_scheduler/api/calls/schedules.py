"""Trigger and backfill jobs, and preview schedules."""

from collections.abc import Iterator
from itertools import islice, takewhile

from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1 import types_pb2 as pb
from tickwell.values.arguments import arguments_problem
from tickwell.values.definitions import LATEST
from tickwell.values.instants import SECOND
from tickwell_scheduler.api.audit import Change
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.checks import check_name, page_size
from tickwell_scheduler.api.finding import check_job, find_job
from tickwell_scheduler.jobs.checks import check
from tickwell_scheduler.jobs.definition import composed, decode, encode
from tickwell_scheduler.jobs.links import Links
from tickwell_scheduler.jobs.timing import checked_schedule, words_for
from tickwell_scheduler.refusal import invalid, refuse_if
from tickwell_scheduler.schedule import Schedule
from tickwell_scheduler.schedule.words_zh import cron_in_chinese
from tickwell_scheduler.store import apps, ids, new_runs
from tickwell_scheduler.store.jobs import JobRow
from tickwell_scheduler.store.lanes import lane_of
from tickwell_scheduler.store.new_runs import NewRun
from tickwell_scheduler.store.tx import Tx

DEFAULT_PREVIEW = 5
MOST_BACKFILLED = 10_000
MOST_BACKFILLED_BYTES = 64_000_000


async def trigger_job(call: Call, request: api.TriggerJobRequest) -> api.TriggerJobResponse:
    check_job(call.access, "submit", request.app, request.job)
    refuse_if("arguments", arguments_problem(request.arguments_json or "{}"))

    def trigger(tx: Tx) -> api.TriggerJobResponse:
        job = find_job(tx, call.access, "submit", request.app, request.job)
        now = call.node.clock.now()
        (run,) = _start_now(tx, job, [now], pb.ORIGIN_TRIGGER, request.arguments_json, now)
        made = {"run": run.run_id, "arguments": request.arguments_json or None}
        call.changed(Change(job.app, f"job:{job.name}", after=made))
        return api.TriggerJobResponse(run=run)

    return await call.once(request, request.app, api.TriggerJobResponse, trigger)


async def backfill_job(call: Call, request: api.BackfillJobRequest) -> api.BackfillJobResponse:
    check_job(call.access, "operate", request.app, request.job)
    now, since, before = call.node.clock.now(), request.from_at_us, request.before_at_us
    if not 0 < since < before:
        raise invalid("from", "from must be a time before the end of the range.")

    def backfill(tx: Tx) -> api.BackfillJobResponse:
        job = find_job(tx, call.access, "operate", request.app, request.job)
        ticks = _past_ticks(tx, job, min(since, now), min(before, now))
        if request.dry_run:
            return api.BackfillJobResponse(runs=[api.Submitted(due_at_us=tick) for tick in ticks])
        return api.BackfillJobResponse(runs=_start_now(tx, job, ticks, pb.ORIGIN_BACKFILL, "", now))

    if request.dry_run:
        return await call.node.database.read(backfill)
    return await call.once(request, request.app, api.BackfillJobResponse, backfill)


def _past_ticks(tx: Tx, job: JobRow, since: int, before: int) -> list[int]:
    definition = pb.JobDefinition()
    definition.CopyFrom(decode(job.definition))
    if not (definition.schedule.cron or definition.schedule.every_us):
        raise invalid(
            "job", f"Job {job.name!r} has no cron or fixed rate, so it has no past ticks."
        )
    if (period := definition.schedule.every_us) and not definition.start_at_us:
        # A fixed rate has no ticks before it was set, so its beat is counted backwards.
        origin = job.scheduled_at - job.scheduled_at % SECOND
        definition.start_at_us = since + (origin - since) % period
        if 0 < definition.end_at_us < definition.start_at_us:
            return []
    ticks = takewhile(
        lambda tick: tick < before, _ticks(checked_schedule(definition, 0), since - 1)
    )
    most = min(MOST_BACKFILLED, MOST_BACKFILLED_BYTES // (len(definition.arguments_json) + 1))
    if len(found := list(islice(tx.paced(ticks), most + 1))) > most:
        raise invalid("from", f"The range has over {most:,} ticks. Backfill it in parts.")
    return found


def _start_now(
    tx: Tx, job: JobRow, due_times: list[int], origin: int, arguments: str, now: int
) -> list[api.Submitted]:
    arguments = arguments or decode(job.definition).arguments_json or "{}"
    new = [
        NewRun(lane_of(job.id), now, run_id, job.id, now, due_at, origin, arguments, len(arguments))
        for run_id, due_at in zip(ids.fresh(tx, len(due_times)), due_times, strict=True)
    ]
    new_runs.insert(tx, new)
    state = pb.RUN_STATE_WAITING
    return [api.Submitted(run_id=r.id, created=True, state=state, due_at_us=r.due_at) for r in new]


async def preview_schedule(
    call: Call, request: api.PreviewScheduleRequest
) -> api.PreviewScheduleResponse:
    count = page_size("count", request.count, DEFAULT_PREVIEW)
    after = request.after_at_us if request.HasField("after_at_us") else call.node.clock.now()
    if not 0 <= after < LATEST:
        raise invalid("after", "after is out of range. Give a time from 1970 to the year 9000.")
    definition = pb.JobDefinition(schedule=request.schedule)
    if request.HasField("calendar"):
        definition.calendar.CopyFrom(request.calendar)
    check(definition)
    if request.app:
        check_name("app", request.app)
        call.access.reach("view", request.app)

    def preview(tx: Tx) -> api.PreviewScheduleResponse:
        calendars = apps.calendars_of(tx, request.app)
        job = composed(JobRow(0, request.app, "", declared=encode(definition)), calendars)
        Links(tx, request.app, {}, after).check(job, calendars)
        schedule = checked_schedule(decode(job.definition), after)
        ticks = islice(_ticks(schedule, after), 1 if request.schedule.fixed_delay_us else count)
        return api.PreviewScheduleResponse(
            ticks_at_us=list(tx.paced(ticks)),
            words=words_for(definition, schedule),
            cron_words_zh=cron_in_chinese(definition.schedule.cron),
            zone=schedule.zone if schedule else "",
        )

    return await call.node.database.read(preview)


def _ticks(schedule: Schedule | None, after: int) -> Iterator[int]:
    while schedule and (tick := schedule.next_after(after)) is not None:
        yield (after := tick)
