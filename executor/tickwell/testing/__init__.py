"""Test code that submits and handles runs, with no server and no waiting.

kit           what a test calls: `Kit`, or pytest's fixture `tickwell` (see `plugin`)
clients       the real clients, with their calls answered by...
answers       ...the API, over...
cluster       ...runs that are kept in memory, under a clock that only the test moves
turns         tries those runs one at a time, through the executor's own code
"""

from typing import TYPE_CHECKING

__all__ = ["Kit"]

if TYPE_CHECKING:
    from tickwell.testing.kit import Kit
else:
    # pytest imports this package in every project that has Tickwell installed.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'tickwell.testing' has no attribute {name!r}")
        from tickwell.testing.kit import Kit

        return Kit
