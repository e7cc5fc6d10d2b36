"""APScheduler 3 with its SQL store. One process owns the store, and it keeps no results."""

import sys
from typing import ClassVar

from bench.systems.fed_system import FedSystem
from bench.systems.system import Tuning


class APScheduler(FedSystem):
    name = "APScheduler"
    distribution = "apscheduler"
    most_runs: ClassVar = dict.fromkeys(Tuning, 1500)
    submissions_a_second = 1000
    unfinished_rows = "apscheduler_jobs"
    succeeded_rows = None

    def worker_command(self) -> list[str]:
        return [sys.executable, "-m", "bench.systems.apscheduler_worker"]
