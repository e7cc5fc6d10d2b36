"""Checks what an executor says of itself and of its jobs."""

import asyncio
import hashlib

from tickwell.v1.executor_pb2 import Hello
from tickwell.values.text import quoted
from tickwell_scheduler.api.checks import check_name
from tickwell_scheduler.jobs import definition
from tickwell_scheduler.leader.session import Offering
from tickwell_scheduler.refusal import Refusal, invalid

MOST_SLOTS = 100_000
NAME_LENGTH = 200
VERSION_LENGTH = 40
_BETWEEN_PAUSES = 200  # A service may declare 100,000 jobs, and the leader's loop must go on.


async def check_hello(hello: Hello) -> Offering:
    if not (0 < len(hello.name) <= NAME_LENGTH and hello.name.isprintable()):
        raise invalid("name", f"name {quoted(hello.name)} is not 1 to 200 printable characters.")
    if not (len(hello.version) <= VERSION_LENGTH and hello.version.isprintable()):
        raise invalid("version", f"version {quoted(hello.version)} is too long, or not printable.")
    if not 1 <= hello.slots <= MOST_SLOTS:
        raise invalid("slots", f"slots is {hello.slots:,}. Use 1 to {MOST_SLOTS:,}.")
    if hello.threads < any(each.threaded for each in hello.declarations):
        raise invalid("threads", f"threads is {hello.threads}, which cannot run `def` handlers.")

    definitions: dict[str, str] = {}
    threaded: dict[str, bool] = {}
    for index, declaration in enumerate(hello.declarations):
        name = declaration.job
        try:
            check_name("job", name)
            if name in definitions:
                raise invalid("job", "it is declared twice.")
            definition.check(declaration.definition)
        except Refusal as refusal:
            message = f"Job {quoted(name)}: {refusal}"
            raise Refusal(refusal.code, message, refusal.detail).at(index) from None
        definitions[name] = definition.encode(declaration.definition)
        threaded[name] = declaration.threaded
        if index % _BETWEEN_PAUSES == 0:
            await asyncio.sleep(0)
    summary = repr(sorted((name, definitions[name], threaded[name]) for name in definitions))
    return Offering(hashlib.sha256(summary.encode()).hexdigest(), definitions, threaded)
