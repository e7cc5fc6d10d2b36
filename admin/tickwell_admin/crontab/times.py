"""An entry's time fields as a Tickwell schedule. Only what crons add to the classic form is read
here; the node reads the rest, Vixie's rule for the two day fields included."""

import re
import zlib

from tickwell.v1 import types_pb2 as pb
from tickwell.values.instants import SECOND
from tickwell_admin.crontab.lines import Entry
from tickwell_admin.importing.report import Kind, Remark, Report

_RANGES = ((0, 59), (0, 23), (1, 31), (1, 12), (0, 6))
_RANDOM_RANGE = re.compile(r"(\d{0,2})~(\d{0,2})")
_NUMBER_RANGE = re.compile(r"\b(\d\d?)-(\d\d?)\b")
_LONG_DAY = re.compile(r"\b(tue|wed|thu|sep)(?:s|r|rs|t)\b", re.IGNORECASE)
_EVERY_DATE, _EVERY_WEEKDAY = ("*", "*/1", "1-31"), ("*", "*/1", "0-6", "sun-sat")

_RANDOM = Remark(Kind.CHANGED, "Cron picked a value for each ~ when it started. Now it is fixed.")
_BACKWARDS = Remark(
    Kind.ADVICE,
    "A range that runs backwards now wraps round, as in 22, 23, 0, 1, 2. Most crons pass it over.",
)
_BOTH_DAYS = Remark(
    Kind.ADVICE,
    "A day field starts with *, so both day fields must match, as in cronie and Debian's cron. "
    "If BusyBox ran this file, give --busybox.",
)


def schedule_of(entry: Entry, zone: str, report: Report, *, busybox: bool) -> pb.Schedule:
    macro = entry.when.lower()
    if macro == "@every_second":  # These three are FreeBSD's.
        return pb.Schedule(every_us=SECOND)
    if re.fullmatch(r"@[1-9][0-9]{0,8}", macro):
        return pb.Schedule(fixed_delay_us=int(macro[1:]) * SECOND)
    if macro.startswith("@"):
        return pb.Schedule(cron="* * * * *" if macro == "@every_minute" else macro, zone=zone)

    fields = _LONG_DAY.sub(r"\1", entry.when).split()
    if "~" in entry.when:
        fields = [_fixed(text, *_RANGES[index], entry.rest) for index, text in enumerate(fields)]
        report.add(_RANDOM, entry.place, " ".join(fields))
    if busybox:
        fields[2], fields[4] = _busybox_days(fields[2], fields[4])
    else:
        days = fields[2], fields[4]
        if "*" not in days and any(each.startswith("*") for each in days):
            report.add(_BOTH_DAYS, entry.place)
        if any(int(low) > int(high) for low, high in _NUMBER_RANGE.findall(entry.when)):
            report.add(_BACKWARDS, entry.place)
    return pb.Schedule(cron=" ".join(fields), zone=zone)


def _fixed(field: str, lowest: int, highest: int, command: str) -> str:
    """The same pick on every import."""

    def pick(found: re.Match[str]) -> str:
        low, high = int(found[1] or lowest), int(found[2] or highest)
        seed = zlib.crc32(command.encode(errors="replace"))
        if step := re.match(r"/([1-9]\d?)", field[found.end() :]):  # OpenBSD: a random offset.
            return f"{min(low + seed % int(step[1]), high)}-{high}"
        return str(low + seed % (high - low + 1)) if low <= high else found[0]

    return _RANDOM_RANGE.sub(pick, field)


def _busybox_days(dates: str, weekdays: str) -> tuple[str, str]:
    """There, a field that covers every day says nothing, and of two others either may match."""
    if dates in _EVERY_DATE:
        return "*", weekdays
    if weekdays.lower() in _EVERY_WEEKDAY:
        return dates, "*"
    return dates.replace("*", "1-31"), weekdays.replace("*", "0-6")
