"""The lines that differ between two texts, with a few around them. Pure."""

from difflib import SequenceMatcher
from typing import NamedTuple

_MOST_COMPARED = 1500  # Past this many lines, finding the shortest diff could take minutes.
_CONTEXT = 3


class Line(NamedTuple):
    sign: str  # "+", "-", " ", or "…" for lines that are left out.
    old: int | None = None
    new: int | None = None
    text: str = ""


def diff(before: str, after: str) -> list[Line]:
    old, new = before.splitlines(), after.splitlines()
    head = _common(old, new)
    tail = _common(old[head:][::-1], new[head:][::-1])
    skipped, dropped = max(head - _CONTEXT, 0), max(tail - _CONTEXT, 0)
    old, new = old[skipped : len(old) - dropped], new[skipped : len(new) - dropped]
    if max(len(old), len(new)) > _MOST_COMPARED:
        groups = [[("replace", 0, len(old), 0, len(new))]]
    else:
        groups = [list(g) for g in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT)]
    lines: list[Line] = []
    first = skipped + 1
    for group in groups:
        lines += [Line("…")] if lines else []
        for tag, i1, i2, j1, j2 in group:
            if tag == "equal":
                lines += [Line(" ", first + i, first + j1 + i - i1, old[i]) for i in range(i1, i2)]
            else:
                lines += [Line("-", first + i, None, old[i]) for i in range(i1, i2)]
                lines += [Line("+", None, first + j, new[j]) for j in range(j1, j2)]
    return lines


def signed_lines(before: str, after: str) -> list[str]:
    return [line.sign + line.text for line in diff(before, after)]


def _common(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(old), len(new)))
