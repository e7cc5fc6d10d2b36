"""Signing in and out, with a password or a link."""

from google.protobuf.message import Message

from tickwell.v1 import accounts_pb2 as pb
from tickwell.values.grants import EVERY_APP
from tickwell.values.instants import DAY
from tickwell_scheduler.accounts import links, secret, throttle
from tickwell_scheduler.accounts.passwords import check_password
from tickwell_scheduler.accounts.roles import grants_of, is_user_name, plain_name, user_name
from tickwell_scheduler.api import audit
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.grants import Access
from tickwell_scheduler.api.user_views import check_free, user_change, user_view
from tickwell_scheduler.refusal import (
    invalid,
    unauthenticated,
    wrong_state,
)
from tickwell_scheduler.store import sign_ins, users
from tickwell_scheduler.store.sign_ins import SessionRow
from tickwell_scheduler.store.tx import Tx
from tickwell_scheduler.store.users import UserRow

SESSION_LIFETIME = 7 * DAY


async def sign_in(call: Call, request: pb.SignInRequest) -> pb.SignInResponse:
    name, address = plain_name(request.name), request.client_address
    # One answer for all, so that it does not tell which names exist.
    wrong = unauthenticated("The name or the password is wrong.")

    def admit(tx: Tx) -> pb.SignInResponse:
        users.lock(tx)
        user = users.by_name(tx, name)
        if user is None or user.disabled or user.password_hash != matched:
            raise wrong
        throttle.forgive(tx, name, address)
        return pb.SignInResponse(session=_open_session(call, tx, request, user, user))

    with call.node.passwords.place_in_line():
        if not (matched := await _hash_matching(call, name, request.password, address)):
            raise wrong
    return await call.node.database.write(admit)


async def get_link(call: Call, request: pb.GetLinkRequest) -> pb.GetLinkResponse:
    now = call.node.clock.now()
    link = await call.node.database.read(lambda tx: links.require(tx, request.secret, now))
    return pb.GetLinkResponse(link=link)


async def redeem_link(call: Call, request: pb.RedeemLinkRequest) -> pb.RedeemLinkResponse:
    link = (await get_link(call, pb.GetLinkRequest(secret=request.secret))).link
    name, password_hash = link.user or user_name(request.name), None
    if link.kind != pb.LINK_KIND_SIGN_IN:
        check_password("password", request.password, name)
        with call.node.passwords.place_in_line():
            password_hash = await call.node.passwords.hash(request.password)

    def redeem(tx: Tx) -> pb.RedeemLinkResponse:
        users.lock(tx)
        links.require(tx, request.secret, now := call.node.clock.now())
        sign_ins.delete_links(tx, link.user, link.kind)
        if link.kind == pb.LINK_KIND_FIRST_ADMIN:
            check_free(tx, name)
        before = users.by_name(tx, name)
        user = before or UserRow(name, {EVERY_APP: pb.ROLE_ADMIN}, now)
        if password_hash:
            user = user._replace(password_hash=password_hash)
            sign_ins.shut_out(tx, name)
            throttle.forgive(tx, name)
        return pb.RedeemLinkResponse(session=_open_session(call, tx, request, before, user))

    response = await call.node.database.write(redeem)
    call.node.authenticator.forget_all()
    return response


async def sign_out(call: Call, request: pb.SignOutRequest) -> pb.SignOutResponse:
    _require_person(call.access)

    def end(tx: Tx) -> None:
        sign_ins.end_session(tx, secret.digest_of(call.secret))
        if request.everywhere:
            sign_ins.end_sessions(tx, call.access.name)

    await call.node.database.write(end)
    call.node.authenticator.forget_all()
    return pb.SignOutResponse()


async def who_am_i(call: Call, _request: pb.WhoAmIRequest) -> pb.WhoAmIResponse:
    access = call.access
    return pb.WhoAmIResponse(
        name=access.name,
        grants=access.grants,
        user=user_view(access, access.user) if access.user else None,
        expires_at_us=access.expires_at,
        cluster=call.node.cluster_name,
    )


async def change_password(
    call: Call, request: pb.ChangePasswordRequest
) -> pb.ChangePasswordResponse:
    _require_person(call.access)
    name, session = call.access.name, secret.digest_of(call.secret)
    check_password("new_password", request.new_password, name)
    with call.node.passwords.place_in_line():
        matched = await _hash_matching(call, name, request.current_password)
        new_hash = await call.node.passwords.hash(request.new_password)

    def change(tx: Tx) -> pb.ChangePasswordResponse:
        users.lock(tx)
        if not (sign_ins.session(tx, session) and (before := users.by_name(tx, name))):
            raise unauthenticated("The session has ended. Sign in again.")
        if before.password_hash != matched:  # For a user who has none yet, both are None.
            raise invalid("current_password", "That is not your current password.")
        users.save(tx, after := before._replace(password_hash=new_hash))
        sign_ins.shut_out(tx, name, but_session=session)
        throttle.forgive(tx, name)
        call.changed(user_change(before, after))
        return pb.ChangePasswordResponse()

    response = await call.once(request, "", pb.ChangePasswordResponse, change)
    call.node.authenticator.forget_all()
    return response


async def _hash_matching(call: Call, name: str, password: str, address: str = "") -> str | None:
    """The user's stored hash, if the password is theirs. An unknown name takes as long."""

    def begin(tx: Tx) -> str | None:
        throttle.charge(tx, name, address, call.node.clock.now())
        user = users.by_name(tx, name) if is_user_name(name) else None
        return user.password_hash if user and not user.disabled else None

    stored = await call.node.database.write(begin)
    return stored if await call.node.passwords.matches(stored, password) else None


def _open_session(
    call: Call, tx: Tx, request: Message, before: UserRow | None, user: UserRow
) -> pb.Session:
    now, its_secret = call.node.clock.now(), secret.fresh(secret.SESSION)
    users.save(tx, user := user._replace(signed_in_at=now))
    session = SessionRow(secret.digest_of(its_secret), user.name, now + SESSION_LIFETIME)
    sign_ins.add_session(tx, session)
    access = Access(user.name, grants_of(user.roles), user)
    audit.record(tx, access, request, [user_change(before, user)], now)
    view = user_view(access, user)
    return pb.Session(secret=its_secret, expires_at_us=session.expires_at, user=view)


def _require_person(access: Access) -> None:
    if not access.is_person:
        message = f"{access.name!r} is a token, not a user: it has no password and no session."
        raise wrong_state(message)
