"""The duty that delivers the news. Each channel has a task, so none waits for another."""

import asyncio
import logging
import time
from collections import defaultdict
from dataclasses import dataclass
from functools import partial

from tickwell_scheduler.alarm import Alarm
from tickwell_scheduler.alerts import wording
from tickwell_scheduler.alerts.post import Post
from tickwell_scheduler.leader.mandate import Mandate
from tickwell_scheduler.store import alert_channels, cluster
from tickwell_scheduler.store.alert_channels import ChannelRow, Digest, Recipient
from tickwell_scheduler.store.database import DatabaseDown
from tickwell_scheduler.store.tx import Tx

log = logging.getLogger("tickwell.alerts")

BURST = 3  # Messages that a recipient may get at once. After those, news gathers for a while.
GATHER = 60.0  # Seconds.
FIRST_RETRY = 2.0
LAST_RETRY = 300.0


@dataclass(frozen=True)
class Pace:
    """When one recipient may next be sent to."""

    rested_at: float = 0.0  # When it could take a whole burst again.
    retry_at: float = 0.0
    wait: float = 0.0

    def next_at(self) -> float:
        return max(self.retry_at, self.rested_at - (BURST - 1) * GATHER)

    def sent(self, now: float) -> Pace:
        return Pace(max(self.rested_at, now) + GATHER)

    def failed(self, now: float) -> Pace:
        wait = min(max(2 * self.wait, FIRST_RETRY), LAST_RETRY)
        return Pace(self.rested_at, now + wait, wait)


class Courier:
    def __init__(self, mandate: Mandate, post: Post, console_url: str) -> None:
        self._mandate, self._post, self._console_url = mandate, post, console_url.rstrip("/")
        self._alarm = Alarm()
        self._paces: dict[Recipient, Pace] = defaultdict(Pace)
        self._busy: set[str] = set()
        self._urls: dict[str, str] = {}

    def ring(self) -> None:
        """There may be news, or a channel that has been put right."""
        self._alarm.ring()

    async def run(self) -> None:
        rest = None
        async with asyncio.TaskGroup() as tasks:
            while True:
                await self._alarm.wait(rest)
                try:
                    rest = await self._dispatch(tasks)
                except DatabaseDown:
                    rest = FIRST_RETRY

    async def _dispatch(self, tasks: asyncio.TaskGroup) -> float | None:
        """Gives the seconds until someone who waits may be sent to."""
        waiting, channels = await self._mandate.database.read(
            lambda tx: (alert_channels.waiting(tx), alert_channels.every(tx))
        )
        now = time.monotonic()
        self._forget_paces(set(waiting), channels, now)
        due, waits = defaultdict(list), []
        for recipient in waiting:
            if recipient.channel in channels and recipient.channel not in self._busy:
                if (wait := self._paces[recipient].next_at() - now) > 0:
                    waits.append(wait)
                else:
                    due[recipient.channel].append(recipient)
        for name, recipients in due.items():
            self._busy.add(name)
            tasks.create_task(self._serve(channels[name], recipients), name=f"channel {name}")
        return min(waits, default=None)

    def _forget_paces(
        self, waiting: set[Recipient], channels: dict[str, ChannelRow], now: float
    ) -> None:
        urls = {name: channel.url for name, channel in channels.items()}
        for recipient, pace in list(self._paces.items()):
            mended = urls.get(recipient.channel) != self._urls.get(recipient.channel)
            if mended or (recipient not in waiting and pace.rested_at < now):
                del self._paces[recipient]
        self._urls = urls

    async def _serve(self, channel: ChannelRow, recipients: list[Recipient]) -> None:
        for recipient in recipients:
            if self._urls.get(channel.name) != channel.url:
                break
            try:
                done = await self._deliver(channel, recipient)
            except DatabaseDown:
                done = False
            except Exception:  # Nothing about alerts may stop runs from starting.
                done = False
                log.exception("Sending an alert through %r failed.", channel.name)
            pace, now = self._paces[recipient], time.monotonic()
            self._paces[recipient] = pace.sent(now) if done else pace.failed(now)
        self._busy.discard(channel.name)
        self.ring()

    async def _deliver(self, channel: ChannelRow, recipient: Recipient) -> bool:
        database = self._mandate.database
        digest, name = await database.read(partial(self._read_news, recipient=recipient))
        # One that has reached some is not sent again, or a dead address would flood the others.
        done, error = True, ""
        if digest.first:
            message = wording.compose(digest, name, self._console_url)
            done, error = await self._post.send(channel.url, recipient.email, message)
        if error and (done or not self._paces[recipient].wait):
            then = "will not be sent again" if done else "will be retried"
            log.warning("An alert did not go through %r, and %s: %s", channel.name, then, error)

        def note(tx: Tx) -> None:  # Not fenced: a message that has gone has gone.
            if digest.first:
                alert_channels.note_outcome(tx, channel.name, error, self._mandate.clock.now())
            if done:
                alert_channels.forget_news(tx, recipient, digest.through_id)

        await database.write(note)
        return done

    def _read_news(self, tx: Tx, recipient: Recipient) -> tuple[Digest, str]:
        """With the cluster's name. A leader that has been replaced finds none."""
        if cluster.lead(tx).epoch != self._mandate.epoch:
            return Digest(0, 0, 0, []), ""
        return alert_channels.digest(tx, recipient, wording.LISTED), cluster.name(tx)
