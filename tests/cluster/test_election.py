"""The election, on real etcd."""

import logging
import subprocess
import sys
import time

import pytest

from tests.cluster.electing import KEY, Voter, outlives_a_lease
from tests.servers import CertificateAuthority, Etcd, TcpProxy, free_port
from tests.waiting import wait_until
from tickwell_scheduler.cluster import etcd as election_module
from tickwell_scheduler.cluster.etcd import ElectionView

NOBODY = ElectionView(True, None)


@pytest.fixture
def join():
    """Starts a voter. None may have died by the end of the test."""
    voters = []

    def start(etcd, *, standing=True, **options):
        voters.append(voter := Voter(etcd, **options))
        voter.set_standing(standing)
        voter.start()
        return voter

    yield start
    for voter in voters:
        voter.close()
    assert all(voter.alive for voter in voters)


@pytest.fixture
def pair(join):
    """Starts a winner and then a rival, and returns both with the win."""

    def start(etcd, *, rival_stands=True, **winner_options):
        winner = join(etcd, **winner_options)
        winner.sees_win(winner)
        rival = join(etcd, standing=rival_stands)
        return winner, rival, rival.sees_win(winner)

    return start


@pytest.fixture
def no_polling(monkeypatch):
    """Leaves only the watch, and a lease that would outlast the test, so nothing needs timing."""
    monkeypatch.setattr(election_module, "POLL_SECONDS", 600)
    monkeypatch.setattr("tickwell_scheduler.cluster.etcd_campaign.LEASE_SECONDS", 600)


def test_an_observer_never_stands(etcd, join):
    observer = join(etcd, standing=False)
    wait_until(lambda: observer.views)
    assert observer.views == [NOBODY]
    candidate = join(etcd)
    assert observer.sees_win(candidate) == candidate.sees_win(candidate)


def test_of_many_candidates_one_wins(etcd, join):
    voters = [join(etcd) for _ in range(5)]
    wait_until(lambda: all(voter.views for voter in voters))
    assert len({view.winner for voter in voters for view in voter.views}) == 1


def test_two_clusters_share_one_etcd(etcd, join):
    first, second = join(etcd, cluster="shop"), join(etcd, cluster="shop2")
    first.sees_win(first)
    win = second.sees_win(second)
    first.close()
    with etcd.client() as client:
        assert [meta.key for _, meta in client.get_prefix("/tickwell/")] == [
            b"/tickwell/shop2/leader"
        ]
    assert second.view.winner == win


@pytest.mark.parametrize("leave", [Voter.close, lambda voter: voter.set_standing(False)])
def test_hand_over_waits_for_no_poll_or_lease(etcd, pair, no_polling, leave):
    winner, rival, win = pair(etcd)
    leave(winner)
    assert winner.view.winner != win
    assert rival.sees_win(rival).revision > win.revision


def test_standing_again_at_once_still_gives_up_the_win(etcd, join, no_polling):
    voter = join(etcd)
    win = voter.sees_win(voter)
    voter.set_standing(False)
    voter.set_standing(True)
    voter.sees_win(voter, after=win)


def test_eviction_waits_for_no_lease_and_the_evicted_finds_out(etcd, pair, no_polling):
    winner, rival, win = pair(etcd, rival_stands=False)
    rival.evict(win)
    winner.sees_win(winner, after=win)


def test_a_dead_winner_is_evicted_and_replaced(etcd, pair, no_polling):
    with TcpProxy(etcd.endpoints[0]) as proxy:
        _, rival, win = pair(etcd, endpoints=(proxy.address,))
    rival.evict(win)
    rival.sees_win(rival)


def test_stale_and_repeated_evictions_do_nothing(etcd, pair):
    winner, rival, first = pair(etcd, rival_stands=False)
    rival.evict(first)
    second = rival.sees_win(winner, after=first)
    rival.evict(second)  # the winner has just shown that it is alive
    winner.evict(first)
    assert outlives_a_lease(etcd.members[0], seconds=2)
    assert rival.view.winner == second


@pytest.mark.parametrize("damage", ["delete", "revoke", "overwrite", "restore"])
def test_a_damaged_key_is_won_again(etcd, join, no_polling, damage):
    voter = join(etcd)
    win = voter.sees_win(voter)
    with etcd.client() as client:
        match damage:
            case "delete":
                client.delete(KEY)
            case "revoke":
                client.revoke_lease(client.get(KEY)[1].lease_id)
            case "overwrite":
                client.put(KEY, b"\xff written by hand")
            case "restore":  # the voter's name, on a lease that it does not renew
                client.put(KEY, client.get(KEY)[0], lease=client.lease(600))
    voter.sees_win(voter, after=win)


def test_a_cut_off_winner_loses_the_key_and_catches_up(etcd, pair):
    with TcpProxy(etcd.endpoints[0]) as proxy:
        winner, rival, _ = pair(etcd, endpoints=(proxy.address,))
        proxy.cut()
        win = rival.sees_win(rival)
        assert winner.sees_problem() == f"{proxy.address}: no answer in time"
        proxy.heal()
        assert winner.sees_win(rival) == win


