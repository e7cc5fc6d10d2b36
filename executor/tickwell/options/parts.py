"""The values of job options that have several parts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from datetime import date, timedelta
from typing import Literal, Never, Protocol

from tickwell.checks import checked_text, refuse_unknown
from tickwell.errors import InvalidInput
from tickwell.options.dates import days
from tickwell.options.values import count, length_us, listed, pairs, refused
from tickwell.options.words import LANGUAGES, MISFIRES, MOVES, OVERLAPS
from tickwell.values.durations import Duration
from tickwell.values.names import name_problem, parent_problem

type MisfirePolicy = Literal["once", "skip", "all"]
type OverlapPolicy = Literal["allow", "skip", "queue", "replace"]
type Days = date | str | Iterable[date | str]


class Named(Protocol):
    """A `Job`, for one."""

    @property
    def name(self) -> str: ...


type Parents = str | Named | Iterable[str | Named]


@dataclass(init=False)
class Parts:
    """Each subclass checks its parts when it is made, and keeps them in one form."""

    def _refuse(self, misspelt: Iterable[str]) -> None:
        refuse_unknown(misspelt, [part.name for part in fields(self)], of=type(self).__name__)


@dataclass(init=False)
class Misfire(Parts):
    """What becomes of ticks that could not be made in time.

    Args:
        policy: "once" (the default) makes one run for them all, "skip" none, and "all" one each.
        grace: A tick later than this has misfired. A minute by default.
        cap: With "all": how many of the latest ticks get a run. 100 by default.
    """

    policy: str | None
    grace: timedelta | None
    cap: int | None

    def __init__(
        self,
        policy: MisfirePolicy | None = None,
        *,
        grace: Duration | None = None,
        cap: int | None = None,
        **misspelt: Never,
    ) -> None:
        self._refuse(misspelt)
        self.policy = None if policy is None else MISFIRES.checked(policy)
        self.grace = None if grace is None else timedelta(microseconds=length_us("grace", grace))
        self.cap = None if cap is None else count("misfire's cap", cap)


@dataclass(init=False)
class Overlap(Parts):
    """What a tick does when an earlier run is still going.

    Args:
        policy: "allow", "skip", "queue" or "replace".
        cap: With "queue": how many runs may wait. 10 by default.
    """

    policy: str | None
    cap: int | None

    def __init__(
        self, policy: OverlapPolicy | None = None, *, cap: int | None = None, **misspelt: Never
    ) -> None:
        self._refuse(misspelt)
        self.policy = None if policy is None else OVERLAPS.checked(policy)
        self.cap = None if cap is None else count("overlap's cap", cap)


@dataclass(init=False)
class Calendar(Parts):
    """Keeps a schedule off some days.

    Args:
        name: A country's code, such as "CN" or "US-CA", or one of the app's named calendars.
        country: The country whose weekends and holidays the listed dates are added to.
        days_off: More days off: dates, or ranges such as "2030-10-01..2030-10-07".
        working_days: Days that are worked, although the country has them off.
        on_day_off: A tick is skipped (the default), or moves to the "next" or "previous" working
            day.
    """

    name: str | None
    country: str | None
    days_off: tuple[date, ...]
    working_days: tuple[date, ...]
    on_day_off: str | None

    def __init__(
        self,
        name: str | None = None,
        *,
        country: str | None = None,
        days_off: Days = (),
        working_days: Days = (),
        on_day_off: Literal["skip", "next", "previous"] | None = None,
        **misspelt: Never,
    ) -> None:
        self._refuse(misspelt)
        self.days_off = days("days_off", days_off)
        self.working_days = days("working_days", working_days)
        if both := set(self.days_off) & set(self.working_days):
            message = f"{min(both)} is in both days_off and working_days. Keep one."
            raise InvalidInput(message, field="calendar")
        if name is not None and country is not None:
            raise refused("calendar", name, "It has a country as well as a name. Keep one.")
        if name is not None and (self.days_off or self.working_days):
            name, country = None, name  # Dates add to a country, never to a named calendar.
        self.name = None if name is None else checked_text("calendar", name).strip()
        self.country = None if country is None else checked_text("country", country).strip()
        self.on_day_off = None if on_day_off is None else MOVES.checked(on_day_off)


@dataclass(init=False)
class AnyOf(Parts):
    """For `after`: the job runs once one of these has succeeded, without waiting for the rest."""

    any_of: tuple[str, ...]

    def __init__(self, *jobs: Parents) -> None:
        self.any_of = tuple(name for each in jobs for name in job_names("after", each))


@dataclass(init=False)
class Script(Parts):
    """What a job runs in place of a handler: "shell", "python", "node", "php" or "powershell".

    Only bridged executors run "groovy" and "python2".
    """

    source: str
    language: str

    def __init__(self, source: str, language: str = "shell", **misspelt: Never) -> None:
        self._refuse(misspelt)
        self.source = checked_text("script", source)
        self.language = LANGUAGES.checked(language)


@dataclass(init=False)
class Http(Parts):
    """A request that a job makes in place of a handler: by default a POST of its arguments."""

    url: str
    method: str | None
    headers: dict[str, str]
    body: str | None

    def __init__(
        self,
        url: str,
        *,
        method: str | None = None,
        headers: Mapping[str, str] | None = None,
        body: str | None = None,
        **misspelt: Never,
    ) -> None:
        self._refuse(misspelt)
        self.url = checked_text("http", url).strip()
        self.method = None if method is None else checked_text("method", method).strip().upper()
        self.headers = dict(sorted(pairs("headers", headers or {}).items()))
        self.body = None if body is None else checked_text("body", body)


def job_names(field: str, jobs: object) -> tuple[str, ...]:
    names = [getattr(job, "name", job) for job in listed(jobs)]
    if not all(isinstance(name, str) for name in names):
        raise refused(field, jobs, "Give jobs, or their names.")
    texts = tuple(map(str, names))
    for name in texts:
        if problem := (parent_problem if field == "after" else name_problem)(field, name):
            raise InvalidInput(problem, field=field)
    return texts
