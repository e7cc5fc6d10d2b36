"""Whatever form a batch travels in, each database gets exactly what was given."""

import random

import pytest
from sqlalchemy import select

from tickwell_scheduler.store import new_runs, receipts, runs
from tickwell_scheduler.store.database import Database, DatabaseDown
from tickwell_scheduler.store.migration import prepare_schema
from tickwell_scheduler.store.new_runs import NewRun
from tickwell_scheduler.store.receipts import Receipt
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


async def test_deferred_writes_are_seen_in_order_and_fail_together(database):
    def store(tx, run_id):
        receipts.insert(tx, {"same": Receipt("asked", b"answer")}, 0)
        new_runs.insert(tx, [NewRun(3049, 0, run_id, 1, 0, 0, 1)])

    assert len(await database.write(lambda tx: store(tx, 1) or stored(tx))) == 1
    with pytest.raises(DatabaseDown) as failure:
        await database.write(lambda tx: store(tx, 2))
    assert not failure.value.outcome_unknown
    assert [run.id for run in await database.read(stored)] == [1]
