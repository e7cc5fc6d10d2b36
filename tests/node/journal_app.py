"""An app whose handlers write down each start, in the file that JOURNAL names."""

import asyncio
import json
import os
import time
from pathlib import Path

from tickwell import App, Retry, current_run

app = App("shop")


def note_start():
    run = current_run()
    line = json.dumps({"id": run.id, "at": time.time(), "due": run.due_at.timestamp()})
    with open(os.environ["JOURNAL"], "a") as journal:
        journal.write(line + "\n")


def read_journal(path):
    text = Path(path).read_text() if Path(path).exists() else ""
    return [json.loads(line) for line in text.split("\n")[:-1]]


@app.job(retry=Retry(attempts=1))
async def job(seconds: float = 0) -> None:
    note_start()
    await asyncio.sleep(seconds)


@app.job(retry=Retry(attempts=1))
async def held(until_exists: str) -> None:
    note_start()
    while not Path(until_exists).exists():
        await asyncio.sleep(0.05)


@app.job
async def echo(text: str) -> str:
    print(text)
    return text[:60_000]
