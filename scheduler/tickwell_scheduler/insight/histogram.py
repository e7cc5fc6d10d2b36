"""Coarse histograms of lengths of time. Pure."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field

from tickwell.values.instants import DAY, HOUR, MILLISECOND, MINUTE, SECOND

# The upper end of each bucket but the last. SQL has a column for each, so they never change.
BOUNDS = (
    *(MILLISECOND * tenths // 10 for tenths in (10, 25, 50, 100, 250, 500, 1000, 2500, 5000)),
    *(SECOND * tenths // 10 for tenths in (10, 25, 50, 100, 300)),
    *(MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 6 * HOUR, DAY),
)


@dataclass(slots=True)
class Histogram:
    buckets: list[int] = field(default_factory=lambda: [0] * (len(BOUNDS) + 1))
    total: int = 0

    def observe(self, values: list[int]) -> None:
        """It sorts them, which is far quicker than finding a bucket for each."""
        values.sort()
        below = 0
        for index, bound in enumerate(BOUNDS):
            within = bisect_right(values, bound)
            self.buckets[index] += within - below
            below = within
        self.buckets[-1] += len(values) - below
        self.total += sum(values[bisect_right(values, 0) :])  # An executor's clock may err early.

    def add(self, other: Histogram) -> None:
        self.buckets = [a + b for a, b in zip(self.buckets, other.buckets, strict=True)]
        self.total += other.total


def percentile(buckets: Sequence[int], share: float) -> int:
    """Takes the values in a bucket to be spread evenly, as Prometheus does."""
    rank = share * sum(buckets)
    for low, high, count in zip((0, *BOUNDS), (*BOUNDS, BOUNDS[-1]), buckets, strict=True):
        if count and rank <= count:
            return low + round((high - low) * rank / count)
        rank -= count
    return 0
