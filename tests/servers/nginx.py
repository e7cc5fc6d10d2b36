"""A throwaway nginx."""

import contextlib
import os
import shutil
import signal
from collections.abc import Iterator
from pathlib import Path

from .ports import knock
from .process import MissingServer, Process, find_program, scratch_directory

CONFIG = """
{user}
daemon off;
pid pid;
events {{}}
http {{
    access_log off;
    {temporary}
    {site}
}}
"""
TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


class Nginx:
    """`site` goes in its http block, and listens on `port`."""

    def __init__(self, site: str, port: int) -> None:
        self.site, self.port = site, port

    @classmethod
    def find(cls) -> Path | None:
        return find_program("nginx")

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        if self.find() is None:
            raise MissingServer("nginx is not installed: install the package nginx")
        directory = scratch_directory("nginx")
        config = CONFIG.format(
            user="user root;" if os.geteuid() == 0 else "",  # Or it could not use the directory.
            temporary=" ".join(f"{kind}_temp_path {kind};" for kind in TEMPORARY),
            site=self.site,
        )
        (directory / "nginx.conf").write_text(config)
        command = [self.find(), "-p", directory, "-c", "nginx.conf", "-e", "stderr"]
        process = Process(command, directory / "log", kill_signal=signal.SIGTERM)
        try:
            process.wait_until_ready(lambda: knock(self.port), OSError)
            yield
        finally:
            process.stop()
            print("--- nginx", process.log.read_text()[-6000:], sep="\n")
            shutil.rmtree(directory, ignore_errors=True)
