"""The app that Tickwell's executors run."""

import asyncio

from bench.stamps import open_stamper
from tickwell import App

stamp = open_stamper()

app = App("bench")
stuck_app = App("bench")  # For an executor that is to be caught with runs in hand.


@app.job
async def on_loop(number: int, padding: str) -> None:
    stamp(number)


@app.job
def in_thread(number: int, padding: str) -> None:
    stamp(number)


@app.job
async def light(number: int, padding: str) -> None:
    stamp(number)


@stuck_app.job(name="on_loop")
async def never_ending(number: int, padding: str) -> None:
    stamp(number)
    await asyncio.Event().wait()
