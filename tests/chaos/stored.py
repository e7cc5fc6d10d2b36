"""Reads what SQL holds, straight from its tables."""

import json

from tests.chaos.evidence import Attempt, Run
from tickwell.v1.types_pb2 import (
    ORIGIN_SUBMISSION,
    OUTCOME_LOST,
    RUN_STATE_WAITING,
    Outcome,
    RunState,
)
from tickwell.values.instants import HOUR

_RUNS = """
    SELECT {state}, r.arguments, r.context, {result}, r.id, j.name, r.due_at,
        r.key, r.attempt_id, {skipped_through}, {ended_at}, r.whole_id
    FROM tickwell_{table} r JOIN tickwell_jobs j ON j.id = r.job_id
"""
_OF_ENDED = ("state", "result", "skipped_through", "ended_at")
_LIVE = _RUNS.format(table="runs", **dict.fromkeys(_OF_ENDED, "NULL"))
_ENDED = _RUNS.format(table="history", **{column: f"r.{column}" for column in _OF_ENDED})
_ATTEMPT = "run_id, id, executor, outcome, started_at, ended_at"

_NOTE_LOSS = f"""
    INSERT INTO chaos_losses
    SELECT NEW.run_id, NEW.id, NEW.executor, NEW.outcome, NEW.started_at, 1000000 * {{now}}
    FROM (SELECT 1) one WHERE NEW.outcome = {OUTCOME_LOST}
"""
_TRIGGER = "CREATE TRIGGER note_loss AFTER INSERT ON tickwell_attempts FOR EACH ROW"
_LOSS_TRIGGERS = {
    "mysql": [_TRIGGER + _NOTE_LOSS.format(now="UNIX_TIMESTAMP(SYSDATE(6))")],
    "postgresql": [
        "CREATE FUNCTION note_loss() RETURNS trigger SECURITY DEFINER LANGUAGE plpgsql AS $$ BEGIN"
        f"{_NOTE_LOSS.format(now='extract(epoch FROM clock_timestamp())')}; RETURN NULL; END $$",
        f"{_TRIGGER} EXECUTE FUNCTION note_loss()",
    ],
}


class Stored:
    def __init__(self, server, url):
        self._server, self._url = server, url

    def query(self, *statements):
        rows = self._server.execute(*statements, url=self._url)
        return [[v.decode() if isinstance(v, bytes) else v for v in row] for row in rows]

    def keep_losses(self):
        """The record of a lost attempt changes or goes if its executor comes back, so copy it."""
        table = f"CREATE TABLE chaos_losses AS SELECT {_ATTEMPT} FROM tickwell_attempts LIMIT 0"
        self.query(table, *_LOSS_TRIGGERS[self._server.scheme])

    def runs(self):
        """An unfinished run is given as waiting, even if an executor holds it."""
        return [_run(*row) for row in self.query(f"{_LIVE} UNION ALL {_ENDED}")]

    def attempts(self, table="tickwell_attempts"):
        rows = self.query(f"SELECT {_ATTEMPT} FROM {table}")
        return [
            Attempt(run_id, attempt_id, process_id(executor), _name(Outcome, outcome), *times)
            for run_id, attempt_id, executor, outcome, *times in rows
        ]

    def losses(self):
        return self.attempts("chaos_losses")

    def schedules_set_at(self):
        return dict(self.query("SELECT name, scheduled_at FROM tickwell_jobs"))

    def is_done_until(self, moment):
        """Whether all that is due by then has ended, with all that it leads to.

        So must every submitted run, except the timeouts of orders that are still open.
        """
        return not self.query(f"""
            SELECT id FROM tickwell_runs WHERE due_at <= {moment}
                OR (origin = {ORIGIN_SUBMISSION} AND due_at <= {moment + HOUR})
            UNION ALL SELECT id FROM tickwell_jobs WHERE next_tick_at <= {moment}
            UNION ALL SELECT n.id FROM tickwell_notices n
                JOIN tickwell_history h ON h.id = n.run_id WHERE h.due_at <= {moment}
        """)

    def has_ticked_since(self, job, moment):
        return self.query(
            "SELECT h.id FROM tickwell_history h JOIN tickwell_jobs j ON j.id = h.job_id "
            f"WHERE j.name = '{job}' AND h.tick_at > {moment} LIMIT 1"
        )


def _run(state, arguments, context, result, run_id, job, due_at, *rest):
    state = _name(RunState, state or RUN_STATE_WAITING)
    run = Run(run_id, job, state, due_at, None, *rest, result=json.loads(result or "null"))
    if context:
        run.shard, run.shards, *_ = json.loads(context)
    if run.whole_id is None:
        run.tag = json.loads(arguments).get("tag")
    return run


def process_id(executor_name):
    return int(executor_name.split("-")[-2])


def _name(enum, number):
    return enum.Name(number).removeprefix("RUN_STATE_").removeprefix("OUTCOME_").lower()
