"""Many executors in one process: `python -m bench.systems.tickwell_streams COUNT`."""

import asyncio
import gc
import sys
from contextlib import AsyncExitStack

import uvloop

from bench.systems.tickwell_app import app

YOUNG_OBJECTS = 50_000  # Between garbage collections.


async def serve(count: int) -> None:
    async with AsyncExitStack() as stack:
        for _ in range(count):
            executor = await stack.enter_async_context(app.executor())
            await executor.wait_connected(None)  # One by one, as joining is not what is measured.
        gc.freeze()  # As an executor with a process of its own does, and a tuned peer.
        gc.set_threshold(YOUNG_OBJECTS)
        await asyncio.Event().wait()


if __name__ == "__main__":
    uvloop.run(serve(int(sys.argv[1])))
