"""Old ended runs go, with their attempts and logs. Waiting runs and held keys stay."""

from sqlalchemy import func, select, update

from tests.node.shop import HOUR, ONCE, Shop, in_sql
from tests.waiting import wait_until
from tickwell.v1 import types_pb2 as pb
from tickwell_scheduler.store.tables import attempts, logs, receipts, runs


def test_retention_purges_only_what_has_ended_and_is_old(processes, database_url):
    node = processes.node(database_url, "--retention", "1s", "--failed-retention", "1h")
    with Shop(node) as shop:
        executor = shop.executor({"job": ONCE}, slots=3000)
        waiting = shop.submit_many([{"job": "unoffered"}], request_id="old")[0]
        in_sql(database_url, lambda tx: tx.execute(update(runs).values(created_at=1, due_at=1)))
        in_sql(database_url, lambda tx: tx.execute(update(receipts).values(created_at=1)))
        held = {"key": "k", "unique_for_us": HOUR}
        failed, holding, *_ = shop.submit_many([{}, held] + [{}] * 2100, request_id="new")
        first, second, snoozer, *rest = executor.take(2102)
        executor.finish(first, pb.OUTCOME_FAILED, log="kept\n")
        executor.finish(snoozer, pb.OUTCOME_SNOOZED, log="purged\n")
        executor.finish([second, executor.take(), *rest])

        def counts(tx):
            tables = (attempts, logs, receipts)
            return [tx.execute(select(func.count()).select_from(t)).scalar() for t in tables]

        kept = [run.run_id for run in (waiting, failed, holding)]
        wait_until(lambda: [run.id for run in shop.runs()] == kept, interval=0.3)
        wait_until(lambda: in_sql(database_url, counts) == [1, 1, 1], interval=0.3)
