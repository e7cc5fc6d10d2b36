"""Spreads out jobs that share a schedule."""

from hashlib import sha256


def stable_offset(app: str, job: str, jitter: int) -> int:
    """The job's own delay, in [0, jitter); 0 if there is no jitter.

    Changing this formula would shift every job that has jitter, so it is fixed for all releases.
    """
    if jitter <= 0:
        return 0
    digest = sha256(f"{len(app)}:{app}{job}".encode()).digest()
    return int.from_bytes(digest) * jitter >> 256
