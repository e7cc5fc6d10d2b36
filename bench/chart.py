"""Bar charts as SVG: a bar for each median, with a line from the least sample to the greatest."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from statistics import median
from typing import NamedTuple

from bench.figures import figure

LABEL_WIDTH, BAR_WIDTH, PANEL_WIDTH = 150, 230, 450
LINE, MARGIN = 24, 16
ACROSS = 2
STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328; dominant-baseline: central }
.heading { font-weight: 600 } .label { text-anchor: end } line { stroke: #1f2328 }
.page { fill: #fff } .own { fill: #0969da } .peer { fill: #afb8c1 }
"""


class Panel(NamedTuple):
    heading: str
    samples: Mapping[str, Sequence[float]]  # By system, Tickwell first.


def draw(panels: Sequence[Panel]) -> str:
    groups, top = [], MARGIN
    for first in range(0, len(panels), ACROSS):
        row = panels[first : first + ACROSS]
        for column, panel in enumerate(row):
            place = f"translate({MARGIN + column * PANEL_WIDTH} {top + LINE // 2})"
            groups += [f'<g transform="{place}">', *_shapes(panel), "</g>"]
        top += (max(len(panel.samples) for panel in row) + 1) * LINE + MARGIN
    size = f'width="{min(ACROSS, len(panels)) * PANEL_WIDTH + 2 * MARGIN}" height="{top}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img">'
    page = f'<style>{STYLE}</style><rect class="page" {size}/>'
    return "\n".join(
        [opening, "<title>Tickwell beside its peers</title>", page, *groups, "</svg>\n"]
    )


def _shapes(panel: Panel) -> Iterator[str]:
    greatest = max(map(max, panel.samples.values())) or 1

    def x(value: float) -> int:
        return LABEL_WIDTH + max(1, round(BAR_WIDTH * value / greatest))

    yield f'<text class="heading">{escape(panel.heading)}</text>'
    for line, (name, samples) in enumerate(panel.samples.items(), start=1):
        y, middle, kind = line * LINE, median(samples), "own" if line == 1 else "peer"
        bar = f'x="{LABEL_WIDTH}" y="{y - 8}" width="{x(middle) - LABEL_WIDTH}" height="16"'
        yield f'<text class="label" x="{LABEL_WIDTH - 8}" y="{y}">{escape(name)}</text>'
        yield f'<rect class="{kind}" {bar}/>'
        yield f'<line x1="{x(min(samples))}" x2="{x(max(samples))}" y1="{y}" y2="{y}"/>'
        yield f'<text x="{x(max(samples)) + 6}" y="{y}">{figure(middle)}</text>'
