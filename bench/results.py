"""The file of results. Each invocation replaces the scenarios it measures, and keeps the rest."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

CACHE = Path(__file__).resolve().parents[1] / ".bench_cache"
RESULTS = CACHE / "results.json"
TRIAL_RESULTS = CACHE / "trial-results.json"  # Of what was shrunk or profiled.


@dataclass(frozen=True)
class Results:
    path: Path

    def load(self) -> dict[str, Any]:
        """Each scenario's result, by its name."""
        try:
            return dict(json.loads(self.path.read_text() or "{}"))
        except FileNotFoundError:
            return {}
        except (OSError, TypeError, ValueError) as error:
            raise click.FileError(str(self.path), f"it holds no results: {error}") from None

    def save(self, results: dict[str, Any]) -> None:
        text = json.dumps(self.load() | results, indent=1, ensure_ascii=False)
        try:
            self.path.write_text(text + "\n")
        except OSError as error:
            raise click.FileError(str(self.path), error.strerror) from None
