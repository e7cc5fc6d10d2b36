"""Elections that record what they saw."""

import itertools
from dataclasses import replace

from tests.waiting import wait_until
from tickwell_scheduler.cluster.etcd import Candidate, Election, EtcdSettings

KEY = "/tickwell/main/leader"
_numbers = itertools.count(1)


class Voter(Election):
    def __init__(self, etcd, cluster="main", **changes):
        number = next(_numbers)
        self.me = Candidate(f"node-{number}", f"127.0.0.1:{number}")
        self.views = []
        files = (etcd.ca_file, etcd.cert_file, etcd.key_file)
        settings = replace(
            EtcdSettings(etcd.endpoints, etcd.user, etcd.password, *files), **changes
        )
        super().__init__(settings, cluster, self.me, lambda: self.views.append(self.view))

    def sees_win(self, other, *, after=None):
        """Wait until told that `other` holds the key, by a win other than `after`."""

        def win():
            winner = self.views[-1].winner if self.views else None
            return winner and winner.candidate == other.me and winner != after and winner

        return wait_until(win, interval=0.002)

    def sees_problem(self):
        return wait_until(lambda: self.views and self.views[-1].problem)


def outlives_a_lease(member, seconds=4):
    """Whether the key stays for longer than it could unrenewed, by a lease of etcd's own."""
    with member.client() as client:
        before = client.get(KEY)[1]
        timer = "/tickwell/timer"
        client.put(timer, "", lease=client.lease(seconds))
        wait_until(lambda: client.get(timer)[1] is None, interval=0.1)
        after = client.get(KEY)[1]
    return before and after and before.create_revision == after.create_revision
