"""Reads what SQL holds, straight from its tables."""

import json

from tests.chaos.evidence import Attempt, Run
from tickwell.v1.types_pb2 import RUN_STATE_WAITING, Outcome, RunState

_RUNS = """
    SELECT r.id, j.name, {state}, r.due_at, r.arguments, r.key, r.attempt_id, {skipped_through}
    FROM tickwell_{table} r JOIN tickwell_jobs j ON j.id = r.job_id
"""
_LIVE = _RUNS.format(table="runs", state=RUN_STATE_WAITING, skipped_through="NULL")
_ENDED = _RUNS.format(table="history", state="r.state", skipped_through="r.skipped_through")


class Stored:
    def __init__(self, server, url):
        self._server, self._url = server, url

    def query(self, *statements):
        rows = self._server.execute(*statements, url=self._url)
        return [[v.decode() if isinstance(v, bytes) else v for v in row] for row in rows]

    def runs(self):
        """An unfinished run is given as waiting, even if an executor holds it."""
        return [
            Run(
                run_id, job, _name(RunState, state), due_at, json.loads(arguments).get("tag"), *rest
            )
            for run_id, job, state, due_at, arguments, *rest in self.query(
                f"{_LIVE} UNION ALL {_ENDED}"
            )
        ]

    def attempts(self):
        rows = self.query(
            "SELECT run_id, id, executor, outcome, started_at, ended_at FROM tickwell_attempts"
        )
        return [
            Attempt(run_id, attempt_id, process_id(executor), _name(Outcome, outcome), *times)
            for run_id, attempt_id, executor, outcome, *times in rows
        ]

    def schedules_set_at(self):
        return dict(self.query("SELECT name, scheduled_at FROM tickwell_jobs"))

    def is_done_until(self, moment):
        """Whether all submitted runs have ended, and all ticks up to then."""
        return not self.query(
            f"SELECT id FROM tickwell_runs WHERE tick_at IS NULL OR tick_at <= {moment} "
            f"UNION ALL SELECT id FROM tickwell_jobs WHERE next_tick_at <= {moment}"
        )


def process_id(executor_name):
    return int(executor_name.split("-")[-2])


def _name(enum, number):
    return enum.Name(number).removeprefix("RUN_STATE_").removeprefix("OUTCOME_").lower()
