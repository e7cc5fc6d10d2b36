"""One attempt's log: all of it if it fits the limit, otherwise its head and its tail."""

from tickwell.values.limits import KIB

CHUNK_BYTES = 64 * KIB

type Chunk = tuple[int, str]
"""A position in all that was written, in bytes, and the text that starts there."""


class AttemptLog:
    """The head is half of the limit, and can be taken as it comes. The rest waits for the end."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._written = 0
        self._taken = 0
        self._head = bytearray()
        self._head_is_full = False
        self._tail = bytearray()

    @property
    def has_news(self) -> bool:
        return bool(self._head)

    def write(self, data: bytes) -> None:
        """`data` is whole characters of UTF-8."""
        self._written += len(data)
        if not self._head_is_full:
            room = _character_at_or_before(data, self._limit // 2 - self._taken - len(self._head))
            self._head += data[:room]
            self._head_is_full = room < len(data)
            data = data[room:]
        if data:
            self._tail += data[max(0, len(data) - self._limit) :]
            del self._tail[: max(0, len(self._tail) - self._limit)]

    def take_head(self) -> list[Chunk]:
        """What has been added to the head since the last call."""
        chunks = _chunks(self._taken, self._head)
        self._taken += len(self._head)
        self._head = bytearray()
        return chunks

    def take_rest(self) -> list[Chunk]:
        """At the end: all that has not been taken, with a marker where the middle was cut."""
        chunks = self.take_head()
        if self._written <= self._limit:
            return chunks + _chunks(self._taken, self._tail)
        room = self._limit - self._taken - len(_marker(self._written))
        if room < 0:
            return chunks
        tail = self._tail[len(self._tail) - room :].decode(errors="ignore").encode()
        tail_at = self._written - len(tail)
        return [*chunks, (self._taken, _marker(tail_at - self._taken)), *_chunks(tail_at, tail)]


def _marker(missing: int) -> str:
    return f"\n[... {missing:,} bytes cut ...]\n"


def _chunks(position: int, data: bytes | bytearray) -> list[Chunk]:
    chunks = []
    start = 0
    while start < len(data):
        end = _character_at_or_before(data, start + CHUNK_BYTES)
        chunks.append((position + start, data[start:end].decode()))
        start = end
    return chunks


def _character_at_or_before(data: bytes | bytearray, index: int) -> int:
    if index >= len(data):
        return len(data)
    while data[index] & 0xC0 == 0x80:  # The second or later byte of a character.
        index -= 1
    return index
