"""The names by which people know the kinds of alert and the parts of a rule."""

from collections.abc import Iterator
from typing import Any

from tickwell.v1 import alerts_pb2 as pb
from tickwell.values.enums import EnumWords

KIND_NAMES: dict[int, str] = {
    kind: word.replace("_", "-") for kind, word in EnumWords(pb.AlertKind).items()
}
KINDS = {name: pb.AlertKind.ValueType(kind) for kind, name in KIND_NAMES.items()}
THRESHOLDS = [
    name
    for name in pb.AlertRule.DESCRIPTOR.fields_by_name
    if name.endswith("_us") and not name.endswith("_at_us")
]
CHANNEL_TEST = 50.0  # Seconds that a node may take to test a channel.


def thresholds_of(rule: pb.AlertRule) -> Iterator[tuple[str, Any]]:
    """Those that it sets."""
    return ((name, value) for name in THRESHOLDS if (value := getattr(rule, name)))
