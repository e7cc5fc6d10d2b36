"""3. No run starts before it is due, by the leader's clock.

The faults always leave a node whose clock is right. So a leader is never far from the true time,
and while no clock is stepped, a microsecond early is too early.
"""


def violations(case):
    for submit in case.evidence.submits:
        for answer in submit.answers[:1]:
            short = submit.not_before - answer.due_at
            if answer.created and short > case.clock_error(submit.called_at, submit.not_before):
                yield f"run {answer.run_id} is due {short} µs sooner than was asked"

    for start in case.evidence.starts:
        if (run := case.runs.get(start.run_id)) is None:
            continue
        if start.due_at != run.due_at:
            yield f"run {run.id} is due at {run.due_at}, but its handler was told {start.due_at}"
        early = run.due_at - start.started_at
        if early > 0 and early > case.clock_error(start.started_at, start.started_at):
            yield f"run {run.id} of {run.job} started {early} µs early"
