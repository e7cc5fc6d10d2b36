"""Makes jobs follow what the newest crew that offers them declares."""

from functools import partial

from tickwell_scheduler.jobs import changes
from tickwell_scheduler.leader.crew import Crew
from tickwell_scheduler.leader.mandate import Mandate
from tickwell_scheduler.store import jobs, members
from tickwell_scheduler.store.ids import Ids
from tickwell_scheduler.store.tx import Tx

BATCH = 1000  # The leader's loop gets a turn between batches.


async def declare(mandate: Mandate, ids: Ids, crew: Crew) -> None:
    names = list(crew.offering.definitions)
    for start in range(0, len(names), BATCH):
        batch = names[start : start + BATCH]
        spare_ids = await ids.reserve(len(batch))
        await mandate.write(partial(_declare, mandate, crew, batch, spare_ids))


def _declare(mandate: Mandate, crew: Crew, names: list[str], spare_ids: range, tx: Tx) -> None:
    now = mandate.clock.now()
    stored = jobs.by_name(tx, crew.app, names)
    if len(stored) < len(names):
        jobs.create_missing(tx, crew.app, names, now)
        stored = jobs.by_name(tx, crew.app, names)
    # The crews in SQL include those that have yet to reconnect, so a failover changes no job.
    as_new = {each for each in members.live_generations(tx) if each >= crew.generation}
    definitions = crew.offering.definitions
    changed = [
        (job, job._replace(definition=definitions[name], generation=crew.generation))
        for name, job in stored.items()
        if job.generation not in as_new
    ]
    changes.redefine(tx, changed, spare_ids, now)
