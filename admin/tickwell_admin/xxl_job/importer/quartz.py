"""Writes a cron as Quartz really ran it.

Quartz reads the start of each item and passes over the rest without a word, so `MON-FRI/2` ran on
all five days, `1，2` with a full-width comma only at 1, and `0/0` only at 0. Tickwell reads or
refuses all of an item, so the same text would tick at other times. Each rule here is checked
against Quartz itself, by tests/interop/test_quartz.py.
"""

import re

_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_WHAT_IT_READS = re.compile(
    r"""
      \?
    | L(?:-\d+)?W?$
    | [A-Z]{3} (?: -[A-Z]{3} | \#\d | L )?
    | \*?/0*[1-9]\d* | \*
    | \d+ (?: W | L | \#\d | (?:-\d+)?/0*[1-9]\d* | (?=(?:-\d+)?/0) | -\d+ )?
    """,
    re.VERBOSE | re.ASCII,
)


def as_quartz_reads(cron: str) -> str:
    """Takes six fields or more. What Quartz would refuse is left for the node to judge."""
    fields = [_field(text) for text in cron.upper().split()[:7]]
    fields[5] = _one_nth_weekday(fields[5])
    read = " ".join(fields)
    return cron if read == cron.upper() else read


def _field(text: str) -> str:
    items = (
        found[0] if (found := _WHAT_IT_READS.match(item)) else item for item in text.split(",")
    )
    return ",".join(filter(None, items)) or text


def _one_nth_weekday(field: str) -> str:
    """In a list with a #, that goes to the earliest day, and no other day counts."""
    if "," not in field or field.count("#") != 1:
        return field
    days = [re.split("[-/#]", item)[0] for item in field.split(",")]
    numbers = [str(_WEEKDAYS.index(day) + 1) if day in _WEEKDAYS else day for day in days]
    return f"{min(numbers)}#{field.partition('#')[2][:1]}"


def depends_on_release(cron: str) -> bool:
    """Whether it uses W in a way that some release of Quartz gets wrong.

    2.3 does in a list, and on a day that a month may lack. 2.5 ticks only once on a Monday that
    stands in for a Sunday.
    """
    *times, dates = cron.upper().split()[:4]
    in_doubt = re.search(r",|(?:29|30|31)W|L-(?:2[5-9]|30)W", dates)
    return "W" in dates and bool(in_doubt or not "".join(times).isdigit())
