"""The commands of `tickwell alerts` for rules."""

from typing import Any

import click

from tickwell.unique_names import new_request_id
from tickwell.v1 import alerts_pb2 as pb
from tickwell.values.durations import format_duration
from tickwell.values.instants import now_us
from tickwell.values.limits import PAGE
from tickwell.values.text import quoted, storable
from tickwell_admin.alert_terms import KIND_NAMES, KINDS, thresholds_of
from tickwell_admin.cli.flags import app_flags, client_flags, flag, request_id_flag, together
from tickwell_admin.cli.messages import as_json, shown_at
from tickwell_admin.cli.output import note, print_json, print_table, report, wants_json
from tickwell_admin.cli.quantities import microseconds
from tickwell_admin.cli.session import connect, connect_for_app, split_name
from tickwell_admin.paging import all_pages
from tickwell_admin.typed_lists import items_in

CLUSTER = "*"
_THRESHOLDS = {
    "running-long": "An attempt has run this long.",
    "succeed-within": "A tick's run has not succeeded this long after its time.",
    "behind": "A due run has waited this long.",
    "no-executor": "A due run has had no executor this long.",
    "skipping": "Tick after tick has been skipped this long.",
    "recovery": "How long all must be well before an alert closes.",
}

_scope = together(
    click.argument("scope", metavar="APP | APP/JOB | '*'", type=storable),
    request_id_flag,
    client_flags,
)


def _field(flag_name: str) -> str:
    return f"{flag_name.replace('-', '_')}_us"


def _thresholds(rule: pb.AlertRule) -> str:
    return " ".join(
        f"{name.removesuffix('_us').replace('_', '-')}={format_duration(value)}"
        for name, value in thresholds_of(rule)
    )


@click.command()
@app_flags
def rules() -> None:
    """List the rules. Without any, every kind of alert is on."""
    client = connect()
    request = pb.ListAlertRulesRequest(app=client.app or "", limit=PAGE)
    pages = list(all_pages(client, request, pb.ListAlertRulesResponse))
    found = [rule for page in pages for rule in page.rules]
    if wants_json():
        return print_json([as_json(rule) for rule in found])
    if found:
        print_table(
            [
                {
                    "for": f"{rule.app}/{rule.job}".rstrip("/") or CLUSTER,
                    "thresholds": _thresholds(rule),
                    "muted": " ".join(KIND_NAMES.get(kind, "?") for kind in rule.muted),
                    "until": shown_at(rule.muted_until_at_us),
                    "tells": " ".join([*rule.channels, *rule.emails]),
                }
                for rule in found
            ]
        )
    note(f"Where no rule says otherwise: {_thresholds(pages[0].defaults)}")


@click.command("set")
@together(
    *(
        flag(
            f"--{name}", _field(name), of="alert", metavar="TIME", callback=microseconds, help=text
        )
        for name, text in _THRESHOLDS.items()
    )
)
@flag("--channel", "channels", of="alert", multiple=True, metavar="NAME", help="Tell this channel.")
@flag("--email", "emails", of="alert", multiple=True, metavar="ADDRESS", help="Tell this address.")
@_scope
def set_rule(scope: str, request_id: str | None, **given: Any) -> None:
    """Change the rule of an app, a job or the whole cluster. 0, or '' for a list, unsets a part.

    \b
    Examples:
      tickwell alerts set shop/backup --succeed-within 3h --email dba@example.com
      tickwell alerts set shop --channel shop-chat --behind 15m
    """
    fields = {name: value for name, value in given.items() if value not in (None, ())}
    if not fields:
        raise click.UsageError("Give something to set.")
    for name in fields.keys() & {"channels", "emails"}:
        fields[name] = items_in(*map(storable, fields[name]))
    _put(scope, request_id, fields, f"Saved the rule of {scope}.")


@click.command()
@_scope
@click.argument("kinds", metavar="[KIND...]", nargs=-1)
@flag("--for", "length", of="mute", metavar="TIME", callback=microseconds, help="Only this long.")
def mute(scope: str, kinds: tuple[str, ...], length: int | None, request_id: str | None) -> None:
    """Tell nobody of these kinds of alert, or of any. It replaces what was muted there.

    \b
    Kinds: failing, running-long, overdue, skipping, behind, no-executor, clock-off, bad-schedule
    """
    names = [name.lower().replace("_", "-") for name in items_in(*kinds)] or list(KINDS)
    if unknown := set(names) - set(KINDS):
        raise click.BadParameter(f"{quoted(min(unknown))} is not one of {', '.join(KINDS)}.")
    until = 0 if length is None else now_us() + length
    fields = {"muted": [KINDS[name] for name in names], "muted_until_at_us": until}
    what = ", ".join(names) if kinds else "every alert"
    when = f"until {shown_at(until)}" if until else "until you unmute it"
    _put(scope, request_id, fields, f"Muted {what} of {scope}, {when}.")


@click.command()
@_scope
def unmute(scope: str, request_id: str | None) -> None:
    """Undo `mute`."""
    _put(scope, request_id, {"muted": [], "muted_until_at_us": 0}, f"Unmuted {scope}.")


@click.command()
@_scope
def reset(scope: str, request_id: str | None) -> None:
    """Delete a rule."""
    _put(scope, request_id, {}, f"Deleted the rule of {scope}.")


def _put(scope: str, request_id: str | None, fields: dict[str, Any], sentence: str) -> None:
    app, job = split_name(scope)
    if app is None:
        app, job = job, ""
    if not app:  # An unset variable must not mean the whole cluster.
        raise click.BadParameter("Name an app, APP/JOB, or '*' for the whole cluster.")
    whole_cluster = scope == CLUSTER
    client = connect() if whole_cluster else connect_for_app(app, must_exist=True)
    rule = pb.AlertRule(app="" if whole_cluster else app, job=job, **fields)
    request = pb.PutAlertRulesRequest(
        request_id=request_id or new_request_id(), rules=[rule], fields=list(fields)
    )
    report(as_json(client.call(request, pb.PutAlertRulesResponse)), sentence)


COMMANDS = (rules, set_rule, mute, unmute, reset)
