"""Admits executors, and gives up on those that have gone."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from functools import partial

from grpc import StatusCode

from tickwell.v1.executor_pb2 import Welcome
from tickwell_scheduler.alarm import Alarm
from tickwell_scheduler.cluster.presence import Presence
from tickwell_scheduler.leader import adoption, departure, durable
from tickwell_scheduler.leader.absence import Absence, Stopwatch, suspects_itself
from tickwell_scheduler.leader.agenda import Agenda
from tickwell_scheduler.leader.crew import Crew
from tickwell_scheduler.leader.crews import Crews
from tickwell_scheduler.leader.declarations import check_declarations
from tickwell_scheduler.leader.mandate import GiveWay, Mandate
from tickwell_scheduler.leader.member import Member, row_for
from tickwell_scheduler.leader.session import Session
from tickwell_scheduler.refusal import Refusal
from tickwell_scheduler.store import cluster, ids, lanes, members
from tickwell_scheduler.store.database import DatabaseDown
from tickwell_scheduler.store.members import ExecutorRow
from tickwell_scheduler.store.tx import Tx

log = logging.getLogger("tickwell.leader")

REVIEW = 0.2  # Seconds.
DOZE = 1.0  # In its place, while every executor is there and has nothing to do.


class Roster:
    def __init__(
        self, mandate: Mandate, presence: Presence, agenda: Agenda, on_change: Callable[[], None]
    ) -> None:
        self._mandate = mandate
        self._presence = presence
        self._agenda = agenda
        self._on_change = on_change
        self._alarm = Alarm()
        self._stopwatch = Stopwatch()
        self._at_the_door: deque[Session] = deque()
        self._members: dict[tuple[str, str], Member] = {}
        self._crews = Crews(mandate, agenda)
        self._drained: set[int] = set()  # The lanes of executors that an operator has drained.
        self._gave_way = False
        self._dismissed = False
        self._dozing = False
        # Held from a change in SQL to what a durable executor holds, until its session knows of it.
        self.books = asyncio.Lock()

    def knock(self, session: Session) -> None:
        """Its `admitted` is set once it has been let in or closed."""
        if self._dismissed:
            session.close()
        self._at_the_door.append(session)
        self._alarm.ring()

    def rouse(self) -> None:
        """Executors have been given work, so it matters again how soon they answer."""
        if self._dozing:
            self._alarm.ring()

    def dismiss(self) -> None:
        self._dismissed = True
        for session in (*self._at_the_door, *(each.session for each in self._members.values())):
            if session is not None:
                session.close()

    def stop(self, wanted: dict[int, int]) -> None:
        """Takes run ids by attempt id."""
        if wanted:
            for session in self._crews.sessions():
                session.stop(wanted)

    def note_delivered(self, ended: dict[int, int]) -> None:
        """Takes run ids by attempt id."""
        for session in self._crews.sessions() if ended else ():
            session.note_delivered(ended)

    def call_the_roll(self, tx: Tx) -> None:
        """At the start of a term, every executor that SQL knows is awaited."""
        members.disconnect_executors(tx)
        self._gave_way = bool(cluster.lead(tx).gave_way)
        for row in members.live_executors(tx):
            self._members[row.app, row.name] = Member(row, absence=Absence(self._stopwatch.now()))
        self._note_who_is_awaited()
        self.note_drained(tx)

    def note_drained(self, tx: Tx) -> None:
        self._drained = set(map(lanes.executor_lane, members.drained_executors(tx)))
        for session in self._crews.sessions():
            session.drained = session.lane in self._drained

    async def run(self) -> None:
        while True:
            while self._at_the_door:
                await self._answer(self._at_the_door[0])
                self._at_the_door.popleft()
            await self._review()
            self._dozing = all(
                not each.absence and each.session and each.session.is_at_rest(DOZE)
                for each in self._members.values()
            )
            await self._alarm.wait(DOZE if self._dozing else REVIEW)

    async def _answer(self, session: Session) -> None:
        """What goes wrong with one executor's admission must not end the term for all."""
        try:
            if not session.closed:
                await self._admit(session)
        except Refusal as refusal:
            session.refuse(refusal)
        except DatabaseDown as error:
            if error.outcome_unknown:
                raise
            session.refuse(error)

    async def _admit(self, session: Session) -> None:
        known = self._members.get((session.app, session.name))
        if known and known.session:
            if not known.session.yields_to(session):
                message = f"{known.session.durable.speaker!r} speaks for that executor."
                raise Refusal(StatusCode.ALREADY_EXISTS, message)
            known.session.close()
        if not (known or self._crews.have_declared(session.app, session.offering.digest)):
            await check_declarations(self._mandate, session.app, session.offering)
        row = await self._mandate.write(partial(self._register, session))
        member = self._members[row.app, row.name] = Member(
            row, absence=Absence(self._stopwatch.now())
        )
        self._gave_way = False

        crew = await self._crews.crew_for(row, session)
        now = self._mandate.clock.now()
        session.lane = lanes.executor_lane(row.id)
        row = row._replace(connected=1)

        def adopt(tx: Tx) -> adoption.Adopted:
            members.flag_executor(tx, row)
            return adoption.adopt(tx, self._agenda, crew, session, now)

        async with self.books:
            adopted = await self._mandate.write(adopt)
        member.row, member.session = row, session
        member.absence = Absence(self._stopwatch.now()) if session.closed else None
        if session.closed:
            return
        session.adopt(adopted.held, adopted.on_threads, adopted.ready)
        session.drained = session.lane in self._drained
        session.on_close = partial(self._on_close, member, crew)
        session.on_room = self._on_change
        session.admitted.set_result(Welcome(stop_attempt_ids=adopted.to_stop, kept=adopted.kept))
        crew.sessions.append(session)
        log.info("Executor %r of app %r is connected.", row.name, row.app)
        self._on_change()

    def _register(self, session: Session, tx: Tx) -> ExecutorRow:
        (new_id,) = ids.fresh(tx, 1)
        if self._gave_way:
            cluster.note_gave_way(tx, False)
        return members.register_executor(tx, row_for(session, new_id, self._mandate.clock.now()))

    def _on_close(self, member: Member, crew: Crew, session: Session) -> None:
        crew.sessions.remove(session)
        member.absence = Absence(self._stopwatch.now(), session.silence(), session.left_cleanly())
        if not member.absence.left_cleanly:
            self._agenda.incomplete.add(session.app)
        self._alarm.ring()

    async def _review(self) -> None:
        self._note_who_is_awaited()
        await self._give_way_if_cut_off()
        for each in self._crews.sessions():
            each.check_responsive()
        for member in list(self._members.values()):
            if self._at_the_door:
                return  # The one that looks lost may be waiting there.
            if member.row.grace and member.may_hold_unstarted:
                await self._take_back_unstarted(member)
            absence, now = member.absence, self._stopwatch.now()
            if absence and (absence.left_cleanly or now - absence.since > member.grace):
                await self._release(member.row, cleanly=absence.left_cleanly)
            elif session := member.session:
                connected, draining = int(not session.closed), int(session.draining)
                row = member.row._replace(connected=connected, draining=draining)
                if row != member.row:
                    await self._mandate.write(partial(members.flag_executor, executor=row))
                    member.row = row

    async def _take_back_unstarted(self, member: Member) -> None:
        """What a durable executor has not started need not wait out its long grace."""
        if (absence := member.absence) is None:
            return
        watched, now = self._stopwatch.now(), self._mandate.clock.now()
        if not absence.is_recent(watched) or watched - absence.since > member.grace:
            lane = lanes.executor_lane(member.row.id)
            if await self._mandate.write(lambda tx: durable.hand_back_unstarted(tx, lane, now)):
                member.absence = absence._replace(left_cleanly=False)
            member.may_hold_unstarted = False

    def _note_who_is_awaited(self) -> None:
        now = self._stopwatch.now()
        absent = ((each.row.app, each.absence) for each in self._members.values())
        before = self._agenda.incomplete
        self._agenda.incomplete = {app for app, away in absent if away and away.is_recent(now)}
        if before - self._agenda.incomplete:
            self._agenda.unpark()
            self._on_change()

    async def _give_way_if_cut_off(self) -> None:
        absences = [member.absence for member in self._members.values()]
        alone = self._gave_way or not self._presence.others
        if not alone and suspects_itself(absences, self._stopwatch.now()):
            await self._mandate.write(lambda tx: cluster.note_gave_way(tx, True))
            raise GiveWay("it has lost all its executors, so it may be the one cut off")

    async def _release(self, row: ExecutorRow, *, cleanly: bool) -> None:
        await departure.release(self._mandate, row, cleanly=cleanly)
        del self._members[row.app, row.name]
        await self._crews.part_with(row, (member.row for member in self._members.values()))
