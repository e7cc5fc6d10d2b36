"""A follower's connection to the leader. It carries nudges, and shows at once when it dies."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress

import grpc

from tickwell.v1 import peer_pb2
from tickwell.v1.peer_pb2_grpc import PeerServiceStub
from tickwell.values.addresses import split_address
from tickwell.values.instants import SECOND
from tickwell.values.wire import CHANNEL_OPTIONS, target_of
from tickwell_scheduler.alarm import Alarm
from tickwell_scheduler.cluster.clock import Clock
from tickwell_scheduler.store.lanes import earliest
from tickwell_scheduler.store.tx import Arrival

SOON = 2 * SECOND  # The leader finds later arrivals in SQL in good time.
NUDGE_TIMEOUT = 1.0
PROBES = 20
PROBE_INTERVAL = 0.05


class LeaderLink:
    def __init__(self, clock: Clock, secret: str, tls: grpc.ChannelCredentials | None) -> None:
        self.on_refused: Callable[[str], None] = lambda _: None
        self._clock = clock
        self._metadata = (("authorization", f"Bearer {secret}"),)
        self._tls = tls
        self._address = ""
        self._moved = Alarm()
        self._news = Alarm()
        self._arrivals: list[Arrival] = []
        self._look = False

    @property
    def address(self) -> str:
        """The leader's; empty while there is none, or it is this node."""
        return self._address

    @address.setter
    def address(self, address: str) -> None:
        if address != self._address:
            self._address = address
            self._moved.ring()

    def nudge(self, arrivals: list[Arrival], *, look: bool) -> None:
        soon = [each for each in arrivals if each.ready_at < self._clock.now() + SOON]
        if self._address and (soon or look):
            self._arrivals += soon
            self._look |= look
            self._news.ring()

    async def run(self) -> None:
        while True:
            if not (address := self._address):
                await self._moved.wait()
                continue
            async with self._open(address) as channel, asyncio.TaskGroup() as group:
                tasks = [
                    group.create_task(self._send_nudges(channel)),
                    group.create_task(self._watch(channel, address)),
                ]
                await self._moved.wait()
                for task in tasks:
                    task.cancel()

    def _open(self, address: str) -> grpc.aio.Channel:
        if self._tls is None:
            return grpc.aio.insecure_channel(target_of(address), CHANNEL_OPTIONS)
        return grpc.aio.secure_channel(target_of(address), self._tls, CHANNEL_OPTIONS)

    async def _send_nudges(self, channel: grpc.aio.Channel) -> None:
        leader = PeerServiceStub(channel)
        while True:
            await self._news.wait()
            request = peer_pb2.NudgeRequest(look=self._look)
            for lane, ready_at, run_id in earliest(self._arrivals):
                request.arrivals.add(lane=lane, ready_at_us=ready_at, run_id=run_id)
            self._arrivals, self._look = [], False
            with suppress(grpc.RpcError):  # It was only a hint.
                await leader.Nudge(request, metadata=self._metadata, timeout=NUDGE_TIMEOUT)

    async def _watch(self, channel: grpc.aio.Channel, address: str) -> None:
        """Suspects only a leader that it has reached, so a wrong address unseats nobody."""
        ready = grpc.ChannelConnectivity.READY
        while True:
            while (state := channel.get_state(try_to_connect=True)) != ready:
                await channel.wait_for_state_change(state)
            while channel.get_state() == ready:
                await channel.wait_for_state_change(ready)
            for _ in range(PROBES):
                if await _refuses(address):
                    self.on_refused(address)
                    break
                if channel.get_state(try_to_connect=True) == ready:
                    break
                await asyncio.sleep(PROBE_INTERVAL)


async def _refuses(address: str) -> bool:
    """Only a refusal counts. A host that does not answer may be merely slow."""
    loop = asyncio.get_running_loop()
    try:
        async with asyncio.timeout(NUDGE_TIMEOUT):
            hosts = await loop.getaddrinfo(*split_address(address), type=socket.SOCK_STREAM)
            for family, kind, _, _, target in hosts:
                with socket.socket(family, kind) as probe, suppress(ConnectionRefusedError):
                    probe.setblocking(False)
                    await loop.sock_connect(probe, target)
                    return False
    except OSError:
        return False
    return True
