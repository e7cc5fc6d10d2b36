"""The order in which an executor tries nodes."""

from tickwell.executor.search import SHUN_SECONDS, Search, pause_between_rounds


def tried(search, now=0.0, **leader_named_by):
    addresses = []
    for address in search.round(now):
        addresses.append(address)
        search.learn_leader(leader_named_by.get(address, ""))
    return addresses


def test_configured_addresses_come_first_and_the_lost_leader_last():
    search = Search(["a", "b"])
    search.welcomed("a", ["c", "b", "a"])
    assert tried(search) == ["b", "c", "a"]


def test_a_named_leader_is_next_and_is_tried_once_a_round():
    assert tried(Search(["a", "b", "c"]), a="c", b="c") == ["a", "c", "b"]
    assert tried(Search(["a", "b"]), a="x", x="a", b="x") == ["a", "x", "b"]


def test_a_frozen_leader_is_left_alone_for_a_while_even_if_it_is_named():
    search = Search(["a", "b"])
    search.shun("a", now=0)
    assert tried(search, now=1, b="a") == ["b"]
    assert tried(search, now=SHUN_SECONDS + 1, b="a") == ["a", "b"]


def test_the_only_address_is_never_left_alone():
    search = Search(["balancer"])
    search.shun("balancer", now=0)
    assert tried(search, now=1) == ["balancer"]


def test_pauses_are_short_during_a_failover_and_never_long():
    assert 0.03 < pause_between_rounds(0) <= 0.05
    assert pause_between_rounds(2) <= 0.05
    assert 0.5 < pause_between_rounds(86_400) <= 1
