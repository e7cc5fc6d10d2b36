"""`tickwell users`."""

import re
from typing import Any

import click

from tickwell.client import UserInfo, UserLink
from tickwell.values.grants import EVERY_APP
from tickwell_admin.cli import times
from tickwell_admin.cli.flags import app_flags, client_flags, flag, request_id_flag, together
from tickwell_admin.cli.listing_group import ListingGroup
from tickwell_admin.cli.output import note, print_json, print_table, report, say, wants_json
from tickwell_admin.cli.session import connect
from tickwell_admin.typed_lists import items_in

_about_a_user = together(click.argument("name"), request_id_flag, client_flags)


def _roles(_context: click.Context, _flag: click.Parameter, texts: list[str]) -> dict[str, Any]:
    """From `shop:operator`, or `admin` for every app. `none` takes a role away."""
    roles: dict[str, str | None] = {}
    for text in items_in(*texts):
        *app, role = re.split("[:=/]", text, maxsplit=1)
        roles[app[0] if app else EVERY_APP] = None if role.lower() == "none" else role.lower()
    return roles


@click.group(cls=ListingGroup)
def users() -> None:
    """Manage who can sign in to the console. With no command, list them.

    \b
    A ROLE is APP:viewer, APP:operator or APP:admin. Without APP: it holds in every app.
      viewer    reads jobs, runs and logs
      operator  also runs, cancels, retries, pauses and edits
      admin     also manages scripts, tokens and users
    """


@users.command("list")
@app_flags
def list_users() -> None:
    """List the users and their roles."""
    found = connect().users()
    if wants_json():
        return print_json(found)
    if not found:
        return note("No users. To make an administrator: tickwell users create NAME admin")
    print_table(
        [
            {
                "name": user.name,
                "roles": _roles_text(user),
                "state": "disabled" if user.disabled else "active" if user.signed_in_at else "new",
                "signed in": times.shown(user.signed_in_at),
            }
            for user in found
        ]
    )


@users.command()
@_about_a_user
@click.argument("roles", metavar="ROLE...", nargs=-1, required=True, callback=_roles)
def create(name: str, roles: dict[str, Any], request_id: str | None) -> None:
    """Make a user, and print the link with which they set a password.

    \b
    Examples:
      tickwell users create ann@example.com admin
      tickwell users create bo shop:operator billing:viewer
    """
    _print_link(connect().create_user(name, roles, request_id=request_id), "set a password")


@users.command("set")
@_about_a_user
@click.argument("roles", metavar="ROLE...", nargs=-1, required=True, callback=_roles)
def set_roles(name: str, roles: dict[str, Any], request_id: str | None) -> None:
    """Give roles, or with APP:none take one away. Other apps' roles stay."""
    user = connect().update_user(name, roles=roles, request_id=request_id)
    report(user, f"{user.name} now has {_roles_text(user) or 'no role'}.")


@users.command()
@_about_a_user
@flag("--sign-in", is_flag=True, help="Only sign them in, and leave the password alone.")
def link(name: str, sign_in: bool, request_id: str | None) -> None:
    """Print a one-time link, for a user who has forgotten their password."""
    made = connect().create_link(name, sign_in_only=sign_in, request_id=request_id)
    _print_link(made, "sign in" if sign_in else "set a password")


@users.command()
@_about_a_user
def disable(name: str, request_id: str | None) -> None:
    """Sign a user out, within seconds, and keep them out."""
    user = connect().update_user(name, disabled=True, request_id=request_id)
    report(user, f"Disabled {user.name}. Tokens that they made still work.")


@users.command()
@_about_a_user
def enable(name: str, request_id: str | None) -> None:
    """Let a disabled user sign in again."""
    user = connect().update_user(name, disabled=False, request_id=request_id)
    report(user, f"Enabled {user.name}.")


@users.command()
@_about_a_user
def delete(name: str, request_id: str | None) -> None:
    """Delete a user. What they did stays in the audit trail."""
    connect().delete_user(name, request_id=request_id)
    report({"deleted": name}, f"Deleted {name}. Tokens that they made still work.")


def _roles_text(user: UserInfo) -> str:
    return " ".join(f"{app}:{role}".removeprefix("*:") for app, role in user.roles.items())


def _print_link(made: UserLink, purpose: str) -> None:
    if wants_json():
        return print_json(made)
    note(f"With this link {made.user} can {purpose}, once, until {times.shown(made.expires_at)}:")
    say(made.url)
    if made.url.startswith("/"):
        note("Put the console's address before it. To have that done, give nodes --console-url.")
