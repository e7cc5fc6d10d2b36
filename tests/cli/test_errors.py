import signal
import subprocess
import sys

import click
import pytest

from tests.harness import TICKWELL
from tests.servers import free_port
from tickwell import Submission
from tickwell_admin import cli
from tickwell_admin.cli.executor_flags import APP_MEANING


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("stats", "Did you mean 'status'"),
        ("runs --stat failed", "--state"),
        ("runs --state faild", "Did you mean 'failed'"),
        ("runs show work", "a job and --key"),
        ("runs retry", "--all"),
        ("runs retry 1 --state failed", "either a RUN"),
        ("runs reschedule 1", "--delay or --at"),
        ("submit a/b 42", "name=value"),
        ("submit a/b n=1 n=2", "twice"),
        ("submit a/b {n:1}", "not a JSON object"),
        ("submit a/b n=[a]", "single quotes"),
        ("submit a/b --delay 1mo", "no fixed length"),
        ("submit a/b --wait --timeout soon", "'soon' is not a duration"),
        ("submit a/b --at '2030-01-01 09:00'", "has no zone"),
        ("submit a/b --at '2030-01-01 Asia/Shanghi'", "Did you mean 'Asia/Shanghai'"),
        ("submit a/b --at tomorrow", "is not a time"),
        ("cron '0 9 * * *'", "--zone"),
        ("cron '0 25 * * *' --zone UTC", "25"),
        ("status --url a:b", "host:port"),
        ("status --tls-cert a.pem", "key is missing"),
        ("server", "--db"),
        ("--tls-cert a.pem server --db x", "after its name"),
        ("server --db x --retention 1y", "no fixed length"),
        ("server --db x --log-limit big", "not a size"),
        ("server --db x --console-url example.com", "not a URL"),
        ("dev shop:app --no-executor", "Drop one"),
    ],
)
def test_bad_input_is_told_in_one_line(tickwell, line, text):
    assert tickwell(line).failed_with(text, 2)


def test_a_wrong_token_and_a_missing_node_are_told_in_one_line(tickwell):
    assert tickwell("status --token wrong").failed_with("token")
    nowhere = f"--url 127.0.0.1:{free_port()} --deadline 100ms"
    assert tickwell(f"submit a/b {nowhere}").failed_with("connection refused). Nothing was stored.")


def test_every_flag_is_a_variable():
    context = click.Context(cli.tickwell)
    commands = [cli.tickwell.get_command(context, n) for n in cli.tickwell.list_commands(context)]
    commands += [each for group in commands for each in getattr(group, "commands", {}).values()]
    flags = [each for command in commands for each in command.params]
    flags = [each for each in flags if isinstance(each, click.Option)]
    # An executor reads TICKWELL_APP itself, since that counts only where it has no module.
    flags = [each for each in flags if each.help != APP_MEANING]
    assert len(flags) > 100
    prefixes = ("", "ALERT_", "ALERTS_", "IMPORT_", "JOB_", "MUTE_", "RUN_", "TEST_")
    for flag in flags:
        name = flag.opts[0][2:].upper().replace("-", "_")
        assert flag.envvar in (f"TICKWELL_{of}{name}" for of in prefixes)


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "tickwell_admin", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "tokens" in done.stdout
    assert not [name for name in ("grpc", "msgspec", "sqlalchemy") if name in done.stderr]


def start(node, *arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*TICKWELL, *arguments], env=node.client_env, text=True, **pipes)


def test_a_broken_pipe_is_silent(node, client):
    client.submit_many([Submission("work", key=f"{n:200}") for n in range(1100)])
    with start(node, "runs", "--app", client.app, "--limit", "1100") as listing:
        assert listing.stdout.readline().startswith("ID")
        listing.stdout.close()
        assert listing.stderr.read() == ""


def test_ctrl_c_is_silent(node, client):
    with start(node, "submit", f"{client.app}/work", "--wait") as waiting:
        assert waiting.stderr.readline().startswith("Made run")
        waiting.send_signal(signal.SIGINT)
        assert (waiting.wait(20), waiting.stderr.read().strip()) == (130, "")
