"""What a handler can learn about its run, and say about it."""

from contextvars import ContextVar
from datetime import datetime
from typing import Any

import msgspec

from tickwell.checks import checked_number
from tickwell.errors import InvalidInput, WrongState
from tickwell.v1.executor_pb2 import Start
from tickwell.values.durations import Duration, format_duration, parse_duration
from tickwell.values.instants import from_us
from tickwell.values.text import quoted

type Progress = tuple[float | None, str]
"""A fraction, and a message."""


class CurrentRun:
    """The run that a handler is working on."""

    # A view of the leader's message, so that a handler pays only for what it reads.
    __slots__ = ("latest_progress", "start")

    def __init__(self, start: Start) -> None:
        self.start = start
        self.latest_progress: Progress | None = None

    @property
    def id(self) -> int:
        """The same on every attempt, which makes it a good idempotency key."""
        return self.start.run_id

    @property
    def job(self) -> str:
        return self.start.job

    @property
    def key(self) -> str | None:
        return self.start.key or None

    @property
    def due_at(self) -> datetime:
        """The planned time, in UTC. It is the same on every attempt."""
        return from_us(self.start.due_at_us)

    @property
    def attempt(self) -> int:
        """Which try this is, from 1. A snooze does not raise it."""
        return self.start.number

    @property
    def snoozes(self) -> int:
        """How often the run has been snoozed so far."""
        return self.start.snoozes

    @property
    def shard(self) -> int:
        """Which shard this is, from 0. A run that is not sharded is shard 0 of 1."""
        return self.start.shard

    @property
    def shards(self) -> int:
        return self.start.shards or 1

    @property
    def parents(self) -> dict[str, Any]:
        """For a run made by `after`: what each parent returned, by its job's name."""
        return msgspec.json.decode(self.start.parent_results_json or "{}", type=dict[str, Any])

    def progress(self, fraction: float | None = None, message: str = "") -> None:
        """Says how far the attempt has come, from 0 to 1, in place of what it said before.

        Call it as often as you like, from any thread. The latest is sent about once a second.
        """
        if fraction is not None:
            fraction = float(checked_number("fraction", fraction, 0, 1))
        if not isinstance(message, str):
            raise InvalidInput(f"message is {quoted(message)}. Give text.", field="message")
        self.latest_progress = (fraction, message)

    def __repr__(self) -> str:
        return f"<run {self.id} of {self.job}, attempt {self.attempt}>"


running: ContextVar[CurrentRun] = ContextVar("tickwell.running")


def current_run() -> CurrentRun:
    """The run that the calling handler is working on."""
    run = running.get(None)
    if run is None:
        raise WrongState(
            "current_run() was called outside a run. It works in a handler that an executor "
            "started, and in the tasks that the handler makes."
        )
    return run


class Snooze(Exception):
    """Raise it in a handler to run again after `delay`, without using an attempt."""

    def __init__(self, delay: Duration) -> None:
        super().__init__(delay)
        try:
            self.delay_us = parse_duration(delay)
        except ValueError as error:
            raise InvalidInput(f"Snooze delay {error}", field="delay") from None

    def __str__(self) -> str:
        return f"for {format_duration(self.delay_us)}"


class GiveUp(Exception):
    """Raise it in a handler, with the reason, to fail the run whatever attempts are left."""
