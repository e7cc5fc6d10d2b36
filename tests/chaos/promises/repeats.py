"""4. A run starts again only if its attempt failed, snoozed, was interrupted or lost its executor.

SQL must have recorded the reason, and the reason must be true: the handler's journal has to agree
with it, or a fault has to have hit that very executor at that time.
"""

from itertools import pairwise

from tests.chaos.case import LONGEST_UNREAD
from tests.chaos.evidence import FOR_EVER

_HANDLERS_OWN = ("failed", "snoozed", "gave_up")


def violations(case):
    still_lost = {record.id for record in case.evidence.attempts if record.outcome == "lost"}
    overwritten = [loss for loss in case.evidence.losses if loss.id not in still_lost]
    for record in (*case.evidence.attempts, *overwritten):
        if not _is_true(case, record):
            yield (
                f"attempt {record.id} of run {record.run_id} is recorded as {record.outcome}, "
                f"which neither its handler nor a fault of executor {record.executor} explains"
            )
    for run in case.evidence.runs:
        starts, allowed = case.starts_of[run.id], case.policy(run).attempts
        for earlier, later in pairwise(starts):
            if problem := _wrong_with_repeat(case, earlier, later, allowed):
                yield f"run {run.id} of {run.job} started again {problem}: {earlier}, {later}"
        if sum(start.outcome == "failed" for start in starts[:-1]) >= allowed:
            yield f"run {run.id} of {run.job} started again with no attempts left"
        if starts and case.should_have_ended(run) and not _is_recorded(case, run, starts[-1]):
            yield f"the result of attempt {starts[-1].attempt_id} of run {run.id} was dropped"


def _is_recorded(case, run, start):
    settled_it = run.state == "succeeded" and run.attempt_id == start.attempt_id
    return settled_it or start.attempt_id in case.records


def _is_true(case, record):
    start = next((s for s in case.starts_of[record.run_id] if s.attempt_id == record.id), None)
    if record.outcome in _HANDLERS_OWN:
        return start is not None and start.outcome == record.outcome
    if record.outcome == "killed" and _had_reason_to_kill(case, case.runs.get(record.run_id)):
        return True
    error = case.clock_error(record.started_at, record.ended_at)
    if record.outcome == "lost":
        given_up_by = record.ended_at + error
    elif record.outcome == "interrupted":
        given_up_by = record.ended_at + error + LONGEST_UNREAD
        if case.was_draining(record.executor, given_up_by):
            return True
    else:
        given_up_by = FOR_EVER  # A late result has replaced the outcome "lost", and its time.
    return case.was_away(record.executor, record.started_at - error, given_up_by)


def _had_reason_to_kill(case, run):
    return run and (any(each.kills for each in case.cancels_of(run)) or case.was_overtaken(run))


def _wrong_with_repeat(case, earlier, later, allowed):
    if earlier.attempt_id == later.attempt_id:
        return "as the same attempt"
    if (record := case.records.get(earlier.attempt_id)) is None:
        return "with no record of why"
    if allowed == 1 and not record.outcome == earlier.outcome == "snoozed":
        return "though it has attempts=1"
    if record.outcome in ("failed", "snoozed") and earlier.ended_at <= later.started_at:
        return None
    if record.outcome == "interrupted" and case.was_draining(earlier.executor, later.started_at):
        return None
    if case.was_away(earlier.executor, record.started_at, later.started_at):
        return None
    return f"while its executor was there, after an attempt recorded as {record.outcome}"