@pytest.mark.parametrize(("fault", "leader"), [("freeze", False), ("freeze", True), ("kill", True)])
def test_losing_the_member_in_use_changes_nothing(pair, fault, leader):
    with Etcd(3, durable=False) as etcd:
        chief = etcd.leader()
        members = sorted(etcd.members, key=lambda member: (member is chief) != leader)
        winner, rival, win = pair(etcd, endpoints=tuple(member.address for member in members))
        getattr(members[0], fault)()
        failed_at = time.monotonic()
        chief = etcd.leader()
        votes_were_split = time.monotonic() - failed_at > 2.5  # long enough to count as an outage

        assert outlives_a_lease(chief)
        assert votes_were_split or winner.views == rival.views == [ElectionView(True, win)]
        winner.close()
        rival.sees_win(rival)


def test_without_a_quorum_etcd_is_unreachable_and_the_winner_returns_with_it(pair, caplog):
    caplog.set_level(logging.INFO)
    with Etcd(3, durable=False) as etcd:
        winner, rival, win = pair(etcd)
        for member in etcd.members[1:]:
            member.kill()
        for voter in (winner, rival):
            voter.sees_problem()
            assert (voter.view.reachable, voter.view.winner) == (False, None)
        etcd.kill()
        for member in etcd.members:
            member.start()

        assert winner.sees_win(winner) == rival.sees_win(winner) == win
        assert outlives_a_lease(etcd.leader())
    assert caplog.text.count("reachable again") == 2


def test_after_a_wipe_it_logs_in_and_wins_again(join):
    with Etcd(login=True, durable=False) as etcd:
        voter = join(etcd)
        voter.sees_win(voter)
        etcd.wipe()
        etcd.start()
        with etcd.client() as client:
            wait_until(lambda: client.get(KEY)[0])
        voter.sees_win(voter)


def test_an_expired_login_costs_nothing(join, tmp_path):
    _, key_file = CertificateAuthority(tmp_path).issue("tokens")
    tokens = f"--auth-token=jwt,priv-key={key_file},sign-method=ES256,ttl=2s"
    with Etcd(login=True, durable=False, flags=(tokens,)) as etcd:
        voter = join(etcd)
        win = voter.sees_win(voter)
        log = etcd.directory / "member0.log"
        wait_until(lambda: "expired" in log.read_text())
        voter.set_standing(False)
        voter.set_standing(True)
        assert voter.sees_win(voter, after=win)
        assert all(view.reachable for view in voter.views)


def test_a_wrong_password_is_logged_once_and_never_shown(join, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setattr(election_module, "RENEW_SECONDS", 0.01)
    with Etcd(login=True, durable=False) as etcd:
        voter = join(etcd, password="hunter2")
        assert "invalid user ID or password" in voter.sees_problem()
        log = etcd.directory / "member0.log"
        wait_until(lambda: log.read_text().count("invalid password") >= 3)
        assert len(voter.views) == caplog.text.count("etcd is unreachable") == 1
    assert "hunter2" not in caplog.text + voter.view.problem


def test_a_login_that_etcd_does_not_need_is_no_error(etcd, join):
    voter = join(etcd, user="tickwell", password="not-yet")
    voter.sees_win(voter)


def test_tls_trusts_only_the_given_authority(join, tmp_path):
    with Etcd(tls=True, durable=False) as etcd:
        voter = join(etcd, endpoints=(f"https://localhost:{etcd.members[0].port}/",))
        doubter = join(etcd, ca_file=CertificateAuthority(tmp_path).ca_file)
        voter.sees_win(voter)
        assert "CERTIFICATE_VERIFY_FAILED" in doubter.sees_problem()


def test_mutual_tls_with_login_needs_the_certificate(join):
    with Etcd(tls="mutual", login=True, durable=False) as etcd:
        voter, stranger = join(etcd), join(etcd, cert_file="", key_file="")
        voter.sees_win(voter)
        assert stranger.sees_problem()


def test_proxy_variables_and_dead_endpoints_do_not_matter(etcd, join, monkeypatch):
    dead = f"127.0.0.1:{free_port()}"
    for name in ("http_proxy", "https_proxy", "grpc_proxy"):
        monkeypatch.setenv(name, f"http://{dead}")
    for name in ("no_proxy", "no_grpc_proxy"):
        monkeypatch.delenv(name, raising=False)
    voter = join(etcd, endpoints=(dead, f" http://{etcd.endpoints[0]} "))
    voter.sees_win(voter)


def test_closing_is_prompt_and_repeatable_while_etcd_is_silent(etcd, join):
    with TcpProxy(etcd.endpoints[0]) as proxy:
        voter = join(etcd, endpoints=(proxy.address,))
        win = voter.sees_win(voter)
        proxy.cut()
        started = time.monotonic()
        voter.close()
        voter.close()
        assert time.monotonic() - started < 2
    assert voter.views == [ElectionView(True, win)]
    Voter(etcd).close()  # never started


def test_a_bug_is_reported_and_frees_the_key(etcd, join, caplog):
    broken = Voter(etcd)
    broken.views = None  # so that `on_change` raises
    broken.set_standing(True)
    broken.start()
    wait_until(lambda: not broken.alive and not broken.view.reachable)
    assert "AttributeError" in caplog.text
    rival = join(etcd)
    rival.sees_win(rival)


def test_importing_the_election_does_not_load_the_etcd_library():
    script = "import sys, tickwell_scheduler.cluster.etcd; sys.exit('pyetcd' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
