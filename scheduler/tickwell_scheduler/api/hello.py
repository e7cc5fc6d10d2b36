"""Checks what an executor says of itself and of its jobs."""

import asyncio
import hashlib
from collections.abc import Sequence

from tickwell.v1.executor_pb2 import Durable, Hello
from tickwell.v1.types_pb2 import JobDefinition
from tickwell.values import limits
from tickwell.values.instants import DAY, SECOND
from tickwell.values.text import quoted
from tickwell_scheduler.api.checks import check_name
from tickwell_scheduler.jobs.checks import check, check_labels, check_range
from tickwell_scheduler.jobs.definition import encode
from tickwell_scheduler.leader.crew import Offering
from tickwell_scheduler.refusal import about_job, invalid

MOST_FORMER_NAMES = 20
NAME_LENGTH = 200
VERSION_LENGTH = 40
MEMO_LENGTH = 2000
_BETWEEN_PAUSES = 200  # A service may declare 100,000 jobs, and the leader's loop must go on.


async def check_hello(hello: Hello) -> Offering:
    if not (0 < len(hello.name) <= NAME_LENGTH and hello.name.isprintable()):
        raise invalid("name", f"name {quoted(hello.name)} is not 1 to 200 printable characters.")
    if not (len(hello.version) <= VERSION_LENGTH and hello.version.isprintable()):
        raise invalid("version", f"version {quoted(hello.version)} is too long, or not printable.")
    check_range("slots", hello.slots, 1, limits.SLOTS)
    if hello.threads < any(each.threaded for each in hello.declarations):
        raise invalid("threads", f"threads is {hello.threads}, which cannot run `def` handlers.")

    check_labels(hello.labels.items())
    check_range("allow_http's number of prefixes", len(hello.allow_http), 0, 100)
    check_range("languages' number", len(hello.languages), 0, 100)
    if hello.HasField("durable"):
        _check_durable(hello.durable)

    offering = Offering("", {}, {}, {})
    for index, declaration in enumerate(hello.declarations):
        name = declaration.job
        with about_job(name, index):
            check_declaration(name, declaration.definition, declaration.was)
            for each in (name, *declaration.was):
                if each in offering.handlers:
                    raise invalid("job", f"the name {quoted(each)} is declared twice.")
                offering.handlers[each] = (name, declaration.threaded)
        offering.definitions[name] = encode(declaration.definition)
        offering.was[name] = list(declaration.was)
        if index % _BETWEEN_PAUSES == 0:
            await asyncio.sleep(0)
    summary = repr((sorted(offering.definitions.items()), sorted(offering.handlers.items())))
    return offering._replace(digest=hashlib.sha256(summary.encode()).hexdigest())


def _check_durable(durable: Durable) -> None:
    if not (0 < len(durable.speaker) <= NAME_LENGTH and durable.speaker.isprintable()):
        speaker = quoted(durable.speaker)
        raise invalid("speaker", f"speaker {speaker} is not 1 to 200 printable characters.")
    check_range("grace_us", durable.grace_us, SECOND, DAY)
    check_range("memo's length", len(durable.memo), 0, MEMO_LENGTH)
    if "\0" in durable.memo:
        raise invalid("memo", "memo holds a NUL character.")


def check_declaration(name: str, definition: JobDefinition, was: Sequence[str]) -> None:
    check_name("job", name)
    check_range("was's number of names", len(was), 0, MOST_FORMER_NAMES)
    for former in was:
        check_name("was", former)
    if name in was:
        raise invalid("was", "was has the job's present name. Give only former ones.")
    if definition.HasField("program") or definition.handler:
        raise invalid(
            "program", "a declaration runs its own handler, and cannot name anything else."
        )
    if any("/" in parent for parent in definition.after.jobs):
        # An executor's token reaches only its own app, and a child is told its parents' results.
        raise invalid(
            "after", "code cannot name a job of another app. Use `tickwell jobs edit --after`."
        )
    if definition.ListFields():
        check(definition)
