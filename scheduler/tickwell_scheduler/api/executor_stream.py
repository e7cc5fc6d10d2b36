"""Serves an executor's stream: carries messages between gRPC and its `Session`."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import ExitStack, suppress
from typing import Any, NoReturn

import grpc

from tickwell.v1.executor_pb2 import (
    DeliverRequest,
    DeliverResponse,
    Hello,
    RecallRequest,
    RecallResponse,
    Welcome,
    WorkRequest,
    WorkResponse,
)
from tickwell.v1.executor_pb2_grpc import ExecutorServiceServicer
from tickwell_scheduler.alarm import in_step
from tickwell_scheduler.api import durable_calls
from tickwell_scheduler.api.authentication import REMEMBER_FOR
from tickwell_scheduler.api.finding import check_app
from tickwell_scheduler.api.grants import Access
from tickwell_scheduler.api.hello import check_hello
from tickwell_scheduler.api.statuses import Context, abort, bearer_secret
from tickwell_scheduler.leader.session import Session
from tickwell_scheduler.leader.term import Term
from tickwell_scheduler.refusal import Refusal, invalid, unavailable
from tickwell_scheduler.store.database import DatabaseDown
lazy from tickwell_scheduler.node import Node

KEEP_IN_TOUCH = 1.0  # Seconds.
# Streams keep in touch so many at a time. That spares wake-ups, and yet holds nothing up for long.
TOGETHER = 25
PHASE = 0.05  # Seconds from one such group to the next.
# An executor awaits the headers before its hello, and nginx holds them until a message follows.
FIRST_TOUCH = 0.02
HELLO_TIMEOUT = 30.0
FOLLOWERS_PATIENCE = 0.3
LEADERS_PATIENCE = 3.0
# A proxy answers pings for an executor that has frozen. Anything much shorter than this would
# lose one whose handler merely blocks its loop.
SILENCE_LIMIT = 600.0


class ExecutorStream(ExecutorServiceServicer):
    def __init__(self, node: Node) -> None:
        self._node = node
        self._phases = (number // TOGETHER * PHASE for number in itertools.count())

    async def Work(self, _requests: Any, context: Context) -> None:  # type: ignore[override]
        try:
            await self._serve(context)
        except Exception as error:
            await abort(
                context, error.exceptions[0] if isinstance(error, ExceptionGroup) else error
            )

    async def Deliver(self, request: DeliverRequest, context: Any) -> DeliverResponse:
        return await self._as_leader(durable_calls.deliver, request, context)

    async def Recall(self, request: RecallRequest, context: Any) -> RecallResponse:
        return await self._as_leader(durable_calls.recall, request, context)

    async def _as_leader[R, T](
        self, serve: Callable[[Node, Term, Access, R], Awaitable[T]], request: R, context: Context
    ) -> T:
        try:
            access = await self._identify(bearer_secret(context))
            if (term := self._node.candidacy.term) is None:
                raise self._not_the_leader()
            return await serve(self._node, term, access, request)
        except Exception as error:
            await abort(context, error)

    async def _serve(self, context: Context) -> None:
        node, secret = self._node, bearer_secret(context)
        await context.send_initial_metadata(())  # Shows that this node's loop is turning.
        with ExitStack() as closing:
            admitted = await _keeping_in_touch(context, self._admit(context, secret, closing))
            if admitted is not None:
                term, session, welcome = admitted
                welcome.log_limit = node.settings.log_limit
                welcome.nodes.extend(node.presence.addresses())
                await context.write(WorkResponse(welcome=welcome))
                if await self._converse(context, term, session, secret):
                    return
        raise self._not_the_leader()

    async def _admit(
        self, context: Context, secret: str, closing: ExitStack
    ) -> tuple[Term, Session, Welcome] | None:
        node, access = self._node, await self._identify(secret)
        if (term := node.candidacy.term) is None:
            return None
        hello = await _read_hello(context)
        check_app(access, "execute", hello.app)
        session = Session(hello, await check_hello(hello), node.settings.log_limit)
        closing.callback(session.close)
        term.roster.knock(session)
        welcome = await asyncio.shield(session.admitted)
        return None if welcome is None else (term, session, welcome)

    async def _identify(self, secret: str) -> Access:
        node = self._node
        try:
            # A node that is cut off from SQL must not keep executors from the new leader.
            async with asyncio.timeout(
                LEADERS_PATIENCE if node.candidacy.term else FOLLOWERS_PATIENCE
            ):
                return await node.authenticator.identify(secret)
        except TimeoutError:
            raise unavailable("This node's database does not answer.") from None

    async def _converse(self, context: Context, term: Term, session: Session, secret: str) -> bool:
        """Says whether it was the executor that ended the stream."""
        reading = asyncio.create_task(self._read_reports(context, term, session))
        phase = next(self._phases)
        tasks = (
            reading,
            asyncio.create_task(self._write_dispatches(context, session, phase)),
            asyncio.create_task(self._keep_checking(session, secret, phase)),
        )
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            ended_here = session.closed
            for task in done:
                with suppress(grpc.aio.BaseError):  # A write to a connection that has just gone.
                    task.result()
            return reading in done and not ended_here
        finally:
            for task in tasks:
                task.cancel()

    async def _read_reports(self, context: Context, term: Term, session: Session) -> None:
        while isinstance(request := await context.read(), WorkRequest) and not session.closed:
            if tidings := session.receive(request.report, self._node.clock.now()):
                await term.recorder.add(tidings)

    async def _write_dispatches(self, context: Context, session: Session, phase: float) -> None:
        told = None
        while response := await session.next_dispatch(in_step(KEEP_IN_TOUCH, phase)):
            if told != (nodes := self._node.presence.addresses()):
                response.dispatch.nodes.extend(told := nodes)
            await context.write(response)

    async def _keep_checking(self, session: Session, secret: str, phase: float) -> NoReturn:
        while session.silence() < SILENCE_LIMIT:
            await asyncio.sleep(min(in_step(REMEMBER_FOR, phase), REMEMBER_FOR))
            with suppress(DatabaseDown):
                (await self._node.authenticator.identify(secret)).require("execute", session.app)
        raise unavailable(f"The executor has sent nothing for {SILENCE_LIMIT:g} s.")

    def _not_the_leader(self) -> Refusal:
        if leader := self._node.candidacy.leader_address:
            return unavailable(f"This node does not lead; {leader} does.", leader)
        return unavailable("This node is not taking executors just now, and knows of no leader.")


async def _keeping_in_touch[T](context: Context, work: Coroutine[Any, Any, T]) -> T:
    """An admission may be slow. Empty messages tell that from a node that has stalled."""
    task, pause = asyncio.ensure_future(work), FIRST_TOUCH
    # If the executor goes first, nobody is left to hear why it would have been refused.
    task.add_done_callback(lambda _: task.cancelled() or task.exception())
    try:
        while not (await asyncio.wait([task], timeout=pause))[0]:
            pause = KEEP_IN_TOUCH
            try:
                await context.write(WorkResponse())
            except grpc.aio.BaseError:
                raise unavailable("The executor has gone.") from None
        return task.result()
    finally:
        task.cancel()


async def _read_hello(context: Context) -> Hello:
    with suppress(TimeoutError):
        request = await asyncio.wait_for(context.read(), HELLO_TIMEOUT)
        if isinstance(request, WorkRequest) and request.HasField("hello"):
            return request.hello
    raise invalid("hello", "The stream must start with a Hello.")
