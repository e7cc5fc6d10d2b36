"""What the parts of one bridge share."""

import aiohttp

from tickwell.unique_names import new_process_name
from tickwell_admin.xxl_job.bridge.addresses import executor_url
from tickwell_admin.xxl_job.bridge.chores import Chores
from tickwell_admin.xxl_job.bridge.cluster import Cluster
from tickwell_admin.xxl_job.bridge.courier import Courier
from tickwell_admin.xxl_job.bridge.memos import Target
from tickwell_admin.xxl_job.bridge.remote import Remote
from tickwell_admin.xxl_job.bridge.settings import BridgeSettings
lazy from tickwell_admin.xxl_job.bridge.attempt import Attempt


class Context:
    def __init__(
        self, settings: BridgeSettings, cluster: Cluster, http: aiohttp.ClientSession
    ) -> None:
        self.name = new_process_name()
        self.settings = settings
        self.cluster = cluster
        self.courier = Courier(cluster)
        self.chores = Chores()
        self.attempts: dict[int, Attempt] = {}  # Those that this bridge watches, by id.
        self.stopping = False
        self._http = http

    def may_call(self, recalled: Target) -> bool:
        if self.settings.leaves_out(recalled.app, recalled.url):
            return False
        if (recalled.app, recalled.url) not in self.settings.listed:
            try:
                executor_url(recalled.url, self.settings.networks)
            except ValueError:
                return False
        return recalled.is_genuine(self.settings.tokens)

    def remote(self, target: Target) -> Remote:
        return Remote(self._http, target, self.settings.tokens.of(target.app))
