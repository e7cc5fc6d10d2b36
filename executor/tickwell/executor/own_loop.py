"""Runs an executor on an event loop that is there only for it."""

import asyncio
from contextlib import suppress
from typing import Any

CLEAN_UP_SECONDS = 1.0


def new_loop() -> asyncio.AbstractEventLoop:
    try:
        import uvloop
    except ImportError:
        return asyncio.new_event_loop()
    return uvloop.new_event_loop()


def run_and_close(loop: asyncio.AbstractEventLoop, main: asyncio.Task[None]) -> None:
    """Like `asyncio.run`, but no handler can end it early or hold it up for ever.

    The outcome stays in `main`.
    """
    asyncio.set_event_loop(loop)
    try:
        run_until_done(loop, main)
        run_until_done(loop, loop.create_task(_clean_up()))
    finally:
        asyncio.set_event_loop(None)
        loop.close()


def run_until_done(loop: asyncio.AbstractEventLoop, task: asyncio.Task[Any]) -> None:
    task.add_done_callback(lambda _: loop.stop())
    while True:
        # asyncio lets these out of the loop when they are raised in any task, such as one that a
        # handler made. Whatever awaits that task gets them too, which is enough.
        with suppress(SystemExit, KeyboardInterrupt):
            loop.run_forever()
            if task.done():
                return


async def _clean_up() -> None:
    left_behind = asyncio.all_tasks() - {asyncio.current_task()}
    for task in left_behind:
        task.cancel()
    generators = asyncio.create_task(asyncio.get_running_loop().shutdown_asyncgens())
    await asyncio.wait([*left_behind, generators], timeout=CLEAN_UP_SECONDS)
