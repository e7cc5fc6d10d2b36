"""Passwords, links and sessions."""

import base64
import re
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from sqlalchemy import func, select, update

from tests.harness import Api
from tests.node.people import (
    PASSWORD,
    Person,
    fresh_name,
    numbered,
    person,
    signed_in,
    with_password,
)
from tests.node.shop import in_sql, refused
from tests.servers import free_port
from tests.waiting import wait_until
from tickwell.v1 import accounts_pb2 as pb
from tickwell.values.instants import DAY, now_us
from tickwell_scheduler.store.tables import audit, links, metadata, sessions, throttles

OTHER_PASSWORD = "café anchor meadow"


def outcome(call, **fields):
    try:
        call(**fields)
    except grpc.RpcError as error:
        return error.code().name
    return "OK"


def is_out(someone):
    return outcome(someone.WhoAmI) == "UNAUTHENTICATED"


def test_a_user_sets_a_password_signs_in_and_changes_it_and_sql_has_no_secret(shop):
    node, nobody, name = shop.node, Api(shop.node.address, ""), f"安{fresh_name()}"
    asked = {"name": name, "roles": numbered({shop.app: "operator"}), "request_id": name}
    link = node.api.CreateUser(**asked).link
    assert node.api.CreateUser(**asked).link == link
    assert link.url.endswith(f"/link/{link.secret}")
    assert nobody.GetLink(secret=link.secret).link.user == name
    with refused("INVALID_ARGUMENT", "10 to 1,000"):
        nobody.RedeemLink(secret=link.secret, password="short")
    first = nobody.RedeemLink(secret=link.secret, password=PASSWORD).session
    with refused("NOT_FOUND", "has been used"):
        nobody.RedeemLink(secret=link.secret, password=OTHER_PASSWORD)

    user = signed_in(node, f" {name.upper()} ")
    assert (user.WhoAmI().name, user.WhoAmI().grants) == (name, [f"{shop.app}:operate"])
    with refused("INVALID_ARGUMENT", "not your current password"):
        user.ChangePassword(current_password=OTHER_PASSWORD, new_password=OTHER_PASSWORD)
    for _ in range(2):
        user.ChangePassword(current_password=PASSWORD, new_password=OTHER_PASSWORD, request_id="1")
    assert is_out(Person(node, name, first.secret)) and not is_out(user)
    assert signed_in(node, name, OTHER_PASSWORD.replace("é", "e\u0301")).name == name
    assert [each.name for each in node.api.ListUsers(app=shop.app, name_contains="安").users] == [
        name
    ]

    def dump(tx):
        names = ("users", "sessions", "links", "throttles", "audit", "receipts")
        return [tx.execute(select(metadata.tables[f"tickwell_{each}"])).all() for each in names]

    *tables, receipts = in_sql(node.db, dump)
    stored = repr(tables).encode() + b"".join(base64.b64decode(row.answer) for row in receipts)
    assert stored.count(b"$argon2id$") == repr(tables[0]).count("$argon2id$") > 0
    for secret in (PASSWORD, OTHER_PASSWORD, link.secret, first.secret, user.secret):
        assert secret.encode() not in stored and secret not in node.output


def test_of_those_who_race_for_one_link_one_wins(shop):
    name = person(shop.node, {shop.app: "viewer"}).name
    secret = shop.api.CreateLink(name=name, kind=pb.LINK_KIND_SIGN_IN).link.secret
    with ThreadPoolExecutor(6) as pool:
        outcomes = pool.map(lambda _: outcome(shop.api.RedeemLink, secret=secret), range(6))
        assert sorted(outcomes) == ["NOT_FOUND"] * 5 + ["OK"]


def test_guesses_sent_together_are_throttled_alike_for_known_and_unknown_names(lite):
    user = with_password(lite.node, {lite.app: "viewer"})
    for name in (user.name, fresh_name()):
        with ThreadPoolExecutor(8) as pool:
            guesses = [
                pool.submit(outcome, lite.api.SignIn, name=name, password="x") for _ in "12345678"
            ]
        outcomes = sorted(guess.result() for guess in guesses)
        assert outcomes == ["RESOURCE_EXHAUSTED"] * 3 + ["UNAUTHENTICATED"] * 5
    with refused("RESOURCE_EXHAUSTED", "Try again in"):
        signed_in(lite.node, user.name)
    assert not is_out(user)
    link = lite.api.CreateLink(name=user.name).link
    lite.api.RedeemLink(secret=link.secret, password=OTHER_PASSWORD)
    assert is_out(user) and not is_out(signed_in(lite.node, user.name, OTHER_PASSWORD))


