"""What an executor and an isolated process say to each other: one line of JSON each."""

import msgspec

from tickwell.context import Progress
from tickwell.executor.endings import Ending


class Run(msgspec.Struct):
    """All that the executor says, after the recipe."""

    start: bytes


class Loaded(msgspec.Struct, tag=True):
    problem: str = ""


class Progressed(msgspec.Struct, tag=True):
    attempt_id: int
    progress: Progress


class Ended(msgspec.Struct, tag=True):
    ending: Ending


class Terminated(msgspec.Struct, tag=True):
    """In place of `Ended`, when TERM has stopped the handler. The process is about to die."""

    traceback: str


type Answer = Loaded | Progressed | Ended | Terminated


def as_line(message: msgspec.Struct) -> bytes:
    return msgspec.json.encode(message) + b"\n"
