"""Finds users, and shows as much of them as a caller may see."""

from collections.abc import Iterable

from grpc import StatusCode

from tickwell.v1 import accounts_pb2 as pb
from tickwell.values.enums import EnumWords
from tickwell.values.grants import EVERY_APP, parts_of
from tickwell_scheduler.accounts.roles import grants_of
from tickwell_scheduler.api.audit import Change, State
from tickwell_scheduler.api.grants import Access
from tickwell_scheduler.refusal import Refusal, already_exists, not_found
from tickwell_scheduler.store import users
from tickwell_scheduler.store.tx import Tx
from tickwell_scheduler.store.users import UserRow

_ROLES = EnumWords(pb.Role)


def user_view(access: Access, user: UserRow) -> pb.User:
    oneself = access.is_person and access.name == user.name
    return pb.User(
        name=user.name,
        roles={
            app: pb.Role.ValueType(role)
            for app, role in user.roles.items()
            if oneself or access.allows("admin", app)
        },
        disabled=bool(user.disabled),
        has_password=user.password_hash is not None,
        created_at_us=user.created_at,
        signed_in_at_us=user.signed_in_at,
        manageable=access.administers(grants_of(user.roles)),
    )


def find_user(tx: Tx, access: Access, name: str, *, stranger_too: bool = False) -> UserRow:
    """A stranger has no role in any of the caller's apps."""
    user = users.by_name(tx, name)
    if user is None or not (stranger_too or access.is_admin or user_view(access, user).roles):
        where = "" if stranger_too or access.is_admin else " in your apps"
        raise not_found("name", f"There is no user named {name!r}{where}.")
    return user


def require_manageable(access: Access, user: UserRow) -> None:
    if not access.administers(grants_of(user.roles)):
        raise Refusal(
            StatusCode.PERMISSION_DENIED,
            f"{user.name!r} has roles beyond your apps, so you can change only their roles in "
            "yours. Ask an administrator of the whole cluster.",
        )


def check_free(tx: Tx, name: str) -> None:
    if users.by_name(tx, name):
        message = f"A user named {name!r} exists. Give them a role, or choose another name."
        raise already_exists("name", message)


def sole_app(grants: Iterable[str]) -> str:
    """The app whose administrators may read of a credential in the audit trail, if there is one."""
    apps = {parts_of(grant)[0] for grant in grants}
    return apps.pop() if len(apps) == 1 and EVERY_APP not in apps else ""


def user_change(before: UserRow | None, after: UserRow | None) -> Change:
    both = [user for user in (before, after) if user]
    app = sole_app(grant for user in both for grant in grants_of(user.roles))
    return Change(app, f"user:{both[0].name}", _state(before, None), _state(after, before))


def role_change(name: str, app: str, before: int | None, after: int | None) -> Change:
    old, new = ({"roles": {app: _ROLES[role]} if role else {}} for role in (before, after))
    return Change("" if app == EVERY_APP else app, f"user:{name}", old, new)


def _state(user: UserRow | None, earlier: UserRow | None) -> State:
    if user is None:
        return None
    replaced = earlier and earlier.password_hash not in (None, user.password_hash)
    return {
        "roles": {app: _ROLES[role] for app, role in user.roles.items()},
        "disabled": bool(user.disabled),
        "password": "changed" if replaced else "set" if user.password_hash else None,
        "signed_in_at_us": user.signed_in_at or None,
    }