def test_every_wrong_sign_in_gets_one_answer(lite):
    disabled, without_password = with_password(lite.node, {}), person(lite.node, {})
    lite.api.UpdateUser(name=disabled.name, disabled=True)
    for name in (disabled.name, without_password.name, fresh_name(), f"\0 {lite.app}" * 500):
        with refused("UNAUTHENTICATED") as refusal:
            signed_in(lite.node, name)
        assert refusal.message == "The name or the password is wrong."
    lite.api.UpdateUser(name=disabled.name, disabled=False)
    assert is_out(disabled) and not is_out(signed_in(lite.node, disabled.name))


@pytest.mark.parametrize(
    "password", ["1234567890", "aaaaaaaaaaab", "Password123", "{}1", "x" * 1001]
)
def test_a_weak_password_is_refused_beside_its_field(lite, password):
    user = person(lite.node, {})
    with refused("INVALID_ARGUMENT") as refusal:
        user.ChangePassword(new_password=password.format(user.name))
    assert refusal.detail.field == "new_password"


def test_signing_out_ends_one_session_or_all(lite):
    first = person(lite.node, {})

    def again():
        link = lite.api.CreateLink(name=first.name, kind=pb.LINK_KIND_SIGN_IN).link
        return Person(lite.node, first.name, lite.api.RedeemLink(secret=link.secret).session.secret)

    second, third = again(), again()
    first.SignOut()
    assert is_out(first) and not is_out(second)
    second.SignOut(everywhere=True)
    assert is_out(second) and is_out(third)
    with refused("FAILED_PRECONDITION", "is a token"):
        lite.api.SignOut()


def test_a_cluster_from_its_first_administrator_to_the_purge(processes, postgres_url):
    """On two nodes, since what one is told the other must learn from SQL."""
    console = f"http://127.0.0.1:{free_port()}/cron"
    flags = ("--console-url", console, "--retention", "1s")
    one, two = (processes.node(postgres_url, *flags) for _ in range(2))
    secret, spare = (re.search(rf"{console}/link/(\S+)", node.output)[1] for node in (one, two))
    session = two.api.RedeemLink(secret=secret, name="Ann", password=PASSWORD).session
    ann = Person(one, "ann", session.secret)
    assert ann.WhoAmI().grants == ["admin"]
    with refused("NOT_FOUND"):
        one.api.RedeemLink(secret=spare, name="bo", password=PASSWORD)

    ann.CreateUser(name="invited", roles=numbered({"*": "admin"}))
    for change in ({"disabled": True}, {"roles": numbered({"*": "operator"})}):
        with refused("FAILED_PRECONDITION", "last administrator"):
            ann.UpdateUser(name="ann", **change)
    other = person(two, {"*": "admin"})
    with ThreadPoolExecutor(2) as pool:
        both = [
            pool.submit(outcome, n.api.DeleteUser, name=u.name)
            for n, u in ((one, ann), (two, other))
        ]
    assert sorted(each.result() for each in both) == ["FAILED_PRECONDITION", "OK"]

    leaver = person(one, {"shop": "viewer"})
    elsewhere = Person(two, leaver.name, leaver.secret)
    assert not is_out(elsewhere)
    one.api.UpdateUser(name=leaver.name, disabled=True)
    wait_until(lambda: is_out(elsewhere))

    guesses = [outcome(node.api.SignIn, name="cy", password="x") for node in (one, two) * 3]
    assert guesses[-2:] == ["UNAUTHENTICATED", "RESOURCE_EXHAUSTED"]

    ages = (sessions.c.expires_at, links.c.expires_at, throttles.c.drained_at, audit.c.at)

    def grow_old(tx):
        for age in ages:
            by = 365 * DAY if age.table is audit else 0
            assert tx.execute(update(age.table).values({age: now_us() - by})).rowcount

    def counts(tx):
        return [tx.execute(select(func.count(age))).scalar() for age in ages]

    stays = person(one, {})
    in_sql(postgres_url, grow_old)
    wait_until(lambda: is_out(stays))
    wait_until(lambda: in_sql(postgres_url, counts) == [0] * 4, interval=0.3)
