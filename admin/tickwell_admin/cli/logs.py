"""`tickwell logs`."""

import click

from tickwell_admin.cli.flags import app_flags, flag
from tickwell_admin.cli.output import note, print_json, wants_json
from tickwell_admin.cli.session import connect_for_run, run_argument
from tickwell_admin.inert_text import inert


@click.command()
@run_argument
@flag("--follow", "-f", is_flag=True, help="Go on until the run has ended.")
@app_flags
def logs(run: str, key: str | None, follow: bool) -> None:
    """Print what a run's handler logged and printed, over all its attempts.

    RUN is a run's id, or its job together with --key. With --json, each line is one piece.
    """
    client, run = connect_for_run(run, key)
    chunks = client.logs(run, key=key, follow=follow)
    if wants_json():
        for chunk in chunks:
            print_json(chunk, indent=None)
        return
    last = None
    for chunk in chunks:
        if last and chunk.attempt_id != last.attempt_id:
            _end_line(last.text)
            note("--- next attempt ---")
        click.echo(inert(chunk.text), nl=False)
        last = chunk
    if last:
        _end_line(last.text)
    else:
        note("The run has logged nothing.")


def _end_line(text: str) -> None:
    if not text.endswith("\n"):
        click.echo()
