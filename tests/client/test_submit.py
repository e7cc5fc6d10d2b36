from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from types import MappingProxyType, SimpleNamespace
from uuid import UUID

import pytest
from pydantic import SecretStr, create_model

from tests.client.fixtures import waiting
from tickwell import Client, InvalidInput, KeyExists, NotFound, PermissionDenied, Unauthenticated
from tickwell.context import running

LATER = datetime.now(UTC).replace(microsecond=0) + timedelta(days=30)


@dataclass
class Line:
    price: float


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


CYCLE = []
CYCLE.append(CYCLE)


def test_every_option_arrives(client):
    run = client.submit("work", {"n": 1}, at=LATER, key="k", priority=-5, expires="1h")
    assert (run.job, run.key, run.state, run.created) == ("work", "k", "waiting", True)
    stored = client.get(run.id)
    assert run.due_at == stored.due_at == LATER
    assert (stored.arguments, stored.priority, stored.origin) == ({"n": 1}, -5, "submission")
    assert stored.expires_at == LATER + timedelta(hours=1)
    delayed = client.get(client.submit("work", delay="1h30m"))
    assert abs(delayed.due_at - delayed.created_at - timedelta(minutes=90)) < timedelta(seconds=5)


def test_a_key_is_kept_replaced_or_refused(client):
    first = client.submit("work", key="k")
    kept = client.submit("work", key="k")
    assert (kept.id, kept.created) == (first.id, False)
    with pytest.raises(KeyExists, match="Nothing was stored") as caught:
        client.submit("work", key="k", if_exists="error")
    assert (caught.value.run_id, caught.value.item) == (first.id, None)
    second = client.submit("work", key="k", if_exists="replace", unique_for="1h")
    assert [run.id for run in waiting(client)] == [second.id]


def test_a_request_id_makes_a_repeat_harmless(client):
    first = client.submit("work", {"n": 1}, request_id="r")
    assert client.submit("work", {"n": 1}, request_id="r") == first
    assert len(waiting(client)) == 1


def test_a_handler_can_submit_its_own_key(shop, tmp_path):
    gate = tmp_path / "gate"
    run = shop.submit("talk", {"first": "hi", "gate": str(gate)}, key="own")
    next(shop.logs(run, follow=True))
    assert not shop.submit("talk", {"first": "hi"}, key="own").created
    token = running.set(SimpleNamespace(id=run.id))
    try:
        assert shop.submit("talk", {"first": "hi"}, key="own").created
    finally:
        running.reset(token)
        gate.touch()


def test_rich_arguments_become_plain_json(client):
    arguments = {
        "when": LATER,
        "id": UUID(int=1),
        "money": Decimal("1.10"),
        "lines": (Line(0.1), None),
        "path": Path("a/b"),
        "big": 2**70,
        "text": "null 订单 2020-01-01T00:00:00",
    }
    assert client.get(client.submit("work", MappingProxyType(arguments))).arguments == {
        **arguments,
        "when": LATER.isoformat().replace("+00:00", "Z"),
        "id": str(UUID(int=1)),
        "money": "1.10",
        "lines": [{"price": 0.1}, None],
        "path": "a/b",
    }


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (float("nan"), "holds nan"),
        ({"lines": [Line(float("-inf"))]}, "holds -inf"),
        ([datetime(2030, 1, 1)], "has no zone"),
        (create_model("Login", at=datetime)(at=datetime(2030, 1, 1)), "has no zone"),
        ([create_model("Login", word=SecretStr)(word="hunter2")], "holds a SecretStr"),
        ({1: "a", "1": "b"}, "the key 1 also as text"),
        (object(), "cannot be JSON"),
        ("\ud800", "cannot be JSON"),
        (CYCLE, "contains itself"),
        (nested(70), "64 levels"),
        ("订" * 90_000, "256 KiB"),
    ],
    ids=range(11),
)
def test_an_argument_that_would_not_arrive_is_named(client, value, message):
    with pytest.raises(InvalidInput, match=f"'guilty'.*{message}.*Nothing was stored") as caught:
        client.submit("work", {"fine": "x" * 200, "guilty": value})
    assert caught.value.field == "arguments"


def test_bad_options_name_the_field_and_store_nothing(client):
    for field, options, message in [
        ("arguments", {"arguments": [1]}, "Name each one"),
        ("arguments", {"arguments": {1: 2}}, "must be text"),
        ("delay", {"delay": "soon"}, "'soon' is not a duration"),
        ("at", {"at": datetime(2030, 1, 1)}, "has no zone"),
        ("at", {"at": datetime.max.replace(tzinfo=UTC)}, "100 years"),
        ("at", {"at": LATER, "delay": 1}, "both set"),
        ("key", {"key": 42}, "42. Give it as text"),
        ("key", {"key": "\ud800"}, "not valid Unicode"),
        ("key", {"key": "k" * 201}, "201 characters"),
        ("if_exists", {"key": "k", "if_exists": "replac"}, "Did you mean 'replace'"),
        ("unique_for", {"unique_for": "1h"}, "needs a key"),
        ("priority", {"priority": 2**40}, "whole number"),
        ("expires", {"at": LATER, "expires": LATER}, "could never start"),
        ("request_id", {"request_id": ""}, "1 to 200"),
        ("dealy", {"dealy": 1}, "Did you mean 'delay'"),
    ]:
        with pytest.raises(InvalidInput, match=f"{message}.*Nothing was stored") as caught:
            client.submit("work", **options)
        assert (caught.value.field, caught.value.outcome_unknown) == (field, False)
    assert waiting(client) == []


def test_refusals_are_typed(client, node):
    with pytest.raises(NotFound, match=r"Did you mean 'work'\? Nothing was stored"):
        client.submit("wrok")
    for app, token, kind in [
        (client.app, "wrong", Unauthenticated),
        (client.app, node.token_for(f"{client.app}:view"), PermissionDenied),
        (None, node.token, InvalidInput),
    ]:
        with pytest.raises(kind, match="Nothing was stored"):
            Client(app, url=node.address, token=token).submit("work")
