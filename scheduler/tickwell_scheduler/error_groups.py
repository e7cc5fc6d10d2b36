"""Which errors are alike: those that differ only in ids, numbers and the like. Pure."""

import hashlib
import re

PATTERN_LENGTH = 200
_READ = 1000  # Characters, which is as much of an error as a list has.
_VARYING = re.compile(
    r"""
      (?P<status> \b (?: HTTP | status | Errno | code ) [ =:]{1,2} \d{1,3} \b )  # Names a fault.
    | \b [0-9a-f]{8} (?: -[0-9a-f]{4} ){3} -[0-9a-f]{12} \b
    | (?<! [\w.+-] ) [\w.+-]+ @ [\w-]+ \. [\w.-]+
    | (?P<name> \b (?-i: [A-Z] \w* (?: Error | Exception ) ) \b )  # Such as S3UploadError.
    | \b (?= [a-z]* \d ) [a-z0-9]+
    | (?<= _ ) (?= [a-z]* \d ) [a-z0-9]+
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_RUN_OF_STARS = re.compile(r"\*(?:[-+.,:/ ]{0,2}\*)+")  # A date, an address or a list.


def pattern_of(error: str) -> str:
    """The error's first line, with `*` for each word that has a digit, and each e-mail address."""
    line = error[:_READ].strip().partition("\n")[0]
    masked = _VARYING.sub(lambda found: found["status"] or found["name"] or "*", line)
    return _RUN_OF_STARS.sub("*", masked)[:PATTERN_LENGTH]


def group_of(error: str) -> int:
    """Never zero, and small enough for any JSON reader."""
    digest = hashlib.blake2b(pattern_of(error).encode(errors="replace"), digest_size=6).digest()
    return int.from_bytes(digest) + 1
