"""Tells which job an entry became last time. Entries have no ids, so this goes by what they say."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence

from tickwell.v1 import types_pb2 as pb
from tickwell_admin.crontab.commands import command_in
from tickwell_admin.crontab.names import name_for
from tickwell_admin.importing.plan import Imported, PlannedJob, without_mark


def _command(job: pb.JobDefinition) -> str:
    return command_in(job.program.command)


def _program(job: pb.JobDefinition) -> str:
    return name_for(_command(job))


def _comment(job: pb.JobDefinition) -> str:
    return without_mark(job.description)


def _entry(job: pb.JobDefinition) -> Hashable:
    return job.schedule.cron, _command(job), frozenset(job.labels.items())


# From the surest sign to the weakest. None is no sign at all.
_SIGNS: list[Callable[[pb.JobDefinition], Hashable]] = [
    lambda job: (_entry(job), job.schedule.zone, job.program.command),
    _entry,
    lambda job: (_command(job), job.labels.get("user")),
    _command,
    lambda job: (_program(job), job.schedule.cron),
    lambda job: (_comment(job), _program(job)) if _comment(job) else None,
    lambda job: (_comment(job), job.schedule.cron) if _comment(job) else None,
    _program,
]


def match(
    planned: Sequence[PlannedJob], imported: Sequence[Imported]
) -> dict[PlannedJob, Imported]:
    matches: dict[PlannedJob, Imported] = {}
    source = planned[0].mark.source if planned else ""
    own = [each for each in imported if each.mark.source == source]
    for sign in _SIGNS:
        _pair(planned, own, sign, matches)
    # The very same entry under another name is a file that was renamed, or piped in this time.
    others = [
        e for e in imported if e.mark.source != source and e.mark.source.startswith("crontab:")
    ]
    _pair(planned, others, _entry, matches)
    return matches


def _pair(
    planned: Sequence[PlannedJob],
    imported: Sequence[Imported],
    sign: Callable[[pb.JobDefinition], Hashable],
    matches: dict[PlannedJob, Imported],
) -> None:
    taken = {each.job.name for each in matches.values()}
    free: dict[Hashable, deque[Imported]] = defaultdict(deque)
    for each in imported:
        if each.job.name not in taken:
            free[sign(each.job.definition)].append(each)
    free.pop(None, None)
    for job in planned:
        if free and job not in matches and (same := free.get(sign(job.definition))):
            matches[job] = same.popleft()
