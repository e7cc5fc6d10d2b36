"""How flags are spelt as environment variables."""

ON = frozenset({"1", "true", "yes", "on"})
OFF = frozenset({"", "0", "false", "no", "off"})


def variable_for(name: str) -> str:
    return "TICKWELL_" + name.removeprefix("--").replace("-", "_").upper()
