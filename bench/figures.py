"""Figures: how they are drawn from samples, and how they are written."""

import math
from collections.abc import Callable, Iterable, Sequence
from statistics import median
from time import perf_counter

from bench.work import MILLISECOND

Figures = dict[str, float]  # One trial's, by the name of the row.


def percentile(values: Sequence[float], percent: float) -> float:
    """By nearest rank, so it is always a value that was seen."""
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


def lateness_figures(lateness: Sequence[int]) -> Figures:
    return {
        "p50 (ms)": percentile(lateness, 50) / MILLISECOND,
        "p99 (ms)": percentile(lateness, 99) / MILLISECOND,
        "max (ms)": max(lateness) / MILLISECOND,
    }


def median_milliseconds[Item](call: Callable[[Item], object], items: Iterable[Item]) -> float:
    """Makes the call for each item in turn."""
    seconds = []
    for item in items:
        began = perf_counter()
        call(item)
        seconds.append(perf_counter() - began)
    return median(seconds) * 1000


def figure(value: float) -> str:
    """To three digits, or to a whole number if that has more."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def summary(samples: Sequence[float]) -> str:
    spread = f" ({figure(min(samples))} to {figure(max(samples))})" if len(samples) > 1 else ""
    return figure(median(samples)) + spread
