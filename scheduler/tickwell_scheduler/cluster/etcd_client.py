"""Stays with one etcd member until a call to it fails, then moves to the next."""

from collections.abc import Callable

from tickwell_scheduler.cluster.etcd_settings import EtcdSettings, checked_endpoints

# Lazy, since pyetcd registers proto files, such as auth.proto, whose names can clash
# with an application's own. A process without etcd must never load it.
lazy from tickwell_scheduler.cluster.etcd_member import EtcdError, Member


class NoMemberWorks(Exception):
    def __init__(self, reasons: dict[str, str]) -> None:
        by_member = [f"{address}: {reason}" for address, reason in sorted(reasons.items())]
        super().__init__("; ".join(by_member))
        self.reasons = set(reasons.values())


class EtcdClient:
    def __init__(self, settings: EtcdSettings, key: bytes) -> None:
        self._settings = settings
        self._key = key
        self._endpoints = checked_endpoints(settings)
        self._member: Member | None = None

    def run[T](self, work: Callable[[Member], T]) -> T:
        """Tries `work` at each member in turn, until it succeeds."""
        reasons = {}
        for _ in range(len(self._endpoints)):
            try:
                if self._member is None:
                    self._member = Member(self._settings, self._endpoints[0], self._key)
                    self._member.log_in()
                return work(self._member)
            except EtcdError as error:
                # Every error gets a new connection and a new login. A dead connection only times
                # out, and so does a login token from before etcd was restored.
                self.disconnect()
                failed = self._endpoints.pop(0)
                self._endpoints.append(failed)
                reasons[failed.address] = str(error)
        raise NoMemberWorks(reasons)

    def disconnect(self) -> None:
        if self._member:
            self._member.close()
            self._member = None
