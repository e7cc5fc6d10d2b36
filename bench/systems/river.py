"""River, in Go. Its worker is built when it is first needed."""

import functools
import shutil
import subprocess
from pathlib import Path
from typing import ClassVar

from bench.results import CACHE
from bench.systems.fed_system import FedSystem
from bench.systems.system import Tuning
from bench.work import SECOND
from tests.servers import MissingServer

SOURCE = Path(__file__).with_name("river_worker")
SCHEDULER_INTERVAL = 5 * SECOND


@functools.cache
def built_worker() -> Path:
    if not shutil.which("go"):
        raise MissingServer("It needs Go, which is not on the PATH.")
    worker = CACHE / SOURCE.name
    command = ["go", "build", "-buildvcs=false", "-o", str(worker)]
    build = subprocess.run(command, cwd=SOURCE, capture_output=True, text=True)
    if build.returncode:
        raise MissingServer(f"Go could not build its worker:\n{build.stderr}")
    return worker


class River(FedSystem):
    name = "River"
    distribution = "river"
    most_runs: ClassVar = {Tuning.DEFAULTS: 3000}
    submissions_a_second = 25_000
    unfinished_rows = "river_job WHERE state IN ('available', 'running', 'scheduled')"
    succeeded_rows = "river_job WHERE state = 'completed'"

    @classmethod
    def version(cls) -> str:
        words = (SOURCE / "go.mod").read_text().split()
        return words[words.index("github.com/riverqueue/river") + 1].removeprefix("v")

    @classmethod
    def check_installed(cls) -> None:
        built_worker()

    def worker_command(self) -> list[str]:
        return [str(built_worker())]

    def after_submitting(self, count: int) -> int:
        """On defaults, its scheduler gets one turn in which to make the runs available."""
        notice = SCHEDULER_INTERVAL if self.tuning is Tuning.DEFAULTS else 0
        return super().after_submitting(count) + notice

    async def after_loading(self) -> None:
        if self.tuning is not Tuning.DEFAULTS:
            await self.execute("ANALYZE river_job")

    async def has_unfinished(self) -> bool:
        # Finished jobs stay in its table, so this goes by its index on the state.
        first = f"SELECT 1 FROM {self.unfinished_rows} ORDER BY state LIMIT 1"
        return bool(await self.ask(f"SELECT count(*) FROM ({first}) AS first"))
