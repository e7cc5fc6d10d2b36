"""Cron text to a `Cron`. Five fields are Unix cron; six or seven are Quartz."""

import re
import unicodedata

from tickwell_scheduler.schedule.cron import Cron
from tickwell_scheduler.schedule.cron_days import parse_quartz_days, parse_unix_days
from tickwell_scheduler.schedule.cron_fields import (
    HOUR,
    MINUTE,
    MONTH,
    SECOND,
    WEEKDAY_NAMES,
    YEAR,
    expand,
)
from tickwell_scheduler.schedule.errors import CronSyntaxError, ScheduleError, nearest, quote

LONGEST_CRON = 500

_MACROS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_WILDCARD = re.compile(r"(?:^|,)(?:\*|0*/)")  # An item that is *, */n, 0/n or /n.
_NUMBERED_WEEKDAY = re.compile(r"(?:^|[,-])\d|(?:^|,)\*?/(?!0*1$)")
_USER_OR_COMMAND = re.compile(r"[A-Z_][A-Z0-9_.-]*|[.~]?/[A-Z].*")
_WEEKDAY_SPELLINGS = [name[:end].upper() for name in WEEKDAY_NAMES for end in (3, None)]


def parse_cron(text: str) -> Cron:
    try:
        cron = _parse_fields(_split(text))
        if cron.next_wall_time(0) is None:
            raise CronSyntaxError(
                "it never fires, because no month it names has that day; change the day, "
                "month or year (in Quartz, L is the last day of any month)"
            )
    except CronSyntaxError as problem:
        raise ScheduleError("cron", f"cron {quote(text)}: {problem}") from None
    return cron


def _split(text: str) -> list[str]:
    # NFKC reads the full-width digits and punctuation that Chinese input methods produce.
    plain = unicodedata.normalize("NFKC", text[:LONGEST_CRON]).strip()
    if max(len(text), len(plain)) > LONGEST_CRON:
        raise CronSyntaxError(f"it is over {LONGEST_CRON} characters long; use ranges and steps")
    if plain.startswith("@"):
        plain = _expand_macro(plain.lower())
    fields = plain.upper().split()
    if fields and fields[0].startswith(("TZ=", "CRON_TZ=")):
        raise CronSyntaxError("a zone cannot be part of the cron; give it as zone=")
    if len(fields) > 5 and "?" not in fields and _is_user_or_command(fields[5]):
        raise CronSyntaxError(
            "a user name was pasted after the five fields, or a command; "
            f"remove everything from {quote(plain.split()[5])} on"
        )
    if not 5 <= len(fields) <= 7:
        raise CronSyntaxError(
            f"it has {len(fields)} field{'' if len(fields) == 1 else 's'}; write five with spaces "
            "between them (minute, hour, day of month, month, day of week), or six or seven "
            "for Quartz (second first, year last)"
        )
    return fields


def _expand_macro(macro: str) -> str:
    if macro in _MACROS:
        return _MACROS[macro]
    if macro == "@reboot":
        raise CronSyntaxError("it names no time; submit a run when the service starts instead")
    if macro.startswith("@every"):
        raise CronSyntaxError("a fixed rate is not a cron; give it as every=")
    guess = nearest(macro, _MACROS)
    fix = f"did you mean {guess}?" if guess else f"use one of {', '.join(_MACROS)}"
    raise CronSyntaxError(f"there is no such macro; {fix}")


def _is_user_or_command(word: str) -> bool:
    """Whether a sixth field is the rest of a crontab line, not a weekday or a try at one."""
    if word == "L" or word[:3] in _WEEKDAY_SPELLINGS or not _USER_OR_COMMAND.fullmatch(word):
        return False
    return nearest(word.partition("-")[0], _WEEKDAY_SPELLINGS) is None


def _parse_fields(fields: list[str]) -> Cron:
    quartz = len(fields) > 5
    second, minute, hour, dates, month, weekdays = fields[:6] if quartz else ["0", *fields]
    year = fields[6] if len(fields) == 7 else "*"
    if len(fields) == 6 and "?" not in fields and _NUMBERED_WEEKDAY.search(weekdays):
        raise CronSyntaxError(
            f"day of week {quote(weekdays)} is ambiguous in six fields without ?, since 1 is "
            "Sunday in Quartz and Monday in Spring; write names, such as MON-FRI"
        )
    return Cron(
        seconds=expand(SECOND, second, quartz),
        minutes=expand(MINUTE, minute, quartz),
        hours=expand(HOUR, hour, quartz),
        days=(parse_quartz_days if quartz else parse_unix_days)(dates, weekdays),
        months=expand(MONTH, month, quartz),
        years=() if year in ("*", "*/1") else expand(YEAR, year, quartz),
        follows_elapsed_time=bool(_WILDCARD.search(minute) or _WILDCARD.search(hour)),
    )
