"""Groups executors into crews, and keeps the jobs and the agenda in step with those."""

from collections.abc import Iterable, Iterator

from tickwell_scheduler.leader.agenda import Agenda
from tickwell_scheduler.leader.crew import Crew
from tickwell_scheduler.leader.declarations import declare
from tickwell_scheduler.leader.mandate import Mandate
from tickwell_scheduler.leader.session import Session
from tickwell_scheduler.store.members import ExecutorRow


def _key(row: ExecutorRow) -> tuple[str, str, str]:
    return row.app, row.digest, row.traits


class Crews:
    def __init__(self, mandate: Mandate, agenda: Agenda) -> None:
        self._mandate = mandate
        self._agenda = agenda
        self._crews: dict[tuple[str, str, str], Crew] = {}

    def sessions(self) -> Iterator[Session]:
        return (session for crew in self._crews.values() for session in crew.sessions)

    def have_declared(self, app: str, digest: str) -> bool:
        return any(key[:2] == (app, digest) for key in self._crews)

    async def crew_for(self, row: ExecutorRow, session: Session) -> Crew:
        if (crew := self._crews.get(_key(row))) is None:
            crew = Crew(row.app, session.offering, session.traits, row.generation)
            if not self.have_declared(row.app, row.digest):
                await declare(self._mandate, crew)
            self._crews[_key(row)] = crew
            self._regroup(row.app)
        session.offering = crew.offering  # One copy serves them all.
        return crew

    async def part_with(self, gone: ExecutorRow, remaining: Iterable[ExecutorRow]) -> None:
        """If it was the last with its declarations, the newest of the others come into force."""
        keys = set(map(_key, remaining))
        if _key(gone) in keys:
            return
        self._crews.pop(_key(gone), None)
        by_generation = {crew.generation: crew for crew in self._regroup(gone.app)}
        if not any(key[:2] == (gone.app, gone.digest) for key in keys):
            for crew in by_generation.values():
                await declare(self._mandate, crew)

    def _regroup(self, app: str) -> list[Crew]:
        """Tells the agenda of the app's crews, and gives them, newest first."""
        crews = [crew for crew in self._crews.values() if crew.app == app]
        crews.sort(key=lambda crew: -crew.generation)
        self._agenda.set_crews(app, crews)
        return crews
