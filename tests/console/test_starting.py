"""The console that `tickwell server` and `tickwell dev` start."""

import os
import re
import signal
import socket
import subprocess
from contextlib import ExitStack
from urllib.request import ProxyHandler, build_opener

import pytest
from playwright.sync_api import expect

from tests.cli.test_starting import is_closed, start_dev
from tests.harness import TICKWELL, environment
from tests.servers import CertificateAuthority, free_port
from tests.waiting import wait_until
from tickwell import Tls
from tickwell_admin.cli import main, server

PASSWORD = "correct horse battery"


def children_of(program):
    found = subprocess.run(["ps", "-Ao", "ppid=,pid="], capture_output=True, text=True).stdout
    rows = [list(map(int, line.split())) for line in found.splitlines()]
    return [pid for parent, pid in rows if parent == program.pid]


def test_a_node_on_mutual_tls_keeps_a_console_under_a_prefix(tab, processes, sqlite_url, tmp_path):
    authority = CertificateAuthority(tmp_path)
    cert, key = authority.issue("node")
    address = f"127.0.0.1:{free_port()}"
    flags = ["--tls-cert", cert, "--tls-key", key, "--tls-ca", authority.ca_file, "--mutual-tls"]
    flags += ["--console", address, "--console-url", url := f"http://{address}/ops"]
    credentials = Tls(ca=authority.ca_file, cert=cert, key=key).credentials()
    node = processes.node(sqlite_url, *flags, credentials=credentials)
    link = wait_until(lambda: re.search(rf"{url}/link/[\w-]+", node.output))[0]

    with tab.used() as page:
        page.goto(link)
        page.get_by_label("Name").fill("root")
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.get_by_label("The password again").fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page.get_by_text("No jobs yet")).to_be_visible(timeout=40_000)
        page.get_by_role("button", name="Sign out").click()
        assert page.goto(link).status == 404

        page.goto(f"{url}/runs?state=failed")
        page.get_by_label("Name").fill("root")
        for password in ("a wrong one", PASSWORD):
            page.get_by_label("Password").fill(password)
            with page.expect_navigation():
                page.keyboard.press("Enter")
        assert page.url == f"{url}/runs?state=failed"

    (console,) = children_of(node)
    os.kill(console, signal.SIGKILL)
    wait_until(lambda: "Starting another" in node.output)
    assert build_opener(ProxyHandler({})).open(f"{url}/sign-in", timeout=60).status == 200
    node.signal(signal.SIGKILL)
    wait_until(lambda: is_closed(address))


def test_the_demos_link_signs_in_and_every_page_has_something(tab, processes, tmp_path):
    dev = start_dev(processes, tmp_path, "--console", "0")
    link, url = re.search(r"(http://\S+)/link/\S+", dev.output).group(0, 1)
    with tab.used() as page:
        page.context.clear_cookies()
        page.goto(link)
        expect(page.get_by_text("Needs attention")).to_be_visible(timeout=60_000)
        expect(page.get_by_text("Times are in Asia/Shanghai.")).to_be_visible()
        paths = page.locator(".side nav a").evaluate_all("links => links.map(link => link.href)")
        assert len(paths) >= 12
        for path in paths:
            wait_until(lambda path=path: 'class="empty"' not in page.request.get(path).text(), 60)
    assert dev.output.rstrip().endswith("Ctrl-C stops it.")
    assert dev.stop() == 0 and is_closed(url.removeprefix("http://"))


def test_only_a_port_that_was_asked_for_must_be_free(monkeypatch, capsys):
    served = []
    monkeypatch.setattr(server, "serve", lambda settings, on_ready: served.append(settings))
    monkeypatch.setattr(server, "start_logging", lambda *_: None)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        monkeypatch.setattr(
            next(p for p in server.server.params if p.name == "console"), "default", port
        )
        for flags in ([], ["--console", port], ["--console", f":{port}"]):
            with pytest.raises(SystemExit):
                main(["server", "--db", "x", *flags])
    assert [settings.console_url for settings in served] == [""]
    busy, in_the_clear = capsys.readouterr().err.splitlines()
    assert "already in use" in busy and "passwords in the clear" in in_the_clear


def test_more_connections_than_files_wait_their_turn(processes):
    port = free_port()
    limited = ["sh", "-c", 'ulimit -n 128 && exec "$@"', "sh", *TICKWELL]
    console = processes.run([*limited, "console", "--console", str(port)], env=environment())
    wait_until(lambda: "The console is at" in console.output, 60)
    with ExitStack() as crowd:
        for _ in range(125):
            crowd.enter_context(socket.create_connection(("127.0.0.1", port)))
        wait_until(lambda: "connection limit" in console.output or "Error" in console.output, 60)
    page = build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/sign-in", timeout=60)
    assert page.status == 200 and "Traceback" not in console.output
