"""`tickwell migrate`: for sites where services may not change a schema."""

import click

from tickwell_admin.cli.flags import flag
from tickwell_scheduler.settings import StartupError
lazy from tickwell_scheduler.store.migration import migrate_database, migration_sql


@click.command()
@flag("--db", required=True, metavar="URL", help="A sqlite:///, postgresql:// or mysql:// URL.")
@flag("--sql", is_flag=True, help="Print the statements instead of running them.")
def migrate(db: str, sql: bool) -> None:
    """Bring a database's schema up to date.

    A node does this by itself when it starts, unless it is given --no-migrate.
    """
    try:
        click.echo(migration_sql(db) if sql else migrate_database(db))
    except StartupError as error:
        raise click.ClickException(str(error)) from None
