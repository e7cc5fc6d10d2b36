"""Why a tick got no run. A skipped record keeps the words, so these are never reworded."""

from tickwell.v1 import types_pb2 as pb
from tickwell_scheduler.runs.cancellation import WHY, Cancel

BUSY = "An earlier run had not ended."
QUEUE_FULL = "The queue of earlier runs was full."
UNATTENDED = "No executor offered the job, and an earlier run was waiting for one."
MISSED = "No leader made these ticks in time."
WHILE_PAUSED = "The job was paused."
BEFORE_CHANGE = "The schedule was changed before these ticks were made."

_REASONS = {
    BUSY: pb.SKIP_REASON_OVERLAP,
    QUEUE_FULL: pb.SKIP_REASON_QUEUE_FULL,
    UNATTENDED: pb.SKIP_REASON_NO_EXECUTOR,
    MISSED: pb.SKIP_REASON_MISFIRE,
    WHY[Cancel.OVERTAKEN]: pb.SKIP_REASON_OVERTAKEN,
    WHILE_PAUSED: pb.SKIP_REASON_PAUSED,
    BEFORE_CHANGE: pb.SKIP_REASON_SCHEDULE_CHANGED,
}


def reason_for(words: str) -> pb.SkipReason.ValueType:
    """Only the words for a day off vary."""
    return _REASONS.get(words, pb.SKIP_REASON_DAY_OFF)
