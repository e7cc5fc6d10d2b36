"""The cluster's status, tokens, executors and retention."""

from collections.abc import Iterable

import msgspec
from google.protobuf.message import Message

from tickwell.checks import checked_duration, checked_name, checked_text, one_or_several
from tickwell.client.base import BaseClient
from tickwell.client.change import Change
from tickwell.client.cluster_results import (
    NewToken,
    Retention,
    Status,
    TokenInfo,
    read_retention,
    read_status,
    read_token,
)
from tickwell.client.paging import all_items
from tickwell.client.plan import Plan
from tickwell.errors import InvalidInput
from tickwell.v1 import insight_pb2 as insight
from tickwell.v1 import scheduler_pb2 as api
from tickwell.values import limits
from tickwell.values.durations import Duration


def call[Response: Message](
    client: BaseClient, request: Message, response_type: type[Response], *, hold: float = 0
) -> Plan[Response]:
    """Any method of the gRPC API, chosen by its request, with the usual resends and errors.

    A request that changes something needs a `request_id`, or a resend would be a new call.
    `hold` is how many seconds the node may sit on it, beyond the deadline.
    """
    return (yield from client.nodes.call(request, response_type, hold=lambda: hold))


def status(client: BaseClient) -> Plan[Status]:
    """The nodes, the leader, and the executors of the apps that the token reaches."""
    response = yield from client.nodes.call(api.GetStatusRequest(), api.GetStatusResponse)
    return read_status(response)


def tokens(client: BaseClient) -> Plan[list[TokenInfo]]:
    """Every token, revoked ones too, without its secret."""
    response = yield from client.nodes.call(api.ListTokensRequest(), api.ListTokensResponse)
    return list(map(read_token, response.tokens))


def create_token(
    client: BaseClient, name: str, grants: str | Iterable[str], *, request_id: str | None = None
) -> Plan[NewToken]:
    """Makes a token with grants such as "shop:submit", "shop:execute" or "admin"."""
    with Change(request_id) as request_id:
        request = api.CreateTokenRequest(
            request_id=request_id,
            name=checked_name("name", name),
            grants=[checked_text("grants", grant) for grant in one_or_several(grants)],
        )
        response = yield from client.nodes.call(request, api.CreateTokenResponse)
    return NewToken(**msgspec.structs.asdict(read_token(response.token)), secret=response.secret)


def revoke_token(
    client: BaseClient, name: str, *, request_id: str | None = None
) -> Plan[TokenInfo]:
    """Makes a token stop working, within seconds, on open streams too."""
    with Change(request_id) as request_id:
        request = api.RevokeTokenRequest(request_id=request_id, name=checked_name("name", name))
        response = yield from client.nodes.call(request, api.RevokeTokenResponse)
    return read_token(response.token)


def handlers(client: BaseClient, executor: str) -> Plan[list[str]]:
    """The jobs that an executor declares, by name."""
    request = insight.ListHandlersRequest(
        app=client.required_app(), executor=checked_text("executor", executor), limit=limits.PAGE
    )
    return (
        yield from all_items(
            client, request, insight.ListHandlersResponse, lambda page: page.handlers
        )
    )


def drain(
    client: BaseClient, executor: str, *, undo: bool = False, request_id: str | None = None
) -> Plan[int]:
    """Gives an executor no more work, until it is undone. Returns how many attempts it holds."""
    with Change(request_id) as request_id:
        request = insight.DrainExecutorRequest(
            request_id=request_id,
            app=client.required_app(),
            executor=checked_text("executor", executor),
            undo=undo,
        )
        response = yield from client.nodes.call(request, insight.DrainExecutorResponse)
    return response.running


def retention(client: BaseClient) -> Plan[Retention]:
    """How long failed runs, and other ended runs, are kept."""
    request = insight.GetRetentionRequest()
    return read_retention(
        (yield from client.nodes.call(request, insight.GetRetentionResponse)).settings
    )


def set_retention(
    client: BaseClient,
    *,
    ended: Duration | None = None,
    failed: Duration | None = None,
    reset: bool = False,
    request_id: str | None = None,
) -> Plan[Retention]:
    """Sets those that are given. With `reset`, the others follow the leader's flags again."""
    with Change(request_id) as request_id:
        request = insight.UpdateRetentionRequest(request_id=request_id)
        for part, given in (("ended", ended), ("failed", failed)):
            length = 0 if given is None else checked_duration(part, given)
            if given is not None and not length:  # On the wire, zero is a reset.
                raise InvalidInput(f"{part} is zero. Keep runs for at least an hour.", field=part)
            if length or reset:
                setattr(request, f"{part}_us", length)
        response = yield from client.nodes.call(request, insight.UpdateRetentionResponse)
    return read_retention(response.settings)
