"""Carries over who is told when a job fails."""

import re

from tickwell.client import Client
from tickwell.unique_names import new_request_id
from tickwell.v1 import alerts_pb2 as alerts
from tickwell.values import limits
from tickwell_admin.importing.report import Kind, Remark, Report
from tickwell_admin.paging import all_pages
from tickwell_admin.typed_lists import items_in

_ADDRESS = re.compile(r"[\w.+'-]+@[\w-]+(?:\.[\w-]+)+")

_NO_ADDRESS = Remark(Kind.LEFT_OUT, "These are not e-mail addresses, so they get no alerts.")
_TOO_MANY = Remark(Kind.LEFT_OUT, f"A job's alerts go to {limits.ALERT_EMAILS} addresses at most.")
_NO_CHANNEL = Remark(
    Kind.ADVICE,
    "No alert is mailed until there is an e-mail channel: `tickwell alerts add-channel`.",
)


def read_addresses(text: str, place: str, report: Report) -> list[str]:
    """From a list with commas between, or whatever else people have put there."""
    words = list(dict.fromkeys(items_in(*re.split("[<>]", text))))
    addresses = [word for word in words if len(word) <= 254 and _ADDRESS.fullmatch(word)]
    if others := [word for word in words if word not in addresses]:
        report.add(_NO_ADDRESS, place, " ".join(others))
    return addresses


def add_recipients(client: Client, report: Report, *, dry_run: bool) -> None:
    """Addresses that were added in Tickwell stay."""
    jobs = [job for job in report.jobs if job.emails]
    if not jobs:
        return
    present, rules = _present(client), []
    for job in jobs:
        before = present.get((job.app, job.name), [])
        emails = list(dict.fromkeys([*before, *job.emails]))
        if beyond := emails[limits.ALERT_EMAILS :]:
            report.add(_TOO_MANY, job.place, " ".join(beyond))
        if (emails := emails[: limits.ALERT_EMAILS]) != before and not dry_run:
            rules.append(alerts.AlertRule(app=job.app, job=job.name, emails=emails))
    for start in range(0, len(rules), limits.PAGE):
        request = alerts.PutAlertRulesRequest(
            request_id=new_request_id(),
            rules=rules[start : start + limits.PAGE],
            fields=["emails"],
        )
        client.call(request, alerts.PutAlertRulesResponse)
    listed = client.call(alerts.ListAlertChannelsRequest(), alerts.ListAlertChannelsResponse)
    if not any(channel.email for channel in listed.channels):
        report.add(_NO_CHANNEL)


def _present(client: Client) -> dict[tuple[str, str], list[str]]:
    request = alerts.ListAlertRulesRequest(limit=limits.PAGE)
    pages = all_pages(client, request, alerts.ListAlertRulesResponse)
    return {(rule.app, rule.job): list(rule.emails) for page in pages for rule in page.rules}
