"""A certificate authority for tests."""

import ipaddress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

LOOPBACK = ("localhost", "127.0.0.1", "::1")
PEM = serialization.Encoding.PEM


class Identity(NamedTuple):
    cert_file: str
    key_file: str


class CertificateAuthority:
    """Writes its own certificate to `ca_file`, and those it issues beside it."""

    def __init__(self, directory: Path, name: str = "ca") -> None:
        self._directory = directory
        self._name = name
        self._key = ec.generate_private_key(ec.SECP256R1())
        signs_certificates = x509.KeyUsage(*[False] * 5, True, True, False, False)
        certificate = (
            self._draft(name, self._key)
            .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
            .add_extension(signs_certificates, critical=True)
        )
        self.ca_file = self._sign(name, certificate)

    def issue(self, name: str, hosts: tuple[str, ...] = LOOPBACK) -> Identity:
        """A certificate for `hosts`, good for a server and for a client."""
        key = ec.generate_private_key(ec.SECP256R1())
        uses = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
        certificate = (
            self._draft(name, key)
            .add_extension(x509.SubjectAlternativeName(map(_host_name, hosts)), critical=False)
            .add_extension(x509.ExtendedKeyUsage(uses), critical=False)
        )
        stem = f"{self._name}-{name}"
        key_file = self._directory / f"{stem}.key"
        key_file.write_bytes(
            key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )
        return Identity(self._sign(stem, certificate), str(key_file))

    def _draft(self, name, key):
        now = datetime.now(UTC)
        issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        subject = x509.SubjectKeyIdentifier.from_public_key(key.public_key())
        return (
            x509.CertificateBuilder()
            .subject_name(_common_name(name))
            .issuer_name(_common_name(self._name))
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(now - timedelta(days=1))
            .not_valid_after(now + timedelta(days=7))
            .add_extension(issuer, critical=False)
            .add_extension(subject, critical=False)
        )

    def _sign(self, stem, certificate):
        path = self._directory / f"{stem}.pem"
        path.write_bytes(certificate.sign(self._key, hashes.SHA256()).public_bytes(PEM))
        return str(path)


def _common_name(name):
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])


def _host_name(host):
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)
