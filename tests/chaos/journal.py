"""Handlers' own account of what they did: a file for each executor, only ever appended to."""

import json
import os
import time
from contextlib import contextmanager

from tests.chaos.evidence import Start
from tickwell import GiveUp, Snooze, current_run

VARIABLE = "CHAOS_JOURNAL"
_OUTCOMES = {Snooze: "snoozed", GiveUp: "gave_up"}


@contextmanager
def journalled():
    run = current_run()
    attempt_id, told = run.start.attempt_id, [run.shard, run.shards, run.parents]
    try:
        # Inside the `try`, since a write is where a thread's interrupt is most likely to land.
        _append("start", told, run.id, attempt_id, os.getpid(), run.start.due_at_us)
        yield
    except Exception as error:
        _append("end", _OUTCOMES.get(type(error), "failed"), attempt_id)
        raise
    except BaseException:
        _append("end", "interrupted", attempt_id)
        raise
    _append("end", "succeeded", attempt_id)


def _append(*fields):
    line = json.dumps([*fields, time.time_ns() // 1000]) + "\n"
    # One unbuffered write, so `kill -9` leaves all of the line or none.
    with open(os.environ[VARIABLE], "ab", buffering=0) as journal:
        journal.write(line.encode())


def read_journal(path):
    starts, latest = [], {}
    for line in path.read_text().split("\n")[:-1]:
        match json.loads(line):
            case ["start", [shard, shards, parents], *fields]:
                starts.append(start := Start(*fields, shard=shard, shards=shards, parents=parents))
                latest[start.attempt_id] = start
            case ["end", outcome, attempt_id, moment] if attempt_id in latest:
                latest[attempt_id].outcome, latest[attempt_id].ended_at = outcome, moment
    return starts
