"""Rows, for code that handles one for each run: made quickly, or held as columns."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain, compress
from typing import Any

Columns = dict[str, Sequence[Any]]  # By field. Each has an item for every row.


def maker[R: tuple[Any, ...]](row: type[R]) -> Callable[[Iterable[Any]], R]:
    """Takes all of the fields, in order and unchecked, in a third of the time that `row` would."""
    return partial(tuple.__new__, row)


def columns_of(fields: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> Columns:
    """Takes at least one row."""
    return dict(zip(fields, zip(*rows, strict=True), strict=True))


def without(columns: Columns, indexes: set[int]) -> Columns:
    kept = [index not in indexes for index in range(len(next(iter(columns.values()))))]
    return {name: list(compress(values, kept)) for name, values in columns.items()}


def joined(parts: Sequence[Columns]) -> Columns:
    """Takes at least one part. All have the same fields."""
    if len(parts) == 1:
        return parts[0]
    return {name: list(chain.from_iterable(part[name] for part in parts)) for name in parts[0]}
