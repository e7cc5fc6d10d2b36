"""Rules for overrides that depend on what a job has now. Edits and job files share them."""

from collections.abc import Mapping
from typing import Any

from tickwell.errors import InvalidInput
from tickwell.options.definitions import PROGRAMS, SCHEDULES, thing_to_run
from tickwell.values.text import quoted


def completed(given: Mapping[str, Any], present: Mapping[str, Any]) -> dict[str, Any]:
    """Several options share one stored field, and naming one must not take another away."""
    for rivals in (SCHEDULES, PROGRAMS):
        named = [name for name in rivals if name in given]
        held = next((name for name in rivals if name in present), None)
        if named and held and held not in named and all(given[name] is None for name in named):
            raise InvalidInput(
                f"{named[0]} cannot be taken away, since the job has none. It has a {held}: "
                "name that instead.",
                field=named[0],
            )
    if "zone" in given and not given.keys() & SCHEDULES:
        return {name: present[name] for name in SCHEDULES if name in present} | dict(given)
    return dict(given)


def refuse_leaving_nothing(job: str, before: Mapping[str, Any], after: Mapping[str, Any]) -> None:
    """For a job that no code declares."""
    if (lost := thing_to_run(before)) and not thing_to_run(after):
        raise InvalidInput(
            f"Without its {lost}, {quoted(job)} would have nothing to run, as no code declares "
            "it. Keep that, give it another, or delete the job.",
            field=lost,
        )
