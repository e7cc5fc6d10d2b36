"""Sends edits many at a time, so that one which is refused holds up no other."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from tickwell.client import Client
from tickwell.errors import InvalidInput, KeyExists, NotFound, TickwellError
from tickwell.unique_names import new_request_id
from tickwell.v1 import scheduler_pb2 as api
from tickwell.values.limits import MIB

# Saving a batch keeps the leader waiting, so it stays far below what the API allows.
_MOST_EDITS = 500
_MOST_BYTES = 2 * MIB

Progress = Callable[[int], None]


class Sent(NamedTuple):
    job: str
    changed: bool = False
    refusal: TickwellError | None = None


def send(
    client: Client, app: str, edits: Iterable[api.JobEdit], *, dry_run: bool
) -> Iterator[Sent]:
    """Says what became of each edit, in order."""
    pending, size = deque(edits), _MOST_EDITS
    while pending:
        batch = _fitting(islice(pending, size))
        request = api.ApplyJobsRequest(
            request_id=new_request_id(), app=app, edits=batch, dry_run=dry_run, names_only=True
        )
        try:
            response = client.call(request, api.ApplyJobsResponse)
        except (InvalidInput, KeyExists, NotFound) as refusal:
            if refusal.item is None:
                raise
            # Those before it go first. Batches stay small for as long as refusals are many.
            size = refusal.item or max(size // 2, 1)
            if refusal.item == 0:
                yield Sent(pending.popleft().job, refusal=refusal)
            continue
        changed = {each.after.name for each in response.changes}
        for _ in batch:
            job = pending.popleft().job
            yield Sent(job, job in changed)
        size = min(2 * size, _MOST_EDITS)


def _fitting(edits: Iterable[api.JobEdit]) -> list[api.JobEdit]:
    batch: list[api.JobEdit] = []
    room = _MOST_BYTES
    for edit in edits:
        room -= edit.ByteSize()
        if room < 0 and batch:
            break
        batch.append(edit)
    return batch
