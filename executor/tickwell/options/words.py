"""The words that options choose among, and the numbers that the API has for them."""

from typing import Any

from tickwell.checks import checked_choice
from tickwell.errors import InvalidInput
from tickwell.v1 import types_pb2 as pb
from tickwell.values.enums import EnumWords


class Words:
    """An enum's values as lower-case words, with other names that people know them by."""

    def __init__(self, field: str, enum: Any, *more: str, **synonyms: str) -> None:
        self._field = field
        self._words = EnumWords(enum)
        self._synonyms = synonyms
        self.choices = {word: word for word in (*self._words.numbers, *more)}

    def checked(self, value: object) -> str:
        try:
            return checked_choice(self._field, value, self._synonyms)
        except InvalidInput:
            return checked_choice(self._field, value, self.choices)

    def known(self, value: object) -> str | None:
        try:
            return self.checked(value)
        except InvalidInput:
            return None

    def number(self, word: str | None) -> Any:
        return self._words.numbers[word] if word else 0

    def word(self, number: int) -> Any:
        return self._words.get(number)


# Most of the synonyms are XXL-JOB's.
MISFIRES = Words("misfire", pb.MisfirePolicy, do_nothing="skip", fire_once_now="once")
OVERLAPS = Words(
    "overlap",
    pb.OverlapPolicy,
    serial_execution="queue",
    discard_later="skip",
    cover_early="replace",
)
ROUTES = Words(
    "route",
    pb.Route,
    "broadcast",
    round="round_robin",
    consistent_hash="hash",
    least_frequently_used="lfu",
    least_recently_used="lru",
    sharding_broadcast="broadcast",
)
MOVES = Words("on_day_off", pb.OnDayOff, prev="previous")
LANGUAGES = Words(
    "language",
    pb.Language,
    sh="shell",
    bash="shell",
    py="python",
    python3="python",
    js="node",
    cjs="node",
    nodejs="node",
    javascript="node",
    ps1="powershell",
    pwsh="powershell",
)
