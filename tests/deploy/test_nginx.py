"""deploy/nginx.conf, in front of three nodes and their consoles."""

import re
from types import SimpleNamespace

import pytest

from tests.deploy.browsing import Browser
from tests.deploy.files import DEPLOY
from tests.harness import ADMIN_TOKEN
from tests.local_cluster import LocalCluster
from tests.node.test_survival import assert_each_runs_once_despite
from tests.servers import CertificateAuthority, free_port
from tests.servers.nginx import Nginx
from tests.waiting import wait_until
from tickwell import Client, NotFound

pytestmark = pytest.mark.slow


@pytest.fixture
def site(processes, postgres_url, etcd, tmp_path, monkeypatch):
    """Clients speak TLS and nodes do not, so nothing can work by going around nginx."""
    port, consoles = free_port(), [free_port() for _ in range(3)]
    console_url, ports = f"https://localhost:{port}/tickwell", iter(consoles)
    flags = [f"--console-url={console_url}", "--console-trust-proxy"]
    cluster = LocalCluster(
        processes, postgres_url, etcd, lambda: [f"--console={next(ports)}", *flags]
    )
    authority = CertificateAuthority(tmp_path)
    identity = authority.issue("proxy")
    ours = {"listen 443": f"listen 127.0.0.1:{port}"}
    ours |= dict(zip(["/etc/tickwell/proxy.pem", "/etc/tickwell/proxy.key"], identity, strict=True))
    for number, (node, console) in enumerate(zip(cluster.nodes, consoles, strict=True), 1):
        ours[f"node{number}.internal:7470"] = node.address
        ours[f"node{number}.internal:7480"] = f"127.0.0.1:{console}"
    text = (DEPLOY / "nginx.conf").read_text()
    text = re.sub("|".join(map(re.escape, ours)), lambda found: ours[found[0]], text)
    assert ".internal" not in text
    monkeypatch.setenv("TICKWELL_TLS_CA", authority.ca_file)
    with Nginx(text, port).running():
        yield SimpleNamespace(
            cluster=cluster, url=f"localhost:{port}", console=console_url, ca=authority.ca_file
        )


def test_clients_and_executors_need_only_its_address(site, journal):
    cluster = site.cluster
    through = {"TICKWELL_URL": site.url, "TICKWELL_TLS_CA": site.ca}
    cluster.executor("tests.node.journal_app:app", JOURNAL=str(journal), **through)

    def restart_the_leader():
        leader = wait_until(cluster.leader)
        assert leader.stop() == 0
        leader.start()

    def kill_the_leader():
        leader = wait_until(cluster.leader)
        leader.kill()
        leader.command.append("--console=off")  # The old one may be slow to leave its port.
        leader.start()

    faults = [restart_the_leader, kill_the_leader]
    assert_each_runs_once_despite(faults, cluster.nodes[0], journal, url=site.url)
    assert not any("Traceback" in node.output for node in cluster.nodes)

    with Client("shop", url=site.url, token=ADMIN_TOKEN, deadline=60) as client:
        for _ in range(8):  # Together more than nginx takes by default, and each way.
            client.wait(client.submit("echo", {"text": "x" * 250_000}).id, timeout=60)
        assert client.wait(client.submit("echo", {"text": "."}).id, timeout=60).result == "."
        with pytest.raises(NotFound, match="12345"):  # An error's details survive it.
            client.get(12345)


def test_the_console_works_under_a_path(site):
    api = site.cluster.nodes[0].api
    api.CreateUser(name="admin", roles={"*": "ROLE_ADMIN"})
    link = api.CreateLink(name="admin", kind="LINK_KIND_SIGN_IN").link
    browser = Browser(site.ca)
    browser.open(site.console)
    assert browser.url.startswith(f"{site.console}/sign-in")

    browser.follow_link(f"{site.console}/link/{link.secret}")
    assert browser.url == f"{site.console}/"
    session = browser.cookie("tickwell_session")
    assert (session.path, session.secure) == ("/tickwell", True)
    paths = browser.paths()
    assert {"/tickwell/jobs", "/tickwell/runs"} <= {path.rstrip("/") for path in paths}
    site.cluster.nodes[1].stop()
    for path in paths:
        browser.open(path)
        assert browser.url.startswith(f"{site.console}/") and "sign-in" not in browser.url
