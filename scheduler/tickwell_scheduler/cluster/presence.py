"""The node's own heartbeat: it says that it is there, and learns who else is."""

import asyncio
import logging
import time
from collections.abc import Callable

from tickwell.values.durations import format_duration
from tickwell.values.instants import SECOND, monotonic_us, now_us
from tickwell.values.version import VERSION
from tickwell_scheduler.alarm import Alarm, in_step
from tickwell_scheduler.cluster.clock import TOLERANCE, Clock
from tickwell_scheduler.store import members
from tickwell_scheduler.store.database import Database, DatabaseDown
from tickwell_scheduler.store.members import NodeRow
from tickwell_scheduler.store.tx import Tx

log = logging.getLogger("tickwell.node")

INTERVAL = 1.0
PATIENCE = 3.0


class Presence:
    def __init__(self, database: Database, clock: Clock, address: str) -> None:
        self.address = address
        self.others: list[NodeRow] = []
        self.etcd_problem: Callable[[], str] = str
        self._database = database
        self._clock = clock
        self._started_at = now_us()
        self._reached_at = -PATIENCE
        self._reached_since = 0.0
        self._troubles: set[str] = set()
        self._news = Alarm()

    def addresses(self) -> list[str]:
        return [self.address, *(each.address for each in self.others)]

    def silence(self) -> float:
        """Seconds since its last heartbeat was stored."""
        return time.monotonic() - self._reached_at

    def reaches_database(self) -> bool:
        return "database" not in self._troubles and self.silence() < PATIENCE

    async def wait_for_news(self) -> None:
        """Until `reaches_database` may have changed."""
        await self._news.wait(PATIENCE - self.silence() if self.reaches_database() else None)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(in_step(INTERVAL))
            try:
                await self.report()
            except DatabaseDown as error:
                self._note("database", str(error), "")
            self._news.ring()

    async def report(self) -> None:
        nodes = await self._database.duty(self._exchange, patience=PATIENCE)
        self._reached_at = time.monotonic()
        self.others = [node for node in nodes if node.address != self.address]
        agree = (abs(node.clock_offset) <= TOLERANCE for node in self.others)
        self._clock.another_node_agrees = any(agree)
        self._note("database", "", "The database answers again.")
        self._note("clock", self._clock_problem(), "The clock agrees with the database's again.")

    async def leave(self) -> None:
        await self._database.duty(lambda tx: members.remove_node(tx, self.address), patience=1)

    def _exchange(self, tx: Tx) -> list[NodeRow]:
        asked_at = monotonic_us()
        seen_at = members.database_clock(tx)
        self._clock.compare(seen_at, asked_at, monotonic_us())
        problems = "\n".join(filter(None, [self._clock_problem(), self.etcd_problem()]))
        offset = self._clock.offset()
        me = NodeRow(self.address, VERSION, self._started_at, seen_at, offset, problems)
        members.end_stranded_sessions(tx)
        # After an outage every heartbeat is old. The others get time to renew theirs.
        if not self.reaches_database():
            self._reached_since = time.monotonic()
        settled = time.monotonic() - self._reached_since > members.NODE_GONE_AFTER / SECOND
        nodes = members.live_nodes(tx, seen_at if settled else 0)
        members.report_node(tx, me, listed=any(node.address == me.address for node in nodes))
        return nodes

    def _clock_problem(self) -> str:
        if not self._clock.is_off():
            return ""
        offset = self._clock.offset()
        way = "ahead of" if offset > 0 else "behind"
        return (
            f"The clock is {format_duration(abs(offset) // SECOND * SECOND)} {way} the database's."
        )

    def _note(self, topic: str, problem: str, all_clear: str) -> None:
        """Logs when a trouble begins and when it ends, not while it lasts."""
        if problem and topic not in self._troubles:
            self._troubles.add(topic)
            log.error("%s", problem)
        elif not problem and topic in self._troubles:
            self._troubles.remove(topic)
            log.info("%s", all_clear)
