"""The API's enums and an executor's state as words, and run states by how bad they are."""

from typing import Any

from tickwell.v1 import types_pb2 as pb


class EnumWords(dict[int, Any]):
    """An enum's values as lower-case words, such as "timed_out" for OUTCOME_TIMED_OUT."""

    def __init__(self, enum: Any) -> None:
        prefix = enum.Name(0).removesuffix("UNSPECIFIED")
        super().__init__(
            (number, name.removeprefix(prefix).lower()) for name, number in enum.items() if number
        )
        self.numbers: dict[str, Any] = {word: number for number, word in self.items()}

    def __missing__(self, number: int) -> str:
        return "unknown"  # From a newer node.


STATES = EnumWords(pb.RunState)
OUTCOMES = EnumWords(pb.Outcome)

# A sharded run ends in the first of these that any of its shards has.
WORST_FIRST = (pb.RUN_STATE_FAILED, pb.RUN_STATE_CANCELLED, pb.RUN_STATE_EXPIRED)

EXECUTOR_STATES = ("active", "draining", "drained", "disconnected")


def executor_state(connected: object, draining: object, drained: object) -> str:
    if not connected:
        return "disconnected"
    return "draining" if draining else "drained" if drained else "active"
