"""The pytest plugin: one fixture, which costs nothing until a test asks for it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from tickwell.testing.kit import Kit


@pytest.fixture
def tickwell() -> Iterator[Kit]:
    """Keeps every app's runs in memory: assert what was submitted, move time, run what is due."""
    from tickwell.testing.kit import Kit

    with Kit() as kit:
        yield kit
