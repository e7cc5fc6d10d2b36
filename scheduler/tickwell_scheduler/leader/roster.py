"""Admits executors, and gives up on those that have gone."""

import logging
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from tickwell_scheduler.alarm import Alarm
from tickwell_scheduler.cluster.presence import Presence
from tickwell_scheduler.leader import adoption
from tickwell_scheduler.leader.absence import LOST_AFTER, Absence, Watch, suspects_itself
from tickwell_scheduler.leader.agenda import Agenda
from tickwell_scheduler.leader.crew import Crew
from tickwell_scheduler.leader.declarations import declare
from tickwell_scheduler.leader.mandate import GiveWay, Mandate
from tickwell_scheduler.leader.session import Session
from tickwell_scheduler.store import cluster, lanes, members
from tickwell_scheduler.store.ids import Ids
from tickwell_scheduler.store.members import ExecutorRow
from tickwell_scheduler.store.tx import Tx

log = logging.getLogger("tickwell.leader")

REVIEW = 0.2  # Seconds.


@dataclass
class _Member:
    row: ExecutorRow
    session: Session | None = None
    absence: Absence | None = None


class Roster:
    def __init__(
        self, mandate: Mandate, presence: Presence, agenda: Agenda, on_change: Callable[[], None]
    ) -> None:
        self._mandate = mandate
        self._presence = presence
        self._agenda = agenda
        self._on_change = on_change
        self._ids = Ids(mandate.database)
        self._alarm = Alarm()
        self._watch = Watch()
        self._at_the_door: deque[Session] = deque()
        self._members: dict[tuple[str, str], _Member] = {}
        self._crews: dict[tuple[str, str], Crew] = {}
        self._gave_way = False
        self._dismissed = False

    def knock(self, session: Session) -> None:
        """Its `admitted` is set once it has been let in or closed."""
        if self._dismissed:
            session.close()
        self._at_the_door.append(session)
        self._alarm.ring()

    def dismiss(self) -> None:
        self._dismissed = True
        for session in (*self._at_the_door, *(each.session for each in self._members.values())):
            if session is not None:
                session.close()

    async def run(self) -> None:
        rows, self._gave_way = await self._mandate.write(_roll_call)
        for row in rows:
            self._members[row.app, row.name] = _Member(row, absence=Absence(self._watch.now()))
        while True:
            while self._at_the_door:
                if not self._at_the_door[0].closed:
                    await self._admit(self._at_the_door[0])
                self._at_the_door.popleft()
            await self._review()
            await self._alarm.wait(REVIEW)

    async def _admit(self, session: Session) -> None:
        known = self._members.get((session.app, session.name))
        if known and known.session:
            known.session.close()
        (new_id,) = await self._ids.reserve(1)
        row = await self._mandate.write(partial(self._register, session, new_id))
        member = self._members[row.app, row.name] = _Member(row)
        self._gave_way = False

        crew = self._crews.get((row.app, row.digest))
        if crew is None:
            crew = self._crews[row.app, row.digest] = Crew(
                row.app, session.offering, row.generation
            )
            await declare(self._mandate, self._ids, crew)
            self._regroup(row.app)
        session.offering = crew.offering  # One copy serves them all.

        now = self._mandate.clock.now()
        adopted = await self._mandate.write(lambda tx: adoption.adopt(tx, session, row.id, now))
        member.session = session
        if session.closed:
            member.absence = Absence(self._watch.now())
            return
        session.lane = lanes.executor_lane(row.id)
        session.adopt(adopted.held, adopted.on_threads)
        session.on_close = partial(self._on_close, member, crew)
        session.on_room = self._on_change
        session.admitted.set_result(adopted.superseded)
        crew.sessions.append(session)
        log.info("Executor %r of app %r is connected.", row.name, row.app)
        self._on_change()

    def _register(self, session: Session, new_id: int, tx: Tx) -> ExecutorRow:
        if self._gave_way:
            cluster.note_gave_way(tx, False)
        row = ExecutorRow(
            id=new_id,
            app=session.app,
            name=session.name,
            version=session.version,
            digest=session.offering.digest,
            generation=new_id,
            slots=session.slots,
            threads=session.threads,
            connected=0,  # Until its jobs are declared and it has been welcomed.
            draining=int(session.draining),
            joined_at=self._mandate.clock.now(),
        )
        return members.register_executor(tx, row)

    def _on_close(self, member: _Member, crew: Crew, session: Session) -> None:
        crew.sessions.remove(session)
        member.absence = Absence(self._watch.now(), session.silence(), session.left_cleanly())
        self._alarm.ring()

    async def _review(self) -> None:
        await self._give_way_if_cut_off()
        for member in list(self._members.values()):
            if self._at_the_door:
                return  # The one that looks lost may be waiting there.
            absence = member.absence
            if absence and (absence.left_cleanly or self._watch.now() - absence.since > LOST_AFTER):
                await self._release(member.row, cleanly=absence.left_cleanly)
            elif session := member.session:
                session.check_responsive()
                connected, draining = int(not session.closed), int(session.draining)
                row = member.row._replace(connected=connected, draining=draining)
                if row != member.row:
                    await self._mandate.write(partial(members.flag_executor, executor=row))
                    member.row = row

    async def _give_way_if_cut_off(self) -> None:
        absences = [member.absence for member in self._members.values()]
        alone = self._gave_way or not self._presence.others
        if not alone and suspects_itself(absences, self._watch.now()):
            await self._mandate.write(lambda tx: cluster.note_gave_way(tx, True))
            raise GiveWay("it has lost all its executors, so it may be the one cut off")

    async def _release(self, row: ExecutorRow, *, cleanly: bool) -> None:
        now = self._mandate.clock.now()
        release = partial(adoption.release, executor_id=row.id, cleanly=cleanly, now=now)
        count = await self._mandate.write(release)
        if cleanly:
            log.info("Executor %r of app %r has left.", row.name, row.app)
        else:
            log.warning(
                "Executor %r of app %r is lost, with %d attempts.", row.name, row.app, count
            )
        del self._members[row.app, row.name]

        rest = (member.row for member in self._members.values())
        if not any((each.app, each.digest) == (row.app, row.digest) for each in rest):
            self._crews.pop((row.app, row.digest), None)
            for crew in self._regroup(row.app):
                await declare(self._mandate, self._ids, crew)

    def _regroup(self, app: str) -> list[Crew]:
        """Tells the agenda of the app's crews, and gives them, newest first."""
        crews = [crew for crew in self._crews.values() if crew.app == app]
        crews.sort(key=lambda crew: -crew.generation)
        self._agenda.set_crews(app, crews)
        return crews


def _roll_call(tx: Tx) -> tuple[list[ExecutorRow], bool]:
    members.disconnect_executors(tx)
    return members.live_executors(tx), bool(cluster.seat(tx).gave_way)
