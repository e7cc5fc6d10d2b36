"""Whatever form a batch travels in, each database gets exactly what was given."""

import asyncio
import random
from collections import Counter

import pytest
from sqlalchemy import select
from sqlalchemy.util import await_

from tickwell.v1.types_pb2 import RUN_STATE_CANCELLED
from tickwell_scheduler.store import backlog, claims, history, lanes, new_runs, receipts, runs
from tickwell_scheduler.store.database import Database, DatabaseDown
from tickwell_scheduler.store.migration import prepare_schema
from tickwell_scheduler.store.new_runs import NewRun
from tickwell_scheduler.store.receipts import Receipt
from tickwell_scheduler.store.tables import history as history_table
from tickwell_scheduler.store.tables import runs as runs_table
from tickwell_scheduler.store.url import parse_url

PIECES = [
    '"',
    "\\",
    "\\n",
    "\n",
    "\t",
    "\x01",
    "{",
    "}",
    ",",
    " ",
    "NULL",
    "null",
    "$1",
    "'",
    "订单",
    "🙂",
]


@pytest.fixture
async def database(database_url):
    await prepare_schema(url := parse_url(database_url), migrate=True)
    yield (opened := Database(url))
    await opened.close()


def stored(tx):
    columns = (runs_table.c[name] for name in NewRun._fields)
    return [NewRun(*row) for row in tx.execute(select(*columns).order_by(runs_table.c.id))]


async def test_awkward_text_and_unset_columns_arrive_as_given(database):
    luck, given = random.Random(7), []

    def text():
        return "".join(luck.choices(PIECES, k=luck.randint(1, 3)))

    for _ in range(40):
        batch = [
            NewRun(
                *(3049, 0, number, number, 0, 0, 1, text()),
                key=luck.choice([None, text()]),
                expires_at=luck.choice([None, None, 0, 5]),
                context=luck.choice([None, None, text()]),
            )
            for number in range(len(given) + 1, len(given) + luck.randint(2, 5))
        ]
        given += batch
        await database.write(lambda tx, batch=batch: new_runs.insert(tx, batch))
    assert await database.read(stored) == given
    for run in given[:30]:
        if run.key:
            found = await database.write(lambda tx, run=run: runs.lock_keys(tx, run.id, [run.key]))
            assert [each.id for each in found] == [run.id]


async def test_a_field_that_a_large_batch_shares_arrives_in_every_row(database):
    luck, given = random.Random(8), []
    choices = {"arguments": PIECES, "context": [None, *PIECES], "expires_at": [None, 0, 2**62]}
    for _ in range(12):
        values = {name: [luck.choice(some)] * 60 for name, some in choices.items()}
        for name in luck.sample(sorted(choices), luck.randrange(3)):
            values[name][luck.randrange(60)] = luck.choice(choices[name])
        batch = [
            NewRun(3049, 0, len(given) + n + 1, 1, 0, 0, 1, **{k: v[n] for k, v in values.items()})
            for n in range(60)
        ]
        given += batch
        await database.write(lambda tx, batch=batch: new_runs.insert(tx, batch))
    assert await database.read(stored) == given


def waiting(ids):
    return [NewRun(3049, 0, run_id, 1, 0, 0, 1) for run_id in ids]


def numbers(luck, count, form):
    """Of a form that a `Shape` knows, or that differs from one only in the middle."""
    first = luck.randrange(10**15, 2 * 10**15)
    values = [first] * count if form == "same" else list(range(first, first + count))
    if form == "swapped":
        values[20], values[21] = values[21], values[20]
    if form == "with a stray":
        values[20] += 10 * count
    return values


async def test_a_stretch_of_runs_and_its_lookalikes_change_exactly_their_own_rows(database):
    luck, forms = random.Random(9), ["counting", "counting", "swapped", "with a stray"]
    live, ended = {}, {}
    for _ in range(24):
        ids, attempt_ids = (numbers(luck, 50, luck.choice(forms)) for _ in range(2))
        started, finished = (numbers(luck, 50, luck.choice([*forms, "same"])) for _ in range(2))
        seats = [luck.choice([-2, -3]) for _ in ids] if luck.random() < 0.3 else [-2] * 50
        around = {*ids, *range(ids[0] - 2, ids[0] + 52)}
        attempts = list(zip(ids, attempt_ids, seats, strict=True))
        live |= dict.fromkeys(around, (0, 3049, 0))
        live |= {run_id: (attempt_id, lane, 1) for run_id, attempt_id, lane in attempts}
        successes = [
            history.Success(*each, None, "one")
            for each in zip(ids, finished, attempt_ids, started, strict=True)
        ]
        if luck.random() < 0.3:
            successes[30] = successes[30]._replace(attempt_id=1)  # It is not the current one.
        current = [each for each in successes if each.attempt_id != 1]
        for each in current:
            ended[each.id] = (each.ended_at, each.attempt_id, each.started_at, live.pop(each.id)[2])

        def work(tx, around=around, attempts=attempts, successes=successes):
            new_runs.insert(tx, waiting(around))
            claims.claim(tx, attempts, 5)
            return history.succeed_plainly(tx, successes)

        assert await database.write(work) == len(current)

    def read(tx, table, *names):
        rows = tx.execute(select(table.c.id, *(table.c[name] for name in names)))
        return {row[0]: row[1:] for row in rows}

    assert (
        await database.read(lambda tx: read(tx, runs_table, "attempt_id", "lane", "tries")) == live
    )
    names = ("ended_at", "attempt_id", "started_at", "tries")
    assert await database.read(lambda tx: read(tx, history_table, *names)) == ended


