"""A user's name, and the grants that their roles stand for. Pure."""

import re
import unicodedata
from collections.abc import Mapping

from tickwell.v1.accounts_pb2 import ROLE_ADMIN, ROLE_OPERATOR, ROLE_VIEWER, Role
from tickwell.values import limits
from tickwell.values.grants import ADMIN, EVERY_APP
from tickwell.values.names import name_problem
from tickwell.values.text import quoted
from tickwell_scheduler.refusal import invalid, refuse_if

MOST_ROLES = 200
_ACTIONS: dict[int, str] = {ROLE_VIEWER: "view", ROLE_OPERATOR: "operate", ROLE_ADMIN: "admin"}
_USER_NAME = re.compile(r"\w[\w.\-@+]*")


def plain_name(typed: str) -> str:
    """One spelling for a name typed with capitals, spaces around it, or full-width letters."""
    return unicodedata.normalize("NFKC", typed[: 10 * limits.NAME_LENGTH]).strip().lower()


def is_user_name(name: str) -> bool:
    return len(name) <= limits.NAME_LENGTH and _USER_NAME.fullmatch(name) is not None


def user_name(typed: str) -> str:
    if not (name := plain_name(typed)):
        raise invalid("name", "name is empty. Give a name, or an e-mail address.")
    if not is_user_name(name):
        raise invalid(
            "name",
            f"name {quoted(typed)} is not a valid name for a user. Use up to "
            f"{limits.NAME_LENGTH} letters, digits and '_', and after the first also '.-@+'.",
        )
    return name


def check_roles(roles: Mapping[str, int]) -> None:
    if len(roles) > MOST_ROLES:
        raise invalid("roles", f"A user can have {MOST_ROLES} roles. Give one for every app ('*').")
    for app, role in roles.items():
        if app != EVERY_APP:
            refuse_if("roles", name_problem("app", app))
        if role not in Role.values():
            raise invalid("roles", f"{role} is not the number of a role.")


def grants_of(roles: Mapping[str, int]) -> list[str]:
    known = (f"{app}:{_ACTIONS[role]}" for app, role in sorted(roles.items()) if role in _ACTIONS)
    return [ADMIN if grant == f"{EVERY_APP}:{ADMIN}" else grant for grant in known]
