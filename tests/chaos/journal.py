"""Handlers' own account of what they did: a file for each executor, only ever appended to."""

import asyncio
import json
import os
import time
from contextlib import contextmanager

from tests.chaos.evidence import Start
from tickwell import GiveUp, Snooze, current_run

VARIABLE = "CHAOS_JOURNAL"
_OUTCOMES = {Snooze: "snoozed", GiveUp: "gave_up", asyncio.CancelledError: "interrupted"}


@contextmanager
def journalled():
    start = current_run().start
    _append("start", start.run_id, start.attempt_id, os.getpid(), start.due_at_us)
    try:
        yield
    except BaseException as error:
        _append("end", _OUTCOMES.get(type(error), "failed"), start.attempt_id)
        raise
    _append("end", "succeeded", start.attempt_id)


def _append(*fields):
    line = json.dumps([*fields, time.time_ns() // 1000]) + "\n"
    # One unbuffered write, so `kill -9` leaves all of the line or none.
    with open(os.environ[VARIABLE], "ab", buffering=0) as journal:
        journal.write(line.encode())


def read_journal(path):
    starts, latest = [], {}
    for line in path.read_text().split("\n")[:-1]:
        match json.loads(line):
            case ["start", *fields]:
                starts.append(start := Start(*fields))
                latest[start.attempt_id] = start
            case ["end", outcome, attempt_id, moment]:
                latest[attempt_id].outcome, latest[attempt_id].ended_at = outcome, moment
    return starts
