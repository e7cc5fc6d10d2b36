"""What ends is counted once, for Prometheus and for the charts."""

import random
import socket
import ssl
from bisect import bisect_left
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener

import grpc
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.harness import Api
from tests.node.shop import HOUR, MS, ONCE, SECOND, Shop, in_sql, refused
from tests.servers import free_port
from tests.servers.certificates import CertificateAuthority
from tests.waiting import wait_until
from tickwell.v1 import types_pb2 as pb
from tickwell.values.instants import DAY, MINUTE, now_us
from tickwell_scheduler.cluster.listening import listen_for_metrics
from tickwell_scheduler.insight.histogram import BOUNDS, Histogram, percentile
from tickwell_scheduler.insight.tally import AppCounts
from tickwell_scheduler.settings import NodeSettings, StartupError
from tickwell_scheduler.store import rollups
from tickwell_scheduler.store.tx import Timings


def scrape(url, token, context=None):
    """Each sample's value, by its name and the values of its labels in order of their names."""
    opener = build_opener(ProxyHandler({}), HTTPSHandler(context=context))
    with opener.open(Request(url, headers={"Authorization": f"Bearer {token}"})) as response:
        families = text_string_to_metric_families(response.read().decode())
    return {
        (name.removeprefix("tickwell_"), *(labels[each] for each in sorted(labels))): value
        for family in families
        for name, labels, value, *_ in family.samples
    }


def test_a_node_counts_for_prometheus_and_keeps_its_state_through_a_restart(processes, sqlite_url):
    port = free_port()
    node = processes.node(sqlite_url, "--metrics", str(port), "--retention", "1s")
    url = f"http://127.0.0.1:{port}/metrics"
    with Shop(node) as shop, socket.create_connection(("127.0.0.1", port)):  # A silent client.
        node.api.UpdateRetention(ended_us=HOUR)
        puppet = shop.executor({"job": ONCE, "idle": {}}, slots=7)
        shop.submit_many([{}] * 5)
        first, second, third, *rest = starts = puppet.take(5)
        began = max(start.due_at_us for start in starts)
        wait_until(lambda: now_us() > began + 40 * MS)
        puppet.finish([first, second], started_at_us=began + 30 * MS, ended_at_us=began + 37 * MS)
        puppet.held[first.attempt_id] = first.run_id  # As if it had not heard of the commit.
        puppet.connect(node)
        puppet.finish([first, third])
        puppet.finish(rest[0], pb.OUTCOME_GAVE_UP)
        shop.cancel(shop.submit(delay_us=HOUR))
        shop.pause("idle")
        shop.submit_many([{"job": "idle"}] * 2 + [{"job": "idle", "delay_us": HOUR}])
        shop.submit_many([{}], app="other")

        wait_until(lambda: scrape(url, node.token)["executors", "shop", "active"])
        seen = scrape(url, node.token)
        wanted = {
            ("runs_total", "shop", "succeeded"): 3,
            ("runs_total", "shop", "failed"): 1,
            ("runs_total", "shop", "cancelled"): 1,
            ("runs_total", "other", "failed"): 0,
            ("attempts_total", "shop", "gave_up"): 1,
            ("lateness_seconds_count", "shop"): 4,
            ("lateness_seconds_bucket", "shop", "0.025"): 0,
            ("attempt_duration_seconds_sum", "shop"): 0.014,
            ("due_runs", "shop", "true"): 2,
            ("due_runs", "other", "false"): 1,
            ("oldest_due_seconds", "shop", "false"): 0,
            ("executor_slots", "shop"): 7,
            ("running_attempts", "shop"): 1,
            **{(name,): 1 for name in ("leader", "has_leader", "nodes", "epoch", "database_up")},
        }
        assert {key: seen[key] for key in wanted} == wanted
        assert seen["oldest_due_seconds", "shop", "true"] > 0
        wait_until(lambda: scrape(url, node.token).get(("open_alerts", "shop", "failing")) == 1)
        assert not any("shop" in key for key in scrape(url, node.token_for("other:view")))
        for wrong in ("", "wrong"):
            with pytest.raises(HTTPError, match="401") as raised:
                scrape(url, wrong)
            raised.value.close()

        node.api.DrainExecutor(app="shop", executor=puppet.name)
        shop.cancel(shop.submit(delay_us=HOUR))
        assert node.stop() == 0
        shop.restart_node()
        total = node.api.GetSeries().total
        assert (total.succeeded, total.cancelled, total.failed_attempts) == (3, 2, 1)
        shop.submit()
        shop.let_turns_pass()
        assert not puppet.starts and shop.state(first) == "succeeded"

        settings = node.api.UpdateRetention(ended_us=0).settings
        assert settings.in_force == settings.flags and settings.flags.ended_us == SECOND
        wait_until(lambda: not shop.runs(states=[pb.RUN_STATE_SUCCEEDED]), interval=0.2)
    assert "Traceback" not in node.output


