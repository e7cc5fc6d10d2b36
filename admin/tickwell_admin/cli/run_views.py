"""How runs are shown."""

import json
from collections import Counter
from collections.abc import Sequence

import click

from tickwell.client import Client, Progress, Run, SubmittedRun
from tickwell_admin.cli import times
from tickwell_admin.cli.flags import flag, together
from tickwell_admin.cli.output import (
    note,
    print_fields,
    print_json,
    print_table,
    report,
    say,
    wants_json,
)
from tickwell_admin.cli.quantities import duration

timeout_flag = flag(
    "--timeout", metavar="TIME", callback=duration, help="Stop waiting after this long."
)
wait_flags = together(
    flag("--wait", is_flag=True, help="Wait for the run to end; exit with 1 unless it succeeds."),
    timeout_flag,
)


def print_runs(runs: Sequence[Run]) -> None:
    print_table(
        [
            {
                "id": run.id,
                "job": f"{run.app}/{run.job}",
                "shard": run.shard,
                "key": run.key,
                "state": run.state,
                "progress": _progress(run.progress),
                "due": times.shown(run.due_at),
                "tries": run.tries,
                "took": times.took(run.started_at, run.ended_at),
                "error": run.error,
            }
            for run in runs
        ]
    )


def print_run(client: Client, run: Run) -> None:
    if wants_json():
        return print_json(run)
    is_whole = run.shards and not run.whole
    shards = sorted(
        client.runs(shards_of=run) if is_whole else (), key=lambda each: each.shard or 0
    )
    states = Counter(shard.state for shard in shards)
    retrying = run.next_attempt_at != run.due_at
    print_fields(
        {
            "run": run.id,
            "job": f"{run.app}/{run.job}",
            "key": run.key,
            "state": run.state,
            "why": run.wait and run.wait.words,
            "progress": _progress(run.progress),
            "cancel": "requested, so no further attempt will start" if run.cancel_requested else "",
            "origin": f"retry of run {run.retry_of}" if run.retry_of else run.origin,
            "shard": run.whole and f"{run.shard} of the {run.shards} of run {run.whole}",
            "shards": ", ".join(f"{n} {state}" for state, n in sorted(states.items())),
            "arguments": _compact(run.arguments or None),
            "priority": run.priority or None,
            "created": times.shown_with_distance(run.created_at),
            "due": times.shown_with_distance(run.due_at),
            "skipped through": times.shown(run.skipped_through),
            "next attempt": times.shown_with_distance(run.next_attempt_at) if retrying else None,
            "expires": times.shown_with_distance(run.expires_at),
            "ended": times.shown_with_distance(run.ended_at),
            "snoozes": run.snoozes or None,
            "result": _compact(run.result),
            "error": run.error,
            "retried as": run.retried_as and f"run {run.retried_as}",
        }
    )
    _print_attempts(run)
    if shards:
        say()
        print_runs(shards)


def report_new_run(client: Client, run: SubmittedRun, wait: bool, timeout: str | None) -> None:
    name = f"run {run.id} of {client.app}/{run.job}" if client.app else f"run {run.id} of {run.job}"
    due = times.shown_with_distance(run.due_at)
    if run.created:
        sentence = f"Made {name}, due {due}."
    else:
        sentence = f"Kept {name}, which has the key {run.key!r}: {run.state}, due {due}."
    if wait or timeout:
        note(sentence)
        wait_and_print(client, run.id, None, timeout)
    else:
        report(run, sentence)


def wait_and_print(client: Client, run: int | str, key: str | None, timeout: str | None) -> None:
    ended = client.wait(run, key=key, timeout=timeout)
    print_run(client, ended)
    click.get_current_context().exit(0 if ended.state == "succeeded" else 1)


def _print_attempts(run: Run) -> None:
    if not run.attempts:
        return
    say()
    print_table(
        [
            {
                "attempt": attempt.number,
                "outcome": attempt.outcome or "running",
                "started": times.shown(attempt.started_at),
                "took": times.took(attempt.started_at, attempt.ended_at),
                "executor": attempt.executor,
                "error": attempt.error,
            }
            for attempt in run.attempts
        ]
    )
    if traceback := run.attempts[-1].traceback:
        say("\n" + traceback.rstrip())


def _progress(progress: Progress | None) -> str | None:
    if progress is None:
        return None
    share = None if progress.fraction is None else f"{int(progress.fraction * 100 + 1e-9)}%"
    return ", ".join(filter(None, (share, progress.message, "stopping" * progress.stopping)))


def _compact(value: object) -> str | None:
    return None if value is None else json.dumps(value, ensure_ascii=False)
