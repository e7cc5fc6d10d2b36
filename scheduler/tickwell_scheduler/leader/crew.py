"""The executors that declare exactly the same jobs: one version of one service."""

from dataclasses import dataclass, field

from tickwell_scheduler.leader.session import Offering, Session


@dataclass(eq=False)
class Crew:
    app: str
    offering: Offering
    generation: int  # A crew that formed later has a higher one, and its declarations win.
    sessions: list[Session] = field(default_factory=list)

    @property
    def threaded(self) -> dict[str, bool]:
        """By the name of each job that it offers."""
        return self.offering.threaded
