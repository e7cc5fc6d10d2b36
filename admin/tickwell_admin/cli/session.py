"""Makes a command's client from the shared flags, and works out which app is meant."""

import re

import click

from tickwell.client import Client
from tickwell.connection.tls import Tls
from tickwell.errors import InvalidInput, NotFound
from tickwell.values.text import quoted, suggestion
from tickwell_admin.cli.flags import flag, shared_values, together

# Somebody at a terminal would rather hear soon that no node is there, unless they set --deadline.
_CONNECT_DEADLINE = "2s"

run_argument = together(
    click.argument("run", metavar="RUN"),
    flag("--key", of="run", metavar="KEY", help="Name the run by its key; RUN is then its job."),
)


def chosen_tls() -> Tls | None:
    shared = shared_values()
    parts = {part: shared[f"tls_{part}"] for part in ("ca", "cert", "key")}
    return Tls(**parts) if shared["tls"] or any(parts.values()) else None


def connect(app: str | None = None) -> Client:
    shared = shared_values()
    client = Client(
        app or shared.get("app"),
        url=shared["url"],
        token=shared["token"],
        tls=chosen_tls(),
        deadline=shared["deadline"] or "10s",
        connect_deadline=shared["deadline"] or _CONNECT_DEADLINE,
    )
    return click.get_current_context().with_resource(client)


def split_name(text: str) -> tuple[str | None, str]:
    """APP/NAME, or just NAME."""
    *app, name = re.split("[/:]", text, maxsplit=1)
    return next(iter(app), None), name


def connect_for_app(app: str | None, *, must_exist: bool = False) -> Client:
    """A client for the app that is named, or else for the only one that there is."""
    client = connect(app)
    if client.app and not must_exist:
        return client
    known = [each.name for each in client.apps()]
    if client.app is None and len(known) != 1:
        raise InvalidInput("Name the app, with --app APP or as APP/NAME.", field="app")
    if client.app and client.app not in known:
        advice = suggestion(client.app, known) or " `tickwell apps` lists them."
        raise NotFound(f"There is no app {quoted(client.app)}.{advice}", field="app")
    return client if client.app else connect(known[0])


def connect_for_job(text: str) -> tuple[Client, str]:
    """A client for the job's app, and the job's name. `text` is APP/JOB, or just JOB."""
    app, job = split_name(text)
    if app or shared_values().get("app"):
        return connect(app), job
    known = connect().jobs()
    apps = [each.app for each in known if job in (each.name, *each.former_names)]
    if not apps:
        advice = suggestion(job, {each.name for each in known}) or " `tickwell jobs` lists them."
        raise NotFound(f"No app has a job named {quoted(job)}.{advice}", field="job")
    if len(apps) > 1:
        choices = " or ".join(f"{app}/{job}" for app in apps[:5])
        raise InvalidInput(
            f"Several apps have the job {quoted(job)}. Write {choices}.", field="job"
        )
    return connect(apps[0]), job


def connect_for_run(run: str, key: str | None) -> tuple[Client, str]:
    """A client, and what its methods take as the run: an id, or beside a key, a job."""
    if key is not None:
        return connect_for_job(run)
    if not run.strip().isdecimal():
        raise InvalidInput(
            f"{quoted(run)} is not a run's id. Give an id, or a job and --key.", field="run"
        )
    return connect(), run
