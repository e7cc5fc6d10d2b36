"""Imports what a command needs once, then forks a copy of itself for each start of that command.

    python -m tests.fork_server MODULE...

It reads one request a line, and answers with the new process's id. It only ever imports, since
gRPC survives a fork only if it has not been used. `tests/forking.py` is the other side.
"""

import gc
import importlib
import json
import os
import runpy
import sys
import time


def serve():
    """Returns in each new process, with its request, and in the server when its input ends."""
    while line := sys.stdin.buffer.readline():
        assert len(os.listdir("/proc/self/task")) == 1, "An import has started a thread."
        answers, answer = os.pipe()
        if go_between := os.fork():
            os.close(answer)
            os.waitpid(go_between, 0)  # Its child is now an orphan, which the test adopts.
            os.write(sys.stdout.fileno(), os.read(answers, 64) + b"\n")
            os.close(answers)
        elif os.fork():
            os._exit(0)
        else:
            os.setsid()
            os.write(answer, str(os.getpid()).encode())
            os.close(answer)
            os.close(answers)
            return json.loads(line)
    return None


def become(module, arguments, env, cwd, log):
    """Does what `python -m MODULE ARGUMENTS` would, and leaves the exit to the interpreter."""
    with open(os.devnull) as nothing, open(log, "ab") as output:
        for number, file in enumerate([nothing, output, output]):
            os.dup2(file.fileno(), number)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    sys.path[0] = os.getcwd()
    importlib.invalidate_caches()
    sys.argv[1:] = arguments
    gc.enable()
    runpy.run_module(module, run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    gc.disable()
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")  # As `tickwell` does before it imports gRPC.
    for name in sys.argv[1:]:
        importlib.import_module(name)
    gc.freeze()  # Or each copy would write to, and so duplicate, all of these pages.
    if request := serve():
        become(**request)
    else:
        os._exit(0)
