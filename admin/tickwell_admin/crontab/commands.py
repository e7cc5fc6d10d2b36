"""Writes an entry's command as lines for `sh`, which give it what cron gave it."""

import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple

from tickwell_admin.importing.report import Kind, Remark, Report

# Cron keeps LOGNAME from being set; the others are instructions to cron.
_NOT_EXPORTED = ("LOGNAME", "CRON_TZ", "MAILTO", "RANDOM_DELAY")
_IN_SHELL = 'exec "$SHELL" -c '
# Where `sh` is Bash, a plain `export` of one of these would end the script.
_READ_ONLY = frozenset(["UID", "EUID", "PPID", "SHELLOPTS", "BASHOPTS"])
_BEFORE_PERCENT = re.compile(r"(?:[^\\%]|\\.?)*+", re.DOTALL)
_ESCAPE_OR_PERCENT = re.compile(r"\\.|%", re.DOTALL)
_IN_BACKGROUND = re.compile(r"(?<![&>|\\])&\s*(?:#.*)?$")

_PERCENT = Remark(
    Kind.ADVICE,
    "A bare % ends the command, and what follows is its input, as in cron. If `date +%F` or the "
    "like was meant, write \\% and import again.",
)
_BACKSLASHES = Remark(
    Kind.ADVICE, "\\\\ is kept, as in cronie. Debian's cron made it one backslash."
)
_BACKGROUND = Remark(
    Kind.CHANGED,
    "What a command leaves running is stopped when it ends. Remove the &, or use setsid.",
)


class Command(NamedTuple):
    text: str
    input: str = ""


def read_command(text: str, place: str, report: Report, *, busybox: bool) -> Command:
    command = Command(text) if busybox else _split(text)
    if command.input:
        report.add(_PERCENT, place)
    if "\\\\" in command.text and not busybox:
        report.add(_BACKSLASHES, place)
    if _IN_BACKGROUND.search(command.text) and "setsid" not in command.text:
        report.add(_BACKGROUND, place)
    return command


def _split(text: str) -> Command:
    found = _BEFORE_PERCENT.match(text)
    assert found
    command, given = _unescaped(found[0]), _unescaped(text[found.end() + 1 :])
    return Command(command, given if given.endswith("\n") or not given else given + "\n")


def _unescaped(text: str) -> str:
    return _ESCAPE_OR_PERCENT.sub(lambda m: {"%": "\n", "\\%": "%"}.get(m[0], m[0]), text)


def script_for(command: Command, variables: Mapping[str, str]) -> str:
    """Its last line is the entry's own command."""
    shell = variables.get("SHELL") or "/bin/sh"
    exported = {name: value for name, value in variables.items() if name not in _NOT_EXPORTED}
    words = [
        f"{name}={shlex.quote(value)}" for name, value in (exported | {"SHELL": shell}).items()
    ]
    if "PATH" not in exported:
        # What every cron searches comes first. The executor's stands for what many add to that.
        words.append('PATH="/usr/bin:/bin:$PATH"')
    words.append('LOGNAME="${LOGNAME:-$(id -un)}"')  # Cron sets it, and a container may not.
    export = "export" if _READ_ONLY.isdisjoint(exported) else "command export"
    lines = [f"{export} {' '.join(words)}", "cd || exit"]
    last = command.text
    if command.input or shell != "/bin/sh":
        last = _IN_SHELL + shlex.quote(command.text)
    if command.input:
        lines.append(f"printf %s {shlex.quote(command.input)} |")
    else:
        lines.append("exec </dev/null")
    return "\n".join([*lines, last])


def command_in(script: str) -> str:
    """The entry's own command, from what `script_for` wrote, or a person has made of that."""
    last = script.rstrip().rpartition("\n")[2]
    if not last.startswith(_IN_SHELL):
        return last
    word = last.removeprefix(_IN_SHELL)
    return word[1:-1].replace("'\"'\"'", "'") if word.startswith("'") else word
