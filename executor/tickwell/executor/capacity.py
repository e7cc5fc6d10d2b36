"""What an executor takes on, how much of it, and how long it has to finish."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypedDict, Unpack
from urllib.parse import urlsplit

from tickwell.checks import checked_count, checked_duration, refuse_unknown
from tickwell.errors import InvalidInput
from tickwell.values import limits
from tickwell.values.durations import Duration
from tickwell.values.instants import SECOND
from tickwell.values.text import quoted
from tickwell.values.urls import url_is_under

DEFAULT_SLOTS = 100
DEFAULT_THREADS = 10
DEFAULT_DRAIN = "25s"


class ExecutorOptions(TypedDict, total=False):
    """An executor's options. None means the default.

    Attributes:
        slots: The most attempts at once. 100 by default.
        threads: How many of those may be `def` or isolated handlers. 10 by default.
        drain: How long running handlers get to finish when it stops. 25 s by default.
        labels: What jobs can choose it by, such as `{"region": "eu"}`.
        allow_scripts: Also run the scripts and commands that administrators give the app's jobs.
        allow_http: Also make the calls of the app's HTTP jobs, to URLs under these prefixes.
    """

    slots: int | None
    threads: int | None
    drain: Duration | None
    labels: Mapping[str, str] | None
    allow_scripts: bool | None
    allow_http: str | Sequence[str] | None


@dataclass(frozen=True)
class Capacity:
    slots: int
    threads: int
    drain_seconds: float
    labels: dict[str, str]
    allow_scripts: bool
    allow_http: tuple[str, ...]

    @classmethod
    def resolve(cls, **options: Unpack[ExecutorOptions]) -> Self:
        refuse_unknown(options, ExecutorOptions.__annotations__, of="an executor")
        drain = options.get("drain")
        return cls(
            *_slots_and_threads(options.get("slots"), options.get("threads")),
            checked_duration("drain", DEFAULT_DRAIN if drain is None else drain) / SECOND,
            _labels(options.get("labels") or {}),
            _permission(options.get("allow_scripts")),
            _prefixes(options.get("allow_http") or ()),
        )


def _slots_and_threads(slots: int | None, threads: int | None) -> tuple[int, int]:
    if threads is not None:
        checked_count("threads", threads, 1, limits.SLOTS)
    if slots is None:
        slots = max(DEFAULT_SLOTS, threads or 0)
    checked_count("slots", slots, 1, limits.SLOTS)
    if threads is None:
        threads = min(DEFAULT_THREADS, slots)
    if threads > slots:
        raise InvalidInput(
            f"threads is {threads}, but each thread needs one of the {slots} slots. "
            "Raise slots, or lower threads.",
            field="threads",
        )
    return slots, threads


def _labels(given: object) -> dict[str, str]:
    if isinstance(given, Mapping) and all(
        isinstance(text, str) and text for pair in given.items() for text in pair
    ):
        return dict(given)
    raise InvalidInput(
        f"labels is {quoted(given)}. Give names and values as text, such as {{'region': 'eu'}}.",
        field="labels",
    )


def _permission(given: object) -> bool:
    """Only True itself allows: the text "false" would count as true."""
    if given is None or isinstance(given, bool):
        return bool(given)
    raise InvalidInput(
        f"allow_scripts is {quoted(given)}. Give True or False.", field="allow_scripts"
    )


def _prefixes(given: object) -> tuple[str, ...]:
    prefixes = tuple(given) if isinstance(given, list | tuple) else (given,)
    for prefix in prefixes:
        if not _is_prefix(prefix):
            raise InvalidInput(
                f"allow_http has {quoted(prefix)}. Give the start of a URL, with no login or "
                "query, such as 'https://billing.internal/hooks'.",
                field="allow_http",
            )
    return prefixes


def _is_prefix(prefix: object) -> bool:
    if not isinstance(prefix, str) or not url_is_under(prefix, prefix):
        return False
    url = urlsplit(prefix)
    return url.scheme in ("http", "https") and not (url.username or url.query or url.fragment)
