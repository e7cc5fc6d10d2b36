"""The app that the client's and the CLI's tests run. TEST_APP gives its name."""

import asyncio
import os
from pathlib import Path

from tickwell import App, Retry

app = App(os.environ.get("TEST_APP", "shop"))


@app.job
async def echo(**arguments):
    return arguments


@app.job(retry=Retry(attempts=1))
async def fail(why: str = "no stock"):
    raise RuntimeError(why)


@app.job
async def talk(first: str, gate: str = ""):
    print(first)
    while gate and not Path(gate).exists():
        await asyncio.sleep(0.01)
    print("last")


@app.job(cron="0 9 1 1 *", zone="Asia/Shanghai", timeout="1h", retry=Retry(5, delay="1s"))
async def report():
    """Sums up the year."""
