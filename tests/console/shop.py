"""The app whose runs the console's tests look at."""

import asyncio
from pathlib import Path

from tests.console.visitors import HOSTILE
from tickwell import App, Retry, current_run

app = App("showroom")


@app.job(retry=Retry(attempts=1), timeout="1h")
async def fail(why: str) -> None:
    print(why)
    raise ValueError(why)


@app.job()
async def echo(text: str = "") -> str:
    return text


@app.job(overlap="queue")
async def talk(gate: str) -> None:
    """Says more once the file `gate` is there, and then runs until it is killed."""
    print(f"first {HOSTILE}")
    current_run().progress(0.25, HOSTILE)
    while not Path(gate).exists():
        await asyncio.sleep(0.05)
    print("second line")
    await asyncio.Event().wait()


@app.job()
async def extract() -> None: ...


@app.job(after=extract, shards=3)
async def load() -> None: ...
