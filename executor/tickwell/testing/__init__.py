"""Test code that submits and handles runs, with no server and no waiting.

kit           what a test calls: `Kit`, or pytest's fixture `tickwell` (see `plugin`)
clients       the real clients, with their calls answered by...
answers       ...the API, over...
cluster       ...runs that are kept in memory, under a clock that only the test moves
turns         tries those runs one at a time, through the executor's own code
"""

# pytest imports this package in every project that has Tickwell installed.
lazy from tickwell.testing.kit import Kit

__all__ = ["Kit"]
