"""Short histories of each feature, for tests of the checker to spoil. Arguments are in seconds."""

from tests.chaos.evidence import (
    FOR_EVER,
    Absence,
    Answer,
    Attempt,
    Cancel,
    Entry,
    Evidence,
    Policy,
    Run,
    Start,
    Submit,
)

S = 1_000_000
EXECUTOR = 71
NEXT_DAY = 86_400
_OUTCOMES = {"succeeded": "succeeded", "failed": "gave_up", "cancelled": "interrupted"}


class Story(Evidence):
    """A run's only attempt has the run's id, and ids count from 1."""

    def __init__(self, until=100, **policies):
        super().__init__(policies, {}, round(until * S))

    def add(self, job, due, state="succeeded", **fields):
        number = len(self.runs) + 1
        self.runs.append(Run(number, job, state, round(due * S), attempt_id=number, **fields))
        return self.runs[-1]

    def ran(self, job, due, state="succeeded", *, at=None, lasting=1, parents=(), **fields):
        since = round((due if at is None else at) * S)
        times = since, since + round(lasting * S)
        run = self.add(job, due, state, ended_at=times[1], **fields)
        told = _OUTCOMES[state], run.shard, run.shards or 1, dict(parents)
        self.starts.append(Start(run.id, run.id, EXECUTOR, run.due_at, *times, *told))
        if state != "succeeded":
            outcome = "gave_up" if state == "failed" else "killed"
            self.attempts.append(Attempt(run.id, run.id, EXECUTOR, outcome, *times))
        return run

    def split(self, job, due, states, state="succeeded", **how):
        whole = self.add(job, due, state, shards=len(states))
        place = {"whole_id": whole.id, "shards": len(states)}
        whole.result = [
            self.ran(job, due, each, shard=index, **place, **how).id
            for index, each in enumerate(states)
        ]
        return whole

    def lose(self, run_id, at):
        """Its executor was frozen, and came back with the result."""
        self.absences.append(Absence(EXECUTOR, 0, 20 * S))
        self.losses.append(Attempt(run_id, run_id, EXECUTOR, "lost", 0, round(at * S)))
        return self

    def but(self, table, position, **changes):
        for name, value in changes.items():
            setattr(getattr(self, table)[position], name, value)
        return self

    def having(self, **changes):
        vars(self).update(changes)
        return self


def started_at(*moments, due=None, lasting=1, **policy):
    """Runs that are due together, or at the times in `due`."""
    story = Story(job=Policy(**policy))
    for due_at, moment in zip(due or [0] * len(moments), moments, strict=True):
        story.ran("job", due_at, at=moment, lasting=lasting)
    return story


def queue_that_skips(cap):
    story = started_at(0, 5, due=(0, 1), lasting=5, overlap="queue", queue_cap=cap)
    story.add("job", 2, "skipped", skipped_through=2 * S)
    return story


def replaced_after(seconds):
    story = Story(job=Policy(period=S, overlap="replace"))
    story.ran("job", 0, "cancelled", lasting=seconds)
    return story


def wholes(*shard_states, state="succeeded", due=(0,), **policy):
    story = Story(job=Policy(**{"shards": 2, **policy}))
    for due_at in due:
        story.split("job", due_at, shard_states or ["succeeded"] * 2, state)
    return story


def diamond(left="succeeded", *, children=1, at=2, any_parent=False, parents=None):
    """`left` is run 1, and ends at 1 s. The shards of `right` are runs 3 and 4, and end at 2 s."""
    joined = Policy(parents=("left", "right"), any_parent=any_parent)
    story = Story(left=Policy(), right=Policy(shards=2), child=joined)
    story.ran("left", 0, left)
    story.split("right", 0, ["succeeded"] * 2, lasting=2)
    results = {"left": 1, "right": [3, 4]} if parents is None else parents
    for _ in range(children):
        story.ran("child", 0, at=at, parents=results)
    return story


def delayed(*ticks, until=5):
    """Each run takes a second, and the delay is two."""
    story = Story(until, job=Policy(fixed_delay=2 * S))
    for tick in ticks:
        story.ran("job", tick)
    return story


def killed(*, stops=True):
    story = Story(job=Policy())
    story.ran("job", 0, "cancelled", tag="a")
    story.submits = [Submit("a", "job", 0, 0, answers=[Answer(1, True, 0)])]
    story.cancels = [Cancel(1, S // 2, "already_started", kills=True)]
    return story if stops else story.but("starts", 0, outcome=None, ended_at=FOR_EVER)


def ordered(actions, *runs):
    """One key's entries, tagged from "0", of which "~" marks a rollback; and (tag, state) pairs."""
    story = Story(job=Policy(through_outbox=True))
    story.entries = [
        Entry(str(number), "key", action.lstrip("~"), NEXT_DAY * S, not action.startswith("~"))
        for number, action in enumerate(actions.split())
    ]
    for tag, state in runs:
        if state == "succeeded":
            story.ran("job", 1, tag=tag, key="key")
        else:
            story.add("job", NEXT_DAY, state, tag=tag, key="key")
    return story
