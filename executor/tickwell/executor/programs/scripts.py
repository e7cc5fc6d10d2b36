"""Runs a script or a command, from a private folder that lasts as long as the attempt."""

import asyncio
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tickwell.executor import endings
from tickwell.executor.attempt import Attempt
from tickwell.executor.children.child import Child, Children
from tickwell.executor.children.warden import Warden
from tickwell.executor.endings import Ending
from tickwell.executor.events import first
from tickwell.executor.programs.inputs import PREFIX, inherited_variables, write_inputs
from tickwell.v1 import types_pb2 as types


class _Interpreter(NamedTuple):
    name: str
    file: str
    # The words after its name. One that starts with "$" stands for that variable of the run.
    words: tuple[str, ...]


_XXL_JOBS = ("$PARAMETER", "$SHARD", "$SHARDS")
# With -File, a parameter such as "-Force" would bind as a switch. A variable's value never does.
_POWERSHELL_CALL = (
    f'& $env:{PREFIX}SCRIPT "$env:{PREFIX}PARAMETER" $env:{PREFIX}SHARD $env:{PREFIX}SHARDS; '
    "if (-not $?) { exit ($LASTEXITCODE ? $LASTEXITCODE : 1) }"
)
_COMMAND = _Interpreter("sh", "command.sh", ("$SCRIPT",))
_INTERPRETERS = {
    types.LANGUAGE_SHELL: _Interpreter("bash", "script.sh", ("$SCRIPT", *_XXL_JOBS)),
    types.LANGUAGE_PYTHON: _Interpreter(sys.executable, "script.py", ("-u", "$SCRIPT", *_XXL_JOBS)),
    # Without the "--", Node takes --env-file even from a script's arguments.
    types.LANGUAGE_NODE: _Interpreter("node", "script.js", ("--", "$SCRIPT", *_XXL_JOBS)),
    types.LANGUAGE_PHP: _Interpreter("php", "script.php", ("-f", "$SCRIPT", "--", *_XXL_JOBS)),
    types.LANGUAGE_POWERSHELL: _Interpreter(
        "pwsh", "script.ps1", ("-NoProfile", "-NonInteractive", "-Command", _POWERSHELL_CALL)
    ),
}
# Holds the program back until the warden knows of it, and then gives it the arguments to read.
_GATE = ("/bin/sh", "-c", f'read -r _ && exec "$@" <"${PREFIX}ARGUMENTS_FILE"', "tickwell")


async def run_script(
    program: types.Program, attempt: Attempt, halted: asyncio.Event, children: Children, token: str
) -> Ending:
    if program.HasField("command"):
        kind, source, interpreter = "command", program.command, _COMMAND
    elif program.script.language in _INTERPRETERS:
        kind, source = "script", program.script.source
        interpreter = _INTERPRETERS[program.script.language]
    else:
        return endings.failed("This executor does not know the job's kind of program. Upgrade it.")
    if program.script.language == types.LANGUAGE_PHP and "<?" not in source:
        return endings.failed("PHP would print the script, and not run it. Start it with <?php.")
    if not (executable := shutil.which(interpreter.name)):
        return endings.failed(
            f"The {kind} needs {interpreter.name!r}, which is not on this executor's PATH. "
            "Install it, or use labels to send the job to an executor that has it."
        )
    with _private_folder(children.warden) as folder:
        script = folder / interpreter.file
        script.write_bytes(source.removeprefix("\ufeff").replace("\r\n", "\n").encode())
        variables = write_inputs(attempt, folder) | {f"{PREFIX}SCRIPT": str(script)}
        words = [
            variables[PREFIX + word[1:]] if word.startswith("$") else word
            for word in interpreter.words
        ]
        child = _start(children, [executable, *words], inherited_variables(token) | variables)
        child.on_output = attempt.write_log
        try:
            await first(child.exited, halted)
        finally:
            stopped_as = attempt.stopped_as
            await child.end(linger_unless=halted)
    if stopped_as:
        return stopped_as
    if child.succeeded:
        return endings.SUCCEEDED
    return endings.failed(f"The {kind} {child.fate}.{child.last_words}")


def _start(children: Children, command: list[str], env: dict[str, str]) -> Child:
    gate, latch = os.pipe()
    try:
        child = Child(children, [*_GATE, *command], stdin=gate, env=env)
        os.write(latch, b"\n")
    finally:
        os.close(gate)
        os.close(latch)
    return child


@contextmanager
def _private_folder(warden: Warden) -> Iterator[Path]:
    folder = tempfile.TemporaryDirectory(prefix="tickwell-", ignore_cleanup_errors=True)
    try:
        warden.watch(folder.name)
        yield Path(folder.name)
    finally:
        folder.cleanup()
        warden.release(folder.name)
