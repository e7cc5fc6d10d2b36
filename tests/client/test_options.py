"""The table of options: what it accepts and refuses, and that nothing is lost on the way back."""

import random
from datetime import UTC, date, datetime, timedelta

import pytest

from tickwell import AnyOf, App, Calendar, InvalidInput, JobInfo, Misfire, Overlap, Retry
from tickwell.options.declaring import JobSettings
from tickwell.options.definitions import PROGRAMS, plain_options, read_options, write_options
from tickwell.options.forms import to_text
from tickwell.options.table import OPTIONS
from tickwell.v1 import types_pb2 as pb
from tickwell.values.definitions import FIELDS
from tickwell_admin.cli.job_file import read_job_file
from tickwell_admin.cli.yaml_text import dump_all

TRAPS = ["no", "NO", "12:30", "010", "1e3", "null", "~", "*/5", "2030-01-01", "true", "a: b", "<<"]
TEXTS = [*TRAPS, " x ", "名😀", "a\n  b\n\n", "\ta \nb", "a\r\n", "\x85\u2028", "! x", "# y", "k=v"]


def declare(**options):
    return App("shop").job(lambda: None, name="job", **options).definition


def test_every_option_is_known_everywhere():
    assert JobSettings.__annotations__.keys() == OPTIONS.keys()
    assert OPTIONS.keys() <= set(JobInfo.__struct_fields__)
    assert {option.field for option in OPTIONS.values()} == set(FIELDS)


@pytest.mark.parametrize(
    ("option", "typed", "meant"),
    [
        ("route", "Round-Robin", "round_robin"),
        ("route", "ROUND", "round_robin"),
        ("route", "BUSYOVER", "busy_over"),
        ("route", "CONSISTENT_HASH", "hash"),
        ("route", "least frequently used", "lfu"),
        ("overlap", "DISCARD_LATER", "skip"),
        ("overlap", Overlap("queue", cap=3), {"policy": "queue", "cap": 3}),
        ("misfire", "ALL, Grace = 5 min, cap=1,000", {"policy": "all", "grace": "5m", "cap": 1000}),
        ("rate", "1,000 per minute", "1000/min"),
        ("rate", "5 / 2h", "5/2h"),
        ("labels", "region=eu, gpu=a100", {"gpu": "a100", "region": "eu"}),
        ("start", date(2030, 1, 1), "2030-01-01"),
        ("start", datetime(2029, 12, 31, 16, tzinfo=UTC), "2030-01-01"),
        ("end", "2030/1/2", "2030-01-02"),
        ("end", "2030-01-02 09:00", "2030-01-02T09:00:00+08:00"),
        ("end", "2030-01-02 UTC", "2030-01-03T07:59:59.999999+08:00"),
        (
            "calendar",
            Calendar("CN", days_off="2030-01-02"),
            {"country": "CN", "days_off": ["2030-01-02"]},
        ),
    ],
)
def test_values_as_people_type_them(option, typed, meant):
    definition = declare(cron="0 2 * * *", zone="Asia/Shanghai", **{option: typed})
    assert plain_options(definition)[option] == meant


def test_a_broadcast_is_a_route_or_a_way_to_shard():
    assert declare(route="SHARDING_BROADCAST") == declare(shards="broadcast")


@pytest.mark.parametrize(
    ("options", "field", "says"),
    [
        ({"overlap": "queu"}, "overlap", "Did you mean 'queue'?"),
        ({"route": "round_robbin"}, "route", "Did you mean 'round_robin'?"),
        ({"shards": "brodcast"}, "shards", "Did you mean 'broadcast'?"),
        ({"fixed_dealy": 5}, "fixed_dealy", "Did you mean 'fixed_delay'?"),
        ({"every": 1, "misfire": "all capp=3"}, "capp", "Did you mean 'cap'?"),
        ({"every": 1, "fixed_delay": 1}, "fixed_delay", "two schedules"),
        ({"every": 1, "after": "a"}, "after", "one or the other"),
        ({"every": 1, "jitter": 2}, "jitter", "less than every"),
        ({"every": 1, "calendar": "CN"}, "zone", "a calendar needs one"),
        ({"every": 1, "start": "2030-01-01"}, "start", "'2030-01-01 UTC'"),
        ({"every": 1, "start": datetime(2030, 1, 1)}, "start", "has no zone"),
        ({"every": 1, "zone": "UTC", "end": "01/02/2030"}, "end", "such as 2030-01-31"),
        ({"every": 1, "zone": "UTC", "start": "2031-01-01", "end": "2030-01-01"}, "end", "before"),
        ({"every": 1, "misfire": Misfire("skip", cap=2)}, "misfire", "only 'all'"),
        ({"calendar": "CN"}, "calendar", "without a schedule"),
        ({"overlap": Overlap("skip", cap=2)}, "overlap", "only 'queue'"),
        ({"overlap": "skip", "limit": 2}, "limit", "only one run"),
        ({"limit": 0}, "limit", "1 or more"),
        ({"limit": True}, "limit", "whole number"),
        ({"rate": 100}, "rate", "'100/s'"),
        ({"rate": "0.5/s"}, "rate", "whole number"),
        ({"shards": 1}, "shards", "2 to 1,000"),
        ({"shards": 4, "route": "broadcast"}, "shards", "one for each executor"),
        ({"shards": "broadcast", "route": "first"}, "route", "no effect on a broadcast"),
        ({"labels": {"gpu": 1}}, "labels", "as text"),
        ({"after": [print]}, "after", "jobs, or their names"),
        ({"after": ["a", AnyOf("b", "c")]}, "after", "Give one list"),
        ({"after": []}, "after", "1 to 32"),
        ({"arguments": [1]}, "arguments", "Name each one"),
        ({"was": "old/name"}, "was", "not a valid name"),
        ({"isolate": "yes"}, "isolate", "True or False"),
        ({"command": "ls"}, "command", "made through the API"),
    ],
)
def test_refused_when_declared(options, field, says):
    with pytest.raises(InvalidInput) as refusal:
        declare(**options)
    assert says in str(refusal.value)
    assert refusal.value.field == field


