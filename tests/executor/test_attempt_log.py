"""An attempt's log keeps to its limit, and loses nothing but its middle."""

import random
import re
import tracemalloc

import pytest

from tickwell.executor.attempt_log import CHUNK_BYTES, AttemptLog

MARKER = re.compile(r"\n\[\.\.\. ([\d,]+) bytes cut \.\.\.\]\n")


def write_at_random(seed):
    """Mixes characters of one to four bytes, and takes the head at random moments."""
    chance = random.Random(seed)
    limit = chance.choice([100, 101, 257, 1000, 4096])
    log, written, chunks = AttemptLog(limit), b"", []
    for _ in range(chance.randrange(12)):
        data = "".join(chance.choices("a\né订🙂", k=chance.randrange(limit // 5))).encode()
        log.write(data)
        written += data
        if chance.random() < 0.4:
            chunks += log.take_head()
    return limit, written, chunks + log.take_rest()


def test_every_chunk_is_what_was_written_at_its_position():
    cut_logs = 0
    for seed in range(1500):
        limit, written, chunks = write_at_random(seed)
        assert sum(len(text.encode()) for _, text in chunks) <= limit, seed
        reached, markers = 0, 0
        for position, text in chunks:
            assert text, seed
            assert position == reached, seed
            if marker := MARKER.fullmatch(text):
                assert position > limit // 2 - 4, seed
                reached += int(marker[1].replace(",", ""))
                assert len(written) - reached > limit // 2 - 35, seed
                markers += 1
            else:
                reached += len(text.encode())
                assert written[position:reached] == text.encode(), seed
        assert reached == len(written), seed
        assert markers == (len(written) > limit), seed
        cut_logs += markers
    assert 300 < cut_logs < 1200, "the cases must fall on both sides of the limit"


@pytest.mark.parametrize("limit", [0, 1, 10, 40])
def test_a_limit_too_small_for_the_marker_still_holds(limit):
    log = AttemptLog(limit)
    log.write("é".encode() * 100)
    assert sum(len(text.encode()) for _, text in log.take_rest()) <= limit


def test_a_large_log_is_split_to_fit_reports():
    log = AttemptLog(10 * CHUNK_BYTES)
    log.write("订".encode() * CHUNK_BYTES * 3)
    texts = [text for _, text in log.take_rest()]
    assert "".join(texts) == "订" * CHUNK_BYTES * 3
    assert max(len(text.encode()) for text in texts) <= CHUNK_BYTES


def test_memory_does_not_grow_with_what_is_written():
    log, line = AttemptLog(10_000), b"x" * 1000
    tracemalloc.start()
    for _ in range(20_000):
        log.write(line)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 100_000
