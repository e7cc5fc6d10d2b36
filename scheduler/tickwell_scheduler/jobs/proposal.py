"""Checks changes to an app's jobs against each other and against the jobs that stay as they are.

It only reads, so it need not keep the leader waiting.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from tickwell.values.text import quoted
from tickwell_scheduler.jobs.changes import Change
from tickwell_scheduler.jobs.definition import composed, decode
from tickwell_scheduler.jobs.links import Links
from tickwell_scheduler.refusal import about_job, invalid
from tickwell_scheduler.store import apps, jobs
from tickwell_scheduler.store.jobs import JobRow
from tickwell_scheduler.store.tx import Tx


class Proposal:
    def __init__(self, tx: Tx, app: str, was: Mapping[str, Sequence[str]], now: int) -> None:
        """Takes the name of each job that may change, with its former names."""
        self._tx, self._app, self._was, self._now = tx, app, was, now
        self._stored: dict[str, JobRow] = {}
        names = [each for name, former in was.items() for each in (name, *former)]
        for start in range(0, len(names), 1000):
            self._stored |= jobs.by_name(tx, app, names[start : start + 1000])
        self.calendars = apps.calendars_of(tx, app)
        self._changes: dict[str, Change] = {}

    def current(self, name: str) -> JobRow:
        """The job that has or will get this name. Its id is 0 if there is none."""
        found = [self._stored[each] for each in (name, *self._was[name]) if each in self._stored]
        unsaved = JobRow(0, self._app, name, created_at=self._now)
        return min(found, key=lambda job: job.is_placeholder, default=unsaved)

    def add(self, name: str, job: JobRow) -> JobRow:
        """Takes `current(name)` with a new declaration or overrides. Gives it as it would be."""
        old, new = self.current(name), composed(job, self.calendars)
        if decode(old.definition).schedule != decode(new.definition).schedule:
            new = new._replace(scheduled_at=self._now)
        if self._was[name]:
            new = new._replace(name=name, former_names=" ".join(sorted(self._was[name])))
        self._changes[name] = (old, new)
        return new

    def check(self, *, by_admin: bool) -> None:
        """Only what changes is checked, so nothing that was once accepted is later refused."""
        proposed = {
            each: new
            for name, (_, new) in self._changes.items()
            for each in (name, new.name, *self._was[name])
        }
        links = Links(self._tx, self._app, proposed, self._now)
        followers = self._followers(proposed)
        checked: set[str] = set()
        for index, (name, (old, new)) in enumerate(self._tx.paced(self._changes.items())):
            with about_job(name, index):
                self._check_former_names(name, by_admin=by_admin)
                if (old.definition, old.aliases) == (new.definition, new.aliases):
                    continue
                links.check(new, self.calendars)
                for follower in _descendants(new, followers, checked):
                    links.check_after(follower)

    def _check_former_names(self, name: str, *, by_admin: bool) -> None:
        for former in self._was[name]:
            job = self._stored.get(former)
            if (
                job
                and job.name != name
                and not by_admin
                and decode(job.definition).HasField("program")
            ):
                raise invalid("was", f"was names {quoted(former)}, which only an admin may change.")

    def _followers(self, proposed: Mapping[str, JobRow]) -> dict[str, list[JobRow]]:
        """By a job's name, those that would come after it."""
        stored = (job for job in jobs.with_parents(self._tx, self._app) if job.name not in proposed)
        followers = defaultdict(list)
        for job in (*stored, *(new for _, new in self._changes.values())):
            for parent in decode(job.definition).after.jobs:
                followers[parent].append(job)
        return followers


def _descendants(
    job: JobRow, followers: Mapping[str, list[JobRow]], seen: set[str]
) -> Iterator[JobRow]:
    pending = [job]
    while pending:
        parent = pending.pop()
        for child in (
            c for name in (parent.name, *parent.aliases) for c in followers.get(name, ())
        ):
            if child.name not in seen:
                seen.add(child.name)
                pending.append(child)
                yield child
