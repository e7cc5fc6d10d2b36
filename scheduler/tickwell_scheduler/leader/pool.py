"""The jobs that the same executors could run, in the order of their turns."""

import heapq

from tickwell_scheduler.leader.crew import Crew, Offer
from tickwell_scheduler.leader.job import Job

Turn = tuple[int, int, Job]  # Its time, and the job's id to break ties.


class Pool:
    def __init__(self, offers: tuple[Offer, ...]) -> None:
        self.offers = offers
        self._turns: dict[Job, int] = {}
        self._heap: list[Turn] = []  # An entry counts only if `_turns` agrees with it.

    def room(self) -> int:
        return sum(
            session.room(offer.threaded) for offer in self.offers for session in offer.crew.sessions
        )

    def has_room(self) -> bool:
        return any(
            session.room(offer.threaded) for offer in self.offers for session in offer.crew.sessions
        )

    def put(self, job: Job) -> None:
        if (turn := job.turn()) is None:
            self.discard(job)
        elif self._turns.get(job) != turn:
            self._turns[job] = turn
            heapq.heappush(self._heap, (turn, job.id, job))
            if len(self._heap) > 2 * len(self._turns) + 100:
                self._heap = sorted((turn, job.id, job) for job, turn in self._turns.items())

    def discard(self, job: Job) -> None:
        self._turns.pop(job, None)

    def first_turn(self) -> int | None:
        while self._heap:
            turn, _, job = self._heap[0]
            if self._turns.get(job) == turn:
                return turn
            heapq.heappop(self._heap)
        return None

    def take(self, until: int, limit: int) -> list[Turn]:
        taken: list[Turn] = []
        while len(taken) < limit and (turn := self.first_turn()) is not None and turn <= until:
            taken.append(heapq.heappop(self._heap))
            del self._turns[taken[-1][2]]
        return taken


class Pools:
    """One app's pools, for as long as its crews stay the same."""

    def __init__(self, crews: list[Crew]) -> None:
        self.by_offers: dict[tuple[Offer, ...], Pool] = {}
        self._crews = crews
        # Crews that differ only in their labels may be many, so not every job is put to each.
        self._offerings = list({crew.offering.digest: crew.offering for crew in crews}.values())
        self._by_needs: dict[object, Pool | None] = {}

    def pool_for(self, job: Job) -> Pool | None:
        rules = job.rules
        handlers = tuple(offering.handler_for(job) for offering in self._offerings)
        program = rules.program
        kind = program and (program.WhichOneof("kind"), program.http.url, program.script.language)
        needs = (handlers, rules.handler, tuple(rules.labels.items()), kind)
        if needs not in self._by_needs:
            offers = tuple(offer for crew in self._crews if (offer := crew.offer(job)))
            if offers and offers not in self.by_offers:
                self.by_offers[offers] = Pool(offers)
            self._by_needs[needs] = self.by_offers.get(offers)
        return self._by_needs[needs]
