"""Checks that the declarations of jobs and executors have in common."""

from collections.abc import Collection, Iterable

from tickwell.errors import InvalidInput
from tickwell.values.durations import Duration, parse_duration
from tickwell.values.names import name_problem
from tickwell.values.text import quoted, suggestion


def refuse_unknown(given: Iterable[str], known: Collection[str], *, of: str) -> None:
    for option in given:
        if option not in known:
            fix = suggestion(option, known) or f" The options are {', '.join(known)}."
            raise InvalidInput(f"{quoted(option)} is not an option of {of}.{fix}", field=option)


def checked_name(field: str, name: object) -> str:
    if not isinstance(name, str):
        raise InvalidInput(f"{field} is {quoted(name)}. Give its name as text.", field=field)
    if problem := name_problem(field, name):
        raise InvalidInput(problem, field=field)
    return name


def checked_duration(field: str, value: Duration) -> int:
    try:
        return parse_duration(value)
    except ValueError as error:
        raise InvalidInput(f"{field} {error}", field=field) from None


def checked_count(field: str, value: object, least: int, most: int) -> int:
    if isinstance(value, int) and not isinstance(value, bool) and least <= value <= most:
        return value
    raise InvalidInput(
        f"{field} is {quoted(value)}. Give a whole number from {least} to {most:,}.", field=field
    )


def checked_number(field: str, value: object, least: float, most: float) -> float:
    if isinstance(value, int | float) and not isinstance(value, bool) and least <= value <= most:
        return value
    raise InvalidInput(
        f"{field} is {quoted(value)}. Give a number from {least} to {most:,}.", field=field
    )
