"""What a program is told of its run. All of it is a value under a name that we choose."""

import os
from pathlib import Path

import msgspec

from tickwell.context import CurrentRun
from tickwell.errors import InvalidInput
from tickwell.values.limits import KIB

PREFIX = "TICKWELL_RUN_"
# Linux takes 128 KiB for one argument, or for one variable with its name.
MOST_BYTES = 127 * KIB
# Not empty, since a script may take that to mean "everything".
TOO_LONG = "(too long: read standard input)"


class _Parameter(msgspec.Struct, forbid_unknown_fields=True):
    param: str


def facts_of(run: CurrentRun) -> dict[str, str]:
    return {
        "id": str(run.id),
        "job": run.job,
        "key": run.key or "",
        "due_at": run.due_at.isoformat(),
        "attempt": str(run.attempt),
        "shard": str(run.shard),
        "shards": str(run.shards),
    }


def arguments_of(run: CurrentRun) -> str:
    return run.start.arguments_json or "{}"


def one_string(arguments_json: str) -> str:
    """XXL-JOB's one string: the text of `{"param": "text"}`, or else the JSON."""
    try:
        return msgspec.json.decode(arguments_json, type=_Parameter).param
    except msgspec.DecodeError:
        return arguments_json


def parameter_of(run: CurrentRun) -> str:
    parameter = one_string(arguments_of(run))
    if "\0" in parameter:
        raise InvalidInput(
            "param holds a NUL character, which no command line can. Give it another name, and "
            "read it from standard input.",
            field="arguments",
        )
    return _fitted(parameter)


def write_inputs(run: CurrentRun, folder: Path) -> dict[str, str]:
    """Puts what may be large in files, and gives all of the run's variables."""
    arguments, parents = folder / "arguments.json", folder / "parents.json"
    arguments.write_bytes(arguments_of(run).encode())
    parents.write_bytes((run.start.parent_results_json or "{}").encode())
    values = facts_of(run) | {
        "parameter": parameter_of(run),
        "arguments": _fitted(arguments_of(run)),
        "arguments_file": str(arguments),
        "parents_file": str(parents),
    }
    return {PREFIX + name.upper(): value for name, value in values.items()}


def inherited_variables(token: str) -> dict[str, str]:
    """The executor's, without Tickwell's own and without the token under any other name."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith("TICKWELL_") and not (token and value.strip() == token)
    }
    return {"NO_COLOR": "1"} | inherited  # PowerShell colours even what goes to a pipe.


def _fitted(text: str) -> str:
    return text if len(text.encode()) <= MOST_BYTES else TOO_LONG
