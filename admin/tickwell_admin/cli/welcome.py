"""What `tickwell dev` prints once it is ready."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from tickwell.connection.dev_token import DEV_DIRECTORY, DevToken
from tickwell.values.wire import DEFAULT_ADDRESS

DEMO = "tickwell_admin.demo:app"

_DEMO_COMMANDS = (
    "submit close_order order_id=42 --delay 3s --wait",
    "submit close_order order_id=7 --delay 30m --key order-7",
    "runs cancel close_order --key order-7",
    "submit charge_card order_id=42 --wait",
    "runs",
    "jobs",
)
_OWN_APP_COMMANDS = ("jobs", "submit JOB name=value --wait", "runs")


def welcome(access: DevToken, target: str | None, link: str | None, *, reloads: bool) -> str:
    lines = ["", f"Tickwell is ready on {access.address}, with its data in {DEV_DIRECTORY}/."]
    url = f"  export TICKWELL_URL={shlex.quote(access.address)}"
    if target is None:
        lines += ["To reach it from anywhere on this machine:", ""]
        lines += [url, f"  export TICKWELL_TOKEN={access.token}"]
    else:
        what = "a demo app" if target == DEMO else target
        lines += [
            f"It runs {what}{', and reloads when you save a Python file' if reloads else ''}."
        ]
        lines += ["In another terminal, in this directory, try:"]
        lines += [""] if access.address == DEFAULT_ADDRESS else ["", url]
        commands = _DEMO_COMMANDS if target == DEMO else _OWN_APP_COMMANDS
        lines += [f"  {_own_name()} {command}" for command in commands]
    if link:
        lines += ["", "Open the console. This link signs you in, once:", "", f"  {link}"]
    return "\n".join([*lines, "", "Ctrl-C stops it.", ""])


def _own_name() -> str:
    """How to type this program, which is not on the PATH when `make run` has started it."""
    script = Path(sys.executable).with_name("tickwell")
    on_path = shutil.which("tickwell")
    if not script.exists():
        return "tickwell" if on_path else f"{shlex.quote(sys.executable)} -m tickwell_admin"
    if on_path and script.samefile(on_path):
        return "tickwell"
    return shlex.quote(min(os.path.join(".", os.path.relpath(script)), str(script), key=len))
