"""Places a job's dependency graph: a column for each depth. Pure."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from tickwell.v1.insight_pb2 import GraphJob

WIDTH, HEIGHT = 176, 48
_COLUMN, _ROW = WIDTH + 48, HEIGHT + 14


@dataclass(frozen=True)
class Graph:
    boxes: list[tuple[GraphJob, int, int]]
    arrows: list[tuple[str, bool]]  # A path, and whether any one parent is enough.
    width: int
    height: int


def lay_out(jobs: Sequence[GraphJob]) -> Graph:
    columns: dict[int, list[GraphJob]] = defaultdict(list)
    for job in jobs:
        columns[job.depth].append(job)
    rows = max(map(len, columns.values()), default=0)
    places: dict[str, tuple[int, int]] = {}
    for depth, column in sorted(columns.items()):
        # Level with its parents, so that few arrows cross.
        column.sort(
            key=lambda job: fmean([places[p][1] for p in job.parents if p in places] or [0])
        )
        top = (rows - len(column)) * _ROW // 2
        places |= {job.name: (depth * _COLUMN, top + row * _ROW) for row, job in enumerate(column)}
    return Graph(
        boxes=[(job, *places[job.name]) for job in jobs],
        arrows=[(_arrow(places[p], places[j.name]), j.any) for j in jobs for p in j.parents],
        width=max(columns, default=0) * _COLUMN + WIDTH,
        height=(rows - 1) * _ROW + HEIGHT,
    )


def _arrow(parent: tuple[int, int], child: tuple[int, int]) -> str:
    x1, y1 = parent[0] + WIDTH, parent[1] + HEIGHT // 2
    x2, y2 = child[0] - 2, child[1] + HEIGHT // 2
    middle = (x1 + x2) // 2
    return f"M{x1} {y1}C{middle} {y1} {middle} {y2} {x2} {y2}m-5 -4l5 4l-5 4"
