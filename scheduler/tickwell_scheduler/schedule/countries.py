"""A country's weekends and public holidays, from the `holidays` package.

The package takes a few tenths of a second to load, so it is imported only once a country is named.

China announces each year's bridging days off, and the weekend days worked to make up for them, late
in the year before. Release 0.111 has those through 2027. For later years it has only the statutory
holidays and their days in lieu, through 2100, and after that only weekends. So upgrade it every
year, on all nodes alike, or list the announced dates in the calendar.
"""

import re
from collections.abc import Mapping
from datetime import date
from functools import cache, lru_cache

lazy from holidays import country_holidays
lazy from holidays.registry import COUNTRIES

from tickwell_scheduler.schedule.cron_fields import WEEKDAY_NAMES
from tickwell_scheduler.schedule.errors import ScheduleError, nearest, quote

_CODE = re.compile(r"[A-Za-z]{2}(-.{1,60})?")
_EXAMPLES = "such as CN, US or US-CA"


def is_country(text: str) -> bool:
    """Whether `text` is a known code such as "CN", "us" or "US-CA"."""
    return _proper_code(text) is not None


def find_country(text: str) -> str:
    """The proper spelling of the code in `text`, or raise `ScheduleError`."""
    if code := _proper_code(text):
        return code
    raise ScheduleError("calendar", f"calendar {quote(text)} {_why_refused(text)}")


@lru_cache(maxsize=512)
def days_off_in(code: str, year: int) -> Mapping[date, str]:
    """Each day off of the year, with the name of its holiday or else of its weekday."""
    country, _, region = code.partition("-")
    # Without a language, names would follow the process's locale.
    known = country_holidays(country, subdiv=region or None, years=year, language="en_US")
    ordinals = range(date(year, 1, 1).toordinal(), date(year, 12, 31).toordinal() + 1)
    return {
        day: known.get(day) or WEEKDAY_NAMES[day.isoweekday() % 7]
        for day in map(date.fromordinal, ordinals)
        if not known.is_working_day(day)
    }


def _proper_code(text: str) -> str | None:
    if not _CODE.fullmatch(text.strip()):
        return None
    country, _, region = text.strip().upper().partition("-")
    if _codes_by_name().get(country) != country:
        return None
    return _codes_by_region(country).get(region) if region else country


def _why_refused(text: str) -> str:
    name, _, region = text.strip().upper().replace("_", "-").partition("-")
    codes = _codes_by_name()
    country = codes.get(name) or codes.get(nearest(name.replace(" ", ""), codes) or "")
    if country is None:
        return f"is not a known country; use a two-letter ISO code, {_EXAMPLES}"
    regions = _codes_by_region(country)
    if not region or region in regions:
        return f"is not a known country code; did you mean {regions.get(region, country)}?"
    if not regions:
        return f"names a region, but none is known for {country}; use {country}"
    if guess := nearest(region, regions):
        return f"names no known region of {country}; did you mean {regions[guess]}?"
    return f"names no known region of {country}; use {country} or {', '.join(regions.values())}"


@cache
def _codes_by_name() -> dict[str, str]:
    """From each of CHINA, CN and CHN to CN."""
    return {name.upper(): names[1] for names in COUNTRIES.values() for name in names}


@cache
def _codes_by_region(country: str) -> dict[str, str]:
    regions = country_holidays(country).subdivisions
    return {region.upper(): f"{country}-{region}" for region in regions}
