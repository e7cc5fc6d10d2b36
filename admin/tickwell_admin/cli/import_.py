"""`tickwell import`."""

from collections.abc import Mapping

import click

from tickwell.client import Client
from tickwell.errors import InvalidInput, Unavailable
from tickwell.options.values import pairs
from tickwell_admin.cli.flags import app_flags, client_flags, dry_run_flag, flag, together
from tickwell_admin.cli.import_views import print_report, print_switch, progress_bar
from tickwell_admin.cli.session import connect
from tickwell_admin.cli.user_files import read_text
from tickwell_admin.crontab.ownership import report_unowned
from tickwell_admin.crontab.planning import Crontab, plan_crontab
from tickwell_admin.importing.edits import Choices
from tickwell_admin.importing.plan import Plan
from tickwell_admin.importing.report import Report
from tickwell_admin.importing.switching import imported_from, set_paused
from tickwell_admin.importing.transfer import transfer
lazy from tickwell_admin.xxl_job.importer.planning import plan_xxl_job
lazy from tickwell_admin.xxl_job.importer.source import read_source
lazy from tickwell_admin.xxl_job.importer.users import add_users

_import_flags = together(
    dry_run_flag,
    flag("--start", of="import", is_flag=True, help="Do not pause the jobs that this makes."),
    flag("--overwrite", of="import", is_flag=True, help="Also undo edits made in Tickwell."),
    flag("--all", "in_full", of="import", is_flag=True, help="List everything, however long."),
)


@click.group("import")
def import_() -> None:
    """Bring jobs over from a crontab or from XXL-JOB.

    They start paused, and importing again makes no duplicates. Once the old system has stopped,
    `tickwell import resume` starts them all.
    """


@import_.command()
@click.argument("path", metavar="FILE")
@flag("--zone", of="import", default="", metavar="ZONE", help="That of the machine that ran it.")
@click.option(
    "--system/--no-system",
    default=None,
    envvar="TICKWELL_IMPORT_SYSTEM",
    help="Whether it has a user column, where the file does not show that.",
)
@flag("--busybox", of="import", is_flag=True, help="Read it as BusyBox does, as on Alpine.")
@flag("--label", of="import", multiple=True, metavar="K=V", help="Use only executors with this.")
@flag("--name", of="import", metavar="NAME", help="What to know it by.  [default: the file's]")
@_import_flags
@app_flags
def crontab(
    path: str,
    zone: str,
    system: bool | None,
    busybox: bool,
    label: tuple[str, ...],
    name: str | None,
    **flags: bool,
) -> None:
    """Make a command job of each entry of a crontab; - is standard input.

    The jobs go to the app `crontab`, or to --app. An executor with --allow-scripts runs them.

    \b
    Examples:
      tickwell import crontab /etc/crontab --app web1 --zone Europe/Berlin --dry-run
      crontab -l | tickwell import crontab - --name deploy --app web1 --zone UTC
    """
    client, report = connect(), Report()
    labels = pairs("label", label)
    zone = _canonical(client, zone) if zone else ""
    source = Crontab(path, client.app or "crontab", name, zone, labels, system, busybox)
    plan = plan_crontab(read_text(path), source, report)
    _require_zones(client, plan)
    _transfer(client, plan, report, flags)
    report_unowned(client, plan, report)
    _finish(plan, report, flags)


@import_.command("xxl-job")
@flag("--from", "database", of="import", required=True, metavar="URL", help="XXL-JOB's database.")
@flag("--zone", of="import", required=True, metavar="ZONE", help="That of XXL-JOB's admin.")
@flag("--group", of="import", multiple=True, metavar="APP_NAME", help="Only this. Repeatable.")
@flag("--no-users", of="import", is_flag=True, help="Leave the users out.")
@_import_flags
@client_flags
def xxl_job(
    database: str, zone: str, group: tuple[str, ...], no_users: bool, **flags: bool
) -> None:
    """Import XXL-JOB's groups, jobs, scripts, alarm addresses and users. It only reads them.

    Each group becomes an app. The URL is safer in TICKWELL_IMPORT_FROM.

    \b
    Example:
      tickwell import xxl-job --from mysql://reader:secret@db/xxl_job --zone Asia/Shanghai
    """
    client, report = connect(), Report()
    zone = _canonical(client, zone)
    source = read_source(database)
    plan = plan_xxl_job(client, source, zone, group, report)
    _transfer(client, plan, report, flags)
    try:
        if not no_users:
            add_users(client, source, plan.apps, report, dry_run=flags["dry_run"])
    except BaseException:
        print_report(plan, report, **flags)  # A link is shown only once.
        raise
    _finish(plan, report, flags)


_switch_flags = together(click.argument("source", required=False), dry_run_flag, app_flags)


@import_.command()
@_switch_flags
def resume(source: str | None, dry_run: bool) -> None:
    """Cut over: resume every imported job that its source was running.

    SOURCE narrows it: xxl-job, crontab, or crontab:NAME. So does --app.
    """
    _switch(source, paused=False, dry_run=dry_run)


@import_.command()
@_switch_flags
def pause(source: str | None, dry_run: bool) -> None:
    """Go back: pause every imported job.

    SOURCE narrows it: xxl-job, crontab, or crontab:NAME. So does --app.
    """
    _switch(source, paused=True, dry_run=dry_run)


def _switch(source: str | None, *, paused: bool, dry_run: bool) -> None:
    client = connect()
    imported = imported_from(client, source)
    jobs = [each for each in imported if paused or not each.mark.stopped]
    with progress_bar(len(jobs)) as progress:
        changed = set_paused(client, jobs, paused, dry_run=dry_run, progress=progress)
    print_switch(changed, imported, paused=paused, dry_run=dry_run)


def _transfer(client: Client, plan: Plan, report: Report, flags: Mapping[str, bool]) -> None:
    choices = Choices(flags["dry_run"], flags["start"], flags["overwrite"])
    with progress_bar(len(plan.jobs)) as progress:
        try:
            transfer(client, plan, report, choices, progress)
        except Unavailable as error:
            raise Unavailable(f"{error} Run the import again: it makes no duplicates.") from None


def _finish(plan: Plan, report: Report, flags: Mapping[str, bool]) -> None:
    print_report(plan, report, **flags)
    if not report.is_whole:
        raise click.exceptions.Exit(1)


def _canonical(client: Client, zone: str) -> str:
    """The node's spelling. A zone that it refuses must not fail each job in turn."""
    return client.preview("0 0 * * *", zone=zone, count=1).zone or zone


def _require_zones(client: Client, plan: Plan) -> None:
    places: dict[str, str] = {}
    for job in plan.jobs:
        if job.definition.schedule.cron and not job.definition.schedule.zone:
            places.setdefault(job.definition.schedule.cron, job.place)
    for cron, place in places.items():
        try:
            client.preview(cron, count=1)
        except InvalidInput as refusal:
            if refusal.field == "zone":
                raise InvalidInput(
                    f"{place}: when `{cron}` ticks depends on the zone, which is never guessed. "
                    "Give --zone, as `timedatectl` shows it on the machine that ran the crontab."
                ) from None
