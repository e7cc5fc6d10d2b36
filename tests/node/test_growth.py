"""Runs that wait or have ended cost disk, and neither memory nor anyone else's turn."""

import subprocess

from sqlalchemy import text

from tests.node.shop import HOUR, Shop, in_sql
from tickwell.v1.types_pb2 import RUN_STATE_SUCCEEDED, RUN_STATE_WAITING
from tickwell.values.instants import now_us
from tickwell_scheduler.store import jobs
from tickwell_scheduler.store.lanes import lane_of

EACH = 150_000


def megabytes(node):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(node.pid)])) / 1024


def fill(tx, table, first_id, **values):
    numbers = f"SELECT {first_id} UNION ALL SELECT id + 1 FROM n WHERE id < {first_id + EACH - 1}"
    tx.execute(
        text(
            f"INSERT INTO tickwell_{table} (id, arguments, {', '.join(values)}) "
            f"WITH RECURSIVE n(id) AS ({numbers}) "
            f"SELECT id, '{{}}', {', '.join(map(str, values.values()))} FROM n"
        )
    )


def test_a_node_does_not_load_a_backlog_or_its_history(own_node):
    def run_one():
        run = shop.submit()
        executor.finish(start := executor.take())
        assert start.run_id == run.run_id

    def pile_up(tx):
        now, ids = now_us(), jobs.ids_by_name(tx, shop.app, ["job", "paused", "unoffered"])
        waiting = {"job": now + 720 * HOUR, "paused": now - HOUR, "unoffered": now - HOUR}
        for number, (name, at) in enumerate(waiting.items()):
            place = {"job_id": ids[name], "lane": lane_of(ids[name]), "ready_at": at, "due_at": at}
            fill(tx, "runs", 1 + number * EACH, **place)
        fill(tx, "history", 10**6, job_id=ids["job"], state=RUN_STATE_SUCCEEDED, ended_at=now)

    with Shop(own_node) as shop:
        executor = shop.executor({"job": {}, "paused": {}})
        shop.pause("paused")
        shop.submit("unoffered")
        run_one()
        when_empty = megabytes(own_node)
        own_node.kill()
        in_sql(own_node.db, pile_up)
        shop.restart_node()
        run_one()
        assert megabytes(own_node) < when_empty + 15  # 600,000 bare ids would take 23.
        overdue = {"app": shop.app, "job": "paused", "states": [RUN_STATE_WAITING]}
        page = shop.api.ListRuns(filter=overdue)
        while not page.runs and page.next_cursor:  # One call reads only so far.
            page = shop.api.ListRuns(filter=overdue, cursor=page.next_cursor)
        assert page.runs[0].id == 2 * EACH
