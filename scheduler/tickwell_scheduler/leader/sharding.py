"""Splits a run into shards, and gives the whole its outcome when the last of them has ended."""

from msgspec.structs import replace

from tickwell.v1 import types_pb2 as pb
from tickwell.values.enums import STATES, WORST_FIRST
from tickwell.values.text import cut, cut_json
from tickwell_scheduler.leader.agenda import Agenda
from tickwell_scheduler.leader.job import Job
from tickwell_scheduler.runs.cancellation import WHY, Cancel
from tickwell_scheduler.runs.context import RunContext, context_of, shard_numbers
from tickwell_scheduler.store import claims, history, lanes, new_runs, notices, runs, search
from tickwell_scheduler.store.claims import DueRun
from tickwell_scheduler.store.ids import TurnIds
from tickwell_scheduler.store.new_runs import NewRun
from tickwell_scheduler.store.runs import LiveRun
from tickwell_scheduler.store.search import RunRow
from tickwell_scheduler.store.tx import Tx

BATCH = 1000


def split(
    tx: Tx, ids: TurnIds, job: Job, due: list[DueRun], executors: list[int], now: int
) -> tuple[list[DueRun], int]:
    """Splits the first of these locked runs. Gives those, and the number of shards."""
    # For each shard, the lane of the executor that it is meant for, if any.
    meant_for = executors if job.rules.broadcast else [0] * job.rules.definition.shards.count
    if not (due and meant_for):
        return [], 0
    fit = BATCH // len(meant_for)
    wholes = due[: 1 if job.rules.exclusive else max(1, fit)]
    retry_of = {
        run.id: run.retry_of for run in search.by_id(tx, [run.id for run in wholes]).values()
    }

    new: list[NewRun] = []
    carried_over: list[history.Stillborn] = []
    contexts = []
    for whole in wholes:
        context = replace(context_of(whole.context), shards=len(meant_for))
        contexts.append((whole.id, context.encode()))
        done = {} if job.rules.broadcast else _succeeded(tx, retry_of[whole.id], len(meant_for))
        for index, run_id in enumerate(ids.take(tx, len(meant_for))):
            own = replace(context, shard=index, key=whole.key, lane=meant_for[index])
            shard = _shard(job, whole, run_id, own, now)
            if index in done:
                carried_over.append(_carried_over(shard, done[index]))
            else:
                new.append(shard)
    claims.mark_split(tx, contexts, now)
    new_runs.insert(tx, new)
    history.record(tx, carried_over)
    notices.leave(tx, {each.id: each.state for each in carried_over})
    return wholes, len(new)


def _shard(job: Job, whole: DueRun, run_id: int, context: RunContext, now: int) -> NewRun:
    arguments = whole.arguments or "{}"
    if whole.size > claims.INLINE_SIZE:
        arguments, context = "", replace(context, parent_results="", inherits_from=whole.id)
    stored = context.encode()
    return NewRun(
        lane=job.shard_lane,
        ready_at=whole.ready_at,
        id=run_id,
        job_id=job.id,
        created_at=now,
        due_at=whole.due_at,
        origin=pb.ORIGIN_SHARD,
        arguments=arguments,
        size=whole.size + len(stored),
        priority=lanes.SHARD_PRIORITY,
        expires_at=whole.expires_at,
        watched=1,
        whole_id=whole.id,
        context=stored,
    )


def with_inheritance(tx: Tx, shards: list[DueRun]) -> list[DueRun]:
    """Shards get large arguments from their whole when they start, not a copy each when made."""
    contexts = {shard.id: context_of(shard.context) for shard in shards if not shard.arguments}
    wholes = claims.in_full(tx, list({context.inherits_from for context in contexts.values()}))

    def completed(shard: DueRun, context: RunContext) -> DueRun:
        whole = wholes[context.inherits_from]
        context = replace(context, parent_results=context_of(whole.context).parent_results)
        return DueRun(*shard)._replace(context=context.encode(), arguments=whole.arguments)

    return [completed(each, contexts[each.id]) if each.id in contexts else each for each in shards]


def _succeeded(tx: Tx, whole_id: int | None, count: int) -> dict[int, RunRow]:
    """By index, the shards of an earlier try at the whole that need not run again."""
    ended = search.ended_shards(tx, whole_id) if whole_id else []
    return {
        numbers[0]: shard
        for shard in ended
        if shard.state == pb.RUN_STATE_SUCCEEDED
        and (numbers := shard_numbers(shard.context))[1] == count
    }


def _carried_over(shard: NewRun, earlier: RunRow) -> history.Stillborn:
    when = (shard.created_at, shard.created_at, shard.due_at)
    return history.Stillborn(
        *(shard.id, shard.job_id, *when, shard.origin, pb.RUN_STATE_SUCCEEDED, None),
        whole_id=shard.whole_id,
        context=shard.context,
        result=earlier.result,
    )


def combine(tx: Tx, agenda: Agenda, whole_ids: set[int], now: int) -> None:
    """Ends those of these wholes whose shards have all ended."""
    ready = whole_ids - search.split_and_unfinished(tx, list(whole_ids))
    wholes = list(runs.lock(tx, list(ready)).values())
    history.end(tx, [_outcome(whole, search.ended_shards(tx, whole.id), now) for whole in wholes])
    successors = runs.lock(tx, [whole.successor_id for whole in wholes if whole.successor_id])
    runs.save(tx, [successor.waiting() for successor in successors.values()])
    for whole in wholes:
        job = agenda.job(whole.job_id)
        job.wholes = tuple(each for each in job.wholes if each != whole.id)
        agenda.put_back(job)


def _outcome(whole: LiveRun, shards: list[RunRow], now: int) -> history.Ending:
    shards.sort(key=lambda shard: shard_numbers(shard.context))
    results = cut_json(f"[{','.join(shard.result or 'null' for shard in shards)}]")
    for state in WORST_FIRST:
        if bad := [shard for shard in shards if shard.state == state]:
            if whole.cancel_requested:
                why = WHY[Cancel(whole.cancel_requested)]
                return history.Ending(whole.id, now, pb.RUN_STATE_CANCELLED, why, results)
            index, _ = shard_numbers(bad[0].context)
            how = STATES[state]
            why = f"{len(bad)} of {len(shards)} shards ended {how}. Shard {index}: {bad[0].error}"
            return history.Ending(whole.id, now, state, cut(why), results)
    return history.Ending(whole.id, now, pb.RUN_STATE_SUCCEEDED, None, results)
