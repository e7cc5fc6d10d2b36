"""Text from users and nodes, made fit to read. Templates have these as filters."""

import msgspec

from tickwell.v1 import types_pb2 as pb
from tickwell.values.text import inert_json
from tickwell_admin.console.i18n import _, language
from tickwell_admin.console.times import exact_duration
from tickwell_admin.inert_text import inert


def first_line(text: str) -> str:
    return inert(text.lstrip()[:300].partition("\n")[0])


def pretty_json(text: str) -> str:
    """Indented, with every number as it was written."""
    try:
        return inert_json(msgspec.json.format(text, indent=2))
    except msgspec.DecodeError, RecursionError:
        return inert(text)


def count(counted: pb.Count) -> str:
    return f"{counted.value:,}{'+' if counted.more else ''}"


def schedule_words(schedule: pb.Schedule, english: str, chinese: str) -> str:
    """Only the node reads a cron, so it is the node that words one."""
    if schedule.every_us:
        return _("Every %(time)s", time=exact_duration(schedule.every_us))
    if schedule.fixed_delay_us:
        return _("%(time)s after each run ends", time=exact_duration(schedule.fixed_delay_us))
    return chinese if chinese and language() == "zh_CN" else english
