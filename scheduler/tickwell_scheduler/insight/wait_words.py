"""Says in English why a run waits, and what would start it. Pure."""

from tickwell.v1 import types_pb2 as pb
from tickwell.values.durations import format_duration
from tickwell.values.instants import MINUTE, SECOND

_WORDS = {
    pb.WAIT_REASON_APP_PAUSED: "Its app is paused. Resume the app to let it start.",
    pb.WAIT_REASON_JOB_PAUSED: "Its job is paused. Resume the job to let it start.",
    pb.WAIT_REASON_BEHIND_KEY: "It follows run {run}, which has the same key and is running.",
    pb.WAIT_REASON_NOT_DUE: "It is due in {time}.",
    pb.WAIT_REASON_BACKING_OFF: "Its last attempt failed. The next is in {time}.",
    pb.WAIT_REASON_SNOOZED: "Its handler snoozed it. It runs again in {time}.",
    pb.WAIT_REASON_NO_LEADER: "No node leads, so no run starts. Look at the nodes' logs.",
    pb.WAIT_REASON_NO_EXECUTOR: "No executor offers its job. Start one that does.",
    pb.WAIT_REASON_NO_EXECUTOR_WITH_LABELS: "No executor that offers its job has {labels}.",
    pb.WAIT_REASON_EXECUTORS_AWAY: (
        "Every executor that offers its job is drained, shutting down or disconnected."
    ),
    pb.WAIT_REASON_OVERLAP: "Its job's runs go one at a time, and run {run} is running.",
    pb.WAIT_REASON_LIMIT: "Its job is at its limit of {limit:,} at once.",
    pb.WAIT_REASON_RATE: "Its job's rate lets only {count:,} start in {per}.",
    pb.WAIT_REASON_EXECUTORS_FULL: (
        "Every executor that offers its job is full. Add executors, slots or threads."
    ),
    pb.WAIT_REASON_ROUTE: "Its job's route leads to no executor that has room.",
    pb.WAIT_REASON_BEHIND_OTHERS: "It waits its turn.",
    pb.WAIT_REASON_ABOUT_TO_START: "It is about to start.",
}


def words_for(wait: pb.Wait, now: int) -> str:
    left = max(wait.until_at_us - now, SECOND)
    unit = MINUTE if left > 10 * MINUTE else SECOND
    words = _WORDS[wait.reason].format(
        run=wait.run_id,
        time=format_duration(round(left / unit) * unit),
        labels=", ".join(f"{name}={value}" for name, value in sorted(wait.labels.items())),
        limit=wait.limit,
        count=wait.rate.count,
        per=format_duration(wait.rate.per_us),
    )
    if not (ahead := wait.ahead.value):
        return words
    others = f"{'Over ' * wait.ahead.more}{ahead:,} due run{'s' * (ahead > 1)} of its job"
    return f"{words} {others} will go first."