def test_metrics_are_protected_as_calls_are(processes, sqlite_url, tmp_path):
    authority, port = CertificateAuthority(tmp_path), free_port()
    cert, key = identity = authority.issue("node")
    pems = [Path(path).read_bytes() for path in (authority.ca_file, key, cert)]
    tls = ["--tls-cert", cert, "--tls-key", key, "--tls-ca", authority.ca_file, "--mutual-tls"]
    credentials = grpc.ssl_channel_credentials(*pems)
    node = processes.node(sqlite_url, "--metrics", str(port), *tls, credentials=credentials)
    url = f"https://127.0.0.1:{port}/metrics"
    context = ssl.create_default_context(cafile=authority.ca_file)
    with socket.create_connection(("127.0.0.1", port)):  # It never shakes hands.
        with pytest.raises(OSError):
            scrape(url, node.token, context)
        context.load_cert_chain(*identity)
        assert scrape(url, node.token, context)["nodes",] == 1
    assert "Traceback" not in node.output

    with pytest.raises(StartupError, match="Choose another with --metrics"):
        listen_for_metrics(NodeSettings(db="", metrics=f"127.0.0.1:{port}"))


def test_a_series_adds_up_minutes_hours_and_apps(shop):
    counts = AppCounts()
    counts.observe(Timings("", 100, [20 * MS] * 90 + [2 * SECOND] * 10, []))
    start, other = (now_us() - DAY) // HOUR * HOUR, f"{shop.app}-other"
    places = [(0, shop.app), (1, shop.app), (1, other), (61, shop.app), (-5 * 1440, shop.app)]
    counted = [(start + minute * MINUTE, app, counts.rolled_up()) for minute, app in places]
    for _ in range(2):
        in_sql(shop.node.db, lambda tx: rollups.add(tx, counted))

    def series(caller=shop.api, **asked):
        found = caller.GetSeries(**{"from_at_us": start, "before_at_us": start + 2 * HOUR, **asked})
        return found, {
            (p.at_us - start) // MINUTE: p.succeeded for p in found.points if p.succeeded
        }

    found, points = series(app=shop.app, points=120)
    assert points == {0: 200, 1: 200, 61: 200} and len(found.points) == 120
    assert 10 * MS < found.total.lateness.p50_us < 25 * MS < SECOND < found.total.lateness.p99_us
    assert series(points=2)[1] == {0: 600, 60: 200}
    assert series(Api(shop.node.address, shop.node.token_for(f"{other}:view")))[1] == {0: 200}
    long_ago = {"app": shop.app, "from_at_us": start - 5 * DAY, "before_at_us": start - 4 * DAY}
    found, points = series(**long_ago, points=500)
    assert (found.step_us, points) == (HOUR, {-5 * 1440: 200})
    in_sql(shop.node.db, lambda tx: rollups.purge(tx, 0, span=HOUR, before=start, limit=9))
    assert not series(**long_ago)[1] and series(points=2)[1]
    with refused("INVALID_ARGUMENT", "limit is 400"):
        series(from_at_us=1)


def test_a_percentile_is_in_the_bucket_of_the_true_one():
    chance = random.Random(1)
    for _ in range(50):
        values = [round(10 ** chance.uniform(2, 10)) for _ in range(100)] + [-5, *BOUNDS[:9]]
        (histogram := Histogram()).observe(list(values))
        for share, rank in ((0.5, 54), (0.9, 98)):
            found, true = percentile(histogram.buckets, share), sorted(values)[rank]
            assert bisect_left(BOUNDS, found) == bisect_left(BOUNDS, true)
