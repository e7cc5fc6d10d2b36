"""How often a run is tried, and how long it waits between tries."""

from collections.abc import Sequence
from typing import Never

from tickwell.checks import checked_count, checked_duration, checked_number, refuse_unknown
from tickwell.errors import InvalidInput
from tickwell.v1.types_pb2 import RetryPolicy
from tickwell.values import limits
from tickwell.values.back_off import DEFAULT_MAX_DELAY, DEFAULT_RETRY
from tickwell.values.durations import Duration, format_duration
from tickwell.values.text import quoted

DEFAULT_FACTOR = 2
LARGEST_FACTOR = 1000

_OPTIONS = ("attempts", "delay", "delays", "factor", "max_delay", "jitter")


class Retry:
    """A job's retry policy, in one of three forms.

        Retry(attempts=5)             # after about 30 s, 5 min, and then doubling up to 1 h
        Retry(8, delay="1s")          # after about 1 s, 2 s, 4 s, ...
        Retry(delays=["15s", "1m"])   # three attempts, after exactly these waits

    Args:
        attempts: Tries in all, the first included. 3, or one more than there are `delays`.
        delay: The first wait of an exponential policy.
        delays: Every wait, in order. The last one repeats if `attempts` asks for more.
        factor: Each wait is this many times the one before. 2 by default.
        max_delay: Waits grow no further than this. 1 h by default.
        jitter: Each wait is changed at random by up to this fraction. 0.1, or 0 with `delays`.
    """

    def __init__(
        self,
        attempts: int | None = None,
        *,
        delay: Duration | None = None,
        delays: Sequence[Duration] | None = None,
        factor: float | None = None,
        max_delay: Duration | None = None,
        jitter: float | None = None,
        **misspelt: Never,
    ) -> None:
        refuse_unknown(misspelt, _OPTIONS, of="Retry")
        if delays is None:
            self.policy = _growing(delay, factor, max_delay)
        else:
            for field, value in (("delay", delay), ("factor", factor), ("max_delay", max_delay)):
                if value is not None:
                    raise InvalidInput(
                        f"{field}={quoted(value)} contradicts delays, which lists every wait. "
                        "Drop one of them.",
                        field=field,
                    )
            self.policy = _listed(delays)
        if attempts is not None:
            self.policy.attempts = checked_count("attempts", attempts, 1, limits.ATTEMPTS)
        if jitter is not None:
            self.policy.jitter = checked_number("jitter", jitter, 0, 1)

    def __repr__(self) -> str:
        waits = ", ".join(map(format_duration, self.policy.delays_us))
        growth = f", then x{self.policy.factor:g}" if self.policy.factor > 1 else ""
        return f"<Retry: {self.policy.attempts} attempts, after {waits}{growth}>"


def _growing(
    delay: Duration | None, factor: float | None, max_delay: Duration | None
) -> RetryPolicy:
    delays_us = DEFAULT_RETRY.delays_us if delay is None else [checked_duration("delay", delay)]
    max_delay_us = max(DEFAULT_MAX_DELAY, *delays_us)
    if max_delay is not None:
        max_delay_us = checked_duration("max_delay", max_delay)
        if max_delay_us < delays_us[0]:
            raise InvalidInput(
                f"max_delay {quoted(max_delay)} is less than the first wait, "
                f"{format_duration(delays_us[0])}. Raise it, or give a shorter delay.",
                field="max_delay",
            )
    if factor is None:
        factor = DEFAULT_FACTOR
    return RetryPolicy(
        attempts=DEFAULT_RETRY.attempts,
        delays_us=[min(wait, max_delay_us) for wait in delays_us],
        factor=checked_number("factor", factor, 1, LARGEST_FACTOR),
        max_delay_us=max_delay_us,
        jitter=DEFAULT_RETRY.jitter,
    )


def _listed(delays: Sequence[Duration]) -> RetryPolicy:
    if (
        isinstance(delays, str | bytes)
        or not isinstance(delays, Sequence)
        or not 0 < len(delays) <= limits.DELAYS
    ):
        raise InvalidInput(
            f"delays is {quoted(delays)}. Give a list of 1 to {limits.DELAYS:,} waits, "
            "such as ['15s', '1m'].",
            field="delays",
        )
    delays_us = [checked_duration("delays", wait) for wait in delays]
    return RetryPolicy(
        attempts=len(delays_us) + 1, delays_us=delays_us, factor=1, max_delay_us=max(delays_us)
    )
