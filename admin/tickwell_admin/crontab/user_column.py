"""Tells a system crontab, whose sixth column is a user, from a user's own."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from tickwell.errors import InvalidInput
from tickwell.values.text import quoted
from tickwell_admin.crontab.lines import Entry

USER_AND_COMMAND = re.compile(r"([A-Za-z_][\w.-]*\$?)(?::[\w.-]+)?\s+(\S.*)", re.ASCII)

# Accounts that are not also commands, as `postgres` and `mysql` are.
ACCOUNTS = frozenset(["root", "www-data", "nobody", "daemon", "ubuntu", "ec2-user", "www"])
_COMMANDS = frozenset(
    "cd . source export exec command test if for bash sh zsh php python python2 python3 node ruby "  # noqa: SIM905
    "perl java curl wget docker rsync flock sudo run-parts certbot mysqldump pg_dump".split()
)
_BOTH = frozenset(["backup", "git", "list", "mail", "man", "mysql", "nginx", "postgres", "sync"])


def has_user_column(path: str, entries: Sequence[Entry]) -> bool:
    """By where the file is, or else by its entries. Where they leave a doubt, it asks."""
    parts = () if path == "-" else Path(path).absolute().parts
    if parts[-2:] == ("etc", "crontab") or parts[-2:-1] == ("cron.d",):
        return True
    if parts[-2:-1] == ("crontabs",) or parts[-3:-1] == ("spool", "cron"):
        return False
    firsts = {each.place: _first_word(each) for each in entries}
    accounts = [place for place, word in firsts.items() if word in ACCOUNTS]
    commands = {word for word in set(firsts.values()) if _is_command(word)}
    if bool(accounts) != bool(commands) or not entries:
        return bool(accounts)
    place = accounts[0] if accounts else entries[0].place
    raise InvalidInput(
        f"{place}: it is not clear whether {quoted(firsts[place])} is a user or a command. Give "
        "--system if the file has a user column, as /etc/crontab does, or else --no-system."
    )


def _first_word(entry: Entry) -> str | None:
    """None if it could not be a user."""
    found = USER_AND_COMMAND.fullmatch(entry.rest)
    return found[1] if found and not re.match(r"-(?![nqs]\s)|[|&<>]", found[2]) else None


def _is_command(word: str | None) -> bool:
    if word is None or word in _COMMANDS:
        return True
    return word not in ACCOUNTS | _BOTH and shutil.which(word) is not None
