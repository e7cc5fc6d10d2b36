"""Finds what earlier imports left in the cluster, and what people have done to it since."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from tickwell.client import Client
from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1 import types_pb2 as pb
from tickwell.values import limits
from tickwell.values.definitions import FIELDS
from tickwell_admin.importing.plan import NOTE, Imported, Mark
from tickwell_admin.paging import all_pages


def jobs_of(client: Client, app: str) -> Iterator[pb.Job]:
    """With an empty `app`, those of every app."""
    request = api.ListJobsRequest(app=app, limit=limits.PAGE, settings_only=True)
    for page in all_pages(client, request, api.ListJobsResponse):
        yield from page.jobs


def imported_among(client: Client, jobs: Iterable[pb.Job]) -> list[Imported]:
    found = []
    for job in jobs:
        mark = Mark.read(job.definition.description)
        if mark is None and job.overridden and not job.HasField("declared"):
            # Its description may have been rewritten since.
            marks = (Mark.read(each.values.description) for each in versions_of(client, job))
            mark = next(filter(None, marks), None)
        if mark:
            found.append(Imported(job, mark))
    return found


def versions_of(client: Client, job: pb.Job) -> Sequence[api.JobVersion]:
    """Newest first."""
    request = api.ListJobVersionsRequest(app=job.app, job=job.name)
    return client.call(request, api.ListJobVersionsResponse).versions


def edited_by_people(versions: Sequence[api.JobVersion]) -> set[str]:
    """The fields whose latest change was not an import's."""
    by_people: dict[str, bool] = {}
    for later, earlier in pairwise([*versions, api.JobVersion()]):
        for field in differences(later.values, earlier.values):
            by_people.setdefault(field, not later.note.startswith(NOTE))
    return {field for field, edited in by_people.items() if edited}


def differences(one: pb.JobDefinition, other: pb.JobDefinition) -> list[str]:
    if one == other:
        return []
    return [field for field in FIELDS if getattr(one, field) != getattr(other, field)]
