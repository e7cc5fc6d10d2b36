"""How fast passwords can be guessed, and what hashing them costs the node."""

import random
from contextlib import ExitStack

import pytest

from tests.node.shop import in_sql
from tickwell.values.instants import DAY, MINUTE
from tickwell_scheduler.accounts import throttle
from tickwell_scheduler.accounts.passwords import MOST_WAITING, Passwords
from tickwell_scheduler.accounts.throttle import FOR_A_NAME, FOR_AN_ADDRESS
from tickwell_scheduler.refusal import Refusal


@pytest.mark.parametrize("seed", range(5))
def test_no_pattern_of_tries_beats_the_allowance(seed):
    chance, now, drained_at, allowed = random.Random(seed), DAY, 0, []
    for _ in range(500):
        now += chance.choice([0, 1, MINUTE // 7, MINUTE // 7, MINUTE, 3 * MINUTE])
        if not (wait := FOR_A_NAME.wait(drained_at, now)):
            drained_at = FOR_A_NAME.charged(drained_at, now)
            allowed.append(now)
        assert wait <= MINUTE and (not wait or not FOR_A_NAME.wait(drained_at, now + wait))
    for first, at in enumerate(allowed):
        assert all(n <= 5 + (later - at) // MINUTE for n, later in enumerate(allowed[first:], 1))


def test_a_clock_that_was_weeks_ahead_locks_nobody_out():
    assert FOR_A_NAME.wait(FOR_A_NAME.charged(0, 30 * DAY), DAY) == 0


def test_one_address_cannot_try_every_name_even_with_an_account_of_its_own(node):
    def spray(tx):
        for number in range(FOR_AN_ADDRESS.at_once):
            throttle.charge(tx, "own", "2001:db8::1", DAY)
            throttle.forgive(tx, "own", "2001:db8::1")
            throttle.charge(tx, f"name{number}", f"2001:db8::{number}", DAY)
        throttle.charge(tx, "other", "2001:db8:0:1::1", DAY)
        with pytest.raises(Refusal, match="Try again in 6 s"):
            throttle.charge(tx, "one too many", "2001:db8::ffff", DAY)

    in_sql(node.db, spray)


def test_a_crowd_is_turned_away_until_there_is_room():
    passwords = Passwords()
    with ExitStack() as crowd:
        for _ in range(MOST_WAITING):
            crowd.enter_context(passwords.place_in_line())
        with pytest.raises(Refusal, match="at once"):
            crowd.enter_context(passwords.place_in_line())
    with passwords.place_in_line():
        pass
