"""The thread that forwards an outbox's entries, for as long as its executor lives."""

import asyncio
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from time import monotonic

from tickwell.outbox.forwarder import Forwarder
from tickwell.outbox.lease import Lease
from tickwell.values.instants import SECOND
lazy from tickwell.outbox.base import Outbox

CALLS_AT_ONCE = 8
SHORTEST_PAUSE_SECONDS = 0.005


class Relay:
    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self._woken = threading.Event()
        self._stopping = False

    def wake(self) -> None:
        self._woken.set()

    async def run(self) -> None:
        """Until it is cancelled, or fails. Either way it gives up its lease."""
        ended: Future[None] = Future()
        ended.set_running_or_notify_cancel()
        # A daemon, so that a database that never answers cannot keep the process from exiting.
        threading.Thread(
            target=self._live, args=[ended], name="tickwell-relay", daemon=True
        ).start()
        outcome = asyncio.wrap_future(ended)
        try:
            await asyncio.wait([outcome])
        finally:
            self._stopping = True
            self.wake()
            await outcome

    def _live(self, ended: Future[None]) -> None:
        app = self._outbox.app
        try:
            with self._outbox.open() as store, ThreadPoolExecutor(CALLS_AT_ONCE) as pool:
                lease = Lease(store, self._outbox.lease_us)

                def may_send() -> bool:
                    return lease.held and not self._stopping

                try:
                    self._work(lease, Forwarder(store, app.client, app.now_us, may_send, pool.map))
                finally:
                    lease.release()
        except BaseException as error:
            ended.set_exception(error)
        else:
            ended.set_result(None)

    def _work(self, lease: Lease, forwarder: Forwarder) -> None:
        """Looks often after any sign of life, and then less and less.

        That also covers a wake that comes just before its commit, as SQLAlchemy's does.
        """
        pause = SHORTEST_PAUSE_SECONDS
        while not self._stopping:
            lease.keep()
            if lease.held and forwarder.forward_page():
                pause = SHORTEST_PAUSE_SECONDS
            elif self._woken.wait(min(pause, lease.renew_at - monotonic())):
                self._woken.clear()
                pause = SHORTEST_PAUSE_SECONDS
            else:
                pause = min(2 * pause, self._outbox.poll_us / SECOND)
