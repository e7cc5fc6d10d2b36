"""The open alerts and the rules, as the leader keeps them: a copy of SQL's, of one version."""

from collections.abc import Callable
from functools import partial

from tickwell.v1.alerts_pb2 import AlertRule
from tickwell_scheduler.alerts.pacing import PAGE
from tickwell_scheduler.alerts.rulebook import Rulebook
from tickwell_scheduler.jobs.definition import parse
from tickwell_scheduler.leader.agenda import Agenda
from tickwell_scheduler.leader.mandate import Mandate
from tickwell_scheduler.store import alert_channels, alert_rules, alerts, cluster
from tickwell_scheduler.store.alert_channels import ChannelRow, Recipient
from tickwell_scheduler.store.alerts import AlertQuery, AlertRow, Subject
from tickwell_scheduler.store.tx import Tx

Change = tuple[AlertRow, bool]  # An alert as it now is, and whether that is news.


class Outdated(Exception):
    """A call has changed a rule or an alert since the ledger was read."""


class Ledger:
    def __init__(self, mandate: Mandate, agenda: Agenda, version: int, last_id: int) -> None:
        self.version = version
        self.rulebook = Rulebook()
        self.open: dict[Subject, AlertRow] = {}
        self.has_news = False
        self._mandate, self._agenda = mandate, agenda
        self._last_id = last_id

    @classmethod
    async def read(cls, mandate: Mandate, agenda: Agenda) -> Ledger:
        database = mandate.database
        # Under the lock, so that a commit whose answer was lost is over, one way or the other.
        version, last_id = await database.write(
            lambda tx: (alerts.lock_version(tx), alerts.last_id(tx))
        )
        ledger = cls(mandate, agenda, version, last_id)
        after = alert_rules.FIRST
        while rules := await database.read(partial(alert_rules.page, after=after, limit=PAGE)):
            for row, _ in rules:
                ledger.rulebook.add(row.app, row.job_id, parse(AlertRule, row.rule))
                after = (row.app, row.job_id)
        before = None
        read_page = partial(alerts.page, query=AlertQuery(), limit=PAGE)
        while found := await database.read(partial(read_page, before=before)):
            ledger.open |= {alert.subject: alert for alert, _ in found}
            before = (0, found[-1][0].id)
        return ledger

    async def commit(self, decide: Callable[[Tx], list[Change]]) -> int:
        """Stores the changes with the news of them, and gives their number."""

        def transact(tx: Tx) -> list[Change]:
            if alerts.lock_version(tx) != self.version:
                raise Outdated
            changes = [(self._numbered(alert), news) for alert, news in decide(tx)]
            alerts.save(tx, [alert for alert, _ in changes])
            told = [alert for alert, news in changes if news]
            channels = alert_channels.every(tx) if told else {}
            news = [
                (recipient, alert.id)
                for alert in tx.paced(told)
                for recipient in self._recipients(tx, alert, channels)
            ]
            alert_channels.add_news(tx, news)
            # Last, since results cannot be recorded from here to the commit.
            cluster.fence_results(tx, self._mandate.epoch)
            self.has_news |= bool(news)
            return changes

        changes = await self._mandate.database.write(transact)
        for alert, _ in changes:
            if alert.closed_at:
                self.open.pop(alert.subject, None)
            else:
                self.open[alert.subject] = alert
        return len(changes)

    def _recipients(
        self, tx: Tx, alert: AlertRow, channels: dict[str, ChannelRow]
    ) -> set[Recipient]:
        concerned = self.rulebook.concerned(alert.subject, self._mandate.clock.now(), self._exists)
        return {each for terms in tx.paced(concerned) for each in terms.recipients(channels)}

    def _exists(self, job_id: int) -> bool:
        """The rulebook is not read again when a job is deleted."""
        return self._agenda.job(job_id).heir_id is None

    def _numbered(self, alert: AlertRow) -> AlertRow:
        if alert.id:
            return alert
        self._last_id += 1
        return alert._replace(id=self._last_id)
