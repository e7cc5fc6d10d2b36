"""A shop whose alerts open and close within seconds."""

from tests.node.shop import SECOND, Shop
from tests.waiting import wait_until
from tickwell.v1 import alerts_pb2 as alerts
from tickwell.v1 import types_pb2 as pb


class WatchedShop(Shop):
    def __enter__(self):
        self._channels = []
        self.rule(recovery_us=SECOND)
        return self

    def __exit__(self, *_):
        super().__exit__()
        if self.node.running:
            for name in self._channels:
                self.api.DeleteAlertChannel(name=name)
            self.api.PutAlertRules(rules=[{"app": self.app}])  # Or rounds would stay frequent.

    def rule(self, job="", **fields):
        rules = [{"app": self.app, "job": job, **fields}]
        return self.api.PutAlertRules(rules=rules, fields=list(fields))

    def channel(self, url):
        """One that hears of this app alone."""
        self._channels.append(name := f"{self.app}-{len(self._channels)}")
        self.api.PutAlertChannel(name=name, url=url, only_when_named=True)
        self.rule(channels=self._channels)
        return name

    def channel_named(self, name):
        return next(each for each in self.api.ListAlertChannels().channels if each.name == name)

    def alerts(self, **fields):
        return list(self.api.ListAlerts(app=self.app, **fields).alerts)

    def wait_for_alert(self, kind, job="job", **fields):
        def found():
            wanted = (alerts.AlertKind.Value(f"ALERT_KIND_{kind}"), job)
            return [each for each in self.alerts(**fields) if (each.kind, each.job) == wanted]

        return wait_until(found, 40, interval=0.1, what=f"the alert {kind} of {job!r}")[0]

    def fail(self, executor, job="job", error="Boom"):
        run = self.submit(job)
        executor.finish(executor.take(), pb.OUTCOME_GAVE_UP, error=error)
        return run
