"""Makes XXL-JOB's users, each with a link for a new password. Their hashes are never read."""

from collections.abc import Collection, Mapping

from tickwell.client import Client
from tickwell.errors import InvalidInput, NotFound
from tickwell.unique_names import new_request_id
from tickwell.v1 import accounts_pb2 as accounts
from tickwell_admin.importing.report import Kind, Remark, Report
from tickwell_admin.xxl_job.importer.source import Source, User
from tickwell_admin.xxl_job.names import app_name_for

Roles = dict[str, "accounts.Role.ValueType"]

_ADMINISTRATOR = 1

_REFUSED = Remark(Kind.LEFT_OUT, "The node refused these users.")
_PRESENT = Remark(
    Kind.ADVICE,
    "These users exist already, with fewer rights than in XXL-JOB. They were left as they are.",
)
_NO_GROUP = Remark(Kind.LEFT_OUT, "These users had rights in a group that no longer exists.")
_OPERATORS = Remark(
    Kind.CHANGED, "These are operators of their apps. Only an administrator may edit a script."
)


def add_users(
    client: Client, source: Source, apps: Collection[str], report: Report, *, dry_run: bool
) -> None:
    by_group = {str(group.id): app_name_for(group.app_name) for group in source.groups}
    for user in source.users:
        name, place = "-".join(user.username.lower().split()), f"user {user.username}"
        roles = _roles(user, by_group, report)
        if roles and roles.keys().isdisjoint(["*", *apps]):
            continue  # Their groups are not being imported this time.
        try:
            if present := _find(client, name):
                if missing := _lacking(present, roles):
                    report.add(_PRESENT, place, ", ".join(missing))
                continue
            report.users[name] = "" if dry_run else _create(client, name, roles)
        except InvalidInput as refusal:
            report.add(_REFUSED, place, str(refusal))
        else:
            if accounts.ROLE_OPERATOR in roles.values():
                report.add(_OPERATORS, place)


def _roles(user: User, apps: Mapping[str, str], report: Report) -> Roles:
    if user.role == _ADMINISTRATOR:
        return {"*": accounts.ROLE_ADMIN}
    groups = user.permission.replace(",", " ").split()
    if gone := [group for group in groups if group not in apps]:
        report.add(_NO_GROUP, f"user {user.username}", f"group {', '.join(gone)}")
    return {apps[group]: accounts.ROLE_OPERATOR for group in groups if group in apps}


def _lacking(user: accounts.User, roles: Roles) -> list[str]:
    everywhere = user.roles.get("*", 0)
    return [app for app, role in roles.items() if max(user.roles.get(app, 0), everywhere) < role]


def _find(client: Client, name: str) -> accounts.User | None:
    try:
        return client.call(accounts.GetUserRequest(name=name), accounts.GetUserResponse).user
    except NotFound:
        return None


def _create(client: Client, name: str, roles: Roles) -> str:
    request = accounts.CreateUserRequest(request_id=new_request_id(), name=name, roles=roles)
    return client.call(request, accounts.CreateUserResponse).link.url
