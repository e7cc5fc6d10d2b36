"""Endpoints as people type them, and settings that cannot work."""

import pytest

from tests.servers import CertificateAuthority
from tickwell_scheduler.cluster.etcd import Candidate, Election, EtcdSettings
from tickwell_scheduler.cluster.etcd_settings import Endpoint, checked_endpoints


def refusal(endpoints=("localhost",), **settings):
    with pytest.raises(ValueError) as caught:
        Election(EtcdSettings(endpoints, **settings), "main", Candidate("a", "a:1"), print)
    return str(caught.value)


@pytest.mark.parametrize(
    ("text", "address", "tls"),
    [
        ("etcd:2380", "etcd:2380", False),
        (" etcd ", "etcd:2379", False),
        ("etcd:", "etcd:2379", False),
        ("http://127.0.0.1:2380/", "127.0.0.1:2380", False),
        ("HTTPS://Etcd", "etcd:2379", True),
        ("::1", "[::1]:2379", False),
        ("[::1]", "[::1]:2379", False),
        ("https://[::1]:2380", "[::1]:2380", True),
    ],
)
def test_an_endpoint_is_understood(text, address, tls):
    assert checked_endpoints(EtcdSettings((text,))) == [Endpoint(address, tls)]


def test_lists_may_hold_commas_blanks_and_repeats():
    endpoints = checked_endpoints(EtcdSettings(("a, b:1,", "", "a:2379")))
    assert [endpoint.address for endpoint in endpoints] == ["a:2379", "b:1"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"endpoints": (" ",)}, "No etcd endpoint"),
        ({"endpoints": ("etcd:port",)}, "'etcd:port' is not an address"),
        ({"endpoints": ("etcd:2379/v3",)}, "'etcd:2379/v3' is not an address"),
        ({"endpoints": ("redis://etcd",)}, "neither http:// nor https://"),
        ({"endpoints": ("http://a", "https://b")}, "asks for TLS"),
        ({"endpoints": ("https://root:hunter2@etcd",)}, "user and password on their own"),
        ({"endpoints": ("root:hunter2:,x@etcd",)}, "user and password on their own"),
        ({"user": "root"}, "both a user and a password"),
        ({"password": "hunter2"}, "both a user and a password"),
        ({"cert_file": "client.pem"}, "its key's"),
        ({"ca_file": "missing.pem"}, "CA missing.pem: No such file"),
        ({"ca_file": __file__}, "holds no PEM certificate"),
    ],
)
def test_a_bad_setting_is_refused_by_name(settings, cause):
    message = refusal(**settings)
    assert cause in message
    assert "hunter2" not in message


def test_a_key_must_match_its_certificate(tmp_path):
    authority = CertificateAuthority(tmp_path)
    one, other = authority.issue("one"), authority.issue("other")
    assert "not a matching pair" in refusal(cert_file=one.cert_file, key_file=other.key_file)


def test_settings_do_not_show_the_password():
    assert "hunter2" not in repr(EtcdSettings(("etcd",), "root", "hunter2"))
