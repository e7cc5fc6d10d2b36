"""What the roster keeps of one executor, connected or not."""

from dataclasses import dataclass

from tickwell.values.instants import SECOND
from tickwell_scheduler.leader.absence import LOST_AFTER, Absence
from tickwell_scheduler.leader.session import Session
from tickwell_scheduler.store.members import ExecutorRow


@dataclass
class Member:
    row: ExecutorRow
    session: Session | None = None
    absence: Absence | None = None
    may_hold_unstarted: bool = True

    @property
    def grace(self) -> float:
        return self.row.grace / SECOND or LOST_AFTER


def row_for(session: Session, new_id: int, now: int) -> ExecutorRow:
    return ExecutorRow(
        id=new_id,
        app=session.app,
        name=session.name,
        version=session.version,
        digest=session.offering.digest,
        traits=session.traits.encode(),
        generation=new_id,
        slots=session.slots,
        threads=session.threads,
        connected=0,  # Until its jobs are declared.
        draining=int(session.draining),
        joined_at=now,
        handlers=len(session.offering.definitions),
        grace=session.durable.grace_us,
        memo=session.durable.memo,
    )
