"""A whole has one shard for each index, all with one total, and their combined outcome.

Each shard is a run, so promises 1 and 4 see to it that it ends, and succeeds only once.
"""


def violations(case):
    for whole_id in case.shards_of.keys() - case.runs.keys():
        yield f"run {case.shards_of[whole_id][0].id} is a shard of a run that SQL does not hold"
    for run in case.evidence.runs:
        shards, declared = case.shards_of[run.id], case.policy(run).shards
        place = (run.shard, run.shards) if run.whole_id else (0, 1)
        for start in case.starts_of[run.id]:
            if declared and not run.whole_id:
                yield f"run {run.id} of {run.job} started without being split"
            elif (start.shard, start.shards) != place:
                yield f"run {run.id} is shard {place[0]} of {place[1]}, but was told {start}"
        if not shards:
            continue
        total = run.shards if declared == "broadcast" else declared
        found = [(shard.shard, shard.shards, shard.due_at) for shard in shards]
        if found != [(index, total, run.due_at) for index in range(total)]:
            yield f"run {run.id} of {run.job} should have {total} shards, but has {found}"
        elif case.should_have_ended(run):
            yield from _wrong_outcome(case, run, shards)


def _wrong_outcome(case, whole, shards):
    states = [shard.state for shard in shards]
    if set(states) == {"succeeded"}:
        right = {"succeeded"}
    elif case.was_cancelled(whole):
        right = {"cancelled", "failed"} if "failed" in states else {"cancelled"}
    else:
        right = {"failed"} if "failed" in states else set()
    if whole.state not in right:
        yield f"run {whole.id} of {whole.job} is {whole.state}, but its shards are {states}"
    if whole.state == "succeeded" and whole.result != case.result_of(whole):
        yield f"run {whole.id} has the result {whole.result}, not {case.result_of(whole)}"
