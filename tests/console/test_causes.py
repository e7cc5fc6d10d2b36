"""What an engineer on call is told about a job that did not run, and by whose hand."""

import html
import re

from tests.node.shop import in_sql
from tickwell import Http
from tickwell.values.instants import HOUR, MINUTE, now_us
from tickwell_scheduler.store import members

CALL = Http("http://127.0.0.1:9/")  # Never made: these apps have no executor.


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page.text)).split())


def create(client, name, **options):
    client.create_job(name, http=CALL, **options)
    return f"/apps/{client.app}/jobs/{name}"


def test_the_overview_tells_of_a_paused_schedule_though_no_run_is_late(web, client):
    create(client, "nightly", cron="0 2 * * *", zone="UTC")
    create(client, "by_hand")
    assert "paused:" not in words(web.get("/", app=client.app))
    client.pause("nightly")
    client.pause("by_hand")
    assert f"1 schedule is paused: {client.app} / nightly" in words(web.get("/", app=client.app))


def test_a_viewer_sees_who_paused_a_job_or_its_app(web, visitor, client):
    path, viewer = create(client, "nightly"), visitor({client.app: "viewer"})
    web.post(f"{path}/pause")
    web.post(f"{path}/run", arguments="")
    assert re.search(r"It is paused\. u\w{8} did that", words(viewer.get(path)))
    web.post(f"{path}/resume")
    assert "did that" not in words(viewer.get(path))
    web.post(f"/apps/{client.app}/pause")
    assert re.search(r"Its app is paused\. u\w{8} did that", words(viewer.get(path)))


def test_a_run_says_who_cancelled_it(web, client):
    run = web.post(f"{create(client, 'nightly')}/run", arguments="").request.path
    assert re.search(r"It was cancelled\. u\w{8} did that", words(web.post(f"{run}/cancel")))


def test_a_label_that_no_executor_has_is_named(web, client):
    path = create(client, "invoice", labels={"region": "eu"})
    for page in (web.get("/", app=client.app), web.get(path)):
        assert "has the labels region=eu." in words(page)


def test_a_program_names_the_flag_that_an_executor_needs(web, client):
    path = create(client, "ping")
    assert "only if started with --allow-http PREFIX." in words(web.get(path))
    web.post(f"{path}/run", arguments="")
    assert "only if started with --allow-http PREFIX." in words(web.get(path))


def test_a_node_that_died_is_shown_for_an_hour(web, node, client):
    def last_seen(ago):
        row = members.NodeRow("dead:7470", "0.1.0", 0, now_us() - ago, 0, "")
        in_sql(node.db, lambda tx: members.report_node(tx, row, listed=False))

    try:
        last_seen(10 * MINUTE)
        assert [each.address for each in client.status().lost_nodes] == ["dead:7470"]
        assert [each.address for each in client.status().nodes] == [node.address]
        assert re.search(r"Node lost ?dead:7470 ?It was last heard from 10m", words(web.get("/")))
        assert "dead:7470 Node lost" in words(web.get("/executors"))
    finally:
        last_seen(2 * HOUR)
    assert "dead:7470" not in words(web.get("/"))


def test_a_job_is_found_by_the_name_that_alerts_and_pages_give_it(web, client):
    path = create(client, "report")
    create(client, "report_eu")
    for typed in (f"{client.app}/report", f"{client.app} / report"):
        assert web.get("/find", q=typed).request.path == path


def test_a_run_that_never_started_is_not_the_last_run(web, client):
    path = create(client, "nightly")
    run = web.post(f"{path}/run", arguments="").request.path
    assert "It was cancelled." in web.post(f"{run}/cancel").text
    assert re.search(r"Last run ?\N{EN DASH}", words(web.get(path)))
