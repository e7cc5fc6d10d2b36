"""A handler that is killed, by a caller or by a later tick, really stops. That goes for one whose
executor was given up for lost and came back, too."""

from tests.chaos.evidence import FOR_EVER


def violations(case):
    evidence = case.evidence
    exited = {each.executor for each in evidence.absences if each.until == FOR_EVER}
    exited |= evidence.drains.keys()
    for run in filter(case.should_have_ended, evidence.runs):
        if not (case.was_killed(run) or (run.state == "cancelled" and case.was_overtaken(run))):
            continue
        for start in case.starts_of[run.id]:
            if start.outcome is None and start.executor not in exited:
                yield f"run {run.id} of {run.job} was killed, but its handler goes on: {start}"
