"""A scenario's figures, as text and as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median

from bench.figures import Figures, figure, summary
from bench.targets import Target, Verdict


@dataclass
class Table:
    """With `ratios`, the first column is compared with each of the others."""

    title: str
    columns: list[str]
    ratios: bool = True
    rows: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    targets: Sequence[Target] = ()
    notes: list[str] = field(default_factory=list)

    def add(self, row: str, column: str, sample: float) -> None:
        self.rows.setdefault(row, {}).setdefault(column, []).append(sample)

    def add_trial(self, column: str, figures: Figures) -> None:
        for row, sample in figures.items():
            self.add(row, column, sample)

    def verdicts(self) -> list[Verdict]:
        verdicts = []
        for target in self.targets:
            others = dict(self.rows[target.row])
            verdicts.append(target.judge(others.pop(self.columns[0]), others))
        return verdicts

    def as_text(self) -> str:
        lines = [["", *self.columns, *(f"ratio to {peer}" for peer in self._peers())]]
        for row, cells in self.rows.items():
            ratios = self._ratios(row)
            lines.append(
                [
                    row,
                    *(summary(cells[each]) if each in cells else "-" for each in self.columns),
                    *(figure(ratios[peer]) if peer in ratios else "-" for peer in self._peers()),
                ]
            )
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        aligned = ("   ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in lines)
        verdicts = (
            f"Target {each.word}: {each.row} {each.target}; measured {each.measured}"
            for each in self.verdicts()
        )
        return "\n".join([self.title, *aligned, *self.notes, *verdicts])

    def as_json(self) -> dict[str, object]:
        rows = {
            row: {
                "samples": cells,
                "medians": {column: median(samples) for column, samples in cells.items()},
                "ratios": self._ratios(row),
            }
            for row, cells in self.rows.items()
        }
        verdicts = [verdict._asdict() for verdict in self.verdicts()]
        return {"title": self.title, "rows": rows, "notes": self.notes, "verdicts": verdicts}

    def _peers(self) -> list[str]:
        # With more columns the table grows too wide, and the targets give the ratios that matter.
        return self.columns[1:] if self.ratios and len(self.columns) <= 3 else []

    def _ratios(self, row: str) -> dict[str, float]:
        medians = {column: median(samples) for column, samples in self.rows[row].items()}
        own = medians.get(self.columns[0])
        if own is None:
            return {}
        return {peer: own / medians[peer] for peer in self._peers() if medians.get(peer)}
