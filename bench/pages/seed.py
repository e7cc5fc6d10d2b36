"""Fills PostgreSQL with six days of history, and with waiting runs, far quicker than a node could.

The jobs must be there, and no node running.
"""

import asyncio

import asyncpg

from bench.pages.fleet import BUSY, BUSY_JOBS
from tickwell.v1 import types_pb2 as pb
from tickwell.values.instants import DAY, HOUR, MINUTE, now_us
from tickwell_scheduler.error_groups import group_of
from tickwell_scheduler.store.lanes import LANES_PER_JOB, lane_of
from tickwell_scheduler.store.rollups import KEPT, WHOLE_CLUSTER
from tickwell_scheduler.store.tables import ROLLUP_COUNTS

SPAN = 6 * DAY
ERRORS = (
    "TimeoutError: the gateway took more than %s ms",
    "KeyError: 'customer_%s'",
    "ValueError: order %s has no address",
    "ConnectionError: 10.0.0.%s refused the connection",
)
# Of each 1,000 runs: where each state's share ends.
_STATE = f"""CASE WHEN luck % 1000 < 10 THEN {pb.RUN_STATE_FAILED}
    WHEN luck % 1000 < 40 THEN {pb.RUN_STATE_CANCELLED}
    WHEN luck % 1000 < 42 THEN {pb.RUN_STATE_SKIPPED}
    WHEN luck % 1000 < 43 THEN {pb.RUN_STATE_EXPIRED} ELSE {pb.RUN_STATE_SUCCEEDED} END"""
# Three in five are the busy jobs', and have keys. $1 and $2 are the jobs' ids, busy and all.
_HISTORY = f"""
    INSERT INTO tickwell_history (id, job_id, created_at, due_at, started_at, ended_at, state,
        tries, attempt_id, origin, key, executor, arguments, error, error_group)
    SELECT at, job_id, at, at, CASE WHEN state = 3 THEN at + 2000 END, at + 2000 + luck % 900000,
        state, 1, at + 1, {pb.ORIGIN_SUBMISSION}, CASE WHEN n % 5 < 3 THEN 'order-' || n END,
        CASE WHEN state = 3 THEN 'worker-1' END, '{{"order_id": ' || n || '}}',
        CASE state WHEN 3 THEN NULL WHEN 4 THEN format(($3::text[])[1 + n % 4], n)
            ELSE 'It was cancelled.' END,
        CASE state WHEN 4 THEN ($4::bigint[])[1 + n % 4] END
    FROM (
        SELECT n, luck, $5::bigint + n * $6::bigint AS at, {_STATE} AS state,
            CASE WHEN n % 5 < 3 THEN ($1::bigint[])[1 + n % 5]
                ELSE ($2::bigint[])[1 + luck / 1000 % cardinality($2)] END AS job_id
        FROM (SELECT n, abs(hashint4(n)::bigint) AS luck
              FROM (SELECT generate_series(1, $7::int) AS n) numbers OFFSET 0) lucky
        OFFSET 0
    ) made"""
# Seven in ten are one job's, over the next day; two are overdue in a paused job; one is anyone's.
_WAITING = f"""
    INSERT INTO tickwell_runs
        (id, job_id, created_at, due_at, ready_at, lane, origin, key, arguments)
    SELECT at, job_id, at, due_at, due_at, job_id * {LANES_PER_JOB} + {lane_of(0)},
        {pb.ORIGIN_SUBMISSION}, 'waiting-' || n, '{{}}'
    FROM (
        SELECT n, $3::bigint - ($5 - n) * $4::bigint AS at,
            CASE WHEN n % 10 < 7 THEN ($1::bigint[])[1] WHEN n % 10 < 9 THEN ($1::bigint[])[4]
                ELSE ($2::bigint[])[1 + abs(hashint4(n) % cardinality($2))] END AS job_id,
            CASE WHEN n % 10 IN (7, 8) THEN $3 - ($5 - n) * $4
                ELSE $3 + {2 * HOUR} + abs(hashint4(-n) % 80000) * 1000000::bigint END AS due_at
        FROM generate_series(1, $5::int) n
    ) made"""
_ATTEMPTS = f"""
    INSERT INTO tickwell_attempts
        (run_id, id, started_at, ended_at, number, outcome, executor, error)
    SELECT id, attempt_id, due_at, ended_at, 1, {pb.OUTCOME_FAILED}, 'worker-1', error
    FROM tickwell_history WHERE state = {pb.RUN_STATE_FAILED} AND state <> 3"""
_RANDOM_COUNTS = [f"random() * {1000 / (n + 1) ** 2}" for n in range(len(ROLLUP_COUNTS))]
_ROLLUPS = f"""
    INSERT INTO tickwell_rollups (span, app, at, {", ".join(ROLLUP_COUNTS)})
    SELECT $1, app, at, {", ".join(_RANDOM_COUNTS)}
    FROM generate_series($2::bigint, $3::bigint, $1::bigint) at,
        (SELECT app FROM tickwell_jobs UNION SELECT '{WHOLE_CLUSTER}') apps
    ON CONFLICT DO NOTHING"""
_INDEXES = """
    SELECT indexname, indexdef FROM pg_indexes
    WHERE tablename IN ('tickwell_runs', 'tickwell_history') AND indexname NOT LIKE '%pkey'"""


async def seed(url: str, *, waiting: int, ended: int) -> None:
    settings = {"maintenance_work_mem": "512MB", "synchronous_commit": "off"}
    async with asyncpg.create_pool(url, min_size=2, max_size=2, server_settings=settings) as pool:
        rows = await pool.fetch("SELECT id, app, name FROM tickwell_jobs ORDER BY id")
        by_name = {row["name"]: row["id"] for row in rows if row["app"] == BUSY}
        jobs = [by_name[name] for name in BUSY_JOBS], [row["id"] for row in rows]
        # Even ids for history and odd ones for waiting runs, all before any that a node has given.
        now = now_us() - 10 * MINUTE
        now -= now % 2
        groups = [group_of(error % 1) for error in ERRORS]
        history = (*jobs, ERRORS, groups, now - SPAN, SPAN // ended // 2 * 2, ended)

        async def fill(table: str, insert: str, *arguments: object) -> None:
            async with pool.acquire() as connection, connection.transaction():
                # Emptied in the same transaction, a table is written once and not logged.
                await connection.execute(f"TRUNCATE {table}")
                await connection.execute(f"ALTER TABLE {table} DROP CONSTRAINT {table}_pkey")
                await connection.execute(insert, *arguments)
                await connection.execute(f"ALTER TABLE {table} ADD PRIMARY KEY (id)")

        async def fill_the_rest() -> None:
            spacing = DAY // waiting // 2 * 2
            await fill("tickwell_runs", _WAITING, *jobs, now - 1, spacing, waiting)
            for span, kept in KEPT.items():
                since = now - min(kept, 30 * DAY)
                await pool.execute(_ROLLUPS, span, since - since % span, now)

        indexes = dict(map(tuple, await pool.fetch(_INDEXES)))
        await pool.execute(f"DROP INDEX {', '.join(indexes)}")
        await asyncio.gather(fill("tickwell_history", _HISTORY, *history), fill_the_rest())
        await asyncio.gather(*map(pool.execute, indexes.values()))
        await pool.execute(_ATTEMPTS)
        await pool.execute("VACUUM ANALYZE")  # As autovacuum would have, over six days.
