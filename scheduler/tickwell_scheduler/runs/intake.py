"""Adds runs, each giving way to, replacing or following the run that has its key."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

from tickwell.v1 import types_pb2 as pb
from tickwell.v1.scheduler_pb2 import IF_EXISTS_REPLACE, Submitted
from tickwell_scheduler.rows import Columns, columns_of, joined, maker, without
from tickwell_scheduler.runs.cancellation import why_replaced
from tickwell_scheduler.store import history, lanes, new_runs, runs
from tickwell_scheduler.store.new_runs import NewRun
from tickwell_scheduler.store.runs import LiveRun
from tickwell_scheduler.store.tx import Collision, Tx


class Answer(NamedTuple):
    run_id: int
    created: bool
    state: pb.RunState.ValueType
    due_at: int

    def message(self) -> Submitted:
        return Submitted(
            run_id=self.run_id, created=self.created, state=self.state, due_at_us=self.due_at
        )


_answer = maker(Answer)


@dataclass(slots=True)
class _Holders:
    """The runs that have one key."""

    current: LiveRun | NewRun | None = None
    successor: LiveRun | NewRun | None = None
    ended: Answer | None = None


class Intake:
    """Decides in memory, with the keys locked, and then writes everything at once."""

    def __init__(
        self,
        tx: Tx,
        keys: Iterable[tuple[int, str]],
        now: int,
        *,
        ended_runs_hold_keys: bool = True,
    ) -> None:
        """Takes every (job id, key) that will be added, as often as it will be."""
        self._tx = tx
        self._now = now
        self._holders: dict[tuple[int, str | None], _Holders] = defaultdict(_Holders)
        self._unopposed: list[Columns] = []
        self._new: dict[int, NewRun] = {}
        self._followed: dict[int, LiveRun] = {}
        self._replaced: list[history.Ending] = []
        self._stillborn: list[history.Stillborn] = []
        if not (asked := list(keys)):
            return
        self._holders |= {key: _Holders() for key, count in Counter(asked).items() if count > 1}
        for job_id, some in _by_job(asked).items():
            if not history.any_key_in_use(tx, job_id, some, now):
                continue  # If one is taken meanwhile, the insert collides.
            for run in runs.lock_keys(tx, job_id, some):
                holders = self._holders[job_id, run.key]
                if run.is_successor:
                    holders.successor = run
                else:
                    holders.current = run
            held = history.key_holders(tx, job_id, some, now) if ended_runs_hold_keys else []
            for key, run_id, state, due_at in held:
                self._holders[job_id, key].ended = _answer((run_id, False, state, due_at))

    def holder(self, job_id: int, key: str, from_run_id: int = 0) -> Answer | None:
        """The run that a submission of this key would have to keep or replace."""
        holders = self._holders.get((job_id, key))
        if holders is None:
            return None
        run = holders.successor or holders.current
        if run is None:
            return holders.ended
        cancelled = isinstance(run, LiveRun) and bool(run.cancel_requested)
        if (run.id == from_run_id) != cancelled:
            # Its own handler continues it; anyone else starts anew after a cancel. But a handler
            # must not carry its run's work on past that run's cancel.
            return None
        state = pb.RUN_STATE_RUNNING if _is_running(run) else pb.RUN_STATE_WAITING
        return Answer(run.id, False, state, run.due_at)

    def add(self, new: NewRun, replace: bool = False, from_run_id: int = 0) -> Answer:
        if new.key is not None:
            holders = self._holders[new.job_id, new.key]
            kept = self.holder(new.job_id, new.key, from_run_id)
            if kept and (not replace or holders.current is None or kept.run_id == from_run_id):
                return kept
            new = self._make_room(holders, new)
        self._new[new.id] = new
        return _answer((new.id, True, pb.RUN_STATE_WAITING, new.due_at))

    def add_all(
        self, new: Columns, if_exists: Sequence[int | None], from_run_id: int, skip: set[int]
    ) -> dict[int, Answer]:
        """Takes all the fields of `NewRun`, and leaves out the rows in `skip`. Answers, by index,
        only for those whose key another run has too. The rest are simply made."""
        answers = {}
        wanted = zip(new["job_id"], new["key"], strict=True) if self._holders else ()
        for index, key in enumerate(wanted):
            if key in self._holders and index not in skip:
                run = NewRun(**{name: values[index] for name, values in new.items()})
                answers[index] = self.add(run, if_exists[index] == IF_EXISTS_REPLACE, from_run_id)
        self._unopposed.append(without(new, {*answers, *skip}) if answers or skip else new)
        return answers

    def write(self) -> None:
        tx, parts = self._tx, self._unopposed
        if self._new:
            parts.append(columns_of(NewRun._fields, list(self._new.values())))
            history.end(tx, self._replaced)
            history.record(tx, self._stillborn)
            runs.save(tx, list(self._followed.values()))
        if parts:
            new_runs.insert_columns(tx, new := joined(parts))
            if any(new["unique_for"]):
                self._check_still_free(new)

    def _check_still_free(self, new: Columns) -> None:
        """A run with one of these keys may have come and gone since the keys were looked at."""
        unique = compress(zip(new["job_id"], new["key"], strict=True), new["unique_for"])
        ended_here = {ending.id for ending in self._replaced}
        for job_id, some in _by_job(unique).items():
            held = history.key_holders(self._tx, job_id, some, self._now)
            for key, run_id in {each.key: each.id for each in held}.items():
                seen = self._holders[job_id, key].ended
                if run_id not in ended_here and (seen is None or seen.run_id != run_id):
                    raise Collision

    def _make_room(self, holders: _Holders, new: NewRun) -> NewRun:
        current = holders.current
        if isinstance(current, LiveRun) and current.running:
            self._drop(holders.successor, new)
            self._followed[current.id] = current._replace(successor_id=new.id)
            holders.successor = new = new._replace(lane=lanes.SUCCESSORS, is_successor=1)
        else:
            self._drop(current, new)
            holders.current = new
        return new

    def _drop(self, old: LiveRun | NewRun | None, new: NewRun) -> None:
        now, state, why = self._now, pb.RUN_STATE_CANCELLED, why_replaced(new.id)
        if isinstance(old, LiveRun):
            self._replaced.append(history.Ending(old.id, now, state, why))
        elif old is not None:
            del self._new[old.id]
            fields = (old.id, old.job_id, now, now, old.due_at, old.origin, state, why)
            self._stillborn.append(history.Stillborn(*fields, old.arguments, old.priority, old.key))


def _is_running(run: LiveRun | NewRun) -> bool:
    return isinstance(run, LiveRun) and run.running


def _by_job(keys: Iterable[tuple[int, str]]) -> dict[int, list[str]]:
    grouped = defaultdict(list)
    for job_id, key in sorted(set(keys)):
        grouped[job_id].append(key)
    return grouped
