"""Real executors that die or freeze while they hold attempts."""

from tests.chaos.checker import check
from tests.chaos.evidence import Absence
from tests.cluster.scenes import hold
from tickwell.values.instants import now_us


def test_a_killed_executors_run_is_retried_and_a_thawed_one_starts_nothing_stale(start_cluster):
    cluster = start_cluster(nodes=1, executors=2, with_etcd=False)
    release = cluster.directory / "release"
    first = hold(cluster, "task", release)
    killed, frozen = sorted(cluster.executors, key=lambda each: each.pid != first.executor)
    cluster.victims |= {killed, frozen}
    killed.kill()
    frozen.freeze()  # The next ticks are sent to it, and wait in its socket.
    frozen_at = now_us()
    cluster.absences += [Absence(killed.pid, frozen_at), away := Absence(frozen.pid, frozen_at)]
    release.touch()
    cluster.replace_executor(killed)

    def lost_since_the_freeze():
        lost = (each for each in cluster.stored.attempts() if each.executor == frozen.pid)
        return {each.id for each in lost if each.started_at > frozen_at}

    stale = cluster.wait_until(lost_since_the_freeze, "the frozen executor to be lost")
    frozen.thaw()
    away.until = now_us()
    cluster.victims.clear()
    cluster.wait_until_working()

    evidence = cluster.conclude()
    assert check(evidence) == []
    assert not [start for start in evidence.starts if start.attempt_id in stale]
    outcomes = {start.outcome for start in evidence.starts if start.run_id == first.run_id}
    assert outcomes == {None, "succeeded"}
