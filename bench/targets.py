"""What a scenario's figures should come to, and whether they did."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal, NamedTuple

from bench.figures import figure, summary

Cells = Mapping[str, Sequence[float]]  # A row's samples, by column.
BEST_PEER = "the best peer"


class Verdict(NamedTuple):
    row: str
    measured: str
    target: str
    met: bool | None  # None if what it is held against was not measured.

    @property
    def word(self) -> str:
        return {True: "met", False: "MISSED", None: "not judged"}[self.met]


@dataclass(frozen=True)
class Target:
    """A bound on the first column's median. With `against`, it is a multiple of that column's."""

    row: str
    relation: Literal["at least", "at most"]
    bound: float
    against: str = ""
    every_sample: bool = False  # The worst sample is judged, and not the median.

    def judge(self, own: Sequence[float], others: Cells) -> Verdict:
        best, worst = (max, min) if self.relation == "at least" else (min, max)
        value = worst(own) if self.every_sample else median(own)
        measured, limit = summary(own), self.bound
        wording = f"{self.relation} {figure(self.bound)}"
        if self.against:
            wording += f" × {self.against}"
            rivals = {
                name: median(samples)
                for name, samples in others.items()
                if self.against in (name, BEST_PEER)
            }
            if not rivals:
                return Verdict(self.row, measured, wording, None)
            rival = best(rivals, key=rivals.__getitem__)
            limit *= rivals[rival]
            ratio = f"{figure(value / rivals[rival])} × " if rivals[rival] > 0 else "beside "
            measured += f", {ratio}{rival} at {summary(others[rival])}"
        return Verdict(self.row, measured, wording, best(value, limit) == value)
