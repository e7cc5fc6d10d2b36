import pickle

import pytest

from tests.servers import CertificateAuthority
from tickwell import Client, InvalidInput, Tls, Unavailable, WaitTimeout
from tickwell.connection.dev_token import DevToken, write_dev_token
from tickwell.connection.settings import Settings


@pytest.mark.parametrize(
    ("url", "addresses"),
    [
        (None, ("127.0.0.1:7470",)),
        ("a:1, b ,a:1,", ("a:1", "b:7470")),
        (["http://a:1/", "[::1]:2"], ("a:1", "[::1]:2")),
        (":9", ("127.0.0.1:9",)),
    ],
)
def test_addresses(url, addresses):
    assert Settings.resolve(url) == Settings(addresses)


def test_variables_fill_in_what_is_not_given(monkeypatch):
    monkeypatch.setenv("TICKWELL_URL", "a:1")
    monkeypatch.setenv("TICKWELL_TOKEN", "hunter2\n")
    monkeypatch.setenv("TICKWELL_TLS", "1")
    assert Settings.resolve() == Settings(("a:1",), "hunter2", Tls())
    assert Settings.resolve("b:2", "mine", False) == Settings(("b:2",), "mine")
    assert "hunter2" not in repr(Settings.resolve()) + repr(Client())


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"url": "a:port"}, "'a:port' is not an address"),
        ({"url": "postgresql://me:hunter2@db/x"}, "scheme 'postgresql'"),
        ({"token": "hunter2\nx"}, "token is not printable"),
        ({"url": "grpcs://a:1", "tls": False}, "asks for TLS"),
        ({"tls": Tls(ca="missing.pem")}, "'missing.pem' cannot be read"),
        ({"deadline": 0}, "deadline is 0"),
        ({"app": "my shop"}, "'my shop' is not a valid name"),
    ],
)
def test_bad_settings_are_refused_at_once(given, message):
    with pytest.raises(InvalidInput, match=message) as caught:
        Client(**given)
    assert "hunter2" not in str(caught.value)


def test_the_dev_token_is_for_its_own_address_only(tmp_path, monkeypatch):
    (tmp_path / ".tickwell").mkdir()
    write_dev_token(tmp_path / ".tickwell", DevToken("127.0.0.1:9", "private"))
    (tmp_path / "src").mkdir()
    monkeypatch.chdir(tmp_path / "src")
    assert Settings.resolve("localhost:9").token == "private"
    assert Settings.resolve("127.0.0.1:9", "mine").token == "mine"
    assert Settings.resolve("127.0.0.1:8").token == ""
    assert Settings.resolve("127.0.0.1:9,other:9").token == ""


def test_mutual_tls(processes, sqlite_url, tmp_path):
    authority = CertificateAuthority(tmp_path)
    served, own = authority.issue("node"), authority.issue("client")
    tls = Tls(ca=authority.ca_file, cert=own.cert_file, key=own.key_file)
    node = processes.node(
        sqlite_url,
        *("--tls-cert", served.cert_file, "--tls-key", served.key_file),
        *("--tls-ca", authority.ca_file, "--mutual-tls"),
        credentials=tls.credentials(),
    )
    assert Client(url=node.address, token=node.token, tls=tls).status().cluster == "default"
    for wrong, message in (True, "trusted CA"), (False, "TLS settings"):
        with pytest.raises(Unavailable, match=message):
            Client(url=node.address, token=node.token, tls=wrong, connect_deadline=0.1).status()


@pytest.mark.parametrize("kind", [InvalidInput, Unavailable, WaitTimeout])
def test_errors_survive_pickling(kind):
    error = kind("why", field="key", item=0, outcome_unknown=True, request_id="r")
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (kind, "why", vars(error))
