"""The main journeys, in Chromium."""

import re
from pathlib import Path

from playwright.sync_api import expect

from tests.console.visitors import HOSTILE
from tickwell import Script, Submission

expect.set_options(timeout=40_000)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).locator("visible=true").last.click()


def would_refresh(page):
    """Coming back to the tab asks the question that the timer asks."""
    return page.evaluate("""() => {
        let asked = false;
        document.body.addEventListener("refresh", () => (asked = true), { once: true });
        document.dispatchEvent(new Event("visibilitychange"));
        return asked;
    }""")


def test_why_it_did_not_run_is_one_click_from_the_overview(page, client):
    client.create_job("print_label", command="true")
    client.submit("print_label")
    page.goto(f"/?app={client.app}")
    page.get_by_role("link", name="print_label").click()
    expect(page.locator(".notice:visible")).to_contain_text("No executor offers this job")
    press(page, "Pause")
    expect(page.locator("#live .notice")).to_contain_text("It is paused.")


def test_a_job_is_made_with_a_preview_and_its_script_is_edited_and_rolled_back(page, client):
    page.goto(f"/jobs/new?app={client.app}")
    page.get_by_label("Name", exact=True).fill("report")
    page.locator(".segments").get_by_text("Script").click()
    page.locator(".CodeMirror").click()
    page.keyboard.type("echo one")
    cron, preview = page.locator("input[name=cron]"), page.locator("#preview")
    cron.fill("0 61 9 ? * 2")
    expect(preview.locator(".error")).to_contain_text("61")
    cron.fill("0 30 9 ? * 2")
    expect(preview).to_contain_text("At 09:30, on Monday (Asia/Shanghai)")
    expect(preview).to_contain_text(re.compile(r"Mon \S+ 09:30:00 UTC\+8"))
    page.get_by_label("Timeout").fill("soon")
    press(page, "Make the job")
    expect(page.get_by_label("Timeout")).to_be_focused()
    page.get_by_label("Timeout").fill("5 min")
    press(page, "Make the job")

    page.get_by_role("link", name="Script").click()
    page.locator(".CodeMirror").click()
    page.keyboard.type(" two")
    press(page, "Show the changes")
    expect(page.locator(".diff .good")).to_contain_text("echo one two")
    press(page, "Save")
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
    assert client.job("report").script == Script("echo one two")

    page.get_by_role("link", name="History").click()
    page.get_by_role("link", name="Version 1").click()
    page.get_by_role("link", name="Roll back").click()
    expect(page.locator(".diff .bad")).to_contain_text("echo one two")
    press(page, "Roll back")
    expect(page.get_by_text("as it was at version 1")).to_be_visible()
    assert client.job("report").script == Script("echo one")


def test_a_log_is_followed_searched_and_downloaded_and_its_run_is_killed(page, showroom, tmp_path):
    gate = tmp_path / "gate"
    run = showroom.submit("talk", {"gate": str(gate)}, key=HOSTILE)
    page.goto(f"/runs/{run.id}")
    lines = page.locator("#log > div")
    expect(lines).to_have_text([f"first {HOSTILE}".replace("\x1b", "\\x1b")])
    expect(page.locator("progress")).to_have_attribute("value", "0.25")
    gate.touch()
    expect(lines).to_have_count(2)
    page.get_by_label("Search the log").fill("SECOND")
    expect(lines).to_have_text(["second line"])
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert Path(download.value.path()).read_text().endswith("[31m\nsecond line\n")

    press(page, "Kill")
    press(page, "Go back")
    assert showroom.get(run).state == "running"
    press(page, "Kill")
    press(page, "Kill")
    expect(page.locator("h1")).to_contain_text("Cancelled")
    press(page, "Retry")
    expect(page.get_by_text("This is the new run.")).to_be_visible()
    showroom.kill(showroom.get(run).retried_as)


def test_the_list_refreshes_unless_paused_and_a_range_is_cancelled(page, client):
    client.create_job("close", command="true")
    client.submit_many([Submission("close", delay="1h")] * 4)
    page.goto(f"/runs?app={client.app}")
    boxes = page.locator("[data-select]")
    client.submit("close", delay="1h")
    expect(boxes).to_have_count(5)
    page.keyboard.press("p")
    assert not would_refresh(page)
    page.keyboard.press("p")
    assert would_refresh(page)
    boxes.nth(1).click()
    boxes.nth(3).click(modifiers=["Shift"])
    assert not would_refresh(page)

    press(page, "Cancel…")
    press(page, "Cancel runs")
    expect(page.get_by_text("Cancelled 3 runs.")).to_be_visible()
    assert [run.state[0] for run in client.runs()] == list("wcccw")


def test_it_is_used_by_keyboard(page, showroom):
    page.goto("/executors")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Shortcuts")
    page.keyboard.press("Escape")
    with page.expect_navigation():
        page.keyboard.type("gj")
    page.keyboard.type("/showroom extr")
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page).to_have_url(re.compile(r"/jobs\?q=showroom\+extr$"))
    for key in ("Escape", "j", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_contain_text("extract")


def test_language_theme_and_zone_are_chosen_on_a_phone(page, client):
    client.create_job("backup", command="true", cron="0 2 * * *", zone="UTC")
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(f"/apps/{client.app}/jobs/backup")
    expect(page.locator(".tiles time")).to_have_attribute("title", re.compile(r"10:00:00 UTC\+8"))
    press(page, "Menu")
    page.get_by_role("link", name="Asia/Shanghai").click()
    page.get_by_text("Dark").click()
    page.locator("label", has_text="简体中文").click()
    page.get_by_label("Zone").fill("asia/kolkata")
    press(page, "Save")
    expect(page.get_by_text("每天 02:00")).to_be_visible()
    expect(page.locator(".tiles time")).to_have_attribute(
        "title", re.compile(r"07:30:00 UTC\+5:30")
    )
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    assert page.evaluate("() => document.documentElement.scrollWidth") == 375
