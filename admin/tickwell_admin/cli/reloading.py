"""Replaces the executor of `tickwell dev` when the project's code changes."""

import importlib.util
import os
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

import click

from tickwell.executor.loading import split_target
from tickwell_admin.cli.tethered import Tethered
from tickwell_admin.inert_text import one_line

LOOK_SECONDS = 0.2
# Nearest first, in case it was started in a home directory.
MOST_ENTRIES = 50_000

_NOT_THE_PROJECTS = {"__pycache__", "node_modules", "site-packages"}
_BAD_INPUT = 2


class Sources:
    """The Python files under this directory, and the target's own wherever those are."""

    def __init__(self, target: str) -> None:
        self._roots = [*_places_of(split_target(target)[0]), os.getcwd()]
        self._look_at = 0.0
        self._stamps = self._look()

    def changes(self) -> list[str]:
        """The files that were saved, added or removed since the last call. Cheap to call often."""
        if time.monotonic() < self._look_at:
            return []
        before, self._stamps = self._stamps, self._look()
        changed = sorted({path for path, _ in before.items() ^ self._stamps.items()})
        for path in changed:
            # Python trusts its cache if the size and the whole second are the same.
            with suppress(OSError):
                os.remove(importlib.util.cache_from_source(path))
        return changed

    def _look(self) -> dict[str, tuple[int, int]]:
        began, stamps = time.monotonic(), {}
        for path in islice(_walk(self._roots), MOST_ENTRIES):
            if path.endswith(".py"):
                with suppress(OSError):
                    status = os.stat(path)
                    stamps[path] = (status.st_mtime_ns, status.st_size)
        self._look_at = began + max(LOOK_SECONDS, 10 * (time.monotonic() - began))
        return stamps


class ReloadingExecutor:
    """As in a deploy, the old executor drains while the new one starts."""

    def __init__(
        self,
        command: Sequence[str],
        env: Mapping[str, str],
        node: Tethered,
        sources: Sources | None,
        quiet: bool = False,
    ) -> None:
        self._start = partial(Tethered, command, env, node, quiet=quiet)
        self._sources = sources
        self._has_begun = False
        self._awaits_a_save = False
        self.has_worked = False
        self.current = self._start()
        self.replaced: list[Tethered] = []

    @property
    def all(self) -> list[Tethered]:
        return [self.current, *self.replaced]

    def begin(self) -> None:
        self._has_begun = True
        self.current.begin()

    def tend(self) -> bool:
        """Reloads it if need be. False if it has ended, and no saving of a file will help."""
        for ended in [each for each in self.replaced if not each.running]:
            self.replaced.remove(ended)
            ended.close()
        if self._sources is None or not self._has_begun:
            return self.current.running
        if changed := self._sources.changes():
            self._reload(changed)
        elif not (self.current.running or self._awaits_a_save):
            if self.current.process.returncode == _BAD_INPUT and not self.has_worked:
                return False  # Most likely the target is misspelt.
            self._awaits_a_save = True
            click.echo("The executor has stopped. It starts again when you save a Python file.")
        return True

    def _reload(self, changed: list[str]) -> None:
        more = f" and {len(changed) - 1} more" if len(changed) > 1 else ""
        click.echo(one_line(f"Reloading: {os.path.relpath(changed[0])}{more} changed."))
        self.current.process.terminate()
        self.replaced.append(self.current)
        self.current = self._start()
        self.current.begin()
        self._awaits_a_save = False


def _places_of(source: str) -> list[str]:
    """Where a target's file or top-level package is, found without running any of it."""
    if source.endswith(".py"):
        return [str(Path(source).resolve().parent)]
    with suppress(ImportError, ValueError):
        if found := importlib.util.find_spec(source.partition(".")[0]):
            return list(found.submodule_search_locations or filter(None, [found.origin]))
    return []


def _walk(roots: Sequence[str]) -> Iterator[str]:
    yield from roots
    folders = deque(dict.fromkeys(roots))
    while folders:
        with suppress(OSError), os.scandir(folders.popleft()) as entries:
            for entry in entries:
                if not entry.name.startswith(".") and entry.name not in _NOT_THE_PROJECTS:
                    yield entry.path
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
