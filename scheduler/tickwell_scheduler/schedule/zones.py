"""Time zone names, as people type them.

Rules come from the tzdata package and never from the host, so that nodes installed alike agree
on every tick whatever their operating systems hold.
"""

import re
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from tickwell_scheduler.schedule.errors import ScheduleError, nearest, quote

LONGEST_ZONE = 100

# EST and MST are in the database, but as fixed offsets: an hour off all summer for most who
# write them.
_ABBREVIATIONS = {
    "cst": "Asia/Shanghai or America/Chicago",
    "cdt": "America/Chicago",
    "est": "America/New_York",
    "edt": "America/New_York",
    "mst": "America/Denver or America/Phoenix",
    "mdt": "America/Denver",
    "pst": "America/Los_Angeles or Asia/Manila",
    "pdt": "America/Los_Angeles",
    "ist": "Asia/Kolkata, Europe/Dublin or Asia/Jerusalem",
    "bst": "Europe/London or Asia/Dhaka",
    "cest": "Europe/Berlin",
    "jst": "Asia/Tokyo",
    "kst": "Asia/Seoul",
    "aest": "Australia/Sydney or Australia/Brisbane",
}
_CITIES_WITHOUT_A_ZONE = {
    "beijing": "Asia/Shanghai",
    "delhi": "Asia/Kolkata",
    "mumbai": "Asia/Kolkata",
    "san_francisco": "America/Los_Angeles",
}
_OFFSET = re.compile(r"(?:utc|gmt)?_?[+-]\d[\d:]*")
_EXAMPLES = "such as Asia/Shanghai, America/New_York or UTC"


def find_zone(text: str) -> ZoneInfo:
    """The zone that `text` names, ignoring case and spaces. Its `key` is the proper spelling."""
    typed = "/".join("_".join(part.split()) for part in text[:LONGEST_ZONE].lower().split("/"))
    name = _names_by_lower_case().get(typed)
    if name is None or typed in _ABBREVIATIONS or len(text) > LONGEST_ZONE:
        raise ScheduleError("zone", f"zone {quote(text)} {_why_refused(typed)}")
    return _load(name)


def _why_refused(typed: str) -> str:
    if typed in _ABBREVIATIONS:
        return f"is an ambiguous abbreviation; name a place, such as {_ABBREVIATIONS[typed]}"
    if typed in ("local", "localtime", "system", "/etc/localtime"):
        return f"would differ from node to node; name a zone, {_EXAMPLES}"
    if _OFFSET.fullmatch(typed):
        return f"is an offset, which says nothing of clock changes; name a zone, {_EXAMPLES}"
    problem = "is a path, not a name" if typed.startswith(("/", ".", "~")) else "is unknown"
    if suggestion := _suggest(typed):
        return f"{problem}; did you mean {suggestion}?"
    return f"{problem}; use an IANA name, {_EXAMPLES}"


def _suggest(typed: str) -> str | None:
    names = {key: name for key, name in _names_by_lower_case().items() if key not in _ABBREVIATIONS}
    cities = {key.rpartition("/")[2]: names[key] for key in sorted(names, reverse=True)}
    cities |= _CITIES_WITHOUT_A_ZONE
    if city := nearest(typed.rpartition("/")[2], cities):
        return cities[city]
    return names.get(nearest(typed, names) or "")


@cache
def _names_by_lower_case() -> dict[str, str]:
    names = files("tzdata").joinpath("zones").read_text(encoding="ascii").split()
    return {name.lower(): name for name in names if name != "Factory"}


@cache
def _load(name: str) -> ZoneInfo:
    with files("tzdata").joinpath(f"zoneinfo/{name}").open("rb") as rules:
        return ZoneInfo.from_file(rules, key=name)
