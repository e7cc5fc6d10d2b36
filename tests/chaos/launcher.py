"""Runs a node that a test can trip up from inside, so that the product needs no hooks.

    python -m tests.chaos.launcher DIRECTORY server --db ...

Files in the directory say what to do:

    clock       The seconds by which its wall clock is ahead.
    freeze-at-* It deletes the file and stops itself, on next reaching that one of `POINTS`.
    stall       While this exists, its event loop is blocked and its other threads go on.
    no-fence    If this exists at the start, nothing that it writes checks the epoch.
"""

import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

POINTS = {
    "fence": "holding the epoch's row",
    "prepare": "holding the epoch's row, with a statement prepared and not run",
    "claim": "with a claim written and not committed",
    "results": "inside the transaction that records results",
    "dispatch": "with a claim committed and not sent",
}
NEVER_PREPARED = "SELECT 'trap', "


def set_traps(directory):
    from asyncpg import Connection
    from sqlalchemy import text

    from tickwell_scheduler.leader.claimer import Claimer
    from tickwell_scheduler.leader.seating import Seating
    from tickwell_scheduler.store import cluster

    def reach(point):
        with suppress(FileNotFoundError):
            (directory / f"freeze-at-{point}").unlink()
            signal.raise_signal(signal.SIGSTOP)

    def trap(module, name, point, when=lambda *_: True):
        original = getattr(module, name)

        def trapped(*arguments):
            result = original(*arguments)
            if when(*arguments):
                reach(point)
            return result

        setattr(module, name, trapped)

    def send(seating, original=Seating.send):
        while os.path.exists(directory / "stall"):
            time.sleep(0.01)
        if seating.attempts:
            reach("dispatch")
        original(seating)

    def fence(tx, epoch, original=cluster.fence):
        version = original(tx, epoch)
        if os.path.exists(directory / "freeze-at-prepare"):
            tx.execute(text(f"{NEVER_PREPARED}{time.monotonic_ns()}"))
            reach("prepare")  # MySQL's driver prepares nothing.
        return version

    async def prepare(connection, query, *, original=Connection.prepare, **options):
        # PostgreSQL does not count this session as idle, so its timeout does not end it.
        statement = await original(connection, query, **options)
        if query.startswith(NEVER_PREPARED):
            reach("prepare")
        return statement

    cluster.fence, Connection.prepare = fence, prepare
    trap(cluster, "fence", "fence")
    trap(cluster, "fence_results", "results")
    trap(Claimer, "claim", "claim", when=lambda claimer, *_: claimer._seating.attempts)
    Seating.send = send


def take_out_fence():
    from tickwell_scheduler.store import cluster

    def beat(tx, epoch, original=cluster.beat):
        with suppress(cluster.Fenced):
            original(tx, epoch)

    cluster.beat = beat
    cluster.fence = lambda tx, _epoch: cluster.lock_jobs(tx)
    cluster.fence_results = lambda _tx, _epoch: None


def launch(directory, arguments):
    from tests.clock_launcher import follow_offset
    from tickwell_admin.cli import main

    follow_offset(directory / "clock")
    if (directory / "no-fence").exists():
        take_out_fence()
    set_traps(directory)
    main(arguments)


if __name__ == "__main__":
    launch(Path(sys.argv[1]), sys.argv[2:])
