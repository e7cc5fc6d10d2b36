"""`tickwell tokens`."""

import click

from tickwell_admin.cli import times
from tickwell_admin.cli.flags import client_flags, request_id_flag
from tickwell_admin.cli.listing_group import ListingGroup
from tickwell_admin.cli.output import note, print_json, print_table, report, say, wants_json
from tickwell_admin.cli.session import connect
from tickwell_admin.typed_lists import items_in


@click.group(cls=ListingGroup)
def tokens() -> None:
    """Create, list and revoke tokens. With no command, list them."""


@tokens.command("list")
@client_flags
def list_tokens() -> None:
    """List the tokens, without their secrets."""
    found = connect().tokens()
    if wants_json():
        return print_json(found)
    if not found:
        return note("No tokens.")
    print_table(
        [
            {
                "name": token.name,
                "grants": " ".join(token.grants),
                "created": times.shown(token.created_at),
                "revoked": times.shown(token.revoked_at),
            }
            for token in found
        ]
    )


@tokens.command()
@click.argument("name")
@click.argument("grants", metavar="GRANT...", nargs=-1, required=True)
@request_id_flag
@client_flags
def create(name: str, grants: tuple[str, ...], request_id: str | None) -> None:
    """Make a token, and print its secret this once.

    \b
    Grants:
      APP:view          read jobs, runs and logs
      APP:submit[:JOB]  also submit, trigger, cancel, reschedule and retry
      APP:execute       submit, and connect as an executor
      APP:operate       submit, and manage the app's jobs and calendars
      APP:admin         all of those, and the app's scripts, tokens and users
      admin             everything, in every app
    '*' in place of APP stands for every app.

    \b
    Example:
      export TICKWELL_TOKEN=$(tickwell tokens create checkout shop:submit)
    """
    token = connect().create_token(name, items_in(*grants), request_id=request_id)
    if wants_json():
        return print_json(token)
    note(f"Made the token {token.name} ({' '.join(token.grants)}). Its secret is shown only now:")
    say(token.secret)


@tokens.command()
@click.argument("name")
@request_id_flag
@client_flags
def revoke(name: str, request_id: str | None) -> None:
    """Make a token stop working, within seconds."""
    token = connect().revoke_token(name, request_id=request_id)
    report(token, f"Revoked the token {token.name}.")
