"""Turns the tally and the cluster's state into Prometheus metrics. See docs/metrics.md."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import accumulate, chain, product

from prometheus_client import Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from tickwell.v1.alerts_pb2 import AlertKind
from tickwell.values.enums import EXECUTOR_STATES, OUTCOMES, STATES, EnumWords
from tickwell.values.grants import EVERY_APP
from tickwell.values.instants import SECOND
from tickwell.values.version import VERSION
from tickwell_scheduler.api.grants import Access
from tickwell_scheduler.insight.histogram import BOUNDS, Histogram
from tickwell_scheduler.insight.staff import state_of
from tickwell_scheduler.insight.tally import ENDED_STATES, AppCounts
from tickwell_scheduler.store import alerts, cluster, members
from tickwell_scheduler.store.database import DatabaseDown
from tickwell_scheduler.store.tx import Tx
lazy from tickwell_scheduler.node import Node

MOST_APPS = 500
OTHER_APPS = "(other)"
_ALERT_KINDS = EnumWords(AlertKind)
_UPPER_ENDS = [*(str(bound / SECOND) for bound in BOUNDS), "+Inf"]

_Samples = Mapping[tuple[str, ...], float]  # By the values of their labels.
_Labeller = Callable[[str], str | None]  # Gives an app's label, or None if it is out of reach.


class Metrics:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._process = ProcessCollector(registry=None)
        self._labelled: set[str] = set()

    async def collect(self, access: Access) -> Iterable[Metric]:
        """Most of the samples are made only as the answer is iterated, in any thread."""
        node, of_cluster = self._node, []

        def label(app: str) -> str | None:
            if len(self._labelled) < MOST_APPS:
                self._labelled.add(app)
            if not access.allows("view", app):
                return None
            return app if app in self._labelled else OTHER_APPS

        apps: set[str] = set()
        if node.presence.reaches_database():
            with suppress(DatabaseDown):
                await node.tally.catch_up()
                jobs = await node.survey.catalog.within(access.reach("view"))
                apps = {name for app in sorted({job.app for job in jobs}) if (name := label(app))}
                of_cluster += await node.database.read(lambda tx: list(_members(tx, apps, label)))
                of_cluster.append(await node.database.read(lambda tx: _alerts(tx, access, label)))
                of_cluster += await self._backlog([job.id for job in jobs], apps, label)
        # A series that starts at zero lets Prometheus see its first rise.
        counts = defaultdict(AppCounts, {app: AppCounts() for app in apps})
        for app, total in node.tally.totals.items():
            if name := label(app):
                counts[name].add(total)
        return chain(_counted(counts), of_cluster, list(self._own()), self._process.collect())

    async def _backlog(self, job_ids: list[int], apps: set[str], label: _Labeller) -> list[Metric]:
        survey = self._node.survey
        due, now, capped = await survey.due(job_ids), self._node.clock.now(), False
        runs: dict[tuple[str, ...], float] = dict.fromkeys(product(apps, ("false", "true")), 0)
        oldest = dict(runs)
        for job_id, (count, since) in due.items():
            if (job := survey.catalog.by_id.get(job_id)) and (app := label(job.app)) in apps:
                labels = (str(app), str(job.paused).lower())
                runs[labels] += count.value
                oldest[labels] = max(oldest[labels], (now - since) / SECOND)
                capped |= count.more
        return [
            _gauge("due_runs", "Runs that are ready to start.", runs, "app", "paused"),
            _gauge("oldest_due_seconds", "How long the oldest has been.", oldest, "app", "paused"),
            _gauge("due_runs_capped", "1 if there were too many due runs to count.", {(): capped}),
        ]

    def _own(self) -> Iterator[Metric]:
        node = self._node
        up, offset = node.presence.reaches_database(), node.clock.offset() / SECOND
        yield _gauge("leader", "1 if this node leads.", {(): node.candidacy.term is not None})
        yield _gauge("database_up", "1 if this node reaches the database.", {(): up})
        yield _gauge(
            "clock_offset_seconds", "This node's clock minus the database's.", {(): offset}
        )
        yield _gauge("info", "Always 1.", {(node.cluster_name, VERSION): 1}, "cluster", "version")


def _members(tx: Tx, apps: set[str], label: _Labeller) -> Iterator[Metric]:
    lead, loads = cluster.lead(tx), members.executor_loads(tx)
    led = bool(members.leader_in(lead))
    executors = Counter[tuple[str, ...]](dict.fromkeys(product(apps, EXECUTOR_STATES), 0))
    slots = Counter[tuple[str, ...]](dict.fromkeys(product(apps), 0))
    running = slots.copy()
    for executor in members.live_executors(tx):
        if app := label(executor.app):
            state = state_of(executor, led=led)
            executors[app, state] += 1
            slots[app,] += executor.slots if state == "active" else 0
            running[app,] += loads.get(executor.id, 0)
    nodes = members.live_nodes(tx, members.database_clock(tx))
    yield _gauge("executors", "Executors, by state.", executors, "app", "state")
    yield _gauge("executor_slots", "The slots of active executors.", slots, "app")
    yield _gauge("running_attempts", "Attempts that executors hold.", running, "app")
    yield _gauge("has_leader", "1 if some node leads.", {(): led})
    yield _gauge("epoch", "Rises each time a node takes the lead.", {(): lead.epoch})
    yield _gauge("nodes", "Live nodes.", {(): len(nodes)})


def _alerts(tx: Tx, access: Access, label: _Labeller) -> Metric:
    opened = Counter[tuple[str, ...]]()
    own = "" if access.allows("view", EVERY_APP) else None  # The label of the cluster's own.
    for app, kind, number in alerts.open_counts(tx):
        if (name := label(app) if app else own) is not None and kind in _ALERT_KINDS:
            opened[name, _ALERT_KINDS[kind]] += number
    return _gauge("open_alerts", "Open alerts, by kind.", opened, "app", "kind")


def _counted(by_app: dict[str, AppCounts]) -> Iterator[Metric]:
    runs = CounterMetricFamily("tickwell_runs", "Runs that ended.", labels=["app", "state"])
    attempts = CounterMetricFamily(
        "tickwell_attempts", "Attempts that ended.", labels=["app", "outcome"]
    )
    lateness = HistogramMetricFamily(
        "tickwell_lateness_seconds", "How late attempts started.", labels=["app"]
    )
    durations = HistogramMetricFamily(
        "tickwell_attempt_duration_seconds", "How long attempts took.", labels=["app"]
    )
    for app, counts in sorted(by_app.items()):
        for state in ENDED_STATES:
            runs.add_metric([app, STATES[state]], counts.runs[state])
        for outcome, name in sorted(OUTCOMES.items()):
            attempts.add_metric([app, name], counts.attempts[outcome])
        _add_histogram(lateness, app, counts.lateness)
        _add_histogram(durations, app, counts.durations)
    yield from (runs, attempts, lateness, durations)


def _add_histogram(family: HistogramMetricFamily, app: str, histogram: Histogram) -> None:
    buckets = list(zip(_UPPER_ENDS, accumulate(histogram.buckets), strict=True))
    family.add_metric([app], buckets, histogram.total / SECOND)


def _gauge(name: str, meaning: str, samples: _Samples, *labels: str) -> Metric:
    family = GaugeMetricFamily(f"tickwell_{name}", meaning, labels=labels)
    for values, sample in sorted(samples.items()):
        family.add_metric(values, sample)
    return family
