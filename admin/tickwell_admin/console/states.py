"""How the API's enums look on a page: their words, tones and icons."""

from typing import NamedTuple

from tickwell.client.insight_results import CONDITIONS as CONDITION_WORDS
from tickwell.v1 import insight_pb2 as insight
from tickwell.v1 import types_pb2 as pb
from tickwell.v1.scheduler_pb2 import ExecutorStatus
from tickwell.values import enums
from tickwell_admin.console.i18n import N_


class Look(NamedTuple):
    label: str
    tone: str = "plain"
    icon: str = ""


UNKNOWN = Look(N_("Unknown"))  # A newer node may have more values.

STATES = {
    pb.RUN_STATE_WAITING: Look(N_("Waiting"), "plain", "clock"),
    pb.RUN_STATE_RUNNING: Look(N_("Running"), "info", "play"),
    pb.RUN_STATE_SUCCEEDED: Look(N_("Succeeded"), "good", "check"),
    pb.RUN_STATE_FAILED: Look(N_("Failed"), "bad", "cross"),
    pb.RUN_STATE_CANCELLED: Look(N_("Cancelled"), "plain", "ban"),
    pb.RUN_STATE_EXPIRED: Look(N_("Expired"), "warn", "clock"),
    pb.RUN_STATE_SKIPPED: Look(N_("Skipped"), "warn", "skip"),
}
UNFINISHED = (pb.RUN_STATE_WAITING, pb.RUN_STATE_RUNNING)

OUTCOMES = {
    pb.OUTCOME_UNSPECIFIED: STATES[pb.RUN_STATE_RUNNING],
    pb.OUTCOME_SUCCEEDED: STATES[pb.RUN_STATE_SUCCEEDED],
    pb.OUTCOME_FAILED: STATES[pb.RUN_STATE_FAILED],
    pb.OUTCOME_GAVE_UP: Look(N_("Gave up"), "bad", "cross"),
    pb.OUTCOME_SNOOZED: Look(N_("Snoozed"), "plain", "clock"),
    pb.OUTCOME_TIMED_OUT: Look(N_("Timed out"), "bad", "clock"),
    pb.OUTCOME_INTERRUPTED: Look(N_("Interrupted"), "warn", "pause"),
    pb.OUTCOME_LOST: Look(N_("Executor lost"), "bad", "warning"),
    pb.OUTCOME_KILLED: Look(N_("Killed"), "warn", "stop"),
}

ORIGINS = {
    pb.ORIGIN_SUBMISSION: N_("A submission"),
    pb.ORIGIN_TICK: N_("The schedule"),
    pb.ORIGIN_TRIGGER: N_("Run now"),
    pb.ORIGIN_RETRY: N_("A retry"),
    pb.ORIGIN_BACKFILL: N_("A backfill"),
    pb.ORIGIN_PARENT: N_("The jobs it comes after"),
    pb.ORIGIN_SHARD: N_("Sharding"),
}

SKIPS = {
    pb.SKIP_REASON_OVERLAP: N_("An earlier run had not ended."),
    pb.SKIP_REASON_QUEUE_FULL: N_("Too many earlier runs were waiting."),
    pb.SKIP_REASON_NO_EXECUTOR: N_("An earlier run was still waiting for an executor."),
    pb.SKIP_REASON_MISFIRE: N_("No node was leading when it was due."),
    pb.SKIP_REASON_OVERTAKEN: N_("A later tick took its place."),
    pb.SKIP_REASON_PAUSED: N_("The job was paused."),
    pb.SKIP_REASON_SCHEDULE_CHANGED: N_("The schedule was changed before the tick was made."),
    pb.SKIP_REASON_DAY_OFF: N_("The job's calendar has the day off."),
}

NO_TICK = {
    pb.NO_TICK_REASON_JOB_PAUSED: N_("Paused"),
    pb.NO_TICK_REASON_APP_PAUSED: N_("Paused"),
    pb.NO_TICK_REASON_PROBLEM: N_("Bad schedule"),
    pb.NO_TICK_REASON_AWAITS_RUN: N_("After this run"),
    pb.NO_TICK_REASON_FINISHED: N_("Schedule finished"),
}

CONDITIONS = {
    insight.JOB_CONDITION_FAILING: Look(N_("Failing"), "bad"),
    insight.JOB_CONDITION_OVERDUE: Look(N_("Overdue"), "warn"),
    insight.JOB_CONDITION_NO_EXECUTOR: Look(N_("No executor"), "bad"),
    insight.JOB_CONDITION_BROKEN: Look(N_("Bad schedule"), "bad"),
    insight.JOB_CONDITION_PAUSED: Look(N_("Paused")),
}
_EXECUTORS = {
    "active": Look(N_("Active"), "good"),
    "draining": Look(N_("Stopping"), "warn"),
    "drained": Look(N_("Drained"), "warn"),
    "disconnected": Look(N_("Disconnected"), "bad"),
}


def of_executor(executor: ExecutorStatus) -> Look:
    return _EXECUTORS[enums.executor_state(executor.connected, executor.draining, executor.drained)]


def state_word(state: pb.RunState.ValueType) -> str:
    """As URLs have it."""
    return str(enums.STATES[state])


def condition_word(condition: insight.JobCondition.ValueType) -> str:
    return str(CONDITION_WORDS[condition])
