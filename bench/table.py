"""A scenario's figures, as text and as JSON."""

from dataclasses import dataclass, field
from statistics import median


@dataclass
class Table:
    """With `ratios`, the first column is compared with each of the others."""

    title: str
    columns: list[str]
    ratios: bool = True
    rows: dict[str, dict[str, list[float]]] = field(default_factory=dict)

    def add(self, row: str, column: str, sample: float) -> None:
        self.rows.setdefault(row, {}).setdefault(column, []).append(sample)

    def as_text(self) -> str:
        lines = [["", *self.columns, *(f"ratio to {peer}" for peer in self._peers())]]
        for row, cells in self.rows.items():
            ratios = self._ratios(row)
            lines.append(
                [
                    row,
                    *(_summary(cells[each]) if each in cells else "-" for each in self.columns),
                    *(figure(ratios[peer]) if peer in ratios else "-" for peer in self._peers()),
                ]
            )
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        aligned = ("   ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        return "\n".join([self.title, *aligned])

    def as_json(self) -> dict[str, object]:
        rows = {
            row: {
                "samples": cells,
                "medians": {column: median(samples) for column, samples in cells.items()},
                "ratios": self._ratios(row),
            }
            for row, cells in self.rows.items()
        }
        return {"title": self.title, "rows": rows}

    def _peers(self) -> list[str]:
        return self.columns[1:] if self.ratios else []

    def _ratios(self, row: str) -> dict[str, float]:
        medians = {column: median(samples) for column, samples in self.rows[row].items()}
        own = medians.get(self.columns[0])
        if own is None:
            return {}
        return {peer: own / medians[peer] for peer in self._peers() if medians.get(peer)}


def figure(value: float) -> str:
    """To three digits, or to a whole number if that has more."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _summary(samples: list[float]) -> str:
    spread = f" ({figure(min(samples))} to {figure(max(samples))})" if len(samples) > 1 else ""
    return figure(median(samples)) + spread
