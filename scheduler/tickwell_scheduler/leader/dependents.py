"""Makes the runs of jobs that come after others."""

from collections import defaultdict

import msgspec

from tickwell.v1.types_pb2 import ORIGIN_PARENT
from tickwell.values.joins import is_met
from tickwell_scheduler.leader.agenda import Agenda
from tickwell_scheduler.leader.job import Job
from tickwell_scheduler.runs.context import RunContext
from tickwell_scheduler.store import joins, new_runs, search
from tickwell_scheduler.store.ids import TurnIds
from tickwell_scheduler.store.joins import JoinRow
from tickwell_scheduler.store.lanes import lane_of
from tickwell_scheduler.store.new_runs import NewRun
from tickwell_scheduler.store.runs import BYTES_OF_A_ROW
from tickwell_scheduler.store.search import RunRow
from tickwell_scheduler.store.tx import Tx

BATCH = 1000
# A parent's name, its run's due time and its result.
_Success = tuple[str, int, str | None]


def how_many_fit(tx: Tx, agenda: Agenda, ended: list[RunRow | None]) -> int:
    """How many of these runs one turn can make children for: at least one."""
    children = {run.id: agenda.children(agenda.job(run.job_id)) for run in ended if run}
    sizes = search.result_sizes(tx, [run_id for run_id, some in children.items() if some])
    rows = 0
    for count, run in enumerate(ended):
        if rows > BATCH:
            return count
        if run is None or run.whole_id:
            continue
        for _, child in children[run.id]:
            size = sizes.get(run.id, 0) * len(child.rules.parents)
            rows += 1 + (size + len(child.rules.arguments)) // BYTES_OF_A_ROW
    return len(ended)


def follow(tx: Tx, agenda: Agenda, ids: TurnIds, succeeded: list[RunRow], now: int) -> None:
    parents = [run for run in succeeded if agenda.children(agenda.job(run.job_id))]
    results = search.results(tx, [run.id for run in parents])
    by_child: dict[Job, list[_Success]] = defaultdict(list)
    for run in parents:
        for name, child in agenda.children(agenda.job(run.job_id)):
            by_child[child].append((name, run.due_at, results.get(run.id)))

    new = []
    for child, successes in by_child.items():
        met = _met(tx, child, successes, now)
        for run_id, (due_at, their_results) in zip(ids.take(tx, len(met)), met, strict=True):
            context = RunContext(parent_results=_as_object(their_results)).encode()
            arguments = child.rules.arguments
            place = (lane_of(child.id), max(now, due_at), run_id, child.id, now, due_at)
            size = len(arguments) + len(context)
            new.append(NewRun(*place, ORIGIN_PARENT, arguments, size, context=context))
    new_runs.insert(tx, new)


def _met(
    tx: Tx, child: Job, successes: list[_Success], now: int
) -> list[tuple[int, dict[str, str | None]]]:
    """The due time and the parents' results for each run that the child now gets."""
    parents = child.rules.parents
    if len(parents) == 1:
        return [(due_at, {name: result}) for name, due_at, result in successes]
    due_times = list({due_at for _, due_at, _ in successes})
    rows: dict[int, dict[str, JoinRow]] = defaultdict(dict)
    for row in joins.take(tx, child.id, due_times):
        rows[row.due_at][row.parent] = row
    met = []
    for name, due_at, result in successes:
        seen = rows[due_at]
        counts = {each: seen[each].successes if each in seen else 0 for each in parents}
        counts[name] += 1
        seen[name] = JoinRow(child.id, due_at, name, counts[name], now, result)
        if is_met(counts, name, any_parent=child.rules.definition.after.any):
            met.append((due_at, {each: seen[each].result for each in parents if each in seen}))
    joins.put(tx, [row._replace(updated_at=now) for seen in rows.values() for row in seen.values()])
    return met


def _as_object(results: dict[str, str | None]) -> str:
    raw = {name: msgspec.Raw(result or "null") for name, result in results.items()}
    return msgspec.json.encode(raw).decode()
