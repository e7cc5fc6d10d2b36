"""Follows a page as a reader would: block after block, in an empty folder, against a node."""

import ast
import asyncio
import importlib
import inspect
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.docs.pages import SHELLS, blocks, commands
from tickwell.testing import Kit
from tickwell_admin.cli import main

# A block with any other program in it is not run.
AT_HAND = {"tickwell", "export", *filter(shutil.which, ["curl", "openssl"])}
# These need addresses and files of the reader's own.
NOT_STARTED = ("server", "console", "xxl-bridge")
# A process for each command would cost half a second, so the shell hands them to this one.
HAND_OVER = """set -euo pipefail
tickwell() {{
    printf '%s\\0' "$@" > .words; echo >&{asks}; read -r status; cat .output; return $status
}}
curl() {{ command curl --silent --show-error --fail --noproxy '*' "$@"; }}
"""


class Reader:
    """`names` are the Python variables so far. The app "shop" is called `app_name` throughout."""

    def __init__(self, node, processes, app_name, capsys):
        self.node, self.processes, self.app_name, self.capsys = node, processes, app_name, capsys
        self.names = {"__name__": "__main__"}
        self.renamed = {"shop": app_name}
        self._offered = set()

    def rename(self, text):
        for old, new in self.renamed.items():
            text = re.sub(rf"\b{re.escape(old)}\b", new, text)
        return text

    def write(self, name, text):
        path = Path(self.rename(name))
        path.parent.mkdir(exist_ok=True)
        path.write_text(self.rename(text))
        return path

    def follow(self, page):
        for block in blocks(page.read_text()):
            if block.file:
                self._take_file(self.write(block.file, block.code))
            elif block.language == "python":
                self.python(block.code)
            elif block.language in SHELLS and block.runs and can_run(block.code):
                assert self.rename(block.output) in self.shell(block.code)
            elif block.language in ("yaml", "json"):
                yaml.safe_load(block.code)
            self._declare_jobs()

    def python(self, code):
        before = set(self.names)
        compiled = compile(self.rename(code), "<manual>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        if inspect.iscoroutine(rest := eval(compiled, self.names)):
            asyncio.run(rest)
        for name in self.names.keys() - before:
            if name.startswith("test_"):
                with Kit() as kit:
                    self.names[name](kit)

    def shell(self, script):
        """Runs it in bash, and gives its output."""
        asked, asks = os.pipe()
        command = ["bash", "-c", HAND_OVER.format(asks=asks) + self.rename(script)]
        with open(".transcript", "w") as transcript, open(asked) as requests:
            streams = {"stdin": subprocess.PIPE, "stdout": transcript, "stderr": transcript}
            with subprocess.Popen(command, pass_fds=[asks], text=True, **streams) as bash:
                os.close(asks)
                for _ in requests:
                    words = Path(".words").read_text().split("\0")[:-1]
                    print(self._tickwell(words), file=bash.stdin, flush=True)
        output = Path(".transcript").read_text()
        assert bash.returncode == 0, f"{script}\n{output}"
        return output

    def _tickwell(self, words):
        self.capsys.readouterr()
        if words[0] == "executor":
            self.processes.executor(self.node, *words[1:], cwd=Path.cwd())
        elif words[0] not in NOT_STARTED:
            with pytest.raises(SystemExit) as exited:
                main(words)
            assert not exited.value.code, (words, self.capsys.readouterr())
        Path(".output").write_text(self.capsys.readouterr().out)
        return 0

    def _take_file(self, path):
        if path.suffix == ".py":
            sys.modules.pop(path.stem, None)
            importlib.invalidate_caches()
            module = vars(importlib.import_module(path.stem))
            self.names.update({k: v for k, v in module.items() if not k.startswith("_")})
        elif path.suffix == ".yaml":
            self.shell(f"tickwell apply {path}")
        else:
            subprocess.run(["bash", "-n", path], check=True)

    def _declare_jobs(self):
        """Only a node can check a cron, a calendar or a parent."""
        app = self.names["app"]
        if new := set(app.jobs.values()) - self._offered:
            self._offered |= new
            with app.executor() as executor:
                executor.wait_connected("60s")


def can_run(script):
    return all(program in AT_HAND for program, *_ in commands(script))
