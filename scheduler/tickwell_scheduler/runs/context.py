"""What a run carries beside its arguments. Most runs carry none."""

import re

import msgspec

_NUMBERS = re.compile(r"\[(\d+),(\d+)")


class RunContext(msgspec.Struct, array_like=True, frozen=True):
    shard: int = 0
    shards: int = 0  # For a whole too, once it has been split.
    key: str | None = None  # Of a shard's whole.
    lane: int = 0  # Of the executor that a broadcast's shard is meant for.
    parent_results: str = ""  # A JSON object.
    inherits_from: int = 0  # The whole that has this shard's arguments and parents' results.
    trace: dict[str, str] | None = None  # The submitter's.

    def encode(self) -> str:
        return msgspec.json.encode(self).decode()


_decode = msgspec.json.Decoder(RunContext).decode
_NONE = RunContext()


def context_of(stored: str | None) -> RunContext:
    return _decode(stored) if stored else _NONE


def shard_numbers(stored: str | None) -> tuple[int, int]:
    """The index and the count. It needs only the start of the text, which is all a list has."""
    numbers = _NUMBERS.match(stored or "")
    return (int(numbers[1]), int(numbers[2])) if numbers else (0, 0)
