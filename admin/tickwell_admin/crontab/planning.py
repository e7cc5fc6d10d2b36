"""Makes the plan for a crontab: a command job for each entry."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tickwell.errors import InvalidInput
from tickwell.v1 import types_pb2 as pb
from tickwell.values.instants import MINUTE
from tickwell.values.text import quoted
from tickwell_admin.crontab.commands import read_command, script_for
from tickwell_admin.crontab.lines import Entry, Variable, read_entries
from tickwell_admin.crontab.matching import match
from tickwell_admin.crontab.names import name_for
from tickwell_admin.crontab.times import schedule_of
from tickwell_admin.crontab.user_column import ACCOUNTS, USER_AND_COMMAND, has_user_column
from tickwell_admin.importing.plan import Mark, Plan, PlannedJob, slug
from tickwell_admin.importing.recipients import read_addresses
from tickwell_admin.importing.report import Kind, Remark, Report

# -n and -q are about cron's mail and log. -s is OpenBSD's way to forbid overlap.
_OPTIONS = re.compile(r"(?:-[nqs]+\s+)*")
_BUSYBOX_VARIABLES = ("MAILTO", "SHELL", "PATH")
_MAIL_VARIABLES = ("MAILFROM", "CONTENT_TYPE", "CONTENT_TRANSFER_ENCODING")

_REBOOT = Remark(Kind.NOT_IMPORTED, "@reboot names no time. Leave it to cron, or to systemd.")
_NO_USER = Remark(Kind.NOT_IMPORTED, "These lack a user, or a command after it.")
_SIX_FIELDS = Remark(Kind.NOT_IMPORTED, "These have more than five time fields, as cron never did.")
_USER_AS_COMMAND = Remark(Kind.ADVICE, "These commands start with a user's name. See --system.")
_USERS = Remark(
    Kind.ADVICE,
    "These run only on an executor with `--label user=NAME`. Start one as each of the users.",
)
_MAILTO = Remark(
    Kind.CHANGED,
    "Cron mailed whatever a command printed. That now goes to the run's log, and MAILTO hears of "
    "runs that fail.",
)
_MAIL_SETTING = Remark(Kind.LEFT_OUT, "How mail is sent is up to the alert channel.")
_NOT_BUSYBOX = Remark(Kind.LEFT_OUT, "BusyBox reads no variable but MAILTO, SHELL and PATH.")
_CRON_TZ = Remark(
    Kind.ADVICE, "The entries below CRON_TZ tick in that zone, as in cronie. Debian ignored it."
)
_TZ = Remark(
    Kind.ADVICE,
    "As in cron, TZ reaches the commands, and has no say in when they run. CRON_TZ has.",
)
_BAD_DELAY = Remark(Kind.LEFT_OUT, "RANDOM_DELAY is not a number of minutes.")


@dataclass(frozen=True)
class Crontab:
    """What the file does not say of itself."""

    path: str
    app: str
    name: str | None = None
    zone: str = ""
    labels: Mapping[str, str] | None = None
    system: bool | None = None
    busybox: bool = False

    @property
    def source(self) -> str:
        name = self.name or ("stdin" if self.path == "-" else Path(self.path).name)
        return f"crontab:{slug(name) or 'file'}"


def plan_crontab(text: str, crontab: Crontab, report: Report) -> Plan:
    if "\0" in text:
        raise InvalidInput(f"{crontab.path} holds a NUL character. Save it as UTF-8 text.")
    entries = list(read_entries(text, report))
    system = has_user_column(crontab.path, entries) if crontab.system is None else crontab.system
    jobs = []
    for entry in entries:
        if obstacle := _obstacle(entry, system):
            report.add(obstacle, entry.place)
        else:
            jobs.append(_job(entry, crontab, system, report))
    if not jobs and report.is_whole:
        raise InvalidInput(f"{crontab.path} has no entries, such as `0 2 * * * backup.sh`.")
    return Plan(crontab.source, [crontab.app], jobs, match)


def _obstacle(entry: Entry, system: bool) -> Remark | None:
    if entry.when.lower() == "@reboot":
        return _REBOOT
    if re.match(r"[*?](?:/\d+)?\s|\d[\d,-]*\s", entry.rest):
        return _SIX_FIELDS
    return _NO_USER if system and not USER_AND_COMMAND.fullmatch(entry.rest) else None


def _job(entry: Entry, crontab: Crontab, system: bool, report: Report) -> PlannedJob:
    place, rest, labels = entry.place, entry.rest, dict(crontab.labels or {})
    if system and (found := USER_AND_COMMAND.fullmatch(rest)):
        labels["user"], rest = found.groups()
        report.add(_USERS, f"user {found[1]}")
    elif rest.split()[0] in ACCOUNTS:
        report.add(_USER_AS_COMMAND, place)
    options = "".join(_OPTIONS.findall(rest)[:1])
    command = read_command(rest.removeprefix(options), place, report, busybox=crontab.busybox)

    variables = _in_force(entry.variables, crontab, report)
    zone = variables.get("CRON_TZ", "").lstrip(":") or crontab.zone
    alone = crontab.busybox or "s" in options
    definition = pb.JobDefinition(
        description=entry.comment,
        schedule=schedule_of(entry, zone, report, busybox=crontab.busybox),
        retry=pb.RetryPolicy(attempts=1),
        misfire=pb.Misfire(policy=pb.MISFIRE_POLICY_SKIP),
        overlap=pb.Overlap(policy=pb.OVERLAP_POLICY_SKIP if alone else pb.OVERLAP_POLICY_ALLOW),
        jitter_us=int(variables.get("RANDOM_DELAY", 0)) * MINUTE,
        labels=labels,
        program=pb.Program(command=script_for(command, variables)),
    )
    job = PlannedJob(place, crontab.app, name_for(command.text), Mark(crontab.source), definition)
    if variables.get("MAILTO"):
        mailto = entry.variables["MAILTO"]
        job.emails = read_addresses(mailto.value, mailto.place, report)
    return job


def _in_force(given: Mapping[str, Variable], crontab: Crontab, report: Report) -> dict[str, str]:
    variables = {}
    for name, (value, place) in given.items():
        if crontab.busybox and name not in _BUSYBOX_VARIABLES:
            report.add(_NOT_BUSYBOX, place, name)
        elif name in _MAIL_VARIABLES:
            report.add(_MAIL_SETTING, place, name)
        elif name == "RANDOM_DELAY" and not re.fullmatch("[0-9]{1,4}", value):
            report.add(_BAD_DELAY, place, quoted(value))
        else:
            variables[name] = value
    for name, remark in (("MAILTO", _MAILTO), ("CRON_TZ", _CRON_TZ), ("TZ", _TZ)):
        value = variables.get(name, "")
        if value and value != crontab.zone and (name != "TZ" or value != variables.get("CRON_TZ")):
            report.add(remark, given[name].place, value)
    return variables
