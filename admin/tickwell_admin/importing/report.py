"""What an import did, and each thing that it could not carry over as it was."""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, NamedTuple

from tickwell_admin.importing.plan import PlannedJob

Outcome = Literal["created", "updated", "unchanged"]


class Kind(StrEnum):
    NOT_IMPORTED = "not imported"
    LEFT_OUT = "imported in part"
    CHANGED = "works differently"
    ADVICE = "to check"


class Remark(NamedTuple):
    """Says the same of every place that it is about, so that a long report stays short."""

    kind: Kind
    text: str


@dataclass
class Report:
    jobs: dict[PlannedJob, Outcome] = field(default_factory=dict)
    # For each remark, the places that it is about, each with what is particular to it.
    remarks: dict[Remark, dict[tuple[str, str], None]] = field(default_factory=dict)
    # The users that were made, each with its link, which a dry run lacks.
    users: dict[str, str] = field(default_factory=dict)

    def add(self, remark: Remark, place: str = "", detail: str = "") -> None:
        self.remarks.setdefault(remark, {})[place, detail] = None

    def forget(self, places: Collection[str]) -> None:
        for remark, about in list(self.remarks.items()):
            self.remarks[remark] = {each: None for each in about if each[0] not in places}
            if not self.remarks[remark]:
                del self.remarks[remark]

    def gravest_first(self) -> list[tuple[Remark, list[tuple[str, str]]]]:
        return [
            (remark, list(places))
            for kind in Kind
            for remark, places in self.remarks.items()
            if remark.kind is kind
        ]

    @property
    def is_whole(self) -> bool:
        return all(remark.kind is not Kind.NOT_IMPORTED for remark in self.remarks)
