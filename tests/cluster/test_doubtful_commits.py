"""The database and a node disagree about what has happened."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.cluster.scenes import hold, leader_replaced, promises_kept, starts_of

_WAIT_AT_THE_GATE = """
    CREATE FUNCTION wait_at_the_gate() RETURNS trigger SECURITY DEFINER LANGUAGE plpgsql AS $$
    BEGIN
        WHILE EXISTS (SELECT FROM gate WHERE change = TG_OP) LOOP PERFORM pg_sleep(0.01); END LOOP;
        RETURN NULL;
    END $$
"""
_AT_EACH_COMMIT = """
    CREATE CONSTRAINT TRIGGER gate AFTER INSERT OR UPDATE ON tickwell_runs INITIALLY DEFERRED
    FOR EACH ROW WHEN (NEW.key = 'doubtful') EXECUTE FUNCTION wait_at_the_gate()
"""
_AT_THE_GATE = (
    "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
)


@contextmanager
def commit_held(cluster, change):
    """PostgreSQL takes the COMMIT of such a change, and carries it out only on leaving."""
    cluster.stored.query(f"INSERT INTO gate VALUES ('{change}')")
    yield lambda: cluster.wait_until(lambda: cluster.stored.query(_AT_THE_GATE), "a commit")
    cluster.stored.query("DELETE FROM gate")


def test_a_claim_and_a_submission_whose_commits_get_no_answer_take_effect_once(start_cluster):
    cluster = start_cluster()
    cluster.stored.query("CREATE TABLE gate (change text)", _WAIT_AT_THE_GATE, _AT_EACH_COMMIT)
    with promises_kept(cluster), ThreadPoolExecutor() as threads:
        with commit_held(cluster, "UPDATE") as wait_for_commit:
            claimed = cluster.caller.submit("task_once", key="doubtful")
            wait_for_commit()
            for node in cluster.nodes:
                node.to_sql.reset()
        cluster.wait_until(lambda: starts_of(cluster, claimed), "the claim to be made good")

        with leader_replaced(cluster) as leader, commit_held(cluster, "INSERT") as wait_for_commit:
            via = cluster.nodes.index(leader)
            call = threads.submit(cluster.caller.submit, "thread_once", key="doubtful", via=via)
            wait_for_commit()
            leader.kill()
        assert call.result().answers[0].created
        cluster.wait_until(lambda: starts_of(cluster, call.result()), "the submission to start")


def test_a_restored_backup_neither_repeats_a_held_attempt_nor_reuses_ids(start_cluster):
    cluster = start_cluster(nodes=1, etcd=None)
    (node,) = cluster.nodes
    release, query = cluster.directory / "release", cluster.stored.query
    submit = cluster.caller.submit("task", delay=3600, until_exists=str(release))
    run_id = submit.answers[0].run_id
    tables = [
        name for (name,) in query("SELECT tablename FROM pg_tables WHERE schemaname='public'")
    ]
    copies = [f"CREATE TABLE old_{table} AS TABLE {table}" for table in tables]
    query("BEGIN ISOLATION LEVEL REPEATABLE READ", *copies, "COMMIT")
    query(f"UPDATE old_tickwell_runs SET ready_at = created_at WHERE id = {run_id}")  # Time passes.

    epoch = node.status().epoch
    node.to_sql.refuse()  # This ends the term, so the backup's epoch is an old one.
    cluster.wait_until(lambda: "The lead was interrupted" in node.output, "the term to end")
    node.to_sql.heal()
    cluster.wait_until_working()
    assert node.status().epoch > epoch
    node.api.RescheduleRun(run={"id": run_id}, delay_us=0)
    cluster.wait_until(lambda: starts_of(cluster, submit), "the run to start")
    unknown_to_the_backup = hold(cluster, "task", release)

    node.to_sql.refuse()
    copies = [f"INSERT INTO {table} TABLE old_{table}" for table in tables]
    query("BEGIN", f"TRUNCATE {', '.join(tables)}", *copies, "COMMIT")
    node.to_sql.heal()
    cluster.wait_until_working()
    assert hold(cluster, "task", release).run_id > unknown_to_the_backup.run_id
    release.touch()

    evidence = cluster.conclude()
    assert [run.state for run in evidence.runs if run.id == run_id] == ["succeeded"]
    assert len(starts_of(cluster, submit)) == 1
    assert len({start.attempt_id for start in evidence.starts}) == len(evidence.starts)
    assert cluster.crashes() == []
