"""What a client says about users and the audit trail."""

import json
from datetime import datetime
from typing import Any, Literal

import msgspec

from tickwell.client.results import time_or_none
from tickwell.v1 import accounts_pb2 as api
from tickwell.values.enums import EnumWords
from tickwell.values.instants import from_us

type Role = Literal["viewer", "operator", "admin"]

_ROLE_NAMES = EnumWords(api.Role)
ROLES = _ROLE_NAMES.numbers


class UserInfo(msgspec.Struct, frozen=True, kw_only=True):
    """`roles` is by app, where "*" is every app."""

    name: str
    roles: dict[str, str]
    disabled: bool
    has_password: bool
    created_at: datetime
    signed_in_at: datetime | None


class UserLink(msgspec.Struct, frozen=True, kw_only=True):
    """A one-time link, which is never shown again. `url` is only a path if the node knows of no
    console."""

    user: str
    url: str
    expires_at: datetime

    def __repr__(self) -> str:
        return f"UserLink(user={self.user!r}, url=...)"


class AuditEntry(msgspec.Struct, frozen=True, kw_only=True):
    """One change. `before` is None for a thing that was made, and `after` for one deleted."""

    id: int
    at: datetime
    actor: str
    by_token: bool
    action: str
    app: str | None
    subject: str
    before: dict[str, Any] | None
    after: dict[str, Any] | None


class AuditPage(msgspec.Struct, frozen=True):
    entries: tuple[AuditEntry, ...]
    next_cursor: str | None


def read_user(message: api.User) -> UserInfo:
    return UserInfo(
        name=message.name,
        roles={app: _ROLE_NAMES[role] for app, role in sorted(message.roles.items())},
        disabled=message.disabled,
        has_password=message.has_password,
        created_at=from_us(message.created_at_us),
        signed_in_at=time_or_none(message.signed_in_at_us),
    )


def read_link(message: api.Link) -> UserLink:
    return UserLink(user=message.user, url=message.url, expires_at=from_us(message.expires_at_us))


def read_audit_entry(message: api.AuditEntry) -> AuditEntry:
    return AuditEntry(
        id=message.id,
        at=from_us(message.at_us),
        actor=message.actor,
        by_token=message.by_token,
        action=message.action,
        app=message.app or None,
        subject=message.subject,
        before=json.loads(message.before_json or "null"),
        after=json.loads(message.after_json or "null"),
    )
