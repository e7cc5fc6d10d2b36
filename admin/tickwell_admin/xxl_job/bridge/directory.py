"""The executors that a bridge knows of: listed, registered, or left behind by another bridge."""

import asyncio
from contextlib import suppress
from typing import NoReturn

from tickwell.v1.executor_pb2 import RecallRequest
from tickwell_admin.xxl_job.bridge.context import Context
from tickwell_admin.xxl_job.bridge.memos import Target
from tickwell_admin.xxl_job.bridge.messages import BadMessage
from tickwell_admin.xxl_job.bridge.speaker import Speaker

MOST_EXECUTORS = 5000
BETWEEN_RECALLS = 2.0  # Seconds.


class Directory:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._speakers: dict[tuple[str, str], Speaker] = {}
        self._speaking: dict[tuple[str, str], asyncio.Task[None]] = {}
        self._taken_over: set[tuple[str, str]] = set()
        for app, url in dict.fromkeys(context.settings.listed):
            self._add(Target.sealed(context.settings.tokens, app, url), listed=True)

    def register(self, target: Target) -> None:
        if (speaker := self._speakers.get((target.app, target.url))) is None:
            if len(self._speakers) >= MOST_EXECUTORS:
                raise BadMessage(f"This bridge already serves {MOST_EXECUTORS:,} executors.")
            for app, url in self._speakers:
                if url == target.url:  # The address has passed from one service to another.
                    self.deregister(app, url)
            speaker = self._add(target)
        speaker.probe.remote.target = target
        speaker.probe.register()

    def deregister(self, app: str, url: str) -> None:
        if speaker := self._speakers.get((app, url)):
            speaker.probe.deregister()

    def fall_silent(self) -> None:
        """Closes every stream, so that another bridge can take over."""
        for task in self._speaking.values():
            task.cancel()

    async def take_over_from_others(self) -> NoReturn:
        """Otherwise an executor whose bridge has gone would wait for its own next heartbeat.

        Each is taken on trust only once, so that bridges cannot keep a stale address alive by
        passing it to and fro.
        """
        while True:
            recalled = await self._context.cluster.recall(RecallRequest(executors=True))
            self._taken_over &= {(each.app, each.name) for each in recalled.executors}
            for each in recalled.executors:
                if each.connected or (each.app, each.name) in self._taken_over:
                    continue
                target = Target.decode(each.memo)
                if target and self._context.may_call(target) and self._is_unknown(target):
                    self._taken_over.add((each.app, each.name))
                    with suppress(BadMessage):
                        self.register(target)
            await asyncio.sleep(BETWEEN_RECALLS)

    def _is_unknown(self, target: Target) -> bool:
        return all(url != target.url for _, url in self._speakers)

    def _add(self, target: Target, *, listed: bool = False) -> Speaker:
        key = (target.app, target.url)
        speaker = self._speakers[key] = Speaker(self._context, target, listed=listed)
        if not self._context.stopping:
            self._speaking[key] = self._context.chores.start(self._speak(key, speaker))
        return speaker

    async def _speak(self, key: tuple[str, str], speaker: Speaker) -> None:
        await speaker.run()
        del self._speakers[key], self._speaking[key]
