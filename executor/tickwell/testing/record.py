"""A run, as the kit keeps it."""

from dataclasses import dataclass, field

from tickwell.client.results import Run, read_run
from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1 import types_pb2 as pb
from tickwell.v1.executor_pb2 import Start


@dataclass(eq=False)
class Record:
    """What the API shows of a run, and what only a node would know."""

    run: pb.Run
    unique_for_us: int = 0
    expires_after_us: int = 0
    parent_results_json: str = ""
    # A successor may not start until this run has ended.
    predecessor: Record | None = None
    whole: Record | None = None
    shards: list[Record] = field(default_factory=list)

    @property
    def waiting(self) -> bool:
        return self.run.state == pb.RUN_STATE_WAITING

    @property
    def running(self) -> bool:
        return self.run.state == pb.RUN_STATE_RUNNING

    @property
    def may_start(self) -> bool:
        return self.waiting and not (self.predecessor and self.predecessor.running)

    def submitted(self, *, created: bool) -> api.Submitted:
        run = self.run
        return api.Submitted(
            run_id=run.id, created=created, state=run.state, due_at_us=run.due_at_us
        )

    def start(self, attempt_id: int) -> Start:
        run = self.run
        return Start(
            attempt_id=attempt_id,
            run_id=run.id,
            job=run.job,
            arguments_json=run.arguments_json,
            due_at_us=run.due_at_us,
            key=(self.whole or self).run.key,
            number=run.tries,
            snoozes=run.snoozes,
            shard=run.shard,
            shards=run.shards,
            parent_results_json=self.parent_results_json,
        )

    def snapshot(self) -> Run:
        return read_run(self.run)
