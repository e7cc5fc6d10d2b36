"""How flags are spelt as environment variables."""

from collections.abc import Mapping

_PREFIX = "TICKWELL_"
ON = frozenset({"1", "true", "yes", "on"})
OFF = frozenset({"", "0", "false", "no", "off"})


def variable_for(name: str) -> str:
    return _PREFIX + name.removeprefix("--").replace("-", "_").upper()


def without_ours(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if not name.startswith(_PREFIX)}
