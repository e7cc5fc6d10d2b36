"""Makes jobs follow what the newest crew that offers them declares."""

from functools import partial

from tickwell_scheduler.jobs import changes, retirement
from tickwell_scheduler.jobs.definition import composed, decode
from tickwell_scheduler.jobs.links import Links
from tickwell_scheduler.leader.crew import Crew, Offering
from tickwell_scheduler.leader.mandate import Mandate
from tickwell_scheduler.refusal import about_job
from tickwell_scheduler.store import apps, jobs, members
from tickwell_scheduler.store.jobs import JobRow
from tickwell_scheduler.store.tx import Tx

BATCH = 1000  # The leader's loop gets a turn between batches.


async def check_links(mandate: Mandate, app: str, offering: Offering) -> None:
    """Refuses declarations that name what is not there, or that would make a cycle."""
    declared = offering.definitions
    linked = [
        (index, name) for index, name in enumerate(declared) if _names_something(declared[name])
    ]

    def check(tx: Tx) -> None:
        calendars = apps.calendars_of(tx, app)
        stored = jobs.by_name(tx, app, list(declared))
        proposed: dict[str, JobRow] = {}
        for name, definition in declared.items():
            job = stored.get(name) or JobRow(0, app, name)
            job = composed(job._replace(name=name, declared=definition), calendars)
            proposed |= dict.fromkeys([name, *offering.was[name]], job)
        links = Links(tx, app, proposed, mandate.clock.now())
        for index, name in linked:
            with about_job(name, index):
                links.check(proposed[name], calendars)

    if linked:
        await mandate.database.read(check)


def _names_something(stored: str) -> bool:
    definition = decode(stored)
    return definition.HasField("after") or definition.HasField("calendar")


async def declare(mandate: Mandate, crew: Crew) -> None:
    names = list(crew.offering.definitions)
    for start in range(0, len(names), BATCH):
        await mandate.write(partial(_declare, mandate, crew, names[start : start + BATCH]))


def _declare(mandate: Mandate, crew: Crew, names: list[str], tx: Tx) -> None:
    now, app, offering = mandate.clock.now(), crew.app, crew.offering
    # The crews in SQL include those that have yet to reconnect, so a failover changes no job.
    as_new = {each for each in members.live_generations(tx) if each >= crew.generation}

    def may_change(job: JobRow) -> bool:
        return job.generation not in as_new

    if names[0] == next(iter(offering.definitions)):
        retirement.rename(tx, app, offering.was, now, may_change)
    stored = jobs.by_name(tx, app, names)
    if len(stored) < len(names):
        jobs.create_missing(tx, app, names, now)
        stored = jobs.by_name(tx, app, names)

    calendars = apps.calendars_of(tx, app)
    changed = {}
    for name, job in stored.items():
        if may_change(job):
            new = job._replace(declared=offering.definitions[name], generation=crew.generation)
            changed[job.id] = (job, composed(new, calendars))
    changes.save(tx, changes.pause_new_schedules(tx, app, list(changed.values())), now)
