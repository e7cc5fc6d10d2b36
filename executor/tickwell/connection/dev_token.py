"""The private token that `tickwell dev` keeps, so that programs beside it need no set-up."""

import os
from pathlib import Path

import msgspec

DEV_DIRECTORY = ".tickwell"
_FILE = "token.json"


class DevToken(msgspec.Struct, frozen=True):
    address: str
    token: str


def read_dev_token(directory: Path) -> DevToken | None:
    try:
        return msgspec.json.decode((directory / _FILE).read_bytes(), type=DevToken)
    except OSError, msgspec.DecodeError:
        return None


def write_dev_token(directory: Path, kept: DevToken) -> None:
    """Replaces the file in one step, and never leaves it readable by other users."""
    draft = directory / f"{_FILE}.{os.getpid()}"
    with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(msgspec.json.encode(kept))
    draft.replace(directory / _FILE)


def find_dev_token(addresses: tuple[str, ...]) -> str | None:
    """The token kept here or in a parent directory, if it is for these addresses and no other."""
    try:
        here = Path.cwd()
    except OSError:  # It was deleted.
        return None
    wanted = set(map(_without_localhost, addresses))
    for parent in (here, *here.parents):
        kept = read_dev_token(parent / DEV_DIRECTORY)
        if kept and wanted == {_without_localhost(kept.address)}:
            return kept.token
    return None


def _without_localhost(address: str) -> str:
    host, _, port = address.rpartition(":")
    return f"127.0.0.1:{port}" if host == "localhost" else address
