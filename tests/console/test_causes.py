"""What an engineer on call is told about a job that did not run, and by whose hand."""

import html
import re

from tickwell import Http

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