async def test_a_stretch_does_not_wait_for_the_run_that_follows_it(database):
    locked, done = asyncio.Event(), asyncio.Event()

    def hold_the_next(tx):
        runs.lock(tx, [51])
        locked.set()
        if tx.dialect != "sqlite":  # It has one writer at a time.
            await_(done.wait())

    def claim_and_end(tx):
        claims.claim(tx, [(run_id, run_id + 100, -2) for run_id in range(1, 51)], 5)
        history.end(tx, [history.Ending(n, 6, RUN_STATE_CANCELLED, "No.") for n in range(1, 51)])

    # Among few rows, MySQL would read the whole table for any statement.
    await database.write(lambda tx: new_runs.insert(tx, waiting(range(1, 2001))))
    holding = asyncio.create_task(database.write(hold_the_next))
    await locked.wait()
    await database.write(claim_and_end)
    done.set()
    await holding  # It would have lost its transaction, had it held the other up for long.
    assert [run.id for run in await database.read(stored)] == list(range(51, 2001))


async def test_the_head_of_a_lane_is_its_first_run_from_a_place_on(database):
    luck = random.Random(10)
    places = sorted((luck.randrange(1, 60), luck.randrange(5), n) for n in range(1, 300))
    await database.write(
        lambda tx: new_runs.insert(tx, [NewRun(*each, 1, 0, 0, 1) for each in places])
    )
    for count in [1] * 20 + [3, 50] * 3:
        since = [(lane, luck.randrange(5), 0) for lane in luck.sample(range(1, 65), count)]
        for asked in (since, lanes.from_the_start([lane for lane, _, _ in since])):
            ahead = ([it for it in places if it[0] == each[0] and it >= each] for each in asked)
            found = await database.read(lambda tx, asked=asked: lanes.heads(tx, asked))
            assert sorted(found) == sorted(some[0] for some in ahead if some)


async def test_a_backlog_is_counted_exactly_up_to_its_budget(database):
    luck, jobs = random.Random(11), [1, 2, 3, 4, 5]
    times = {job: luck.choices(range(1, 50), k=(job - 1) ** 4) for job in jobs}
    each = enumerate(((job, at) for job in jobs for at in times[job]), 1)
    new = [NewRun(lanes.lane_of(job), at, n, job, 0, at, 1) for n, (job, at) in each]
    await database.write(lambda tx: new_runs.insert(tx, new))
    in_lanes = [lanes.lane_of(job) for job in jobs]

    def check(tx, until):
        ready = {job: [at for at in times[job] if at <= until] for job in jobs}
        firsts = {lanes.lane_of(job): min(some) for job, some in ready.items() if some}
        assert backlog.firsts(tx, jobs, until) == firsts
        for job, count in backlog.by_job(tx, in_lanes, until, budget=100).items():
            exact = len(ready.pop(job))
            assert 20 <= count.value < exact if count.more else count.value == exact <= 100
        assert not ready
        steps = Counter(run.ready_at // 10 for run in new if until < run.ready_at < 40)
        assert backlog.by_step(tx, in_lanes, until, range(0, 40, 10), 1000) == steps

    for until in range(0, 56, 5):
        await database.read(lambda tx, until=until: check(tx, until))


async def test_deferred_writes_are_seen_in_order_and_fail_together(database):
    def store(tx, run_id):
        receipts.insert(tx, {"same": Receipt("asked", b"answer")}, 0)
        new_runs.insert(tx, [NewRun(3049, 0, run_id, 1, 0, 0, 1)])

    assert len(await database.write(lambda tx: store(tx, 1) or stored(tx))) == 1
    with pytest.raises(DatabaseDown) as failure:
        await database.write(lambda tx: store(tx, 2))
    assert not failure.value.outcome_unknown
    assert [run.id for run in await database.read(stored)] == [1]
