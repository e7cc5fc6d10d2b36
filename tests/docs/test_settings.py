"""docs/settings.md has each flag of each command, with its variable and default, and no other."""

import re

from tests.docs.command_tree import flags_by_command
from tests.docs.pages import quoted, tables
from tests.harness import REPOSITORY
from tickwell.values.variables import variable_for

ANY = "any command"
ROWS = list(tables((REPOSITORY / "docs/settings.md").read_text()))


def real():
    """(command, spelling, variable) and the option. A group stands for its commands."""
    for path, flags in flags_by_command().items():
        for spelling, option in flags.items():
            if path:
                # --app has none here, since the executor reads it for itself.
                variable = option.envvar or variable_for(option.opts[0])
                yield (path[0], spelling, variable), option


def claims(row):
    """(command, spelling) for each flag that a row speaks of."""
    commands = quoted(row.get("Of", row["#"])) or [ANY]
    return [(command, flag.split()[0]) for command in commands for flag in quoted(row["Flag"])]


def covers(row, claim, flag, option):
    command, spelling, variable = flag
    rest = variable_for(option.opts[0]).removeprefix("TICKWELL_")
    stated = row["Variable"].strip("`").replace("*", rest)
    return claim in ((command, spelling), (ANY, spelling)) and stated == variable


def matches():
    """Each claim of each row, with the real flags that it describes."""
    flags = list(real())
    for row in ROWS:
        for claim in claims(row):
            alike = (each for each in flags if each[0][1] == claim[1])
            yield row, claim, [each for each in alike if covers(row, claim, *each)]


def default_of(option):
    if option.is_flag:
        return None
    if isinstance(option.default, str | int) and option.default != "":
        return str(option.default)
    return (said := re.search(r"\[default: (.*)\]", option.help or "")) and said[1]


def test_every_flag_is_there_with_its_variable():
    described = {flag for *_, found in matches() for flag, _ in found}
    assert sorted({flag for flag, _ in real()} - described) == []


def test_every_flag_there_is_real():
    assert [claim for _, claim, found in matches() if not found] == []


def test_the_defaults_are_the_real_ones():
    stated = [
        (flag, row["Default"].strip("`"), default_of(option))
        for row, _, found in matches()
        for flag, option in found
        if "Default" in row and (default_of(option) or row["Default"].startswith("`"))
    ]
    assert stated and [each for each in stated if each[1] != each[2]] == []
