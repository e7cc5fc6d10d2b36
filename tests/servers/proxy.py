"""A loopback TCP proxy that fails in the ways a network does."""

import asyncio
import contextlib
import socket
import struct
import threading
from typing import Self
from urllib.parse import urlsplit

from .ports import free_port

CLOSE_WITH_RESET = struct.pack("ii", 1, 0)  # SO_LINGER: on, for no time


class TcpProxy:
    """Forwards `address` to `target`: a port on 127.0.0.1, or a `host:port` or URL naming one.

    It runs in a thread of its own, and each fault is in force when its method returns.
    Bytes take `delay` seconds longer in each direction.
    """

    def __init__(self, target: int | str, *, delay: float = 0) -> None:
        self._delay = delay
        self.target_port = target if isinstance(target, int) else _port_of(target)
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self._listener = None
        self._writers = set()
        self._tasks = set()
        self._passing = asyncio.Event()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="proxy", daemon=True)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def reroute(self, url: str) -> str:
        """`url`, with the proxy's port in place of the target's."""
        before, _, after = url.rpartition(f":{self.target_port}")
        return f"{before}:{self.port}{after}"

    def start(self) -> None:
        self._thread.start()
        self.heal()

    def cut(self) -> None:
        """Pass nothing, not even a close, and say nothing. Held bytes arrive after `heal()`."""
        self._call(self._cut())

    def reset(self) -> None:
        """Reset the open connections at both ends. New ones are not affected."""
        self._call(self._reset())

    def refuse(self) -> None:
        """Reset the open connections and refuse new ones, like a server that was killed."""
        self._call(self._refuse())

    def heal(self) -> None:
        """Undo `cut()` and `refuse()`."""
        self._call(self._heal())

    def close(self) -> None:
        if self._thread.is_alive():
            self.refuse()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
        self._loop.close()

    def _call(self, coroutine):
        asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _cut(self):
        self._passing.clear()

    async def _heal(self):
        self._passing.set()
        if self._listener is None:
            self._listener = await asyncio.start_server(self._accept, "127.0.0.1", self.port)

    async def _refuse(self):
        if self._listener is not None:
            self._loop.remove_reader(self._listener.sockets[0])
            for _ in range(5):  # turns of the loop for a connection just accepted to reach us
                await asyncio.sleep(0)
            self._listener.close()
            self._listener = None
        await self._reset()

    async def _reset(self):
        for writer in self._writers:
            _abort(writer)
        self._writers.clear()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _accept(self, reader, writer):
        self._writers.add(writer)
        task = asyncio.create_task(self._forward(reader, writer))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _forward(self, from_client, to_client):
        writers = [to_client]
        try:
            await self._passing.wait()
            from_server, to_server = await asyncio.open_connection("127.0.0.1", self.target_port)
            writers.append(to_server)
            self._writers.add(to_server)
            async with asyncio.TaskGroup() as pumps:
                pumps.create_task(self._pump(from_client, to_server))
                pumps.create_task(self._pump(from_server, to_client))
        except* OSError:
            await self._passing.wait()
            for writer in writers:
                _abort(writer)
        finally:
            for writer in writers:
                writer.close()
                self._writers.discard(writer)

    async def _pump(self, reader, writer):
        while data := await reader.read(65_536):
            await self._passing.wait()
            if self._delay:  # Reading goes on meanwhile, as a long wire is no narrower.
                self._loop.call_later(self._delay, writer.write, data)
            else:
                writer.write(data)
            await writer.drain()
        if self._delay:
            await asyncio.sleep(self._delay)
        await self._passing.wait()
        writer.write_eof()


def _abort(writer):
    with contextlib.suppress(OSError):  # already closed
        connection = writer.get_extra_info("socket")
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, CLOSE_WITH_RESET)
    writer.transport.abort()


def _port_of(target):
    parts = urlsplit(target if "//" in target else f"//{target}")
    if parts.hostname not in ("127.0.0.1", "localhost") or parts.port is None:
        raise ValueError(f"The proxy forwards only to a port on 127.0.0.1, not to {target!r}")
    return parts.port
