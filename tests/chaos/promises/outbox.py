"""Each committed entry takes effect once, in its key's order. No other does, and none is left.

The entries are played through a model of one key, which says what each should have come to.
"""

from dataclasses import dataclass

from tests.chaos.evidence import Entry, grouped

_STATES = {None: "waiting", "cancel": "cancelled", "replace": "cancelled", "hurry": "succeeded"}


@dataclass
class Fate:
    entry: Entry
    ended_by: str | None = None


def fates(entries):
    """By tag, for the entries that should have made a run."""
    made, holders = {}, {}
    for entry in (each for each in entries if each.committed):
        if entry.action != "keep" and entry.key in holders:
            holders.pop(entry.key).ended_by = entry.action
        if entry.action in ("keep", "replace") and entry.key not in holders:
            made[entry.tag] = holders[entry.key] = Fate(entry)
    return made


def violations(case):
    evidence = case.evidence
    if evidence.outbox_backlog:
        yield f"the outbox has not drained: {evidence.outbox_backlog} entries are left"
    expected, steps = fates(evidence.entries), grouped(evidence.entries, "key")
    rolled_back = {entry.tag for entry in evidence.entries if not entry.committed}
    made = grouped((run for run in evidence.runs if case.policy(run).through_outbox), "tag")
    for tag in made.keys() - expected.keys():
        run = made[tag][0]
        why = "was rolled back" if tag in rolled_back else "should have found its key taken"
        yield f"{tag} {why}, but made run {run.id}: {steps[run.key]}"
    for tag, fate in expected.items():
        if problem := _wrong_with_runs(made[tag], fate):
            yield f"{tag} {problem}: {steps[fate.entry.key]}"


def _wrong_with_runs(runs, fate):
    if len(runs) != 1:
        return f"was committed, and made {len(runs)} runs"
    (run,) = runs
    if run.state != _STATES[fate.ended_by]:
        return f"made run {run.id}, which is {run.state} and not {_STATES[fate.ended_by]}"
    if run.key != fate.entry.key or (fate.ended_by != "hurry" and run.due_at != fate.entry.due_at):
        return f"made {run}, which is not what was written"
    return None
