"""How a job's definition is stored, and made of its declaration and its overrides."""

from base64 import b64decode, b64encode
from collections.abc import Collection, Mapping
from functools import lru_cache

from google.protobuf.message import Message

from tickwell.v1 import types_pb2 as pb
from tickwell.v1.scheduler_pb2 import JobVersion
from tickwell_scheduler.store.jobs import JobRow

_CACHED_LENGTH = 4096


def encode(message: Message) -> str:
    return b64encode(message.SerializeToString(deterministic=True)).decode()


def parse[M: Message](kind: type[M], stored: str | None) -> M:
    return kind.FromString(b64decode(stored or ""))


def decode(stored: str | None) -> pb.JobDefinition:
    """The message may be shared, so it must not be changed."""
    small = len(stored or "") < _CACHED_LENGTH
    return _decode_small(stored) if small else parse(pb.JobDefinition, stored)


@lru_cache(maxsize=4096)
def _decode_small(stored: str | None) -> pb.JobDefinition:
    return parse(pb.JobDefinition, stored)


def overrides_of(job: JobRow) -> JobVersion:
    """Only its `values` and `set_fields` are set."""
    return parse(JobVersion, job.overrides)


def copy_fields(source: pb.JobDefinition, target: pb.JobDefinition, names: Collection[str]) -> None:
    if not names:
        return
    chosen = pb.JobDefinition()
    chosen.CopyFrom(source)
    for field, _ in source.ListFields():
        if field.name not in names:
            chosen.ClearField(field.name)  # type: ignore[arg-type]
    for field, _ in target.ListFields():
        if field.name in names:
            target.ClearField(field.name)  # type: ignore[arg-type]
    target.MergeFrom(chosen)


def composed(job: JobRow, calendars: Mapping[str, str]) -> JobRow:
    """The job with its definition made anew. Takes the stored days of its app's calendars."""
    definition = decode(job.declared)
    if job.overrides or definition.calendar.name in calendars:
        definition, overrides = parse(pb.JobDefinition, job.declared), overrides_of(job)
        copy_fields(overrides.values, definition, set(overrides.set_fields))
        if (days := calendars.get(definition.calendar.name)) is not None:
            definition.calendar.days.CopyFrom(parse(pb.Days, days))
    named = [("after", parent) for parent in definition.after.jobs]
    named += [("handler", definition.handler), ("calendar", definition.calendar.name)]
    mentions = " ".join(f"{kind}:{name}" for kind, name in named if name and " " not in name)
    return job._replace(definition=encode(definition), mentions=mentions or None)