def any_definition(rng):
    """Made from the API's side, so that it has what other clients could write too."""
    pick = rng.choice

    def length():
        return rng.randint(1, 90) * pick([1, 1000, 10**6, 6 * 10**7, 36 * 10**8])

    def moment():
        midnight = 1_893_427_200 * 10**6  # In Shanghai.
        return pick([midnight, midnight - 1, midnight + length()])

    days = [str(date(2030, 1, 1) + timedelta(n)) for n in range(12) if rng.random() < 0.7]
    delays = [length() for _ in range(rng.randint(1, 3))]
    choices = {
        "description": TEXTS,
        "schedule": [
            {**kind, "zone": pick(["", "UTC", "Asia/Shanghai"])}
            for kind in ({"cron": "*/5 * * * *"}, {"every_us": length()}, {"fixed_delay_us": 10**6})
        ],
        "retry": [
            Retry(rng.randint(1, 9)).policy,
            Retry(4, delay=rng.random(), factor=1.5, max_delay="2h", jitter=rng.random()).policy,
            Retry(delays=[timedelta(microseconds=us) for us in delays]).policy,
            pb.RetryPolicy(
                attempts=5, delays_us=delays, factor=pick([0, 3]), max_delay_us=length()
            ),
            pb.RetryPolicy(attempts=1),
        ],
        "timeout_us": [length()],
        "start_at_us": [moment()],
        "end_at_us": [moment()],
        "jitter_us": [length()],
        "misfire": [{"policy": rng.randint(0, 3), "grace_us": length(), "cap": pick([0, 7])}],
        "calendar": [
            {**kind, "on_day_off": rng.randint(0, 3)}
            for kind in (
                {"name": pick(["NO", "US-CA", "office"])},
                {"days": {"country": pick(["", "NO"]), "days_off": ["2029-01-01", *days]}},
                {"days": {"country": "CN", "working_days": days}},
            )
        ],
        "overlap": [{"policy": rng.randint(1, 4), "cap": pick([0, 3])}],
        "limit": [rng.randint(1, 10**6)],
        "rate": [{"count": rng.randint(1, 1000), "per_us": pick([length(), 10**6, 6 * 10**7])}],
        "route": range(1, 11),
        "labels": [{"name": pick(TRAPS), pick(TRAPS): "eu"}],
        "shards": [{"count": rng.randint(2, 1000)}, {"broadcast": True}],
        "after": [{"jobs": ["no", "010", "任务"][: rng.randint(1, 3)], "any": pick([True, False])}],
        "arguments_json": ["{}", '{"010":"010","n":[1,1.5,1e-7,true,null,"1e3","true",""]}'],
        "handler": ["null"],
        "program": [
            {"script": {"source": pick(TEXTS), "language": rng.randint(1, 5)}},
            {"command": pick(TEXTS)},
            {"http": {"url": "http://h/?a=b", "headers": {"X-On": "on"}, "body": pick(["", None])}},
        ],
    }
    del choices[pick(["handler", "program"])]
    return pb.JobDefinition(**{k: pick(v) for k, v in choices.items() if rng.random() < 0.7})


def test_options_survive_every_form(tmp_path):
    rng = random.Random(7)
    definitions = [any_definition(rng) for _ in range(150)]
    plains = list(map(plain_options, definitions))
    file = tmp_path / "jobs.yaml"
    file.write_bytes(dump_all([{"jobs": {f"j{n}": p for n, p in enumerate(plains)}}]).encode())
    (from_file,) = read_job_file(str(file))
    for definition, plain, job in zip(definitions, plains, from_file.jobs, strict=True):
        text = {k: v if k in PROGRAMS else to_text(k, v) for k, v in plain.items()}
        for form in (read_options(definition), plain, text, job.overrides):
            assert write_options(form) == definition, form
