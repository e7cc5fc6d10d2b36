"""The `tickwell` command. Each subcommand has a module, imported only when it is used."""

import difflib
import importlib
import keyword
import os
import sys
from typing import NoReturn

import click
from click.core import ParameterSource
from click.exceptions import NoArgsIsHelpError

from tickwell_admin.cli.flags import client_flags, shared_values
from tickwell_admin.inert_text import one_line
lazy from tickwell.errors import InvalidInput, TickwellError

INTERRUPTED = 130
_NOT_CLIENTS = ("dev", "server", "migrate")

# The summaries are here, not read from the commands, so that `--help` imports none of them.
_SECTIONS = {
    "Start something": {
        "dev": "Run a node, its console and an executor on this machine, with no set-up.",
        "server": "Run a node and its console.",
        "console": "Run a console alone.",
        "executor": "Run an app's handlers.",
        "xxl-bridge": "Run jobs on XXL-JOB's executors, unchanged.",
        "migrate": "Bring a database's schema up to date.",
    },
    "Work with a cluster": {
        "status": "Show the nodes, the leader and the executors.",
        "submit": "Submit a run of a job.",
        "jobs": "List, search, show, make, edit, pause, trigger, backfill and export jobs.",
        "runs": "List, count, show, wait for, cancel, kill, reschedule and retry runs.",
        "executors": "List, show and drain executors.",
        "logs": "Print or follow a run's log.",
        "apply": "Make jobs what a file or an app's code says.",
        "import": "Bring jobs over from a crontab or from XXL-JOB, and cut over.",
        "alerts": "List alerts, and set up their channels and rules.",
        "apps": "List, pause, resume and set up apps.",
        "calendars": "List, show, put and delete named calendars.",
        "cron": "Explain a cron expression and show its next ticks.",
        "retention": "Show and set how long ended runs are kept.",
        "tokens": "Create, list and revoke tokens.",
        "users": "Create, list, disable and delete users, and set their roles.",
        "audit": "Show who changed what.",
    },
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in _SECTIONS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        names = self.list_commands(ctx)
        if cmd_name not in names:
            if ctx.resilient_parsing:
                return None
            nearest = difflib.get_close_matches(cmd_name, names, n=1)
            hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
            ctx.fail(f"No such command {cmd_name!r}.{hint}")
        name = cmd_name.replace("-", "_") + "_" * keyword.iskeyword(cmd_name)
        command: click.Command = getattr(importlib.import_module(f"{__name__}.{name}"), name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, summaries in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{name:10}", summary) for name, summary in summaries.items()])


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Every flag is also a variable: --tls-ca is TICKWELL_TLS_CA. A job's options start with "
    "TICKWELL_JOB_, and the --key that finds a run is TICKWELL_RUN_KEY.",
)
@click.version_option(package_name="tickwell", message="tickwell %(version)s")
@client_flags
@click.pass_context
def tickwell(context: click.Context) -> None:
    """Cron jobs and delayed jobs, on plain SQL. To try it, run `tickwell dev`."""
    sources = [context.get_parameter_source(name) for name in shared_values()]
    if context.invoked_subcommand in _NOT_CLIENTS and ParameterSource.COMMANDLINE in sources:
        context.fail(f"Put the flags for `{context.invoked_subcommand}` after its name.")


def main(arguments: list[str] | None = None) -> NoReturn:
    """Runs a command. Whatever goes wrong through no fault of the code is told in one line."""
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")  # Or it prints a line per failed handshake.
    try:
        sys.exit(tickwell.main(arguments, "tickwell", standalone_mode=False))
    except NoArgsIsHelpError as error:
        click.echo(error.format_message())
        sys.exit(0)
    except click.UsageError as error:
        message = error.format_message()
        if error.ctx and not isinstance(error, click.BadParameter):
            message += f" See `{error.ctx.command_path} --help`."
        _fail(message, error.exit_code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort, KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except Exception as error:
        if not isinstance(error, TickwellError):
            raise
        message = str(error).replace("the call with request_id=", "the command with --request-id=")
        _fail(message, 2 if isinstance(error, InvalidInput) else 1)


def _fail(message: str, exit_code: int) -> NoReturn:
    click.echo(f"Error: {one_line(message)}", err=True)
    sys.exit(exit_code)
