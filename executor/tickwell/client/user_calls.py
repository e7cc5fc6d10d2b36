"""Users, and the audit trail."""

from collections.abc import Mapping
from datetime import datetime

from tickwell.checks import (
    checked_choice,
    checked_count,
    checked_instant,
    checked_name,
    checked_text,
)
from tickwell.client.base import BaseClient
from tickwell.client.change import Change
from tickwell.client.paging import all_items
from tickwell.client.plan import Plan
from tickwell.client.user_results import (
    ROLES,
    AuditPage,
    Role,
    UserInfo,
    UserLink,
    read_audit_entry,
    read_link,
    read_user,
)
from tickwell.v1 import accounts_pb2 as api
from tickwell.values import limits
from tickwell.values.grants import EVERY_APP


def users(client: BaseClient) -> Plan[list[UserInfo]]:
    """Those with a role in the client's app; without one, all whom the token may see."""
    request = api.ListUsersRequest(app=client.app or "", limit=limits.PAGE)
    return (
        yield from all_items(
            client, request, api.ListUsersResponse, lambda page: map(read_user, page.users)
        )
    )


def create_user(
    client: BaseClient, name: str, roles: Mapping[str, Role], *, request_id: str | None = None
) -> Plan[UserLink]:
    """Makes a user with roles by app, such as `{"shop": "operator", "*": "viewer"}`. The answer is
    the link with which they set a password."""
    with Change(request_id) as request_id:
        request = api.CreateUserRequest(
            request_id=request_id, name=checked_text("name", name), roles=_numbered(roles)
        )
        response = yield from client.nodes.call(request, api.CreateUserResponse)
    return read_link(response.link)


def update_user(
    client: BaseClient,
    name: str,
    *,
    roles: Mapping[str, Role | None] | None = None,
    disabled: bool | None = None,
    request_id: str | None = None,
) -> Plan[UserInfo]:
    """Changes only what is given. A role of None takes away the one in that app."""
    with Change(request_id) as request_id:
        request = api.UpdateUserRequest(
            request_id=request_id,
            name=checked_text("name", name),
            roles=_numbered(roles or {}),
            disabled=disabled,
        )
        response = yield from client.nodes.call(request, api.UpdateUserResponse)
    return read_user(response.user)


def delete_user(client: BaseClient, name: str, *, request_id: str | None = None) -> Plan[None]:
    """Their entries in the audit trail stay, and so do the tokens that they made."""
    with Change(request_id) as request_id:
        request = api.DeleteUserRequest(request_id=request_id, name=checked_text("name", name))
        yield from client.nodes.call(request, api.DeleteUserResponse)


def create_link(
    client: BaseClient, name: str, *, sign_in_only: bool = False, request_id: str | None = None
) -> Plan[UserLink]:
    """A one-time link with which a user sets a new password, or only signs in."""
    kind = api.LINK_KIND_SIGN_IN if sign_in_only else api.LINK_KIND_SET_PASSWORD
    with Change(request_id) as request_id:
        request = api.CreateLinkRequest(
            request_id=request_id, name=checked_text("name", name), kind=kind
        )
        response = yield from client.nodes.call(request, api.CreateLinkResponse)
    return read_link(response.link)


def audit_page(
    client: BaseClient,
    *,
    actor: str | None = None,
    action: str | None = None,
    subject: str | None = None,
    since: datetime | None = None,
    before: datetime | None = None,
    limit: int = 100,
    cursor: str | None = None,
) -> Plan[AuditPage]:
    """Who changed what, newest first. For more, pass its `next_cursor` with the same filters."""
    request = api.ListAuditEntriesRequest(
        app=client.app or "",
        actor=checked_text("actor", actor or ""),
        action=checked_text("action", action or ""),
        subject=checked_text("subject", subject or ""),
        from_at_us=checked_instant("since", since) if since else 0,
        before_at_us=checked_instant("before", before) if before else 0,
        limit=checked_count("limit", limit, 1, limits.PAGE),
        cursor=checked_text("cursor", cursor or ""),
    )
    response = yield from client.nodes.call(request, api.ListAuditEntriesResponse)
    return AuditPage(tuple(map(read_audit_entry, response.entries)), response.next_cursor or None)


def _numbered(roles: Mapping[str, Role | None]) -> dict[str, api.Role.ValueType]:
    return {
        app if app == EVERY_APP else checked_name("app", app): (
            api.ROLE_UNSPECIFIED if role is None else checked_choice("role", role, ROLES)
        )
        for app, role in roles.items()
    }
