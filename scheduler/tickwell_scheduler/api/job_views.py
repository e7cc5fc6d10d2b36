"""Jobs as the API shows them."""

from tickwell.v1 import types_pb2 as pb
from tickwell_scheduler.api.grants import Access
from tickwell_scheduler.insight.staff import Staff
from tickwell_scheduler.jobs.definition import decode, overrides_of
from tickwell_scheduler.jobs.timing import schedule_of, words_for
from tickwell_scheduler.leader.job import Job
from tickwell_scheduler.schedule import ScheduleError
from tickwell_scheduler.schedule.words_zh import cron_in_chinese
from tickwell_scheduler.store.jobs import PAUSED_BY_APP, JobRow
from tickwell_scheduler.store.tx import Tx


class JobViews:
    def __init__(self, tx: Tx, access: Access) -> None:
        self._access = access
        self._staff = Staff(tx)

    def view(self, job: JobRow) -> pb.Job:
        definition, problem = decode(job.definition), job.problem
        try:
            schedule = schedule_of(definition, job.scheduled_at)
        except ScheduleError as error:
            schedule, problem = None, problem or str(error)
        next_tick = None if job.paused or problem else job.next_tick_at
        if next_tick and schedule and definition.HasField("calendar"):
            next_tick = schedule.next_after(next_tick - 1)  # What is stored may be a day off.
        view = self.settings(job)
        view.next_tick_at_us, view.problem = next_tick or 0, problem or ""
        view.offered = self._staff.is_offered(Job.of(job))
        view.schedule_words = words_for(definition, schedule)
        view.cron_words_zh = cron_in_chinese(definition.schedule.cron)
        if not next_tick:
            view.no_tick_reason = _why_no_tick(job, view)
        return view

    def settings(self, job: JobRow) -> pb.Job:
        """Only what is stored, and nothing that takes working out."""
        view = pb.Job(
            app=job.app,
            name=job.name,
            definition=decode(job.definition),
            paused=bool(job.paused),
            created_at_us=job.created_at,
            declared=None if job.declared is None else decode(job.declared),
            overridden=overrides_of(job).set_fields,
            app_paused=bool(job.paused & PAUSED_BY_APP),
            former_names=job.aliases,
        )
        if view.definition.calendar.name:
            view.definition.calendar.ClearField("days")  # They are the named calendar's.
        if not self._access.allows("admin", job.app):
            hide_program(view.definition)
        return view


def _why_no_tick(job: JobRow, view: pb.Job) -> pb.NoTickReason.ValueType:
    if not view.definition.HasField("schedule"):
        return pb.NO_TICK_REASON_NO_SCHEDULE
    if view.paused:
        return pb.NO_TICK_REASON_APP_PAUSED if view.app_paused else pb.NO_TICK_REASON_JOB_PAUSED
    if view.problem:
        return pb.NO_TICK_REASON_PROBLEM
    return pb.NO_TICK_REASON_AWAITS_RUN if job.awaited_run_id else pb.NO_TICK_REASON_FINISHED


def hide_program(definition: pb.JobDefinition) -> None:
    """Scripts and headers hold passwords, so others than administrators see only the kind."""
    if not definition.HasField("program"):
        return
    program = definition.program
    if program.HasField("script"):
        program.script.ClearField("source")
    elif program.HasField("http"):
        program.http.Clear()
    else:
        program.command = ""
