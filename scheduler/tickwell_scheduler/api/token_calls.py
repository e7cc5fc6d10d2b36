"""Create, list and revoke tokens."""

import hmac
import secrets
from base64 import urlsafe_b64encode

from grpc import StatusCode

from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1.types_pb2 import ErrorDetail
from tickwell.values.text import suggestion
from tickwell_scheduler.api.authentication import digest_of
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.checks import check_name
from tickwell_scheduler.api.grants import check_grant
from tickwell_scheduler.refusal import Refusal, invalid, not_found
from tickwell_scheduler.store import tokens
from tickwell_scheduler.store.tokens import TokenRow
from tickwell_scheduler.store.tx import Tx

MOST_GRANTS = 200


async def create_token(call: Call, request: api.CreateTokenRequest) -> api.CreateTokenResponse:
    call.access.require_admin()
    check_name("name", request.name)
    grants = tuple(dict.fromkeys(grant.strip() for grant in request.grants))
    if not 1 <= len(grants) <= MOST_GRANTS:
        raise invalid("grants", f"Give 1 to {MOST_GRANTS} grants, such as 'shop:submit'.")
    for grant in grants:
        check_grant(grant)

    # A resend must get the same secret, yet no receipt may hold it. So the receipt holds a seed,
    # and the secret is made from that and the caller's own secret, which SQL does not have.
    def secret_from(seed: str) -> str:
        mixed = hmac.digest(call.secret.encode(), seed.encode(), "sha256")
        return "tw_" + urlsafe_b64encode(mixed).decode().rstrip("=")

    def create(tx: Tx) -> api.CreateTokenResponse:
        if tokens.live_by_name(tx, request.name):
            message = f"A token named {request.name!r} exists. Revoke it, or choose another name."
            raise Refusal(StatusCode.ALREADY_EXISTS, message, ErrorDetail(field="name"))
        seed = secrets.token_hex(32)
        token = TokenRow(digest_of(secret_from(seed)), request.name, grants, call.node.clock.now())
        tokens.create(tx, token)
        return api.CreateTokenResponse(token=_view(token), secret=seed)

    response = await call.once(request, "", api.CreateTokenResponse, create)
    response.secret = secret_from(response.secret)
    return response


async def list_tokens(call: Call, _request: api.ListTokensRequest) -> api.ListTokensResponse:
    call.access.require_admin()
    return api.ListTokensResponse(tokens=map(_view, await call.node.database.read(tokens.every)))


async def revoke_token(call: Call, request: api.RevokeTokenRequest) -> api.RevokeTokenResponse:
    call.access.require_admin()
    check_name("name", request.name)

    def revoke(tx: Tx) -> api.RevokeTokenResponse:
        if (token := tokens.live_by_name(tx, request.name)) is None:
            names = [each.name for each in tokens.every(tx) if each.revoked_at is None]
            hint = suggestion(request.name, names)
            raise not_found("name", f"No working token is named {request.name!r}.{hint}")
        now = call.node.clock.now()
        tokens.revoke(tx, token.name, now)
        return api.RevokeTokenResponse(token=_view(token._replace(revoked_at=now)))

    response = await call.once(request, "", api.RevokeTokenResponse, revoke)
    call.node.authenticator.forget_all()
    return response


def _view(token: TokenRow) -> api.Token:
    return api.Token(
        name=token.name,
        grants=token.grants,
        created_at_us=token.created_at,
        revoked_at_us=token.revoked_at or 0,
    )
