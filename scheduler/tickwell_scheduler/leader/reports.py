"""Reads an executor's report into what the recorder stores, trusting none of it."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

import msgspec

from tickwell.v1 import types_pb2 as pb
from tickwell.v1.executor_pb2 import AttemptProgress, Report
from tickwell.v1.executor_pb2 import Result as ReportedResult
from tickwell.values import limits
from tickwell.values.text import cut, cut_json
from tickwell_scheduler.jobs.definition import encode
from tickwell_scheduler.leader.verdict import Result
from tickwell_scheduler.rows import maker
from tickwell_scheduler.store.attempts import LogRow
from tickwell_scheduler.store.history import Success
from tickwell_scheduler.store.tx import Timings

_REPORTABLE = set(pb.Outcome.values()) - {pb.OUTCOME_UNSPECIFIED, pb.OUTCOME_LOST}
_FAULTS = {
    pb.OUTCOME_FAILED: "The attempt failed.",
    pb.OUTCOME_GAVE_UP: "The handler gave up.",
    pb.OUTCOME_KILLED: "The attempt was killed.",
    pb.OUTCOME_TIMED_OUT: "The attempt timed out.",
    pb.OUTCOME_INTERRUPTED: "The attempt was interrupted: its executor was shutting down.",
}
_CHUNK_BYTES = 2 * limits.MIB
_success = maker(Success)
_skim = msgspec.json.Decoder(msgspec.Raw).decode


@dataclass(slots=True)
class Tidings:
    """What one report has to be stored, and how to say that it has been."""

    committed: Callable[[], None]
    size: int
    timings: Timings
    successes: list[Success] = field(default_factory=list)
    others: list[Result] = field(default_factory=list)
    logs: list[LogRow] = field(default_factory=list)
    progress: list[tuple[int, int, str]] = field(default_factory=list)

    @property
    def count(self) -> int:
        return len(self.successes) + len(self.others) + len(self.logs)


class ReportReader:
    def __init__(
        self, held: dict[int, int], ready: dict[int, int], log_limit: int, executor: str | None
    ) -> None:
        self._executor = executor
        self._held = held  # Run ids by attempt id; 0 for an attempt that SQL does not know.
        self._ready = ready  # When each could have started. Without it, one is not tallied.
        self._log_room = log_limit + limits.TEXT_BYTES  # With some over for the mark of a cut.
        self._logged: dict[int, int] = {}

    def read(self, report: Report, tidings: Tidings, now: int) -> None:
        """Takes the attempts that have ended out of those held."""
        held, ready, logged, timings = self._held, self._ready, self._logged, tidings.timings
        for chunk in report.logs:
            attempt_id = chunk.attempt_id
            if (run_id := held.get(attempt_id)) and logged.get(attempt_id, 0) < self._log_room:
                logged[attempt_id] = logged.get(attempt_id, 0) + len(chunk.text)
                text = cut(chunk.text, _CHUNK_BYTES)
                tidings.logs.append(LogRow(run_id, attempt_id, max(0, chunk.position), text))
        for each in report.progress:
            if run_id := held.get(each.attempt_id):
                tidings.progress.append((run_id, each.attempt_id, _progress(each)))
        for result in report.results:
            attempt_id = result.attempt_id
            if logged:
                logged.pop(attempt_id, None)
            if not (run_id := held.pop(attempt_id, 0)):
                continue
            started_at, ended_at = result.started_at_us, result.ended_at_us
            if not 0 < started_at <= ended_at <= now:
                ended_at = ended_at if 0 < ended_at <= now else now
                started_at = started_at if 0 < started_at <= ended_at else ended_at
            succeeded = result.outcome == pb.OUTCOME_SUCCEEDED
            ready_at = ready.pop(attempt_id, 0)
            if ready_at and (succeeded or result.outcome != pb.OUTCOME_HANDED_BACK):
                timings.succeeded += succeeded
                timings.lateness.append(started_at - ready_at)
                timings.durations.append(ended_at - started_at)
            if succeeded:
                text = result.result_json
                value = _result(text) if text else None
                tidings.successes.append(
                    _success((run_id, ended_at, attempt_id, started_at, value, self._executor))
                )
            else:
                tidings.others.append(_unsuccessful(result, run_id, started_at, ended_at))


def _result(text: str) -> str:
    """Results are put together into larger JSON, so one that is not JSON becomes a string."""
    try:
        _skim(text)
    except msgspec.DecodeError, RecursionError:
        text = json.dumps(text, ensure_ascii=False)
    return cut_json(text)


def _progress(said: AttemptProgress) -> str:
    progress = said.progress
    progress.message = cut(progress.message, 1000)
    if progress.HasField("fraction") and not 0 <= progress.fraction <= 1:
        progress.ClearField("fraction")
    return encode(said)


def _unsuccessful(result: ReportedResult, run_id: int, started_at: int, ended_at: int) -> Result:
    outcome = result.outcome if result.outcome in _REPORTABLE else pb.OUTCOME_FAILED
    return Result(
        run_id=run_id,
        attempt_id=result.attempt_id,
        outcome=outcome,
        started_at=started_at,
        ended_at=ended_at,
        error=cut(result.error) or _FAULTS.get(outcome),
        traceback=cut(result.traceback) or None,
        snooze=min(max(0, result.snooze_us), limits.FURTHEST_US),
    )
