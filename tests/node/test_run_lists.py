"""Searches of runs look at only so many in a call, and yet miss none and repeat none."""

import asyncio
import random
from collections import Counter

import pytest

from tests.node.shop import HOUR, ONCE, in_sql, refused
from tickwell.v1 import types_pb2 as pb
from tickwell_scheduler.error_groups import group_of, pattern_of
from tickwell_scheduler.store import activity, listing, places
from tickwell_scheduler.store.database import Database
from tickwell_scheduler.store.migration import migrate_database
from tickwell_scheduler.store.places import RunQuery
from tickwell_scheduler.store.tables import history, jobs, lanes, runs
from tickwell_scheduler.store.url import parse_url

WAITING, RUNNING, SUCCEEDED, FAILED = range(1, 5)
APPS = {job: "big" if job <= 12 else "mid" if job <= 22 else "small" for job in range(1, 25)}
START = 1_700_000_000_000_000


def seed(tx, chance):
    """Gives the runs that it stored, newest first."""
    named = [{"id": j, "app": app, "name": f"j{j}", "definition": ""} for j, app in APPS.items()]
    tx.execute(jobs.insert().values(named))
    tx.execute(lanes.insert().values([{"lane": job * 2048 + 9} for job in APPS]))
    model, live, ended = [], [], []
    for number in range(500):
        job, at = chance.choice([1, 13, *APPS]), START + number * HOUR
        state = chance.choice([WAITING, WAITING, SUCCEEDED, SUCCEEDED, FAILED, *range(1, 8)])
        error = None if state == SUCCEEDED else chance.choice(["Card 1 bad", "100% full", None])
        row = {"id": at, "job_id": job, "created_at": at, "due_at": at + chance.randrange(9) * HOUR}
        row |= {"arguments": "{}", "error": error, "whole_id": chance.choice([None] * 9 + [7])}
        if state > RUNNING:
            row |= {"key": chance.choice(["a", "b", None]), "retried_as": chance.choice([None, 1])}
            ended.append(row | {"state": state, "error_group": group_of(error or "")})
        else:
            lane = -5 if state == RUNNING else chance.choice([0, job * 2048 + 1001, job * 2048 + 9])
            live.append(row | {"lane": lane})
        model.insert(0, {"key": None, "retried_as": None, "state": state} | row)
    tx.execute(runs.insert().values(live))
    tx.execute(history.insert().values(ended))
    return model


def any_query(chance):
    since = START + chance.randrange(500) * HOUR
    choices = {
        "states": frozenset(chance.sample(range(1, 8), chance.randint(1, 3))),
        "job_id": chance.choice([1, 13, 24]),
        "key": "a",
        "due_from": since,
        "created_from": since,
        "created_before": since + 200 * HOUR,
        "error_contains": chance.choice(["CARD", "0%"]),
        "error_group": group_of("Card 2 bad"),
        "not_retried": True,
        "whole_id": 7,
        "ids": tuple(range(since, since + 90 * HOUR, HOUR)),
    }
    given = {name: choices[name] for name in chance.sample(sorted(choices), chance.randint(0, 3))}
    apps = None if "job_id" in given else chance.choice([None, "big", "mid", "small", "none"])
    return RunQuery(reach=apps and [(apps, None)], **given)


def matches(run, query):
    error = run["error"] or ""
    return (
        run["state"] in (query.states or range(8))
        and (query.reach is None or APPS[run["job_id"]] == query.reach[0][0])
        and query.job_id in (None, run["job_id"])
        and query.key in ("", run["key"])
        and query.due_from <= run["due_at"]
        and query.created_from <= run["created_at"] < (query.created_before or 2**62)
        and query.error_contains.lower() in error.lower()
        and (not query.error_group or (run["state"] == FAILED and "Card" in error))
        and not (query.not_retried and run["retried_as"])
        and query.whole_id == (run["whole_id"] or 0)
        and (not query.ids or run["id"] in query.ids)
    )


def test_pages_and_counts_agree_with_a_plain_filter(database_url, monkeypatch):
    for name, value in {"IN_SEQUENCE": 2, "FEW_JOBS": 10, "BUSIEST": 2, "MOST_SORTED": 40}.items():
        monkeypatch.setattr(places, name, value)
    monkeypatch.setattr(listing, "DEPTH", 30)
    monkeypatch.setattr(listing, "COUNTING_DEPTH", 60)
    migrate_database(database_url)

    model = in_sql(database_url, lambda tx: seed(tx, random.Random(5)))

    def check(tx):
        chance, cut_short = random.Random(tx.dialect), 0
        for number in range(24):
            query = any_query(chance)
            wanted = [run for run in model if matches(run, query)]
            pages = [listing.page(tx, query, None, limit := chance.choice([10, 30]))]
            while pages[-1].before:
                pages.append(listing.page(tx, query, pages[-1].before, limit))
            found = [run.id for page in pages for run in page.runs]
            assert found == [run["id"] for run in wanted], query
            cut_short += any(page.cut_short for page in pages)
            by_state = Counter(run["state"] for run in wanted)
            for state, (value, more) in listing.counts(tx, query) if number % 3 == 0 else ():
                assert value <= by_state[state] if more else value == by_state[state], query
        assert cut_short

        latest = activity.recent(tx, list(APPS), 10)
        for job, rows in latest.items():
            own = (run for run in model if run["job_id"] == job and not run["whole_id"])
            assert [row.id for row in rows] == [r["id"] for r in own if r["state"] > RUNNING][:10]
        failing = {job for job, rows in latest.items() if activity.is_failing(rows)}
        assert failing and activity.failing(tx, list(APPS)) == failing

    async def read():
        database = Database(parse_url(database_url))
        try:
            await database.read(check, patience=120)
        finally:
            await database.close()

    asyncio.run(read())


