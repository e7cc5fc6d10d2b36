"""Lays out charts, for templates/charts.html to draw. Places and sizes are percentages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from tickwell.values.instants import DAY, HOUR, MINUTE, SECOND
from tickwell_admin.console.times import duration, local

_MOST_LABELS = 6
_LABEL_STEPS = (
    *(n * MINUTE for n in (1, 2, 5, 10, 15, 30)),
    *(n * HOUR for n in (1, 2, 3, 6, 12)),
    *(n * DAY for n in (1, 2, 7, 30, 100)),
)


@dataclass(frozen=True)
class Column:
    """One step of a chart. `parts` are tones and values, from the bottom up."""

    parts: Sequence[tuple[str, float]]
    tip: str
    url: str | None = None


@dataclass(frozen=True)
class Chart:
    columns: Sequence[Column]
    top: float
    y_labels: Sequence[str]  # From the top down.
    x_labels: Sequence[tuple[float, str]] = ()
    lines: dict[str, str] = field(default_factory=dict)  # A path for each tone, in place of bars.

    def bars(self, column: Column) -> list[tuple[str, float, float]]:
        """The tone, top and height of each. One failure among a million must still be seen."""
        found, floor = [], 100.0
        for tone, value in column.parts:
            if value and not self.lines:
                height = max(100 * value / self.top, 2)
                floor = max(floor - height, 0)
                found.append((tone, round(floor, 1), round(height, 1)))
        return found


def count_chart(columns: Sequence[Column], x_labels: Sequence[tuple[float, str]]) -> Chart:
    top = 2 * _round_up(_tallest(columns, sum) / 2)
    return Chart(columns, top, [_short(top), _short(top / 2), "0"], x_labels)


def duration_chart(
    columns: Sequence[Column], x_labels: Sequence[tuple[float, str]] = (), *, as_lines: bool = False
) -> Chart:
    half = _tallest(columns, max) / 2
    unit = next(unit for unit in (HOUR, MINUTE, SECOND, 1) if half >= unit or unit == 1)
    top = 2 * unit * _round_up(max(half, 500) / unit)
    tones = dict.fromkeys(tone for column in columns for tone, _ in column.parts if as_lines)
    lines = {tone: _path(columns, tone, top) for tone in tones}
    return Chart(columns, top, [duration(top), duration(top / 2), "0"], x_labels, lines)


def time_labels(start: int, end: int) -> list[tuple[float, str]]:
    """At round times of the viewer's day, clear of the chart's ends."""
    step = next((s for s in _LABEL_STEPS if (end - start) / s <= _MOST_LABELS), _LABEL_STEPS[-1])
    offset = local(start).utcoffset()
    shift = round(offset.total_seconds()) * SECOND if offset else 0
    labels = []
    for at in range(start - (start + shift) % step, end, step):
        if 3 < (place := 100 * (at - start) / (end - start)) < 97:
            pattern = "%m-%d" if step >= DAY or (at + shift) % DAY == 0 else "%H:%M"
            labels.append((round(place, 1), local(at).strftime(pattern)))
    return labels


def _tallest(columns: Sequence[Column], of: Callable[[list[float]], float]) -> float:
    return max((of([0, *(value for _, value in each.parts)]) for each in columns), default=0)


def _round_up(value: float) -> int:
    scale = 10 ** (len(str(int(value))) - 1)
    steps = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10)
    return next(int(n * scale) for n in steps if int(n * scale) >= value)


def _short(number: float) -> str:
    size, mark = next(u for u in ((1e6, "M"), (1e3, "k"), (1, "")) if number >= u[0])
    return f"{number / size:g}{mark}"


def _path(columns: Sequence[Column], tone: str, top: float) -> str:
    """Broken where nothing was measured. Each stretch spans its steps, so a lone one shows."""
    values = [(index, dict(column.parts).get(tone)) for index, column in enumerate(columns)]
    path = ""
    for _, stretch in groupby(values, lambda each: each[1] is None):
        points = [f"{i + 0.5} {100 - 100 * v / top:.1f}" for i, v in stretch if v is not None]
        path += f"M{points[0]}m-.3 0L{' '.join(points)}h.3" if points else ""
    return path
