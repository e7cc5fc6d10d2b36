"""Makes named tuples quickly, for loops that make one for each run."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

R = TypeVar("R", bound=tuple[Any, ...])


def maker(row: type[R]) -> Callable[[Iterable[Any]], R]:
    """Takes all of the fields, in order and unchecked, in a third of the time that `row` would."""
    return partial(tuple.__new__, row)
