"""The live executors as SQL knows them. What they offer is decided as the leader decides it."""

from collections import defaultdict

from tickwell.values.enums import executor_state
from tickwell_scheduler.leader.crew import Crew, Offer, Offering, Traits
from tickwell_scheduler.leader.job import Job
from tickwell_scheduler.store import members, offerings
from tickwell_scheduler.store.members import ExecutorRow
from tickwell_scheduler.store.tx import Tx

_known: dict[str, Offering] = {}  # By digest, which always stands for the same handlers.


def state_of(executor: ExecutorRow, *, led: bool) -> str:
    return executor_state(executor.connected and led, executor.draining, executor.drained)


class Staff:
    def __init__(self, tx: Tx) -> None:
        self._tx = tx
        self._alike: dict[str, dict[tuple[str, str], list[ExecutorRow]]] = defaultdict(dict)
        self._crews: dict[str, dict[Crew, list[ExecutorRow]]] = {}
        rows = members.live_executors(tx)
        for row in rows:
            self._alike[row.app].setdefault((row.digest, row.traits), []).append(row)
        for digest in _known.keys() - {row.digest for row in rows}:
            del _known[digest]

    def crews(self, app: str) -> dict[Crew, list[ExecutorRow]]:
        """Executors whose jobs are still being declared are left out."""
        if app not in self._crews:
            self._crews[app] = {
                Crew(app, offering, Traits.decode(traits), rows[0].generation): rows
                for (digest, traits), rows in self._alike[app].items()
                if (offering := self.offering(digest))
            }
        return self._crews[app]

    def offering(self, digest: str) -> Offering | None:
        if digest not in _known:
            if (handlers := offerings.handlers_of(self._tx, digest)) is None:
                return None
            _known[digest] = Offering(digest, {}, {}, handlers)
        return _known[digest]

    def is_offered(self, job: Job) -> bool:
        return any(crew.offer(job) for crew in self.crews(job.app))

    def offers(self, job: Job) -> list[tuple[ExecutorRow, Offer]]:
        offered = ((crew.offer(job), rows) for crew, rows in self.crews(job.app).items())
        return [(row, offer) for offer, rows in offered if offer for row in rows]
