"""The records of ticks that got no run. Ticks skipped one after another share one."""

from tickwell.v1.types_pb2 import RUN_STATE_SKIPPED
from tickwell_scheduler.store import history, search
from tickwell_scheduler.store.ids import TurnIds
from tickwell_scheduler.store.tx import Tx


class Skips:
    def __init__(self, tx: Tx, ids: TurnIds, open_records: list[int], now: int) -> None:
        self._tx, self._ids, self._now = tx, ids, now
        # Retention may have taken a record, and a new reason needs a new one.
        self._reasons = {run.id: run.error for run in search.ended_by_id(tx, open_records)}
        self._new: dict[int, history.Stillborn] = {}
        self._extended: dict[int, int] = {}

    def add(self, job_id: int, first: int, last: int, why: str, onto: int | None = None) -> int:
        """Gives the id of the record, which is `onto` if that can be extended."""
        if onto is not None and self._reasons.get(onto) == why:
            self._extended[onto] = last
            self._tx.run_states.append((job_id, RUN_STATE_SKIPPED))
            return onto
        (run_id,) = self._ids.take(self._tx, 1)
        self._new[run_id] = history.skipped(run_id, job_id, (first, last), why, self._now)
        self._reasons[run_id] = why
        return run_id

    def write(self) -> None:
        history.record(self._tx, list(self._new.values()))
        history.extend_skips(self._tx, list(self._extended.items()), self._now)
