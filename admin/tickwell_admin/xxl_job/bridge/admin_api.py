"""The three calls that XXL-JOB's executors make to their admin."""

import asyncio
import logging
import time
from functools import lru_cache

from aiohttp import web

from tickwell.values.limits import MIB
from tickwell.values.text import quoted
from tickwell_admin.xxl_job.bridge import messages
from tickwell_admin.xxl_job.bridge.addresses import executor_url
from tickwell_admin.xxl_job.bridge.context import Context
from tickwell_admin.xxl_job.bridge.directory import Directory
from tickwell_admin.xxl_job.bridge.memos import Target
from tickwell_admin.xxl_job.bridge.messages import FAILURE, SUCCESS, BadMessage
from tickwell_admin.xxl_job.bridge.remote import APP_HEADER, TOKEN_HEADER
from tickwell_admin.xxl_job.bridge.results import Results

log = logging.getLogger("tickwell.xxl_bridge")

BODY_BYTES = 32 * MIB  # Before 3.4.1, a Java executor puts any number of results in one call.
BODY_TIMEOUT = 30.0


class AdminApi:
    def __init__(self, context: Context, directory: Directory) -> None:
        self._context, self._directory = context, directory
        self._tokens = context.settings.tokens
        self._results = Results(context)

    def application(self) -> web.Application:
        application = web.Application(client_max_size=BODY_BYTES)
        application.router.add_get("/healthz", self._health)
        application.router.add_route("*", "/{path:.*}", self._answer)
        return application

    async def _health(self, _request: web.Request) -> web.Response:
        if self._context.cluster.has_leader and not self._context.stopping:
            return web.Response(text="ok\n")
        return web.Response(status=503, text="no leader, or stopping\n")

    async def _answer(self, request: web.Request) -> web.Response:
        """Clients expect HTTP 200 even for a refusal, and pyxxl gives up on any other type."""
        try:
            await self._serve(request)
        except BadMessage as error:
            _log_once_a_minute(request.remote, str(error), int(time.monotonic() // 60))
            return web.json_response({"code": FAILURE, "msg": str(error)})
        return web.json_response({"code": SUCCESS, "msg": None})

    async def _serve(self, request: web.Request) -> None:
        token = request.headers.get(TOKEN_HEADER, "").strip()
        if not self._tokens.knows(token):
            raise BadMessage(f"The access token in {TOKEN_HEADER} is missing or wrong.")
        # Any base path will do: it has changed between releases, and people set their own.
        match request.method, [part for part in request.path.split("/") if part][-2:]:
            case "POST", ["api", "registry"]:
                self._register(await self._target(request, token))
            case "POST", ["api", "registryRemove"]:
                target = await self._target(request, token)
                self._directory.deregister(target.app, target.url)
            case "POST", ["api", "callback"]:
                callbacks, problems = messages.read_callbacks(await _body(request))
                await self._results.store(callbacks, token)
                if problems:
                    raise BadMessage(f"{problems[0]} The valid results are stored.")
            case _:
                raise BadMessage(
                    f"{quoted(f'{request.method} {request.path}')} is not served. A bridge takes "
                    "POST to /api/registry, /api/registryRemove and /api/callback."
                )

    def _register(self, target: Target) -> None:
        if self._context.settings.leaves_out(target.app, target.url):
            _log_once(target.app, target.url)  # It is no fault of the executor's, so no refusal.
        else:
            self._directory.register(target)

    async def _target(self, request: web.Request, token: str) -> Target:
        app, address = messages.read_registration(await _body(request))
        if not self._tokens.admits(token, app):
            raise BadMessage(f"The access token is not that of the app {quoted(app)}.")
        try:
            url = executor_url(address, self._context.settings.networks)
        except ValueError as error:
            raise BadMessage(f"registryValue {error}") from None
        return Target.sealed(self._tokens, app, url, names_its_app=APP_HEADER in request.headers)


async def _body(request: web.Request) -> bytes:
    try:
        if (request.content_length or 0) <= BODY_BYTES:
            async with asyncio.timeout(BODY_TIMEOUT):
                return await request.read()
    except TimeoutError:
        raise BadMessage(f"The body took over {BODY_TIMEOUT:g} s to arrive.") from None
    except web.RequestPayloadError:
        raise BadMessage("The body is not encoded as its headers say.") from None
    except web.HTTPRequestEntityTooLarge:
        pass
    raise BadMessage(f"The body is over {BODY_BYTES // MIB} MiB.")


@lru_cache(maxsize=1024)
def _log_once(app: str, url: str) -> None:
    log.warning("%s gets no work: --executor lists others for the app %r.", url, app)


@lru_cache(maxsize=1024)
def _log_once_a_minute(caller: str | None, refusal: str, _minute: int) -> None:
    log.warning("Refused a call from %s: %s", caller, refusal)
