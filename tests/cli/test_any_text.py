"""Whatever is typed, put in a job file or posted as JSON is read, or refused in words."""

import json
import os
import random
import time
from contextlib import suppress

import click
import pytest
from google.protobuf.message_factory import GetMessageClass

from tests.harness import METHODS
from tickwell.errors import InvalidInput
from tickwell.options.dates import bound_us, days
from tickwell.options.definitions import checked, write_options
from tickwell.options.table import OPTIONS
from tickwell.values.text import suggestion
from tickwell_admin.cli import quantities, times
from tickwell_admin.cli.job_file import read_job_file
from tickwell_admin.json_messages import from_json, to_json

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "5"))
DAYS = [
    "0001-01-01",
    "9999-12-31",
    "2030/02/30",
    "20300131",
    "2030-W01-1",
    "2030年1月2日",
    "in",
    "",
]
CLOCKS = ["", " 00:00", "T23:59:59.9999999", " 24:00", " 99y", " 36500d", " 1.5", "..9999-12-31"]
ZONES = ["", "Z", "+23:59", "-23:59:59", " UTC", " UTC+8", " Asia", " Asia/Tokyo", " ago", " KiB"]
NOISE = ["\0", "\ud800", "\n", "²", "٣", "ſ", "K", "İ", "-", ".", " ", "9" * 400, "a/" * 3000, "%"]
VALUES = [None, True, 0, -1, 1.5, 1e308, 10**30, "", "1h", "a", "* * * * *", "UTC", "1e999", "all"]
VALUES += ["9" * 5000, "0001-01-01", "9999-12-31", "10/s", "0/0s", "nan", "²", "\0", "\ud800", "CN"]
PARTS = ["name", "attempts", "delays", "factor", "jitter", "policy", "cap", "grace", "count", "per"]
PARTS += ["url", "method", "headers", "body", "source", "country", "days_off", "jobs", "any", ""]


@pytest.fixture
def luck():
    return random.Random(int(os.environ.get("FUZZ_SEED", "1")))


def any_value(luck, names, depth=2):
    kind, count = luck.random() if depth else 1, range(luck.randint(0, 2))
    if kind < 0.15:
        return [any_value(luck, names, depth - 1) for _ in count]
    if kind < 0.4:
        return {luck.choice(names): any_value(luck, names, depth - 1) for _ in count}
    return luck.choice(VALUES)


def spoilt(luck, text, noise):
    at = luck.randint(0, len(text))
    return text[:at] + luck.choice(noise) + text[at:] if luck.random() < 0.3 else text


def test_times_days_and_sizes(luck):
    readers = (times.instant, quantities.size_in_bytes, quantities.microseconds)
    for _ in range(40 * ROUNDS):
        text = spoilt(luck, "".join(map(luck.choice, (DAYS, CLOCKS, ZONES))), NOISE)
        for read in readers:
            with suppress(click.BadParameter, InvalidInput):
                read(None, None, text)
        with suppress(InvalidInput):
            bound_us("end", text, "Asia/Tokyo")
        with suppress(InvalidInput):
            days("days_off", text)


def test_job_files(luck, tmp_path):
    path, names = tmp_path / "jobs.yaml", [*OPTIONS, "language", "script_file", "paused"]
    for _ in range(40 * ROUNDS):
        job = {luck.choice(names): any_value(luck, PARTS) for _ in range(luck.randint(1, 2))}
        odd = {luck.choice(["app", "jobs", "calendars"]): any_value(luck, PARTS, 3)}
        declared = {"declared": luck.choice([job, {"was": any_value(luck, PARTS)}])}
        document = luck.choice([odd, *[{"jobs": {"a": it}} for it in (job, job, declared)]])
        noise = ["&a ", "*a ", "<<: ", "? ", "\n---\n", "\\U99999999", "\\x", "%", "\t", "'", "|"]
        path.write_text(spoilt(luck, json.dumps(document), noise))
        with suppress(InvalidInput):
            for spec in (each for app in read_job_file(str(path)) for each in app.jobs):
                checked(write_options(spec.declared or spec.overrides))


@pytest.mark.parametrize(("option", "piece"), [("misfire", " "), ("after", ","), ("rate", "/")])
def test_a_long_option_is_refused_in_linear_time(option, piece):
    began = time.process_time()
    with pytest.raises(InvalidInput):
        checked(write_options({option: f"1{piece * 50_000}x\n!"}))
    assert time.process_time() - began < 2


def test_nothing_is_suggested_for_text_too_long_to_be_a_name():
    assert suggestion("a" * 100, ["a" * 101])
    assert not suggestion("a" * 1000, ["a" * 1001])


def test_http_bodies(luck):
    def body(descriptor):
        fields = luck.sample(list(descriptor.fields), min(2, len(descriptor.fields)))
        return {
            luck.choice([f.name, f.name.rpartition("_")[0] or f.name]): value(f) for f in fields
        }

    def value(field):
        if not field.message_type or luck.random() < 0.2:
            return any_value(luck, PARTS)
        return [body(field.message_type)] if field.is_repeated else body(field.message_type)

    for method in list(METHODS.values()) * ROUNDS:
        text = spoilt(luck, json.dumps(body(method.input_type)), ["[" * 5000, "\ud800", '"', "e9"])
        with suppress(InvalidInput):
            from_json(
                text.encode(errors="surrogatepass"), message := GetMessageClass(method.input_type)()
            )
            json.loads(to_json(message), parse_int=str)
