"""Executors that are alike in everything they offer: one version of one service."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from tickwell.v1 import types_pb2 as pb
from tickwell.v1.executor_pb2 import Hello
from tickwell.values.urls import url_is_under
from tickwell_scheduler.leader.job import Job

if TYPE_CHECKING:  # A dataclass would force a lazy import, and this one is a cycle.
    from tickwell_scheduler.leader.session import Session

_USUAL = range(pb.LANGUAGE_SHELL, pb.LANGUAGE_POWERSHELL + 1)  # What `allow_scripts` stands for.


class Traits(msgspec.Struct, frozen=True):
    """What an executor says of itself, apart from its jobs."""

    labels: dict[str, str] = {}
    allow_scripts: bool = False
    allow_http: list[str] = []
    any_handler: bool = False
    languages: list[int] = []

    @classmethod
    def of(cls, hello: Hello) -> Traits:
        allowed = (hello.allow_scripts, sorted(hello.allow_http))
        return cls(dict(hello.labels), *allowed, hello.any_handler, sorted(set(hello.languages)))

    def encode(self) -> str:
        return msgspec.json.encode(self, order="sorted").decode()

    @classmethod
    def decode(cls, stored: str) -> Traits:
        return msgspec.json.decode(stored, type=cls)

    def suit(self, definition: pb.JobDefinition) -> bool:
        """Whether it has the job's labels, and allows its program if it has one."""
        if any(self.labels.get(name) != value for name, value in definition.labels.items()):
            return False
        program = definition.program
        if program.HasField("http"):
            return any(url_is_under(program.http.url, prefix) for prefix in self.allow_http)
        if program.HasField("script"):
            language = program.script.language
            return language in self.languages or (self.allow_scripts and language in _USUAL)
        return self.allow_scripts or not definition.HasField("program")


class Offering(NamedTuple):
    """An executor's declarations, checked. Each dictionary is by a job's name."""

    digest: str
    definitions: dict[str, str]
    was: dict[str, list[str]]
    handlers: dict[str, tuple[str, bool]]  # By former names too: its name, and if it is threaded.

    def handler_for(self, job: Job) -> tuple[bool, str] | None:
        """As in `Offer`."""
        for name in (job.rules.handler,) if job.rules.handler else (job.name, *job.former_names):
            if found := self.handlers.get(name):
                handler, threaded = found
                return threaded, "" if handler == job.name else handler
        return None


class Offer(NamedTuple):
    crew: Crew
    threaded: bool
    handler: str  # Empty if it is the job's own name, or the job has a program.


@dataclass(eq=False)
class Crew:
    app: str
    offering: Offering
    traits: Traits
    generation: int  # Declarations that came later have a higher one, and win.
    sessions: list[Session] = field(default_factory=list)

    def offer(self, job: Job) -> Offer | None:
        rules = job.rules
        if (rules.labels or rules.program) and not self.traits.suit(rules.definition):
            return None
        if rules.program:
            return Offer(self, threaded=False, handler="")
        found = self.offering.handler_for(job)
        # Never by a job's own name, or whoever may submit could call any handler that it has.
        if found is None and rules.handler and self.traits.any_handler:
            return Offer(self, threaded=False, handler=rules.handler)
        return found and Offer(self, *found)
