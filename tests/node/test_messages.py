"""A message costs as much as many runs, so the leader sends few."""

import asyncio

from tests.waiting import wait_until
from tickwell.v1 import types_pb2 as pb
from tickwell.v1.executor_pb2 import Hello, Report
from tickwell_scheduler.leader.claimer import CROWD
from tickwell_scheduler.leader.session import Session
from tickwell_scheduler.leader.turn_size import SHORTEST


def test_word_of_an_unhurried_commit_comes_with_a_later_dispatch(lite):
    executor, run = lite.executor(), lite.submit()
    result = {"attempt_id": executor.take().attempt_id, "outcome": pb.OUTCOME_SUCCEEDED}
    executor.answering = False  # Its heartbeats would be in a hurry.
    sequence = executor.report(results=[result], unhurried=True)
    assert lite.wait(run).state == pb.RUN_STATE_SUCCEEDED
    executor.wait_for_commit(sequence)


async def test_it_gets_a_message_of_its_own_only_once_the_executor_is_in_a_hurry():
    session = Session(Hello(slots=1), offering=None, log_limit=0)
    sending = asyncio.create_task(session.next_dispatch(60))
    session.receive(Report(sequence=7, results=[{}], unhurried=True), now=1).committed()
    for _ in range(10):
        await asyncio.sleep(0)
    assert not sending.done()
    session.receive(Report(sequence=8, draining=True), now=2)
    assert (await asyncio.wait_for(sending, 20)).dispatch.committed == 7


def test_a_backlog_goes_to_a_crowd_in_long_messages_to_its_end(lite):
    count, slots = SHORTEST + CROWD, 100  # One full turn, and then a run for each.
    executors = [lite.executor(slots=slots) for _ in range(CROWD)]
    lite.api.UpdateApp(app=lite.app, paused=True)
    lite.submit_many([{}] * count)
    lite.api.UpdateApp(app=lite.app, paused=False)
    wait_until(lambda: sum(len(each.starts) for each in executors) == count)

    messages = {(each, each.planned[it.attempt_id]) for each in executors for it in each.starts}
    assert len(messages) <= CROWD + 2
