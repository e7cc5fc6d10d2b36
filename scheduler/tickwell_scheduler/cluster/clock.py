"""The node's wall clock, checked against the database's."""

from tickwell.values.instants import SECOND, monotonic_us, now_us

TOLERANCE = 2 * SECOND


class Clock:
    def __init__(self) -> None:
        # Both are kept against the monotonic clock, so a step of the wall clock shows at once.
        self._wall_lead = self._database_lead = now_us() - monotonic_us()
        self._steps_back = 0
        self.another_node_agrees = False

    def now(self) -> int:
        """The wall clock; or, while the node stands aside, the database's, as the leader's is."""
        return self.database_now() if self.stands_aside() else now_us()

    def database_now(self) -> int:
        return monotonic_us() + self._database_lead

    def offset(self) -> int:
        return now_us() - self.database_now()

    def is_off(self) -> bool:
        return abs(self.offset()) > TOLERANCE

    def stands_aside(self) -> bool:
        return self.another_node_agrees and self.is_off()

    def steps_back(self) -> int:
        """How many times the wall clock has been seen to go back by over a second."""
        last, self._wall_lead = self._wall_lead, now_us() - monotonic_us()
        self._steps_back += self._wall_lead < last - SECOND
        return self._steps_back

    def compare(self, database_time: int, asked_at: int, answered_at: int) -> None:
        """Takes a reading of the database's clock, made between two monotonic times."""
        if answered_at - asked_at < TOLERANCE // 4:  # A slow answer says little about the time.
            self._database_lead = database_time - (asked_at + answered_at) // 2
