"""The jobs that a source should become, and how each remembers where it came from."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tickwell.v1 import types_pb2 as pb
from tickwell.values.text import storable

# Starts the note of each version that an import makes, which tells them from people's edits.
NOTE = "Imported from"

_MARK = re.compile(r"\[imported from ([\w.:-]+)(?:, id ([\w.]+))?(, stopped)?\]")
_LONGEST_TEXT = 700
_LONGEST_SLUG = 60


class Mark(NamedTuple):
    """Ends a job's description, where people see it and where an export keeps it."""

    source: str  # Such as "crontab:web1".
    id: str = ""
    stopped: bool = False  # The source does not run it, so a cut-over leaves it paused.

    def after(self, text: str) -> str:
        parts = (self.source, self.id and f"id {self.id}", self.stopped and "stopped")
        text = storable(without_mark(text))[:_LONGEST_TEXT]
        return f"{text} [imported from {', '.join(part for part in parts if part)}]".lstrip()

    @classmethod
    def read(cls, description: str) -> Mark | None:
        found = _MARK.search(description)
        return cls(found[1], found[2] or "", bool(found[3])) if found else None


def without_mark(description: str) -> str:
    return _MARK.sub("", description).strip()


class Imported(NamedTuple):
    """A job that an earlier import made."""

    job: pb.Job
    mark: Mark


class Revision(NamedTuple):
    note: str
    program: pb.Program


@dataclass(eq=False)
class PlannedJob:
    place: str  # In the source's terms: "line 12", "job 7".
    app: str
    name: str  # A wish, until `transfer` has seen what the cluster has.
    mark: Mark
    definition: pb.JobDefinition  # Without the mark, and without `after`.
    parents: list[PlannedJob] = field(default_factory=list)
    history: list[Revision] = field(default_factory=list)  # Oldest first.
    note: str = ""  # For the version that it is now, if the source has one.
    emails: list[str] = field(default_factory=list)
    # It is worth having even if its schedule is refused.
    runs_by_hand: bool = False

    def drop_schedule(self) -> None:
        for name in ("schedule", "misfire", "start_at_us"):
            self.definition.ClearField(name)


Matcher = Callable[[Sequence[PlannedJob], Sequence[Imported]], dict[PlannedJob, Imported]]


@dataclass
class Plan:
    source: str
    apps: list[str]
    jobs: list[PlannedJob]  # Of any app, parents come before their children.
    # Given the planned and the imported jobs of one app, says which are the same.
    match: Matcher
    # Parents in apps that are not imported this time, and may have been before.
    outsiders: list[PlannedJob] = field(default_factory=list)


def slug(text: str) -> str:
    """The text as part of a name, in whatever script it is written. It may be empty."""
    words = re.findall(r"\w+", unicodedata.normalize("NFKC", text))
    return "-".join(words)[:_LONGEST_SLUG].rstrip("-")