@pytest.mark.parametrize(
    ("error", "pattern"),
    [
        ("ValueError: order 42 costs 1,299.50", "ValueError: order * costs *"),
        ("KeyError: 'a3f1c2de-aaaa-4bbb-8ccc-deadbeefcafe'", "KeyError: '*'"),
        ("No answer from 10.0.0.7:5432 at 2026-01-02T03:04:05Z\nDetail", "No answer from * at *"),
        ("S3UploadError: HTTP 503 for cus_9fK2x", "S3UploadError: HTTP 503 for cus_*"),
        ("Cannot mail ann.lee@example.com", "Cannot mail *"),
        ("订单42不存在", "订单*不存在"),
        ("a" * 70_000, "a" * 200),
    ],
    ids=range(7),
)
def test_what_varies_is_taken_out_of_an_error(error, pattern):
    assert pattern_of(error) == pattern


def test_dead_letters_are_grouped_and_a_group_is_retried(shop):
    puppet = shop.executor({"job": ONCE, "other": ONCE})
    shop.submit_many([{}, {}, {"job": "other"}, {}])
    for start, error in zip(
        sorted(puppet.take(4), key=lambda start: start.run_id),
        ["No order 1", "No order 22", "No order 333", "Disk full"],
        strict=True,
    ):
        puppet.finish(start, pb.OUTCOME_FAILED, error=error)
    unretried = {"app": shop.app, "not_retried": True}
    orders, disk = shop.api.ListErrorGroups(filter=unretried).groups
    assert (orders.pattern, orders.runs, orders.jobs) == ("No order *", 3, 2)
    assert (orders.example.error, disk.pattern) == ("No order 333", "Disk full")
    assert len(shop.runs(error_group=orders.id)) == 3
    assert shop.api.RetryRuns(filter={"app": shop.app, "error_group": orders.id}).retried == 3
    assert [each.id for each in shop.api.ListErrorGroups(filter=unretried).groups] == [disk.id]
    puppet.take(3)
    counts = shop.api.CountRuns(filter={"app": shop.app}).counts
    assert [each.count.value for each in counts] == [0, 3, 0, 4, 0, 0, 0]


def test_a_selection_or_all_that_match_are_cancelled_and_rescheduled(shop):
    puppet = shop.executor({"job": {}, "other": {}})
    running = shop.submit(key="running")
    start = puppet.take()
    later = shop.submit_many([{"delay_us": HOUR}] * 1002)
    mortal = shop.submit(delay_us=HOUR, expires_at_us=later[0].due_at_us + HOUR)
    spared = shop.submit("other", delay_us=HOUR)

    chosen = {"ids": [later[0].run_id, mortal.run_id, running.run_id]}
    moved = shop.api.RescheduleRuns(filter=chosen, delay_us=5 * HOUR)
    assert (moved.rescheduled, moved.would_expire, moved.next_cursor) == (1, 1, "")
    assert shop.get(later[0]).due_at_us > later[0].due_at_us + 3 * HOUR

    asked = {"filter": {"app": shop.app, "job": "job"}, "request_id": shop.app}
    first = shop.api.CancelRuns(**asked)
    assert shop.api.CancelRuns(**asked) == first
    rest = shop.api.CancelRuns(filter=asked["filter"], cursor=first.next_cursor)
    assert (first.cancelled, rest.cancelled, rest.next_cursor) == (1000, 3, "")
    assert (shop.state(spared), shop.get(running).cancel_requested) == ("waiting", False)

    killed = shop.api.CancelRuns(filter={"app": shop.app, "states": [RUNNING]}, kill=True)
    assert killed.already_started == 1
    puppet.finish(start, pb.OUTCOME_KILLED)
    assert shop.state(running) == "cancelled"
    with refused("INVALID_ARGUMENT", "Only waiting and running"):
        shop.api.CancelRuns(filter={"app": shop.app, "states": [FAILED]})


def test_many_keys_are_cancelled_as_each_would_be(shop):
    puppet = shop.executor()
    shop.submit(key="ended")
    puppet.finish(puppet.take())
    shop.submit(key="running")
    puppet.take()
    shop.submit(key="wäiting", delay_us=HOUR)
    keys = ["wäiting", "running", "ended", "ENDED", "wäiting"]
    effects = shop.api.CancelKeys(app=shop.app, job="job", keys=keys).effects
    assert list(effects) == [1, 3, 4, 5, 1]
    assert shop.state("wäiting") == "cancelled" and shop.get("running").cancel_requested
    with refused("INVALID_ARGUMENT", "key") as caught:
        shop.api.CancelKeys(app=shop.app, job="job", keys=["a", "k" * 201])
    assert caught.detail.item == 1
