"""Jobs as the API shows them."""

from tickwell.v1 import types_pb2 as pb
from tickwell_scheduler.api.grants import Access
from tickwell_scheduler.jobs.definition import decode, overrides_of
from tickwell_scheduler.jobs.timing import schedule_of, words_for
from tickwell_scheduler.leader.crew import Traits
from tickwell_scheduler.schedule import ScheduleError
from tickwell_scheduler.store import jobs, members
from tickwell_scheduler.store.jobs import PAUSED_BY_APP, JobRow
from tickwell_scheduler.store.tx import Tx


class JobViews:
    def __init__(self, tx: Tx, access: Access) -> None:
        self._tx, self._access = tx, access
        kinds = {(row.app, row.generation, row.traits) for row in members.live_executors(tx)}
        self._executors = [
            (app, generation, Traits.decode(traits)) for app, generation, traits in kinds
        ]
        self._generations = {generation for _, generation, _ in kinds}
        self._handlers: dict[tuple[str, str], JobRow | None] = {}

    def view(self, job: JobRow) -> pb.Job:
        definition, problem = decode(job.definition), job.problem
        try:
            schedule = schedule_of(definition, job.scheduled_at)
        except ScheduleError as error:
            schedule, problem = None, problem or str(error)
        next_tick = None if job.paused or problem else job.next_tick_at
        if next_tick and schedule and definition.HasField("calendar"):
            next_tick = schedule.next_after(next_tick - 1)  # What is stored may be a day off.
        view = pb.Job(
            app=job.app,
            name=job.name,
            definition=definition,
            paused=bool(job.paused),
            next_tick_at_us=next_tick or 0,
            offered=self._is_offered(job, definition),
            problem=problem or "",
            created_at_us=job.created_at,
            schedule_words=words_for(definition, schedule),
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

    def _is_offered(self, job: JobRow, definition: pb.JobDefinition) -> bool:
        if not definition.HasField("program"):
            declarer = self._handler(job.app, definition.handler) if definition.handler else job
            if declarer is None or declarer.generation not in self._generations:
                return False
        return any(app == job.app and traits.suit(definition) for app, _, traits in self._executors)

    def _handler(self, app: str, name: str) -> JobRow | None:
        if (app, name) not in self._handlers:
            self._handlers[app, name] = jobs.by_name(self._tx, app, [name]).get(name)
        return self._handlers[app, name]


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
