"""The calls that XXL-JOB's admin makes to an executor."""

import json
from typing import Any

import aiohttp

from tickwell.values.limits import MIB
from tickwell_admin.xxl_job.bridge import messages
from tickwell_admin.xxl_job.bridge.memos import Kind, Target
from tickwell_admin.xxl_job.bridge.messages import SUCCESS, BadMessage, LogPage, Reply

TOKEN_HEADER = "XXL-JOB-ACCESS-TOKEN"
APP_HEADER = "XXL-JOB-APPNAME"
LOG_PAGE_BYTES = 16 * MIB  # A Java executor sends all the rest of a log at once.
_REPLY_BYTES = MIB


class NoAnswer(Exception):
    """The executor may or may not have acted on the call."""


class NotSent(NoAnswer):
    """There was no connection, so it cannot have."""


class TooLarge(NoAnswer):
    pass


def http_session(timeout: float) -> aiohttp.ClientSession:
    """A connection serves one call: on a reused one, "not sent" could not be told from "lost"."""
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, force_close=True),
        timeout=aiohttp.ClientTimeout(total=4 * timeout, connect=timeout, sock_read=timeout),
        cookie_jar=aiohttp.DummyCookieJar(),
    )


class Remote:
    """Its methods raise `NoAnswer`."""

    def __init__(self, http: aiohttp.ClientSession, target: Target, token: str) -> None:
        self.target = target
        self.kind = Kind.OTHER  # Known after the first `beat`.
        self._http, self._token = http, token

    async def beat(self) -> None:
        reply, self.kind = await self._call("/beat", {})
        if reply.code != SUCCESS:
            raise NoAnswer(f"it says {reply.message[:200]!r}")

    async def is_busy(self, job_id: int) -> bool:
        reply, _ = await self._call("/idleBeat", {"jobId": job_id})
        return reply.code != SUCCESS

    async def run(self, order: dict[str, Any]) -> Reply:
        """An executor's release is unknown, so a refusal of one spelling leads to the other."""
        path, other = ("/trigger", "/run") if self.target.names_its_app else ("/run", "/trigger")
        reply, _ = await self._call(path, order)
        if reply.code != SUCCESS and f"uri-mapping({path})" in reply.message:
            reply, _ = await self._call(path := other, order)
        if reply.code != SUCCESS and "glueType[GLUE_PYTHON2]" in reply.message:
            reply, _ = await self._call(path, order | {"glueType": "GLUE_PYTHON"})  # Before 3.2.
        return reply

    async def kill(self, job_id: int) -> None:
        await self._call("/kill", {"jobId": job_id})

    async def log(self, log_id: int, time: int, first_line: int) -> LogPage:
        body = {"logId": log_id, "logDateTim": time, "logDateTime": time, "fromLineNum": first_line}
        reply, _ = await self._call("/log", body, LOG_PAGE_BYTES)
        try:
            return messages.read_log_page(reply.payload)
        except BadMessage as error:
            raise NoAnswer(str(error)) from None

    async def _call(
        self, path: str, body: dict[str, Any], most_bytes: int = _REPLY_BYTES
    ) -> tuple[Reply, Kind]:
        headers = {
            "Content-Type": "application/json;charset=UTF-8",
            TOKEN_HEADER: self._token,
            APP_HEADER: self.target.app,
        }
        data = json.dumps(body, ensure_ascii=False).encode()
        try:
            # A redirect would take the token to an address that nobody has vouched for.
            async with self._http.post(
                self.target.url + path, data=data, headers=headers, allow_redirects=False
            ) as response:
                if response.status != 200:
                    raise NoAnswer(f"it answered {path} with HTTP {response.status}")
                reply = messages.read_reply(await _read(response, most_bytes))
                return reply, Kind.by_content_type(response.content_type)
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise NotSent(str(error)) from None
        except TimeoutError:
            raise NoAnswer(f"it did not answer {path} in time") from None
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise NoAnswer(f"{path} failed: {error}") from None


async def _read(response: aiohttp.ClientResponse, most_bytes: int) -> bytes:
    body = bytearray()
    async for piece in response.content.iter_any():
        body += piece
        if len(body) > most_bytes:
            raise TooLarge(f"its reply is over {most_bytes // MIB} MiB")
    return bytes(body)
