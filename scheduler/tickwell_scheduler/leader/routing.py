"""Chooses an executor for a run, by its job's route. It reads, and changes nothing."""

import hashlib
import random
from typing import NamedTuple

from tickwell.v1 import types_pb2 as pb
from tickwell_scheduler.leader.job import Job
from tickwell_scheduler.leader.session import Session
from tickwell_scheduler.runs.context import RunContext


class Seat(NamedTuple):
    session: Session
    threaded: bool
    handler: str

    def is_free(self) -> bool:
        return self.session.room(self.threaded) > 0


def choose(job: Job, seats: list[Seat], key: str) -> Seat | None:
    """`seats` are in order of name, without those that drain. None means that the run must wait."""
    if not seats:
        return None
    free = [seat for seat in seats if seat.is_free()]
    history = job.routed or {}

    def uses(seat: Seat) -> tuple[int, int]:
        return history.get(seat.session.lane, (0, 0))

    match job.rules.route:
        case pb.ROUTE_FIRST | pb.ROUTE_LAST | pb.ROUTE_HASH:
            name = settled_on(job.rules.route, [seat.session.name for seat in seats], key)
            wanted = [seat for seat in free if seat.session.name == name]
        case pb.ROUTE_BUSY_OVER:
            busy = {each.lane for each in job.running.values()}
            wanted = [seat for seat in free if seat.session.lane not in busy]
        case pb.ROUTE_RANDOM:
            wanted = random.sample(free, min(1, len(free)))
        case pb.ROUTE_LFU:
            wanted = sorted(free, key=uses)
        case pb.ROUTE_LRU:
            wanted = sorted(free, key=lambda seat: uses(seat)[1])
        case pb.ROUTE_ROUND_ROBIN:
            last = max(reversed(range(len(seats))), key=lambda index: uses(seats[index])[1])
            wanted = seats[last + 1 :] + seats[: last + 1]
        case _:
            wanted = free
    return next((seat for seat in wanted if seat.is_free()), None)


def key_of(job: Job, key: str | None, context: RunContext) -> str:
    return f"{key or context.key or job.name}\0{context.shard}"


def settled_on(route: int, names: list[str], key: str) -> str | None:
    """The one executor, of some in order, that a route waits for. None if any will do."""
    if route == pb.ROUTE_HASH:
        return max(names, key=lambda name: _weight(key, name))
    return names[0] if route == pb.ROUTE_FIRST else names[-1] if route == pb.ROUTE_LAST else None


def with_use(
    history: dict[int, tuple[int, int]] | None, seats: list[Seat], lane: int, attempt_id: int
) -> dict[int, tuple[int, int]]:
    """A job's `routed` after one more choice. A newcomer counts as no less used than the least."""
    history = history or {}
    known = [history[seat.session.lane][0] for seat in seats if seat.session.lane in history]
    newcomer = (min(known, default=0), 0)
    present = {seat.session.lane: history.get(seat.session.lane, newcomer) for seat in seats}
    return present | {lane: (present[lane][0] + 1, attempt_id)}


def _weight(key: str, executor: str) -> bytes:
    """Rendezvous hashing: when an executor comes or goes, only its own keys move."""
    return hashlib.blake2b(f"{executor}\0{key}".encode(), digest_size=8).digest()
