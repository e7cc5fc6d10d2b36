"""Times that are typed relative to now, for the command line and the console."""

from tickwell.values.durations import parse_duration


def from_now_us(text: str) -> int | None:
    """Reads "now", "in 2h" and "3d ago", and gives None for any other form. Raises ValueError."""
    words = text.split()
    lowered = [word.lower() for word in words]
    if lowered == ["now"]:
        return 0
    if lowered[:1] == ["in"]:
        return parse_duration(" ".join(words[1:]))
    if lowered[-1:] == ["ago"]:
        return -parse_duration(" ".join(words[:-1]))
    return None
