"""The leader's pure decisions."""

import random

import pytest

from tickwell.v1.types_pb2 import RetryPolicy
from tickwell.values.back_off import DEFAULT_RETRY, back_off
from tickwell.values.instants import HOUR, MINUTE, SECOND
from tickwell.values.limits import FURTHEST_US
from tickwell_scheduler.cluster.etcd import Candidate, ElectionView, Winner
from tickwell_scheduler.cluster.succession import should_evict, should_take
from tickwell_scheduler.leader.absence import Absence, suspects_itself
from tickwell_scheduler.leader.job import Job
from tickwell_scheduler.leader.tick_book import TickBook
from tickwell_scheduler.leader.turn_size import FORESIGHT, LONGEST, SHORTEST, TurnSize
from tickwell_scheduler.store.cluster import Lead

ME, OTHER = Candidate("me", "a:1"), Candidate("other", "b:1")
NO_ETCD = ElectionView(False, None)


def lead(holder=OTHER, age=0):
    return Lead(7, holder and holder.node_id, holder and holder.address, age * SECOND, 0)


def won_by(candidate):
    return ElectionView(True, candidate and Winner(candidate, 1))


def test_back_off_follows_the_list_and_then_grows_to_its_cap():
    assert [back_off(DEFAULT_RETRY, tries, 0) for tries in (1, 2)] == [30 * SECOND, 5 * MINUTE]
    doubling = RetryPolicy(delays_us=[SECOND], factor=2, max_delay_us=5 * SECOND)
    assert [back_off(doubling, tries, 0) / SECOND for tries in range(1, 6)] == [1, 2, 4, 5, 5]
    assert back_off(RetryPolicy(delays_us=[SECOND], factor=1e300), 10_000, 0) == HOUR
    assert back_off(RetryPolicy(delays_us=[2 * HOUR], factor=2), 3, 0) == 2 * HOUR


def test_back_off_never_shrinks_overflows_or_leaves_its_jitter():
    chance = random.Random(5)
    for _ in range(500):
        retry = RetryPolicy(
            delays_us=[chance.choice([0, 1, SECOND, FURTHEST_US])],
            factor=chance.choice([0, 1, 1.0001, 2, float("inf")]),
            max_delay_us=chance.choice([0, MINUTE, FURTHEST_US]),
            jitter=chance.random(),
        )
        tries = chance.choice([1, 2, 50, 9999])
        plain = back_off(retry, tries, 0)
        assert 0 <= plain <= back_off(retry, tries + 1, 0) <= FURTHEST_US
        assert (
            abs(back_off(retry, tries, chance.uniform(-1, 1)) - plain) <= plain * retry.jitter + 2
        )


@pytest.mark.parametrize(
    ("seen", "view", "has_led", "takes"),
    [
        (lead(), won_by(ME), False, True),
        (lead(None), won_by(OTHER), False, False),
        (lead(age=60), won_by(None), False, False),
        (lead(age=9), NO_ETCD, False, False),
        (lead(age=11), NO_ETCD, False, True),
        (lead(age=-11), None, False, True),
        (lead(None), None, True, True),
        (lead(ME), NO_ETCD, True, True),
        (lead(Candidate("killed", "a:1")), None, False, True),
        (lead(Candidate("namesake", "a:1")), None, True, False),
    ],
)
def test_who_takes_the_lead(seen, view, has_led, takes):
    assert should_take(seen, view, ME, has_led=has_led) == takes


def test_a_winner_is_evicted_only_when_it_has_had_time_to_lead_and_does_not():
    assert should_evict(lead(age=4), OTHER, ME, watched_for=4)
    assert not should_evict(lead(age=60), OTHER, ME, watched_for=1)
    assert not should_evict(lead(age=1), OTHER, ME, watched_for=60)
    assert should_evict(lead(), Candidate("killed", "a:1"), ME, watched_for=0)


def test_a_leader_suspects_itself_only_when_all_its_executors_are_gone():
    killed, silent, never_came = Absence(0, 0.5), Absence(0, 3.0), Absence(0)
    assert suspects_itself([killed, killed], now=2)
    assert suspects_itself([silent], now=2)
    assert not suspects_itself([killed], now=9)
    assert not suspects_itself([silent, silent, None], now=9)
    assert not suspects_itself([killed, Absence(0, 0, left_cleanly=True)], now=9)
    assert [suspects_itself([never_came] * 2, now) for now in (5, 7)] == [False, True]


def test_turns_grow_only_while_backlogs_are_alone():
    sizes = TurnSize()

    def grown():
        return [sizes.next(0, only_backlogs=True, other_work=[None, FORESIGHT]) for _ in range(9)]

    assert grown()[::8] == [2 * SHORTEST, LONGEST]
    assert sizes.next(0, only_backlogs=True, other_work=[None, FORESIGHT - 1]) == SHORTEST
    assert grown()[::8] == [2 * SHORTEST, LONGEST]
    assert sizes.next(0, only_backlogs=False, other_work=[]) == SHORTEST


def test_the_tick_book_gives_each_job_once_by_time_and_then_by_id():
    luck, book, jobs = random.Random(4), TickBook(), [Job(number) for number in range(200)]
    for job in luck.sample(jobs * 2, 400):
        book.put(job, luck.choice([None, 1, 2, 3, 9]))
    expected = sorted((job.look_at, job.id) for job in jobs if job.look_at in (1, 2, 3))
    taken = []
    while some := book.take(until=3, limit=7):
        taken += [(at, job.id) for job, at in some]
    assert taken == expected
    assert book.first() == 9
