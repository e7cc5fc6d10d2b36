"""How long a dispatch was held up on its way. Pure: it is handed the times.

"Start in N µs" counts from the reading, so every delay before that makes a start late. No clocks
need agree to see that one dispatch took longer than another did a moment before.
"""

from collections import deque

from tickwell.values.instants import MILLISECOND

MEMORY_US = 50 * MILLISECOND
DRIFT = 1000  # The two clocks are taken to keep the same pace, to one part in this many.


class Transit:
    def __init__(self) -> None:
        # When each was read, and that less its sending. Only those quicker than all later ones.
        self._quickest: deque[tuple[int, int]] = deque()

    def delay_us(self, sent_us: int, read_us: int) -> int:
        """Never more than the true delay. Takes the leader's monotonic clock, and this one's."""
        quickest, lag = self._quickest, read_us - sent_us
        while quickest and quickest[-1][1] >= lag:
            quickest.pop()
        quickest.append((read_us, lag))
        while quickest[0][0] < read_us - MEMORY_US:
            quickest.popleft()
        then_us, least = quickest[0]
        return max(0, lag - least - (read_us - then_us) // DRIFT)
