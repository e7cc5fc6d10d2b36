"""The three forms of `Retry`, and what it refuses."""

from datetime import timedelta

import pytest

from tickwell import InvalidInput, Retry


def in_seconds(retry):
    policy = retry.policy
    waits = [wait / 1e6 for wait in policy.delays_us]
    return policy.attempts, waits, policy.factor, policy.max_delay_us / 1e6, policy.jitter


@pytest.mark.parametrize(
    ("retry", "expected"),
    [
        (Retry(), (3, [30, 300], 2, 3600, 0.1)),
        (Retry(attempts=5), (5, [30, 300], 2, 3600, 0.1)),
        (Retry(5, max_delay="1m"), (5, [30, 60], 2, 60, 0.1)),
        (Retry(8, delay="1s"), (8, [1], 2, 3600, 0.1)),
        (Retry(8, delay=2, factor=1.5, max_delay="1m", jitter=0), (8, [2], 1.5, 60, 0)),
        (Retry(delay="2h"), (3, [7200], 2, 7200, 0.1)),
        (Retry(delays=["15s", timedelta(minutes=1)]), (3, [15, 60], 1, 60, 0)),
        (Retry(10, delays=["1s", "2h"], jitter=0.5), (10, [1, 7200], 1, 7200, 0.5)),
    ],
    ids=repr,
)
def test_policy(retry, expected):
    assert in_seconds(retry) == expected


@pytest.mark.parametrize(
    ("options", "field", "says"),
    [
        ({"attempts": 0}, "attempts", "attempts is 0. Give a whole number from 1 to 10,000"),
        ({"attempts": True}, "attempts", "attempts is True"),
        ({"atempts": 5}, "atempts", "Did you mean 'attempts'?"),
        ({"delay": "soon"}, "delay", "delay 'soon' is not a duration"),
        ({"delays": "15s"}, "delays", "Give a list"),
        ({"delays": [1] * 1001}, "delays", "1 to 1,000 waits"),
        ({"delays": []}, "delays", "Give a list"),
        ({"delays": ["1s", -1]}, "delays", "-1 is negative"),
        ({"delays": ["1s"], "factor": 2}, "factor", "factor=2 contradicts delays"),
        ({"delay": "1m", "max_delay": "1s"}, "max_delay", "less than the first wait, 1m"),
        ({"factor": 0.5}, "factor", "factor is 0.5"),
        ({"jitter": float("nan")}, "jitter", "jitter is nan"),
    ],
)
def test_refusal(options, field, says):
    with pytest.raises(InvalidInput) as refusal:
        Retry(**options)
    assert says in str(refusal.value)
    assert refusal.value.field == field
