"""Real executors that die or freeze while they hold attempts.

Losing them takes the leader a long wait, so this is the last scene of the short trial.
"""

from tests.chaos.evidence import Absence
from tickwell.values.instants import now_us


def lose_two_executors(cluster):
    """The dead one's shard runs elsewhere, and the thawed one starts nothing stale."""
    release = cluster.directory / "release"
    whole_id = cluster.caller.submit("broadcast", until_exists=str(release)).answers[0].run_id
    doomed = cluster.wait_until(lambda: _shard_starts(cluster, whole_id), "a shard to start")[0]
    killed, frozen, *_ = sorted(cluster.executors, key=lambda each: each.pid != doomed.executor)
    cluster.victims |= {killed, frozen}
    since = now_us()
    cluster.absences += [Absence(killed.pid, since), away := Absence(frozen.pid, since)]
    killed.kill()
    frozen.freeze()
    frozen_at = now_us()
    # So many that some are sent to it even if it holds the most. They wait in its socket.
    cluster.caller.submit_many("task", [{"seconds": 0.5}] * 40, delay=0, via=0)
    release.touch()
    cluster.replace_executor(killed)

    def lost_since_the_freeze():
        lost = (each for each in cluster.stored.losses() if each.executor == frozen.pid)
        return {each.id for each in lost if each.started_at > frozen_at}

    stale = cluster.wait_until(lost_since_the_freeze, "the frozen executor to be lost")
    frozen.thaw()
    away.until = now_us()
    cluster.victims.clear()
    cluster.wait_until_working()
    assert not [start for start in cluster.starts() if start.attempt_id in stale]

    ended = f"SELECT id FROM tickwell_history WHERE id = {whole_id}"
    cluster.wait_until(lambda: cluster.stored.query(ended), "the whole to end")
    assert [run.state for run in cluster.stored.runs() if run.id == whole_id] == ["succeeded"]
    (again,) = (
        start
        for start in _shard_starts(cluster, whole_id)
        if start.run_id == doomed.run_id and start.executor != killed.pid
    )
    assert (again.shard, again.shards, again.outcome) == (doomed.shard, doomed.shards, "succeeded")


def _shard_starts(cluster, whole_id):
    ids = f"SELECT id FROM tickwell_{{}} WHERE whole_id = {whole_id}".format
    shards = {run_id for (run_id,) in cluster.stored.query(f"{ids('runs')} UNION {ids('history')}")}
    return [start for start in cluster.starts() if start.run_id in shards]
