"""The cluster's status, and its tokens."""

from collections.abc import Iterable

import msgspec
from google.protobuf.message import Message

from tickwell.checks import checked_name, checked_text
from tickwell.client.base import BaseClient
from tickwell.client.change import Change
from tickwell.client.cluster_results import NewToken, Status, TokenInfo, read_status, read_token
from tickwell.client.plan import Plan
from tickwell.client.resending import Response
from tickwell.v1 import scheduler_pb2 as api


def call(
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
    several = isinstance(grants, Iterable) and not isinstance(grants, str)
    with Change(request_id) as request_id:
        request = api.CreateTokenRequest(
            request_id=request_id,
            name=checked_name("name", name),
            grants=[checked_text("grants", grant) for grant in (grants if several else [grants])],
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
