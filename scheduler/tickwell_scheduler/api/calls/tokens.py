"""Create, list and revoke tokens. An app's administrator does so within that app."""

from tickwell.v1 import scheduler_pb2 as api
from tickwell.values.grants import parts_of
from tickwell.values.text import suggestion
from tickwell_scheduler.accounts import secret
from tickwell_scheduler.api.audit import Change
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.checks import check_name
from tickwell_scheduler.api.grants import Access, check_grant
from tickwell_scheduler.api.user_views import sole_app
from tickwell_scheduler.refusal import already_exists, invalid, not_found
from tickwell_scheduler.store import tokens
from tickwell_scheduler.store.tokens import TokenRow
from tickwell_scheduler.store.tx import Tx

MOST_GRANTS = 200


async def create_token(call: Call, request: api.CreateTokenRequest) -> api.CreateTokenResponse:
    call.access.require_admin_somewhere()
    check_name("name", request.name)
    grants = tuple(dict.fromkeys(grant.strip() for grant in request.grants))
    if not 1 <= len(grants) <= MOST_GRANTS:
        raise invalid("grants", f"Give 1 to {MOST_GRANTS} grants, such as 'shop:submit'.")
    for grant in grants:
        check_grant(grant)
        call.access.require("admin", parts_of(grant)[0])

    def create(tx: Tx) -> api.CreateTokenResponse:
        if tokens.live_by_name(tx, request.name):
            message = f"A token named {request.name!r} exists. Revoke it, or choose another name."
            raise already_exists("name", message)
        digest = secret.digest_of(secret.derived(secret.TOKEN, seed := secret.fresh(), call.secret))
        tokens.create(tx, token := TokenRow(digest, request.name, grants, call.node.clock.now()))
        call.changed(Change(sole_app(grants), f"token:{token.name}", after={"grants": grants}))
        return api.CreateTokenResponse(token=_view(token), secret=seed)

    response = await call.once(request, "", api.CreateTokenResponse, create)
    response.secret = secret.derived(secret.TOKEN, response.secret, call.secret)
    return response


async def list_tokens(call: Call, _request: api.ListTokensRequest) -> api.ListTokensResponse:
    call.access.require_admin_somewhere()
    found = await call.node.database.read(lambda tx: _within_reach(tx, call.access))
    return api.ListTokensResponse(tokens=map(_view, found))


async def revoke_token(call: Call, request: api.RevokeTokenRequest) -> api.RevokeTokenResponse:
    call.access.require_admin_somewhere()
    check_name("name", request.name)

    def revoke(tx: Tx) -> api.RevokeTokenResponse:
        live = {each.name: each for each in _within_reach(tx, call.access) if not each.revoked_at}
        if (token := live.get(request.name)) is None:
            hint = suggestion(request.name, live)
            raise not_found("name", f"No working token is named {request.name!r}.{hint}")
        now = call.node.clock.now()
        tokens.revoke(tx, token.name, now)
        call.changed(
            Change(sole_app(token.grants), f"token:{token.name}", {"grants": token.grants})
        )
        return api.RevokeTokenResponse(token=_view(token._replace(revoked_at=now)))

    response = await call.once(request, "", api.RevokeTokenResponse, revoke)
    call.node.authenticator.forget_all()
    return response


def _within_reach(tx: Tx, access: Access) -> list[TokenRow]:
    return [token for token in tokens.every(tx) if access.administers(token.grants)]


def _view(token: TokenRow) -> api.Token:
    return api.Token(
        name=token.name,
        grants=token.grants,
        created_at_us=token.created_at,
        revoked_at_us=token.revoked_at or 0,
    )
