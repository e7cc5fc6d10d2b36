"""Encryption on every connection, and secrets that stay out of logs."""

import json
import secrets
import shutil
import subprocess
import sys

import grpc
import pytest

from tests.chaos import journal
from tests.cluster.private_network import UNSHARE
from tests.cluster.scenes import unseat_by_refusal
from tests.harness import Api, environment
from tests.servers import CertificateAuthority, Etcd, TcpProxy, free_port
from tests.waiting import wait_until
from tickwell import Client, Tls


def is_served(node, tls):
    api = Api(node.address, node.token, tls and tls.credentials())
    with api.channel:
        try:
            return bool(api.GetStatus(wait_for_ready=False).cluster)
        except grpc.RpcError as error:
            assert error.code() == grpc.StatusCode.UNAVAILABLE
            return False


def test_a_cluster_on_mutual_tls_throughout_works_and_logs_no_secret(
    processes, postgresql_server, postgres_url, tmp_path
):
    authority, stranger = CertificateAuthority(tmp_path), CertificateAuthority(tmp_path, "other")
    cert, key = authority.issue("client")
    tls = Tls(ca=authority.ca_file, cert=cert, key=key)
    with (
        Etcd(tls="mutual", login=True, durable=False) as etcd,
        TcpProxy(port := free_port()) as front,
    ):

        def start_node(*flags, **options):
            own = authority.issue(f"node{len(processes.programs)}")
            flags += ("--tls-cert", own.cert_file, "--tls-key", own.key_file, "--mutual-tls")
            flags += ("--tls-ca", authority.ca_file, "--log-level", "debug")
            flags += ("--etcd", etcd.endpoints[0], "--etcd-ca", etcd.ca_file)
            flags += ("--etcd-cert", etcd.cert_file, "--etcd-key", etcd.key_file)
            login = {"TICKWELL_ETCD_USER": etcd.user, "TICKWELL_ETCD_PASSWORD": etcd.password}
            options |= {"env": login, "credentials": tls.credentials()}
            return processes.node(postgres_url, *flags, **options)

        leader = start_node("--advertise", front.address, port=port)
        wait_until(lambda: leader.status().leader == front.address)
        follower = start_node(wait=False)
        token = leader.token_for("chaos:execute")
        variables = {"TICKWELL_TOKEN": token, journal.VARIABLE: str(tmp_path / "journal")}
        flags = ("--tls-ca", authority.ca_file, "--tls-cert", cert, "--tls-key", key)
        processes.executor(follower, "tests.chaos.app:app", *flags, env=variables, wait=False)
        follower.wait_until_serving()
        wait_until(lambda: any(each.connected for each in follower.status().executors), 60)

        foreign = stranger.issue("client")
        assert is_served(follower, tls)
        assert not is_served(follower, None)
        assert not is_served(follower, Tls(ca=authority.ca_file))
        assert not is_served(follower, Tls(ca=tls.ca, cert=foreign[0], key=foreign[1]))

        with Client("chaos", url=follower.address, token=token, tls=tls) as client:
            assert client.wait(client.submit("task").id, timeout=30).state == "succeeded"
            # A follower heeds a refusal only from a leader that it had reached, here over TLS.
            unseat_by_refusal(etcd, front)
            assert client.wait(client.submit("task").id, timeout=30).state == "succeeded"

        # Errors are where secrets slip out.
        ((between_nodes,),) = postgresql_server.execute(
            "SELECT secret FROM tickwell_cluster", url=postgres_url
        )
        wrong_token = secrets.token_hex(16)
        with pytest.raises(grpc.RpcError):
            Api(follower.address, wrong_token, tls.credentials()).GetStatus()
        etcd.kill()
        postgresql_server.drop_database(postgres_url)
        for words in ("etcd is unreachable", "Cannot use the database"):
            wait_until(lambda words=words: words in leader.output and words in follower.output)

    logs = "".join(program.output for program in processes.programs)
    passwords = (postgresql_server.password, etcd.password, "PRIVATE KEY")
    for secret in (*passwords, leader.token, token, wrong_token, between_nodes):
        assert secret not in logs


def test_plain_tls_needs_no_client_certificate_but_a_trusted_node(processes, sqlite_url, tmp_path):
    authority, stranger = CertificateAuthority(tmp_path), CertificateAuthority(tmp_path, "other")
    cert, key = authority.issue("node")
    tls = Tls(ca=authority.ca_file)
    flags = ("--tls-cert", cert, "--tls-key", key)
    node = processes.node(sqlite_url, *flags, credentials=tls.credentials())
    assert is_served(node, tls)
    assert not is_served(node, None)
    assert not is_served(node, Tls(ca=stranger.ca_file))


def test_listening_on_all_interfaces_needs_tls_or_plaintext(tmp_path):
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"], check=False).returncode:
        pytest.xfail("Without a private network, the node would be open to the real one.")
    command = [*UNSHARE, sys.executable, "-m", "tests.cluster.private_network", tmp_path]
    seen = json.loads(subprocess.check_output(command, env=environment()))
    status, output = seen["refusal"]
    assert status != 0 and "without TLS" in output and "--plaintext" in output
    assert seen["leader"] == seen["address"]


def test_a_failed_start_shows_no_password(processes, postgresql_server, postgres_url):
    password = secrets.token_hex(8)
    node = processes.node(postgres_url.replace(postgresql_server.password, password), wait=False)
    assert node.wait() != 0
    assert "password authentication failed" in node.output
    assert password not in node.output
