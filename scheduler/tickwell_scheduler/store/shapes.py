"""What a batch's fields have in common, so that the database is sent less and does less. Pure.

Runs that were stored together have consecutive ids, and tend to move together. A database walks
such a stretch of a table more quickly than it looks up each id.
"""

from collections.abc import Container, Sequence
from typing import Any, NamedTuple

MANY = 40  # Among fewer rows, a shape is luck, and not worth another statement.


class Shape(NamedTuple):
    """By their positions, the fields for which the first row's value is enough."""

    shared: tuple[int, ...] = ()  # The same in all rows.
    counting: tuple[int, ...] = ()  # One more in each row. Only in a stretch, whose ids do that.

    def lists(self, position: int) -> bool:
        return position not in self.shared and position not in self.counting


def shape_of(columns: Sequence[Sequence[Any]], listable: Container[int] | None) -> Shape:
    """`listable` has the fields that a stretch may list. With None, nothing is a stretch."""
    others = range(1, len(columns))
    shared = tuple(n for n in others if all_same(columns[n]))
    if listable is not None and counts_up(columns[0]):
        stretch = Shape(shared, (0, *(n for n in others if counts_up(columns[n]))))
        # A null would make PostgreSQL search its array from the start, for every row.
        if all(n in listable and None not in columns[n] for n in others if stretch.lists(n)):
            return stretch
    return Shape(shared)


def all_same(values: Sequence[object]) -> bool:
    return values[0] == values[-1] and values.count(values[0]) == len(values)


def counts_up(values: Sequence[object]) -> bool:
    if not isinstance(first := values[0], int):
        return False
    expected = range(first, first + len(values))
    return values[-1] == expected[-1] and list(values) == list(expected)
