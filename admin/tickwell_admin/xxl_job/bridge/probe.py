"""Decides whether an executor is to be given work.

It must answer, and it must have registered lately: its address may have passed to another service.
"""

import asyncio
import logging
import math
from collections.abc import Callable
from time import monotonic
from typing import NoReturn

from tickwell_admin.xxl_job.bridge.chores import wait_for
from tickwell_admin.xxl_job.bridge.remote import NoAnswer, Remote

log = logging.getLogger("tickwell.xxl_bridge")

REGISTERED_FOR = 90.0  # Seconds, as in XXL-JOB.
BETWEEN_BEATS = 3.0
BETWEEN_TRIES = 1.0


class Probe:
    def __init__(self, remote: Remote, on_change: Callable[[], None], *, listed: bool) -> None:
        self.remote = remote
        self.listed = listed
        self._on_change = on_change
        self._registered_until = -math.inf
        self._answers: bool | None = None
        self._look = asyncio.Event()

    @property
    def is_registered(self) -> bool:
        return self.listed or monotonic() < self._registered_until

    @property
    def takes_work(self) -> bool:
        return bool(self._answers) and self.is_registered

    def register(self) -> None:
        self._registered_until = monotonic() + REGISTERED_FOR
        if not self._answers:
            self._look.set()
        self._on_change()

    def deregister(self) -> None:
        self._registered_until = -math.inf
        self._on_change()

    def failed(self, error: NoAnswer) -> None:
        if self._answers is not False and self.is_registered:
            log.warning("Executor %s gets no work for now: %s.", self.remote.target.url, error)
        self._answers = False
        self._on_change()

    async def run(self) -> NoReturn:
        while True:
            try:
                await self.remote.beat()
                self._answers = True
                self._on_change()
            except NoAnswer as error:
                self.failed(error)
            await wait_for(self._look, BETWEEN_BEATS if self._answers else BETWEEN_TRIES)
