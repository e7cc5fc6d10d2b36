"""Starts and stops a bridge."""

import asyncio
import logging
import signal
from contextlib import AsyncExitStack, suppress

from aiohttp import web

from tickwell.connection.settings import Settings
from tickwell.errors import Unavailable
from tickwell.values.addresses import split_address
from tickwell_admin.xxl_job.bridge.admin_api import AdminApi
from tickwell_admin.xxl_job.bridge.cluster import Cluster
from tickwell_admin.xxl_job.bridge.context import Context
from tickwell_admin.xxl_job.bridge.directory import Directory
from tickwell_admin.xxl_job.bridge.remote import http_session
from tickwell_admin.xxl_job.bridge.settings import BridgeSettings

log = logging.getLogger("tickwell.xxl_bridge")

STOP_PATIENCE = 10.0  # Seconds for calls to executors, and results, that are under way.


def run_bridge(settings: BridgeSettings, connection: Settings) -> None:
    """Serves until SIGTERM or SIGINT."""

    async def main() -> None:
        serving = asyncio.ensure_future(serve(settings, connection))
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(
                number, lambda: serving.cancelling() or serving.cancel()
            )
        with suppress(asyncio.CancelledError):
            await serving

    asyncio.run(main())


async def serve(settings: BridgeSettings, connection: Settings) -> None:
    """Serves until it is cancelled. What is running goes on, for the next bridge to take over."""
    async with AsyncExitStack() as stack:
        http = await stack.enter_async_context(http_session(settings.call_timeout))
        context = Context(settings, Cluster(connection), http)
        stack.push_async_callback(context.chores.cancel)
        directory = Directory(context)
        application = AdminApi(context, directory).application()
        runner = web.AppRunner(
            application, access_log=None, handler_cancellation=True, shutdown_timeout=1
        )
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        try:
            await web.TCPSite(runner, *split_address(settings.listen)).start()
        except OSError as error:
            raise Unavailable(f"Cannot listen on {settings.listen}: {error.strerror}.") from None
        log.info("Serving XXL-JOB's executors on %s.", settings.listen)

        context.chores.start(context.cluster.run())
        context.chores.start(context.courier.run())
        context.chores.start(directory.take_over_from_others())
        try:
            await context.chores.first_failure()
        except asyncio.CancelledError:
            await _wind_down(context, directory)
            raise


async def _wind_down(context: Context, directory: Directory) -> None:
    context.stopping = True
    directory.fall_silent()
    try:
        async with asyncio.timeout(STOP_PATIENCE):
            await context.chores.finish_what_is_vital()
    except TimeoutError:
        log.warning("Stopping with results that are neither stored nor acknowledged.")
