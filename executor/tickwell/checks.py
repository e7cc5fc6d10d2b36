"""Checks on what callers pass to the SDK."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime

from tickwell.errors import InvalidInput
from tickwell.values import limits
from tickwell.values.durations import Duration, parse_duration
from tickwell.values.instants import now_us, to_us
from tickwell.values.names import handler_problem, key_problem, name_problem
from tickwell.values.text import quoted, storable, suggestion

_NO_GAPS = str.maketrans("", "", " -_")


def refuse_unknown(given: Iterable[str], known: Collection[str], *, of: str) -> None:
    for option in given:
        if option not in known:
            fix = suggestion(option, known) or f" The options are {', '.join(known)}."
            raise InvalidInput(f"{quoted(option)} is not an option of {of}.{fix}", field=option)


def require_one_time(delay: Duration | None, at: datetime | None) -> None:
    if (delay is None) == (at is None):
        raise InvalidInput("The new time is needed once. Give delay or at.", field="delay")


def one_or_several(given: object) -> list[object]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def checked_name(field: str, name: object) -> str:
    if not isinstance(name, str):
        raise InvalidInput(f"{field} is {quoted(name)}. Give its name as text.", field=field)
    if problem := name_problem(field, name):
        raise InvalidInput(problem, field=field)
    return name


def checked_handler(name: object) -> str:
    if problem := handler_problem(text := checked_text("handler", name)):
        raise InvalidInput(problem, field="handler")
    return text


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


def checked_text(field: str, value: object) -> str:
    if not isinstance(value, str):
        raise InvalidInput(f"{field} is {quoted(value)}. Give it as text.", field=field)
    if not value.isascii() and storable(value) != value.replace("\0", "\\x00"):
        raise InvalidInput(
            f"{field} {quoted(value)} is not valid Unicode. Decode it properly first.", field=field
        )
    return value


def checked_key(key: object) -> str:
    text = checked_text("key", key)
    if problem := key_problem(text):
        raise InvalidInput(problem, field="key")
    return text


def checked_instant(field: str, moment: object) -> int:
    if not isinstance(moment, datetime):
        raise InvalidInput(
            f"{field} is {quoted(moment)}. Give a datetime that has a zone.", field=field
        )
    try:
        instant = to_us(moment)
    except TypeError:
        raise InvalidInput(
            f"{field} {moment.isoformat()} has no zone, so it could mean many instants. "
            "Give it a tzinfo, as in datetime.now(UTC).",
            field=field,
        ) from None
    if instant > now_us() + limits.FURTHEST_US:
        raise InvalidInput(
            f"{field} {moment.isoformat()} is over 100 years ahead. Check the year.", field=field
        )
    return instant


def checked_choice[T](field: str, value: object, choices: Mapping[str, T]) -> T:
    """Case, spaces, hyphens and underscores do not count."""
    word = value.strip().lower() if isinstance(value, str) else ""
    if word in choices:
        return choices[word]
    for choice in choices:
        if choice.translate(_NO_GAPS) == word.translate(_NO_GAPS):
            return choices[choice]
    fix = suggestion(word, choices) or f" Use one of {', '.join(map(repr, choices))}."
    raise InvalidInput(f"{field} is {quoted(value)}.{fix}", field=field)
