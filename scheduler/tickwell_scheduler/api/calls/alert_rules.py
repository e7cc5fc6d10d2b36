"""Set and list the rules that adjust alerts."""

from collections import defaultdict
from collections.abc import Collection

from tickwell.v1 import alerts_pb2 as api
from tickwell.values import limits
from tickwell.values.durations import format_duration
from tickwell.values.instants import SECOND
from tickwell.values.text import quoted, suggestion
from tickwell_scheduler.alerts.rulebook import DEFAULTS
from tickwell_scheduler.api.audit import Change
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.checks import check_email, check_name, cursor_numbers, page_size
from tickwell_scheduler.api.finding import check_app, find_job, unknown_job
from tickwell_scheduler.jobs.definition import encode, parse
from tickwell_scheduler.refusal import Refusal, invalid, not_found
from tickwell_scheduler.store import alert_channels, alert_rules, alerts, jobs
from tickwell_scheduler.store.tx import Tx

MOST = {"rules": 10_000, "channels": 20, "emails": limits.ALERT_EMAILS}
SETTINGS = [name for name in api.AlertRule.DESCRIPTOR.fields_by_name if name not in ("app", "job")]
_KINDS = set(api.AlertKind.values()) - {api.ALERT_KIND_UNSPECIFIED}


async def put_alert_rules(
    call: Call, request: api.PutAlertRulesRequest
) -> api.PutAlertRulesResponse:
    _check_number("rules", request.rules)
    for field in request.fields:
        if field not in SETTINGS:
            raise invalid("fields", f"A rule has no {quoted(field)}.{suggestion(field, SETTINGS)}")
    fields = set(request.fields or SETTINGS)

    def put(tx: Tx) -> api.PutAlertRulesResponse:
        by_app = defaultdict(list)
        for item, rule in tx.paced(enumerate(request.rules)):
            try:
                _check_scope(call, rule)
                by_app[rule.app].append((item, rule.job, _checked(rule, fields)))
            except Refusal as refusal:
                raise refusal.at(item) from None
        call.changed()
        if by_app:
            alerts.raise_version(tx)
        changed = sum(_store(tx, call, app, rules, fields) for app, rules in by_app.items())
        return api.PutAlertRulesResponse(changed=changed)

    response = await call.once(request, "", api.PutAlertRulesResponse, put)
    call.node.candidacy.hurry_alerts()
    return response


def _check_scope(call: Call, rule: api.AlertRule) -> None:
    if not (rule.app or rule.job):
        call.access.require_admin()
        return
    check_app(call.access, "operate", rule.app)
    if rule.job:
        check_name("job", rule.job)


def _check_number(field: str, items: Collection[object]) -> None:
    if len(items) > MOST[field]:
        raise invalid(field, f"There are {len(items):,} {field}, and the limit is {MOST[field]:,}.")


def _checked(rule: api.AlertRule, fields: set[str]) -> api.AlertRule:
    """Only the given fields, tidied."""
    kept = api.AlertRule(**{f.name: value for f, value in rule.ListFields() if f.name in fields})
    for name in DEFAULTS:
        if (value := getattr(kept, name)) and not SECOND <= value <= limits.FURTHEST_US:
            shown = name.removesuffix("_us")
            raise invalid(name, f"{shown} is {format_duration(value)}. Use 1s to 100 years.")
    if not 0 <= kept.muted_until_at_us <= 2 * limits.FURTHEST_US:
        raise invalid("muted_until_at_us", "muted_until_at_us is not a time in microseconds.")
    if unknown := set(kept.muted) - _KINDS:
        raise invalid("muted", f"{min(unknown)} is not a kind of alert.")
    kept.muted[:] = sorted(set(kept.muted))
    for name in ("channels", "emails"):
        items = getattr(kept, name)
        items[:] = list(dict.fromkeys(filter(None, map(str.strip, items))))
        _check_number(name, items)
    for email in kept.emails:
        check_email("emails", email)
    return kept


def _store(
    tx: Tx, call: Call, app: str, rules: list[tuple[int, str, api.AlertRule]], fields: set[str]
) -> int:
    ids = jobs.ids_by_name(tx, app, [job for _, job, _ in rules if job]) | {"": 0}
    before = alert_rules.of_jobs(tx, app, list(ids.values()))
    channels = alert_channels.every(tx)
    after: dict[int, str] = {}
    for item, job, given in tx.paced(rules):
        if job not in ids:
            raise unknown_job(tx, call.access, app, job).at(item)
        stored = after.get(ids[job], before.get(ids[job]))
        rule = parse(api.AlertRule, stored)
        # A rule may go on naming a channel that has been deleted.
        for name in set(given.channels) - set(channels) - set(rule.channels):
            message = f"There is no channel {quoted(name)}.{suggestion(name, channels)}"
            raise not_found("channels", message).at(item)
        for field in fields:
            rule.ClearField(field)  # type: ignore[arg-type]
        rule.MergeFrom(given)
        after[ids[job]] = encode(rule)
        subject = f"job:{job}" if job else f"app:{app}" if app else "cluster:"
        call.changed(Change(app, subject, parse(api.AlertRule, stored), rule))
    changed = {job_id: rule for job_id, rule in after.items() if rule != before.get(job_id, "")}
    alert_rules.save(tx, app, changed)
    return len(changed)


async def list_alert_rules(
    call: Call, request: api.ListAlertRulesRequest
) -> api.ListAlertRulesResponse:
    if request.app or request.job:
        check_name("app", request.app)
    reach = call.access.reach("view", request.app)
    apps = None if reach is None else ["", *{app for app, _ in reach}]
    limit = page_size("limit", request.limit)
    after = alert_rules.FIRST
    if request.cursor:
        app, _, job_id = request.cursor.rpartition(":")
        if app:
            check_name("cursor", app)
        after = (app, *cursor_numbers(job_id, 1))  # type: ignore[assignment]

    def read(tx: Tx) -> api.ListAlertRulesResponse:
        job_ids = None
        if request.job:
            job_ids = [0, find_job(tx, call.access, "view", request.app, request.job).id]
        found = alert_rules.page(tx, after, limit + 1, apps, job_ids)
        response = api.ListAlertRulesResponse(defaults=api.AlertRule(**DEFAULTS))  # type: ignore[arg-type]
        for row, job in tx.paced(found[:limit]):
            rule = parse(api.AlertRule, row.rule)
            rule.app, rule.job = row.app, job
            if call.access.allows("view", row.app, job or None):
                response.rules.append(rule)
            elif not row.app:  # Its thresholds apply to everyone. Whom it tells is not theirs.
                rule.ClearField("emails")
                response.rules.append(rule)
        if len(found) > limit:
            response.next_cursor = "{}:{}".format(*found[limit - 1][0])
        return response

    return await call.node.database.read(read)
