"""`tickwell xxl-bridge`: serves XXL-JOB's executors, unchanged."""

import ipaddress
import logging
from typing import Any

import click

from tickwell.connection.settings import Settings
from tickwell.values.instants import DAY, SECOND
from tickwell.values.text import quoted
from tickwell_admin.cli.addresses import to_listen_on
from tickwell_admin.cli.flags import connection_flags, flag, shared_values
from tickwell_admin.cli.process_log import log_flags, start_logging
from tickwell_admin.cli.quantities import microseconds
from tickwell_admin.cli.session import chosen_tls
from tickwell_admin.xxl_job.bridge.addresses import Network, executor_url
from tickwell_admin.xxl_job.bridge.settings import BridgeSettings, Tokens
lazy from tickwell_admin.xxl_job.bridge.process import run_bridge

_PUBLISHED_TOKEN = "default_token"


def _seconds(context: click.Context, parameter: click.Parameter, text: str) -> float:
    if not SECOND <= (length := microseconds(context, parameter, text) or 0) <= DAY:
        raise click.BadParameter(f"{quoted(text)} is out of range. Use a second to a day.")
    return length / SECOND


def _token(_context: click.Context, _flag: click.Parameter, text: str) -> str:
    if not (text.isascii() and text.strip().isprintable()):
        raise click.BadParameter("a token travels in a header, so it must be printable ASCII.")
    return text.strip()


def _pair(text: str, form: str) -> tuple[str, str]:
    app, _, value = (part.strip() for part in text.partition("="))
    if not (app and value and app.isprintable()):
        raise click.BadParameter(f"write it as {form}.")
    return app, value


def _app_tokens(context: click.Context, given: click.Parameter, texts: list[str]) -> dict[str, str]:
    pairs = (_pair(text, "APP=TOKEN") for text in texts)
    return {app: _token(context, given, token) for app, token in pairs}


def _listed(_: click.Context, _flag: click.Parameter, texts: list[str]) -> list[tuple[str, str]]:
    pairs = (_pair(text, "APP=URL") for text in texts)
    try:
        return [(app, executor_url(url)) for app, urls in pairs for url in urls.split(",") if url]
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _networks(_context: click.Context, _flag: click.Parameter, texts: list[str]) -> list[Network]:
    try:
        parts = (part.strip() for text in texts for part in text.split(","))
        return [ipaddress.ip_network(part, strict=False) for part in parts if part]
    except ValueError as error:
        raise click.BadParameter(f"{error}. Write one such as 10.0.0.0/8.") from None


@click.command("xxl-bridge")
@flag(
    "--listen",
    metavar="H:P",
    default="127.0.0.1:8080",
    show_default=True,
    callback=lambda _context, _flag, text: to_listen_on(text, 8080),
    help="Where executors find their admin; :8080 is all interfaces.",
)
@flag(
    "--access-token",
    metavar="TOKEN",
    default="",
    callback=_token,
    help="XXL-JOB's access token; safer in TICKWELL_ACCESS_TOKEN.",
)
@flag(
    "--app-token",
    metavar="APP=TOKEN",
    multiple=True,
    callback=_app_tokens,
    help="An app's own access token, in place of that.",
)
@flag(
    "--executor",
    "listed",
    metavar="APP=URL,...",
    multiple=True,
    callback=_listed,
    help="Serve these executors, registered or not, and none of the app's others.",
)
@flag(
    "--network",
    "networks",
    metavar="CIDR,...",
    multiple=True,
    callback=_networks,
    help="Let executors register only addresses within these.",
)
@flag(
    "--slots",
    type=click.IntRange(1, 10_000),
    default=100,
    show_default=True,
    help="The most runs at once on each executor.",
)
@flag("--allow-stock-handlers", is_flag=True, help="Run commandJobHandler and httpJobHandler.")
@flag(
    "--lost-after",
    metavar="TIME",
    default="70s",
    show_default=True,
    callback=_seconds,
    help="How long to await the result of a run that its executor no longer has.",
)
@flag(
    "--grace",
    metavar="TIME",
    default="5m",
    show_default=True,
    callback=_seconds,
    help="How long the cluster keeps running attempts while no bridge is up.",
)
@flag(
    "--call-timeout",
    metavar="TIME",
    default="5s",
    show_default=True,
    callback=_seconds,
    help="How long to wait for an executor to answer.",
)
@log_flags
@connection_flags
def xxl_bridge(
    access_token: str, app_token: dict[str, str], log_level: str, log_format: str, **flags: Any
) -> None:
    """Stand in for XXL-JOB's admin, so that its executors run Tickwell's jobs.

    Its own --token needs the grant APP:execute for each app that it serves.

    \b
    Example:
      tickwell xxl-bridge --listen :8080 --access-token "$XXL_JOB_ACCESS_TOKEN"
    """
    if not (access_token or app_token):
        raise click.UsageError("Give --access-token, the one that the executors are set up with.")
    tokens = Tokens(access_token, app_token)
    for app, _ in flags["listed"]:
        if not tokens.of(app):
            raise click.UsageError(f"--executor names {quoted(app)}, which has no access token.")
    shared = shared_values()
    connection = Settings.resolve(shared["url"], shared["token"], chosen_tls())
    start_logging(log_level, log_format)
    if _PUBLISHED_TOKEN in (access_token, *app_token.values()):
        logging.getLogger("tickwell.xxl_bridge").warning(
            "Everyone knows XXL-JOB's default token, and it lets them run code on its executors."
        )
    run_bridge(BridgeSettings(tokens=tokens, **flags), connection)
