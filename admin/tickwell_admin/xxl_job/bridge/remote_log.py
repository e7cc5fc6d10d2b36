"""Copies an attempt's log from its executor, which serves it by line number.

The text depends only on the executor's file, not on when it is asked for. So another bridge can
start again from the first line, and the cluster leaves out what it has already.
"""

import asyncio

from tickwell.executor.attempt_log import AttemptLog, Chunk
from tickwell.values.text import storable
from tickwell_admin.xxl_job.bridge.memos import Kind, Ticket
from tickwell_admin.xxl_job.bridge.messages import LogPage
from tickwell_admin.xxl_job.bridge.remote import NoAnswer, Remote, TooLarge

_NO_LOG_YET = "No such logid logs."  # pyxxl serves this as if it were the log.
_PAGES_AT_A_TIME = 50
_PAGES_AT_THE_END = 2000


class RemoteLog:
    def __init__(self, remote: Remote, log_id: int, ticket: Ticket, limit: int) -> None:
        self._remote, self._log_id, self._ticket = remote, log_id, ticket
        self._log = AttemptLog(limit)
        self._reading = asyncio.Lock()
        # The last line may have been half written, so each page starts with it again.
        self._line, self._line_so_far = 1, ""
        self._is_empty = True
        self._closed = False

    async def news(self) -> list[Chunk]:
        async with self._reading:
            if self._closed:
                return []
            await self._read(_PAGES_AT_A_TIME)
            return self._log.take_head()

    async def rest(self) -> list[Chunk]:
        async with self._reading:
            if self._closed:
                return []
            self._closed = True
            if trouble := await self._read(_PAGES_AT_THE_END):
                self._write(f"\n[The rest of the log is only on the executor: {trouble}.]")
            if not self._is_empty:
                self._write("\n")
            return self._log.take_rest()

    async def _read(self, most_pages: int) -> str:
        """Says why, if there is more that could not be read."""
        for _ in range(most_pages):
            try:
                page = await self._remote.log(self._log_id, self._ticket.log_time, self._line)
            except NoAnswer as error:
                return str(error) if isinstance(error, TooLarge) or not self._is_empty else ""
            if not self._take(page) or page.is_end:
                return ""
        return "it has too many lines"

    def _take(self, page: LogPage) -> bool:
        """Says whether the page had further lines."""
        if page.last_line < self._line or page.text in ("", _NO_LOG_YET):
            return False
        text, further = page.text.removesuffix("\n"), page.last_line > self._line
        if text.startswith(self._line_so_far):
            self._write(text[len(self._line_so_far) :])
        elif further:
            self._write(f"\n{text}")
        self._line, self._line_so_far = page.last_line, text.rpartition("\n")[2]
        return further

    def _write(self, text: str) -> None:
        if self._ticket.kind is Kind.JAVA:
            text = text.replace("<br>", "\n")  # It writes for XXL-JOB's web page.
        self._is_empty &= not text
        self._log.write(storable(text).encode())
