"""Instants as the API carries them: whole microseconds since 1970, UTC."""

import time
from datetime import UTC, datetime, timedelta

MILLISECOND = 1000
SECOND = 1000 * MILLISECOND
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)


def now_us() -> int:
    return time.time_ns() // 1000


def monotonic_us() -> int:
    return time.monotonic_ns() // 1000


def to_us(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def from_us(moment: int) -> datetime:
    return EPOCH + moment * MICROSECOND
