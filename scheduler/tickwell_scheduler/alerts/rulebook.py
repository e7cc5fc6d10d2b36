"""What the rules of the cluster, an app and a job come to together. Pure."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from tickwell.v1.alerts_pb2 import AlertRule
from tickwell.values.instants import HOUR, MINUTE
from tickwell_scheduler.store.alert_channels import ChannelRow, Recipient
from tickwell_scheduler.store.alerts import Subject

DEFAULTS = {
    "running_long_us": HOUR,
    "succeed_within_us": 2 * HOUR,
    "behind_us": 5 * MINUTE,
    "no_executor_us": 2 * MINUTE,
    "skipping_us": 5 * MINUTE,
    "recovery_us": 2 * MINUTE,
}


class Terms(NamedTuple):
    """The rules that apply to one job or app, the narrowest first."""

    rules: tuple[AlertRule, ...]

    def threshold(self, name: str, timeout: int = 0) -> int:
        """A job that is allowed a long `timeout` is expected to use it, unless a rule says not."""
        for rule in self.rules:
            if value := getattr(rule, name):
                return int(value)
        return max(DEFAULTS[name], timeout)

    def mutes(self, kind: int, now: int) -> bool:
        return any(
            kind in rule.muted and not 0 < rule.muted_until_at_us <= now for rule in self.rules
        )

    def recipients(self, channels: Mapping[str, ChannelRow]) -> set[Recipient]:
        named = {name for rule in self.rules for name in rule.channels}
        told = {
            Recipient(name)
            for name, channel in channels.items()
            if name in named or not channel.only_when_named
        }
        if mail := min((name for name, each in channels.items() if each.email), default=None):
            told |= {Recipient(mail, email) for rule in self.rules for email in rule.emails}
        return told


class Rulebook:
    def __init__(self) -> None:
        self.shortest = dict(DEFAULTS)  # No job has a threshold below these.
        self._rules: dict[tuple[str, int], AlertRule] = {}
        self._with_recipients: dict[str, list[int]] = defaultdict(list)  # Jobs' ids, by app.

    def add(self, app: str, job_id: int, rule: AlertRule) -> None:
        self._rules[app, job_id] = rule
        if job_id and (rule.channels or rule.emails):
            self._with_recipients[app].append(job_id)
        for field, value in rule.ListFields():
            if field.name in self.shortest:
                self.shortest[field.name] = min(self.shortest[field.name], value)

    def terms(self, app: str, job_id: int = 0) -> Terms:
        places = dict.fromkeys([(app, job_id), (app, 0), ("", 0)])
        return Terms(tuple(self._rules[place] for place in places if place in self._rules))

    def concerned(
        self, subject: Subject, now: int, exists: Callable[[int], bool]
    ) -> Iterator[Terms]:
        """Whose recipients hear of an alert. One about a whole app stands for each of its jobs."""
        yield self.terms(subject.app, subject.job_id)
        job_ids = () if subject.job_id else self._with_recipients.get(subject.app, ())
        for job_id in filter(exists, job_ids):
            if not (terms := self.terms(subject.app, job_id)).mutes(subject.kind, now):
                yield terms
