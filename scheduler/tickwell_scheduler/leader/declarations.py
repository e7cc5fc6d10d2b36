"""Makes jobs follow what the newest crew that offers them declares."""

from collections.abc import Callable
from functools import partial

from tickwell_scheduler.jobs import changes, retirement
from tickwell_scheduler.jobs.definition import composed
from tickwell_scheduler.jobs.proposal import Proposal
from tickwell_scheduler.leader.crew import Crew, Offering
from tickwell_scheduler.leader.mandate import Mandate
from tickwell_scheduler.store import apps, jobs, members
from tickwell_scheduler.store.jobs import JobRow
from tickwell_scheduler.store.tx import Tx

# The leader's loop gets a turn between batches.
BATCH = 1000
RENAMES = 20
CHECK_PATIENCE = 120.0


async def check_declarations(mandate: Mandate, app: str, offering: Offering) -> None:
    """Refuses those that name what is not there, or make a cycle or a join that is never met."""

    def check(tx: Tx) -> None:
        proposal = Proposal(tx, app, offering.was, mandate.clock.now())
        for name, declared in tx.paced(offering.definitions.items()):
            proposal.add(name, proposal.current(name)._replace(declared=declared))
        proposal.check(by_admin=False)

    await mandate.database.read(check, patience=CHECK_PATIENCE)


async def declare(mandate: Mandate, crew: Crew) -> None:
    app, was = crew.app, crew.offering.was

    def free_names(tx: Tx) -> list[str]:
        retirement.free_dropped_names(tx, app, was, _may_change(tx, crew))
        return retirement.to_rename(tx, app, was)

    def rename(names: list[str], tx: Tx) -> None:
        some = {name: was[name] for name in names}
        retirement.rename(tx, app, some, mandate.clock.now(), _may_change(tx, crew))

    renamed = await mandate.write(free_names)
    for start in range(0, len(renamed), RENAMES):
        await mandate.write(partial(rename, renamed[start : start + RENAMES]))
    names = list(crew.offering.definitions)
    for start in range(0, len(names), BATCH):
        await mandate.write(partial(_declare, mandate, crew, names[start : start + BATCH]))


def _may_change(tx: Tx, crew: Crew) -> Callable[[JobRow], bool]:
    # The crews in SQL include those that have yet to reconnect, so a failover changes no job.
    as_new = {each for each in members.live_generations(tx) if each >= crew.generation}
    return lambda job: job.generation not in as_new


def _declare(mandate: Mandate, crew: Crew, names: list[str], tx: Tx) -> None:
    now, app = mandate.clock.now(), crew.app
    stored = jobs.by_name(tx, app, names)
    if len(stored) < len(names):
        jobs.create_missing(tx, app, names, now)
        stored = jobs.by_name(tx, app, names)

    calendars, may_change = apps.calendars_of(tx, app), _may_change(tx, crew)
    changed = {}
    for name, job in stored.items():
        if may_change(job):
            new = job._replace(declared=crew.offering.definitions[name], generation=crew.generation)
            changed[job.id] = (job, composed(new, calendars))
    changes.save(tx, changes.pause_new_schedules(tx, app, list(changed.values())), now)
