"""Runs the programs that administrators give to jobs in place of a handler.

The leader sends a program only to an executor that allows it. That is checked here again, since
what an executor may be made to do is for its owner to say.
"""

import asyncio

from tickwell.executor import endings
from tickwell.executor.attempt import Attempt
from tickwell.executor.capacity import Capacity
from tickwell.executor.children.child import Children, require_posix
from tickwell.executor.endings import Ending
from tickwell.executor.programs.calls import make_call
from tickwell.executor.programs.scripts import run_script


class Programs:
    def __init__(self, capacity: Capacity, children: Children, token: str) -> None:
        if capacity.allow_scripts:
            require_posix("allow_scripts")
        self._capacity = capacity
        self._children = children
        self._token = token

    async def run(self, attempt: Attempt, halted: asyncio.Event) -> Ending:
        program = attempt.arrival.programs[attempt.job]
        attempt.start_timeout()
        if program.HasField("http"):
            return await make_call(program.http, attempt, halted, self._capacity.allow_http)
        if not self._capacity.allow_scripts:
            return endings.failed("This executor was not started with --allow-scripts.")
        return await run_script(program, attempt, halted, self._children, self._token)
