"""Whatever PostgreSQL's statistics say, each hot statement uses the index meant for it."""

import re

import asyncpg
import pytest
from sqlalchemy import text
from sqlalchemy.dialects.postgresql.asyncpg import dialect

from tickwell_scheduler.store import activity, claims, history, lanes, runs
from tickwell_scheduler.store.database import Database
from tickwell_scheduler.store.migration import prepare_schema
from tickwell_scheduler.store.postgres_text import text_of
from tickwell_scheduler.store.shapes import Shape
from tickwell_scheduler.store.sql import Sql
from tickwell_scheduler.store.url import parse_url

FILL = """
    INSERT INTO tickwell_runs (id, job_id, lane, ready_at, arguments)
    SELECT n, 1, 3049, n, repeat('x', 1000) FROM generate_series(1, 20000) n ORDER BY md5(n::text)
"""
STATES = {
    "new": [],
    "vacuumed while empty": ["VACUUM ANALYZE tickwell_runs"],
    "full": [FILL, "ANALYZE tickwell_runs"],
    # As under steady load: few runs, all in one lane, scattered over space that is used again.
    "sparse": [FILL, "DELETE FROM tickwell_runs WHERE id > 500", "VACUUM ANALYZE tickwell_runs"],
}
INDEXES = {
    **dict.fromkeys((claims._claim, claims._by_id, history._succeed_plainly, runs._save), "pkey"),
    **dict.fromkeys((claims._from_lane, claims._from_lanes, lanes._heads), "by_lane"),
    **dict.fromkeys((history._any_key_in_use, runs._lock_keys), "by_key"),
}
# A batch, a lone row, and a stretch.
SHAPES = [Shape(), Shape(tuple(range(20))), Shape(tuple(range(3, 20)), counting=(0,))]


@pytest.mark.parametrize("state", STATES)
async def test_a_batch_goes_by_the_primary_key_and_a_lane_by_its_own_index(postgres_url, state):
    await prepare_schema(parse_url(postgres_url), migrate=True)
    settings = {"enable_seqscan": "off", "enable_bitmapscan": "off"}
    settings["plan_cache_mode"] = "force_generic_plan"
    connection = await asyncpg.connect(postgres_url, server_settings=settings)
    try:
        for step in STATES[state]:
            await connection.execute(step)
        for statement, index in INDEXES.items():
            statement._build(plain := Sql("postgresql", Shape()))
            for shape in SHAPES if plain.listable is not None else SHAPES[:2]:
                written = text_of(statement._build(Sql("postgresql", shape)), dialect(), {})
                await connection.execute(f"DEALLOCATE ALL; PREPARE batch AS {written.sql}")
                nulls = ", ".join(["NULL"] * len(written.places))
                lines = await (await connection.prepare(f"EXPLAIN EXECUTE batch({nulls})")).fetch()
                plan = "\n".join(line[0] for line in lines)
                assert re.search(rf"using tickwell_runs_{index} .*\n +Index Cond", plan), plan
    finally:
        await connection.close()


async def test_the_latest_runs_of_jobs_are_found_without_reading_the_rest(postgres_url):
    fill = """
        INSERT INTO tickwell_history (id, job_id, arguments)
        SELECT n, n % 500, '{}' FROM generate_series(1, 20000) n
    """
    rows_read = "SELECT pg_stat_get_xact_tuples_fetched('tickwell_history_by_job'::regclass)"

    def read(tx):
        tx.execute(text("BEGIN"))
        latest = activity.recent(tx, list(range(100)), 3)
        count = tx.execute(text(rows_read)).scalar_one()
        tx.execute(text("COMMIT"))
        return latest, count

    await prepare_schema(url := parse_url(postgres_url), migrate=True)
    database = Database(url)
    try:
        for step in (fill, "ANALYZE tickwell_history"):
            await database.write(lambda tx, step=step: tx.execute(text(step)))
        latest, count = await database.read(read)
    finally:
        await database.close()
    assert [run.id for run in latest[7]] == [19507, 19007, 18507]
    assert 300 <= count < 1000
