"""A throwaway etcd cluster."""

import os
import secrets
import shutil
from pathlib import Path
from typing import Literal, Self

import grpc
import pyetcd
from pyetcd import etcdrpc

from tests.waiting import wait_until

from .certificates import CertificateAuthority
from .ports import free_port
from .process import MissingServer, Process, find_program, scratch_directory

CALL_ERRORS = (grpc.RpcError, pyetcd.Etcd3Exception)
CHANNEL_OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]


class Etcd:
    """A cluster with etcd's default timing. `flags` are added to each member's command.

    A client needs `endpoints`, and whichever of `ca_file`, `cert_file`, `key_file`, `user` and
    `password` are not empty. With `login`, that user may use only the keys under /tickwell/.
    """

    def __init__(
        self,
        members: int = 1,
        *,
        tls: bool | Literal["mutual"] = False,
        login: bool = False,
        durable: bool = True,
        flags: tuple[str, ...] = (),
    ) -> None:
        if self.find() is None:
            raise MissingServer("etcd is not installed: install the package etcd-server")
        self.directory = scratch_directory("etcd")
        self.members = [EtcdMember(self, f"member{number}") for number in range(members)]
        self.endpoints = tuple(member.address for member in self.members)
        self.user, self.password = ("tickwell", secrets.token_hex(8)) if login else ("", "")
        self.ca_file = self.cert_file = self.key_file = ""
        self.login_enabled = False
        self.flags = [*flags, "--bcrypt-cost=4"] + ([] if durable else ["--unsafe-no-fsync"])
        if tls:
            authority = CertificateAuthority(self.directory)
            self.ca_file = authority.ca_file
            cert_file, key_file = authority.issue("etcd")
            self.flags += [f"--cert-file={cert_file}", f"--key-file={key_file}"]
        if tls == "mutual":
            self.cert_file, self.key_file = authority.issue("client")
            self.flags += ["--client-cert-auth", f"--trusted-ca-file={self.ca_file}"]

    @staticmethod
    def find() -> Path | None:
        return find_program("etcd")

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def start(self) -> None:
        """Start or thaw every member, and wait until each can read with a quorum."""
        for member in self.members:
            member.start()
        for member in self.members:
            member.wait_until_ready()
        if self.user and not self.login_enabled:
            self._enable_login()

    def kill(self) -> None:
        """Crash every member, keeping the data."""
        for member in self.members:
            member.kill()

    def wipe(self) -> None:
        """Crash every member and delete the data. `start()` then begins again at revision 1."""
        self.kill()
        self.login_enabled = False
        for member in self.members:
            shutil.rmtree(self.directory / member.name, ignore_errors=True)

    def close(self) -> None:
        self.kill()
        shutil.rmtree(self.directory, ignore_errors=True)

    def leader(self) -> EtcdMember:
        """The member that leads etcd itself."""
        return wait_until(lambda: next(filter(EtcdMember.leads, self.members), None))

    def client(self) -> pyetcd.Etcd3Client:
        """A logged-in client of a working member, to use in a `with` block."""
        return next(member for member in self.members if member.working).client()

    def _enable_login(self):
        keys = etcdrpc.Permission(permType="READWRITE", key=b"/tickwell/", range_end=b"/tickwell0")
        with self.client() as client:
            auth = client.authstub
            for name in ("root", self.user):
                auth.UserAdd(etcdrpc.AuthUserAddRequest(name=name, password=self.password))
                auth.RoleAdd(etcdrpc.AuthRoleAddRequest(name=name))
                auth.UserGrantRole(etcdrpc.AuthUserGrantRoleRequest(user=name, role=name))
            auth.RoleGrantPermission(
                etcdrpc.AuthRoleGrantPermissionRequest(name=self.user, perm=keys)
            )
            auth.AuthEnable(etcdrpc.AuthEnableRequest())
        self.login_enabled = True


class EtcdMember:
    def __init__(self, cluster: Etcd, name: str) -> None:
        self.name = name
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.peer_url = f"http://127.0.0.1:{free_port()}"
        self._cluster = cluster
        self._process = None
        self._frozen = False

    @property
    def working(self) -> bool:
        return self._process is not None and self._process.running and not self._frozen

    def start(self) -> None:
        """Start or thaw, without waiting: a member is not ready until a quorum is up."""
        self.thaw()
        if self.working:
            return
        cluster = self._cluster
        url = f"{'https' if cluster.ca_file else 'http'}://{self.address}"
        peers = ",".join(f"{member.name}={member.peer_url}" for member in cluster.members)
        command = [Etcd.find(), f"--name={self.name}", f"--data-dir={self.name}", *cluster.flags]
        command += [f"--listen-client-urls={url}", f"--advertise-client-urls={url}"]
        command += [f"--listen-peer-urls={self.peer_url}", f"--initial-cluster={peers}"]
        command += [f"--initial-advertise-peer-urls={self.peer_url}"]
        # etcd refuses a setting that is given both as a flag and as a variable.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("ETCD_")}
        log = cluster.directory / f"{self.name}.log"
        self._process = Process(command, log, cwd=cluster.directory, env=environment)

    def wait_until_ready(self) -> None:
        def read():
            with self.client(timeout=1) as client:
                client.get("/tickwell/")

        self._process.wait_until_ready(read, CALL_ERRORS)

    def stop(self) -> None:
        if self._process:
            self._process.stop()

    def kill(self) -> None:
        if self._process:
            self._process.kill()

    def freeze(self) -> None:
        if self._process:
            self._frozen = True
            self._process.freeze()

    def thaw(self) -> None:
        if self._frozen:
            self._frozen = False
            self._process.thaw()

    def leads(self) -> bool:
        if not self.working:
            return False
        try:
            with self.client(timeout=1) as client:
                status = client.maintenancestub.Status(etcdrpc.StatusRequest(), timeout=1)
        except CALL_ERRORS:
            return False
        return status.leader == status.header.member_id

    def client(self, timeout: float = 10) -> pyetcd.Etcd3Client:
        cluster = self._cluster
        client = pyetcd.Etcd3Client(
            "127.0.0.1",
            self.port,
            ca_cert=cluster.ca_file or None,
            cert_cert=cluster.cert_file or None,
            cert_key=cluster.key_file or None,
            user=cluster.user if cluster.login_enabled else None,
            password=cluster.password if cluster.login_enabled else None,
            timeout=timeout,
            grpc_options=CHANNEL_OPTIONS,
        )
        client.call_credentials = None  # they need TLS, and the token is in the metadata anyway
        return client
