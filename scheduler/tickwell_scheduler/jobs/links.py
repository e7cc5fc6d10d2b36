"""Checks what a definition names: its calendar, its handler and the jobs that it comes after."""

from collections.abc import Collection, Mapping
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from tickwell.v1.types_pb2 import JobDefinition
from tickwell.values.names import app_and_job, as_parent, name_problem
from tickwell.values.text import quoted, suggestion
from tickwell_scheduler.jobs.definition import decode
from tickwell_scheduler.jobs.timing import checked_schedule
from tickwell_scheduler.leader.crew import Traits
from tickwell_scheduler.refusal import Refusal, invalid
from tickwell_scheduler.schedule import ever_coincide, first_stop, is_country
from tickwell_scheduler.store import jobs, members
from tickwell_scheduler.store.jobs import JobRow
from tickwell_scheduler.store.tx import Tx


class Links:
    """An app's jobs as they would be: those `proposed`, by name, over those that are stored.

    A job of another app goes by APP/JOB here, as it does in `after`.
    """

    def __init__(self, tx: Tx, app: str, proposed: Mapping[str, JobRow], now: int) -> None:
        self._tx, self._app, self._now = tx, app, now
        self._known: dict[str, JobRow | None] = dict(proposed)
        self._roots: dict[str, frozenset[str]] = {}  # The jobs whose runs a job's descend from.
        # In one query, what most jobs will ask for.
        named = {name for job in proposed.values() for name in decode(job.definition).after.jobs}
        own = [name for name in named - proposed.keys() if not name_problem("after", name)]
        self._stored = jobs.by_name(tx, app, own)

    def check(self, job: JobRow, calendars: Collection[str]) -> None:
        definition = decode(job.definition)
        calendar = definition.calendar
        if calendar.name and not (calendar.HasField("days") or is_country(calendar.name)):
            raise invalid(
                "calendar",
                f"calendar {quoted(calendar.name)} is neither a country's code, such as 'CN', nor "
                f"one of the app's calendars.{suggestion(calendar.name, calendars)}",
            )
        if definition.HasField("calendar") and not definition.end_at_us:
            self._check_ticks(job)
        if handler := definition.handler:
            self._check_handler(handler)
        self.check_after(job)

    def check_after(self, job: JobRow) -> None:
        definition = decode(job.definition)
        for name in definition.after.jobs:
            if name.startswith(f"{self._app}/"):
                raise invalid("after", f"after names {quoted(name)}. Leave out the job's own app.")
        if definition.after.jobs:
            self._find_roots(job)
            if not definition.after.any and not self._can_meet(definition):
                parents = " and ".join(map(repr, definition.after.jobs))
                raise invalid(
                    "after",
                    f"{job.name!r} comes after {parents}, which could never be met: they never "
                    "have the same due time. Give them one schedule, or put one after the other.",
                )

    def _job(self, name: str) -> JobRow | None:
        if name not in self._known:
            app, job = app_and_job(name, self._app)
            stored = self._stored.get(name) or jobs.by_name(self._tx, app, [job]).get(job)
            self._known[name] = stored and self._known.get(self._name(stored), stored)
        return self._known[name]

    def _name(self, job: JobRow) -> str:
        return as_parent(job.app, job.name, self._app)

    def _check_ticks(self, job: JobRow) -> None:
        schedule = checked_schedule(decode(job.definition), self._now)
        if schedule and first_stop(schedule, self._now) and not schedule.next_after(self._now):
            raise invalid("calendar", "every tick falls on a day off. Move them to a working day.")

    def _check_handler(self, name: str) -> None:
        if self._takes_any_handler or ((job := self._job(name)) and job.declared is not None):
            return
        declared = jobs.names_around(self._tx, self._app, name, only_declared=True)
        hint = suggestion(name, declared) or " Deploy it first."
        raise invalid("handler", f"handler {quoted(name)} has never been declared.{hint}")

    @cached_property
    def _takes_any_handler(self) -> bool:
        """With no executor yet, or one that lists no handlers, a misspelling cannot be told."""
        if not jobs.any_declared(self._tx, self._app):
            return True
        rows = (row for row in members.live_executors(self._tx) if row.app == self._app)
        return any(Traits.decode(row.traits).any_handler for row in rows)

    def _parents(self, job: JobRow) -> list[JobRow]:
        parents = []
        for given in decode(job.definition).after.jobs:
            name = as_parent(*app_and_job(given, job.app), self._app)
            if (parent := self._job(name)) is None:
                raise self._unknown(name)
            parents.append(parent)
        return parents

    def _unknown(self, name: str) -> Refusal:
        proposed = [each for each, job in self._known.items() if job][:500]
        app, wanted = app_and_job(name, self._app)
        stored = (as_parent(app, n, self._app) for n in jobs.names_around(self._tx, app, wanted))
        hint = suggestion(name, {*proposed, *stored})
        return invalid("after", f"after names {quoted(name)}, which is not a job of the app.{hint}")

    def _find_roots(self, job: JobRow) -> None:
        graph: dict[str, list[str]] = {}
        pending = [job]
        while pending:
            name = self._name(row := pending.pop())
            if name not in graph and name not in self._roots:
                parents = self._parents(row)
                self._known.setdefault(name, row)
                graph[name] = [self._name(parent) for parent in parents]
                pending += parents
        try:
            for name in TopologicalSorter(graph).static_order():
                if name in graph:
                    inherited = frozenset().union(*(self._roots[each] for each in graph[name]))
                    self._roots[name] = inherited or frozenset([name])
        except CycleError as error:
            raise invalid("after", f"after makes a cycle: {' → '.join(error.args[1])}.") from None

    def _can_meet(self, definition: JobDefinition) -> bool:
        """Looks only at parents with one root each, so it refuses nothing that could be met."""
        parents = [parent for name in definition.after.jobs if (parent := self._job(name))]
        their_roots = (self._roots[self._name(each)] for each in parents)
        single = {root for roots in their_roots if len(roots) == 1 for root in roots}
        rows = [
            row for name in sorted(single) if (row := self._job(name)) and not row.is_placeholder
        ]
        timed = [(decode(row.definition), row) for row in rows]
        timed = [(each, row) for each, row in timed if each.HasField("schedule")]
        if len(rows) < 2 or not timed:
            return True  # Runs that are submitted can be given the same due time.
        if len(timed) < len(rows) or any(each.schedule.fixed_delay_us for each, _ in timed):
            return False
        schedules = [checked_schedule(each, row.scheduled_at or self._now) for each, row in timed]
        unfinished = [each for each in schedules if each and each.next_after(self._now)]
        return len(unfinished) < len(schedules) or ever_coincide(unfinished, self._now)
