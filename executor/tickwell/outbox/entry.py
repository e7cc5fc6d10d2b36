"""An entry: one call to the cluster, with nothing left to decide when it is sent."""

import hashlib
import json
from datetime import UTC, datetime, timedelta
from typing import Literal

import msgspec

from tickwell.client import IfExists, Submission

type Action = Literal["submit", "cancel", "reschedule"]

_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
_split = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class Call(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What an entry asks for. Rows outlive deploys, so a new field needs a default."""

    action: Action
    job: str
    key: str | None
    request_id: str
    written_at: datetime
    at: datetime | None = None
    arguments_json: str = "{}"
    if_exists: IfExists = "keep"
    priority: int = 0
    unique_for: timedelta | None = None
    expires_after: timedelta | None = None
    expires_at: datetime | None = None
    # The run whose handler submitted its own key.
    from_run_id: int = 0
    kill: bool = False
    trace: dict[str, str] | None = None

    def submission(self) -> Submission:
        return Submission(
            self.job,
            _split(self.arguments_json),
            at=self.at,
            key=self.key,
            if_exists=self.if_exists,
            unique_for=self.unique_for,
            priority=self.priority,
            expires=self.expires_at or self.expires_after,
            request_id=self.request_id,
            trace=self.trace or {},
        )

    def voided(self) -> Call:
        """A call that spends this one's request id, and that cannot make anything run."""
        submits = self.action == "submit"
        return Call(
            action=self.action,
            job=self.job,
            key=self.key if submits else f"void-{self.line()}",
            request_id=self.request_id,
            written_at=self.written_at,
            at=_LONG_AGO,
            expires_after=timedelta(seconds=1),
        )

    def line(self) -> str:
        """Names the entries that keep their order. A hash, so that no collation can merge keys."""
        name = f"{self.job}/{self.key}" if self.key else f"{self.job} {self.request_id}"
        return hashlib.blake2b(name.encode(), digest_size=16).hexdigest()

    def to_json(self) -> str:
        # ASCII, which a database of any character set keeps as it is.
        return json.dumps(msgspec.to_builtins(self), separators=(",", ":"))

    def __str__(self) -> str:
        return f"{self.action} {self.job}" + (f" with key {self.key!r}" if self.key else "")


class Entry(msgspec.Struct, frozen=True):
    id: int
    call: Call
    refusals: int
    # Its key has an entry that was refused: it is that entry, or a cancel that voids it.
    key_is_stuck: bool


class StuckEntry(msgspec.Struct, frozen=True, kw_only=True):
    """An entry that the cluster has refused. Later entries of its key wait behind it.

    One that cannot be read has no job, key or `written_at`. One that is not retried has no
    `retry_at`.
    """

    id: int
    action: str
    job: str | None
    key: str | None
    written_at: datetime | None
    refusals: int
    error: str
    retry_at: datetime | None
