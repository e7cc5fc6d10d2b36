"""Make, list, change and delete users. An app's administrator does so within that app."""

from collections.abc import Mapping

from tickwell.v1 import accounts_pb2 as pb
from tickwell.values.grants import EVERY_APP
from tickwell.values.text import storable
from tickwell_scheduler.accounts import links, secret
from tickwell_scheduler.accounts.roles import (
    check_roles,
    grants_of,
    is_user_name,
    plain_name,
    user_name,
)
from tickwell_scheduler.api.audit import Change
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.checks import bad_cursor, page_size
from tickwell_scheduler.api.finding import check_app
from tickwell_scheduler.api.user_views import (
    check_free,
    find_user,
    require_manageable,
    role_change,
    sole_app,
    user_change,
    user_view,
)
from tickwell_scheduler.refusal import invalid, wrong_state
from tickwell_scheduler.store import sign_ins, users
from tickwell_scheduler.store.tx import Tx
from tickwell_scheduler.store.users import UserRow


async def create_user(call: Call, request: pb.CreateUserRequest) -> pb.CreateUserResponse:
    name = _checked(call, request.name, request.roles)
    roles: dict[str, int] = {app: role for app, role in request.roles.items() if role}
    if not (roles or call.access.is_admin):
        raise invalid("roles", "Give the user a role in one of your apps.")

    def create(tx: Tx) -> pb.CreateUserResponse:
        users.lock(tx)
        check_free(tx, name)
        users.save(tx, user := UserRow(name, roles, call.node.clock.now()))
        call.changed(user_change(None, user))
        link = _seeded_link(call, tx, name, pb.LINK_KIND_SET_PASSWORD)
        return pb.CreateUserResponse(user=user_view(call.access, user), link=link)

    response = await call.once(request, "", pb.CreateUserResponse, create)
    _reveal(call, response.link)
    return response


async def get_user(call: Call, request: pb.GetUserRequest) -> pb.GetUserResponse:
    name = _checked(call, request.name)
    user = await call.node.database.read(lambda tx: find_user(tx, call.access, name))
    return pb.GetUserResponse(user=user_view(call.access, user))


async def list_users(call: Call, request: pb.ListUsersRequest) -> pb.ListUsersResponse:
    call.access.require_admin_somewhere()
    apps = None if call.access.is_admin else call.access.apps("admin")
    if request.app:
        check_app(call.access, "admin", request.app)
        apps = [request.app]
    limit, after = page_size("limit", request.limit), request.cursor
    if after and not is_user_name(after):
        raise bad_cursor(after)
    part = storable(plain_name(request.name_contains))
    found = await call.node.database.read(lambda tx: users.page(tx, apps, part, after, limit + 1))
    return pb.ListUsersResponse(
        users=[user_view(call.access, user) for user in found[:limit]],
        next_cursor=found[limit - 1].name if len(found) > limit else "",
    )


async def update_user(call: Call, request: pb.UpdateUserRequest) -> pb.UpdateUserResponse:
    name = _checked(call, request.name, request.roles)

    def update(tx: Tx) -> pb.UpdateUserResponse:
        users.lock(tx)
        old = new = find_user(tx, call.access, name, stranger_too=any(request.roles.values()))
        if request.HasField("disabled") and request.disabled != old.disabled:
            require_manageable(call.access, old)
            new = old._replace(disabled=int(request.disabled))
            sign_ins.shut_out(tx, name)
        call.changed(user_change(old, new))
        roles = {app: role for app, role in {**old.roles, **request.roles}.items() if role}
        check_roles(roles)
        for app in sorted(request.roles):
            call.changed(role_change(name, app, old.roles.get(app), roles.get(app)))
        users.save(tx, new := new._replace(roles=roles))
        _keep_an_administrator(tx, old)
        return pb.UpdateUserResponse(user=user_view(call.access, new))

    response = await call.once(request, "", pb.UpdateUserResponse, update)
    call.node.authenticator.forget_all()
    return response


async def delete_user(call: Call, request: pb.DeleteUserRequest) -> pb.DeleteUserResponse:
    name = _checked(call, request.name)

    def delete(tx: Tx) -> pb.DeleteUserResponse:
        users.lock(tx)
        require_manageable(call.access, user := find_user(tx, call.access, name))
        users.remove(tx, name)
        sign_ins.shut_out(tx, name)
        _keep_an_administrator(tx, user)
        call.changed(user_change(user, None))
        return pb.DeleteUserResponse()

    response = await call.once(request, "", pb.DeleteUserResponse, delete)
    call.node.authenticator.forget_all()
    return response


async def create_link(call: Call, request: pb.CreateLinkRequest) -> pb.CreateLinkResponse:
    name, kind = _checked(call, request.name), request.kind or pb.LINK_KIND_SET_PASSWORD
    if kind not in (pb.LINK_KIND_SET_PASSWORD, pb.LINK_KIND_SIGN_IN):
        raise invalid("kind", "Ask for a link that sets a password, or one that signs in.")
    if kind == pb.LINK_KIND_SIGN_IN:
        call.access.require_admin()  # Unlike a new password, its use would go unnoticed.

    def create(tx: Tx) -> pb.CreateLinkResponse:
        users.lock(tx)
        require_manageable(call.access, user := find_user(tx, call.access, name))
        if user.disabled:
            message = f"{name!r} is disabled. Enable them first."
            raise wrong_state(message)
        link = _seeded_link(call, tx, name, kind)
        made = pb.Link(kind=kind, expires_at_us=link.expires_at_us)
        call.changed(Change(sole_app(grants_of(user.roles)), f"user:{name}", after=made))
        return pb.CreateLinkResponse(link=link)

    response = await call.once(request, "", pb.CreateLinkResponse, create)
    _reveal(call, response.link)
    return response


def _checked(call: Call, name: str, roles: Mapping[str, int] | None = None) -> str:
    call.access.require_admin_somewhere()
    check_roles(roles or {})
    for app in roles or ():
        call.access.require("admin", app)
    return user_name(name)


def _keep_an_administrator(tx: Tx, changed: UserRow) -> None:
    """After a change. One who has never signed in does not count: their link may be lost."""
    was_one = changed.roles.get(EVERY_APP) == pb.ROLE_ADMIN and not changed.disabled
    if (
        was_one
        and changed.signed_in_at
        and not any(u.signed_in_at for u in users.administrators(tx))
    ):
        raise wrong_state(
            f"{changed.name!r} is the last administrator. Make another, and have them sign in.",
        )


def _seeded_link(call: Call, tx: Tx, name: str, kind: pb.LinkKind.ValueType) -> pb.Link:
    """In place of its secret it has the seed, which a receipt may hold."""
    seed = secret.fresh()
    its_secret = secret.derived(secret.LINK, seed, call.secret)
    link = links.issue(tx, its_secret, kind, name, call.access.grants, call.node.clock.now())
    link.secret = seed
    return link


def _reveal(call: Call, link: pb.Link) -> None:
    link.secret = secret.derived(secret.LINK, link.secret, call.secret)
    link.url = links.url_of(link.secret, call.node.settings.console_url)
