"""5. After a cancel, no new attempt starts. `cancelled` means that none is running either."""

from tests.chaos.evidence import FOR_EVER, grouped

CLAIM_AHEAD = 20_000


def violations(case):
    absences_of = grouped(case.evidence.absences, "executor")

    def was_running(start, moment):
        killed_at = (each.since for each in absences_of[start.executor] if each.until == FOR_EVER)
        # A handler that was cut short may have had no time to write that down.
        record = case.records.get(start.attempt_id)
        cut_short = start.outcome is None and record and record.outcome == "interrupted"
        ended_at = record.ended_at if cut_short else min([start.ended_at, *killed_at])
        return start.started_at <= moment < ended_at

    for cancel in case.evidence.cancels:
        run, moment = case.runs.get(cancel.run_id), cancel.answered_at
        if run is None or cancel.effect is None:
            continue
        told = f"the cancel of run {run.id} was answered {cancel.effect} at {moment}"
        running = [start for start in case.starts_with_shards(run) if was_running(start, moment)]
        for part in (run, *case.shards_of[run.id]):
            after = [start for start in case.starts_of[part.id] if start.started_at > moment]
            if (
                after
                and cancel.effect == "already_started"
                and _was_claimed(case, after[0], moment)
            ):
                del after[0]
            if after:
                yield f"{told}, but then came {after[0]}"
        if cancel.effect == "cancelled" and running:
            yield f"{told}, in the middle of {running[0]}"
        if cancel.effect == "not_found" or (cancel.effect == "cancelled" != run.state):
            yield f"{told}, but the run is {run.state}"


def _was_claimed(case, start, moment):
    """Whether the attempt can have been on its way to its executor by then."""
    if start.due_at > moment + CLAIM_AHEAD + case.clock_error(moment, moment):
        return False
    return all(
        earlier.ended_at <= moment
        or case.was_away(earlier.executor, earlier.started_at, moment)
        or case.was_draining(earlier.executor, moment)
        for earlier in case.starts_of[start.run_id]
        if earlier.attempt_id < start.attempt_id
    )
