"""MySQL plans a subquery without knowing the outer row, and may then read a whole lane or job."""

import pytest
from sqlalchemy import text

from tickwell.v1.types_pb2 import RUN_STATE_FAILED, RUN_STATE_SUCCEEDED
from tickwell_scheduler.store import activity, backlog, claims, history, lanes, new_runs
from tickwell_scheduler.store.database import Database
from tickwell_scheduler.store.migration import prepare_schema
from tickwell_scheduler.store.new_runs import NewRun
from tickwell_scheduler.store.url import parse_url

ROWS = range(1, 10_001)
JOBS = [1, 2]
LANES = [lanes.lane_of(job) for job in JOBS]
HEADS = lanes.from_the_start(LANES)
READS = {
    "heads": lambda tx: lanes.heads(tx, HEADS),
    "a lone head": lambda tx: lanes.heads(tx, HEADS[:1]),
    "due runs": lambda tx: claims.lock_due(tx, HEADS[:1], backlog.EVER, 10),
    "due runs of two lanes": lambda tx: claims.lock_due(tx, HEADS, backlog.EVER, 10),
    "firsts": lambda tx: backlog.firsts(tx, JOBS),
    "firsts, with none ready": lambda tx: backlog.firsts(tx, JOBS, until=0),
    "counts": lambda tx: backlog.by_job(tx, LANES, backlog.EVER, 100),
    "counts, with few ready": lambda tx: backlog.by_job(tx, LANES, 6, 100),
    "coming runs": lambda tx: backlog.by_step(tx, LANES, 0, range(0, 20, 5), 100),
    "recent runs": lambda tx: activity.recent(tx, JOBS, 5),
    "floors": lambda tx: activity.floors(tx, JOBS, None, backlog.EVER, 20),
    "failing jobs": lambda tx: activity.failing(tx, JOBS),
}


def fill(tx):
    new_runs.insert(tx, [NewRun(LANES[n % 2], n, n, JOBS[n % 2], 0, n, 1) for n in ROWS])
    states = [RUN_STATE_SUCCEEDED, RUN_STATE_FAILED]
    ended = (history.Stillborn(n, JOBS[n % 2], 0, n, 0, 1, states[n % 2], None) for n in ROWS)
    history.record(tx, list(ended))


def rows_read(tx, read):
    def so_far():
        return sum(int(n) for _, n in tx.execute(text("SHOW STATUS LIKE 'Handler_read%'")))

    before = so_far()
    read(tx)
    return so_far() - before


@pytest.mark.slow
@pytest.mark.parametrize("database_server", ["mariadb", "mysql"], indirect=True)
async def test_a_look_at_the_ends_of_lanes_and_jobs_reads_few_rows(server_database_url):
    await prepare_schema(url := parse_url(server_database_url), migrate=True)
    database = Database(url)
    try:
        await database.write(fill)
        counts = await database.write(
            lambda tx: {name: rows_read(tx, read) for name, read in READS.items()}
        )
    finally:
        await database.close()
    assert {name: count for name, count in counts.items() if count > 1000} == {}
