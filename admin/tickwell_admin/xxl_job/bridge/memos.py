"""What a bridge leaves in the cluster for the next one."""

import hmac
from enum import Enum
from typing import Self

import msgspec

from tickwell_admin.xxl_job.bridge.settings import Tokens


class Memo(msgspec.Struct, frozen=True):
    def encode(self) -> str:
        return msgspec.json.encode(self).decode()

    @classmethod
    def decode(cls, memo: str) -> Self | None:
        """None for one that no bridge wrote."""
        try:
            return msgspec.json.decode(memo, type=cls)
        except msgspec.DecodeError, RecursionError:
            return None


class Target(Memo, frozen=True):
    """An XXL-JOB executor.

    Calls to it carry its app's access token. Others than bridges can write memos, so one that comes
    back from the cluster is called only if its seal shows that its writer had that token already.
    """

    app: str  # As XXL-JOB spells it.
    url: str
    names_its_app: bool  # As only 3.5 does.
    seal: str

    @classmethod
    def sealed(cls, tokens: Tokens, app: str, url: str, *, names_its_app: bool = False) -> Self:
        return cls(app, url, names_its_app, tokens.seal(app, f"{app}\n{url}"))

    def is_genuine(self, tokens: Tokens) -> bool:
        expected = self.sealed(tokens, self.app, self.url).seal
        same = hmac.compare_digest(self.seal.encode(), expected.encode())
        return same and bool(tokens.of(self.app))


class Kind(Enum):
    """Executors do not say what they are, but each labels its replies in its own way."""

    JAVA = "java"
    GO = "go"
    OTHER = "other"

    @classmethod
    def by_content_type(cls, content_type: str) -> Kind:
        return {"text/html": cls.JAVA, "text/plain": cls.GO}.get(content_type, cls.OTHER)


class Ticket(Memo, frozen=True):
    """An attempt that may have been sent to its executor."""

    target: Target
    kind: Kind
    job_id: int
    handler: str
    sent_at: int  # By the leader's clock, like all instants here.
    timeout: int
    killed: bool = False

    @property
    def log_time(self) -> int:
        """A Java executor finds an attempt's log by this."""
        return self.sent_at // 1000

    def is_overdue(self, now: int) -> bool:
        return 0 < self.timeout <= now - self.sent_at
