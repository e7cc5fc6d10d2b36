"""Writes the results as Markdown and a chart: `python -m bench.report --help`."""

import re
from pathlib import Path
from typing import Any

import click

from bench.chart import Panel, draw
from bench.figures import summary
from bench.results import RESULTS, Results
from bench.targets import Verdict

BEGIN, END = "<!-- figures: python -m bench.report -->", "<!-- end of figures -->"
CHART = "performance.svg"
# A scenario, its row, and the heading. These set every system side by side.
COMPARED = [
    ("burst", "runs/s", "Burst, tuned (runs/s, more is better)"),
    ("burst-defaults", "runs/s", "Burst, on defaults (runs/s, more is better)"),
    ("lateness", "p99 (ms)", "p99 lateness at 200 runs/s (ms, less is better)"),
    ("lateness-5000", "p99 (ms)", "p99 lateness at 5,000 runs/s (ms, less is better)"),
]


def panels_of(results: dict[str, Any]) -> list[Panel]:
    return [
        Panel(heading, results[name]["rows"][row]["samples"])
        for name, row, heading in COMPARED
        if "rows" in results.get(name, {})
    ]


def markdown(results: dict[str, Any]) -> str:
    panels = panels_of(results)
    parts = [f"![Tickwell beside its peers]({CHART})", _peers(panels)] if panels else []
    notes = (
        f"- `{name}`: {' '.join(result['notes'])}"
        for name, result in results.items()
        if result.get("notes")
    )
    parts += [_targets(results), "\n".join(notes), _machines(results)]
    return "\n\n".join(filter(None, parts))


def _peers(panels: list[Panel]) -> str:
    systems = dict.fromkeys(system for panel in panels for system in panel.samples)
    rows = [
        [name, *(summary(each.samples[name]) if name in each.samples else "" for each in panels)]
        for name in systems
    ]
    return _table(["", *(panel.heading for panel in panels)], rows)


def _targets(results: dict[str, Any]) -> str:
    rows = []
    for name, result in results.items():
        if "error" in result:
            rows.append([f"`{name}`", "", result["error"].splitlines()[0], "", "FAILED"])
            continue
        work = f"`{name}`: {result['title'].partition(': ')[2].partition(';')[0]}"
        work += "" if result["in_full"] else " (not at full size)"
        for verdict in (Verdict(**each) for each in result["verdicts"]):
            if name.startswith("wide-") and verdict.word == "met":
                continue  # The page sums these up.
            rows.append([work, verdict.row, verdict.measured, verdict.target, verdict.word])
            work = ""
    return _table(["Work", "Figure", "Measured", "Target", "Verdict"], rows)


def _machines(results: dict[str, Any]) -> str:
    """The latest description in full; earlier invocations differ in little but the date."""
    latest = max((result["machine"] for result in results.values()), key=lambda each: each["Date"])
    return "\n".join(f"- {label}: {description}" for label, description in latest.items())


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [
        "| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |"
        for row in (header, *rows)
    ]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


@click.command()
@click.option("--json", "source", type=Path, default=RESULTS, help="What `python -m bench` wrote.")
@click.option(
    "--into",
    "page",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help=f"Replace the figures in this page, and write {CHART} beside it.",
)
def main(source: Path, page: Path | None) -> None:
    """Print the benchmark's results as Markdown."""
    if not (results := Results(source).load()):
        raise click.ClickException(f"{source} holds no results. Run `make bench` first.")
    if page is None:
        click.echo(markdown(results))
        return
    figures = f"{BEGIN}\n{markdown(results)}\n{END}"
    text, found = re.subn(f"{BEGIN}.*?{END}", lambda _: figures, page.read_text(), flags=re.DOTALL)
    if not found:
        raise click.ClickException(f"{page} lacks the lines {BEGIN} and {END}.")
    page.write_text(text)
    if panels := panels_of(results):
        page.with_name(CHART).write_text(draw(panels))


if __name__ == "__main__":
    main(prog_name="python -m bench.report")
