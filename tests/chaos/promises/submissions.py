"""1. An acknowledged submission is never lost. A resent call has no second effect.

A run that is stored but never ends, or ends for no reason, is as good as lost.
"""

from collections import Counter

from tests.chaos.evidence import grouped

_NOT_TRIES = ("snoozed", "interrupted")


def violations(case):
    evidence = case.evidence
    by_tag = grouped((run for run in evidence.runs if not case.policy(run).through_outbox), "tag")
    for submit in evidence.submits:
        yield from _broken_answers(case, submit, by_tag[submit.tag])
    for tag in by_tag.keys() - {None} - {submit.tag for submit in evidence.submits}:
        yield f"run {by_tag[tag][0].id} was submitted by nobody"
    for run_id, count in Counter(run.id for run in evidence.runs).items():
        if count > 1:
            yield f"run {run_id} is stored {count} times"
    for run_id in {start.run_id for start in evidence.starts} - case.runs.keys():
        yield f"run {run_id} started, but SQL does not hold it"

    for run in filter(case.should_have_ended, evidence.runs):
        if problem := _wrong_with_state(case, run):
            yield f"run {run.id} of {run.job} is {run.state}, {problem}"


def _broken_answers(case, submit, made):
    name, ids = f"submission {submit.tag}", [run.id for run in made]
    if len(made) > 1:
        yield f"{name} made several runs: {ids}"
    if submit.refused and made:
        yield f"{name} was told that nothing was stored, but made run {ids[0]}"
    if not submit.answers:
        return
    answer = submit.answers[0]
    if any(again != answer for again in submit.answers):
        yield f"{name} got different answers: {submit.answers}"
    run = case.runs.get(answer.run_id)
    if run is None:
        yield f"{name} was acknowledged as run {answer.run_id}, which SQL does not hold"
    elif (run.job, run.key, run.due_at) != (submit.job, submit.key, answer.due_at):
        yield f"{name} was answered with {answer}, but SQL holds {run}"
    elif (run.id not in ids) if answer.created else (made or submit.key is None):
        yield f"{name} was answered with {answer}, but made the runs {ids}"


def _wrong_with_state(case, run):
    match run.state:
        case "succeeded" | "failed" if case.shards_of[run.id]:
            return None  # See `shards`.
        case "cancelled" if case.policy(run).through_outbox:
            return None  # See `outbox`.
        case "succeeded":
            ends = {(start.attempt_id, start.outcome) for start in case.starts_of[run.id]}
            return (run.attempt_id, "succeeded") not in ends and "but that attempt did not succeed"
        case "failed":
            return not _is_used_up(case, run) and "with attempts left"
        case "cancelled":
            return not case.was_cancelled(run) and "but nobody cancelled it"
        case "skipped" if run.tag is None:
            return None
    return "long after it should have run"


def _is_used_up(case, run):
    allowed = case.policy(run).attempts
    records = case.records_of[run.id]
    outcomes = [record.outcome for record in records]
    # A late result changes a lost attempt's outcome, but it has counted as a try all the same.
    tries = sum(
        record.outcome not in _NOT_TRIES
        or case.was_away(record.executor, record.started_at, case.evidence.until)
        for record in records
    )
    return "gave_up" in outcomes or tries >= allowed or (allowed == 1 and "interrupted" in outcomes)
