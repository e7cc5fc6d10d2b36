"""Names that no other call or process has."""

import os
import secrets
import socket
from time import time_ns


def new_request_id() -> str:
    """It starts with the time, which keeps a node's latest receipts close together."""
    return f"{time_ns() >> 30:08x}{os.urandom(12).hex()}"


def new_process_name() -> str:
    """Says where the process runs, and is another at every start."""
    return f"{socket.gethostname()[:100]}-{os.getpid()}-{secrets.token_hex(4)}"
