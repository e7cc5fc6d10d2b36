"""Bad schedules are refused with the field, the value and the fix."""

import random
import time

import pytest

from tests.schedule.instants import SECOND, YEAR, cron, fixed_rate
from tickwell_scheduler.schedule import ScheduleError, parse_schedule


def refusal(make, *args, **options):
    with pytest.raises(ScheduleError) as caught:
        make(*args, **options)
    return caught.value


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("25 6 * * * root", "a user name was pasted after the five fields"),
        ("25 6 * * 1 www-data /usr/bin/report --all", "from 'www-data' on"),
        ("25 6 * * * /usr/bin/backup", "from '/usr/bin/backup' on"),
        ("0 9 * * MOM", "did you mean MON?"),
        ("0 0 9 * * Fryday", "did you mean FRIDAY?"),
        ("0 9 1 Janury *", "did you mean JANUARY?"),
        ("@dayly", "did you mean @daily?"),
        ("@every 5m", "every="),
        ("CRON_TZ=UTC 0 9 * * *", "zone="),
        ("0 0 9 * * 1-5", "write names"),
        ("0 0 9 * * */2", "write names"),
        ("0 0 9 1 * MON", "write ? in one of them"),
        ("0 0 9 ? * ?", "write * in one of them"),
        ("0 9 L * *", "six fields of Quartz"),
        ("0 9 * * FRI#2", "six fields of Quartz"),
        ("0 9 ? * MON", "starts with seconds"),
        ("*/0 * * * *", "use 1 or more"),
        ("0 0 9 * * ? 2031-2030", "write 2030-2031"),
        ("1," * 100_000 + "1 * * * *", "over 500 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_a_refused_cron_says_what_to_do(text, advice):
    error = refusal(cron, text)
    assert error.field == "cron"
    assert advice in str(error)
    assert len(str(error)) < 300


@pytest.mark.parametrize("text", ["0 0 9 * * MON#2", "0 0 9 * * FRIL", "0 0 9 * * 2 *"])
def test_weekdays_that_spring_cannot_misread_need_no_question_mark(text):
    assert cron(text).next_after(0) == cron(text.replace("9 *", "9 ?")).next_after(0)


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("utc", "UTC"),
        (" asia/SHANGHAI\n", "Asia/Shanghai"),
        ("America / New York", "America/New_York"),
        ("etc/gmt-8", "Etc/GMT-8"),
    ],
)
def test_zones_are_read_as_people_type_them(typed, name):
    assert cron("0 9 * * *", typed).zone == name
    assert fixed_rate(SECOND, zone=typed).zone == name


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("CST", "Asia/Shanghai or America/Chicago"),
        ("EST", "America/New_York"),
        ("localtime", "differ from node to node"),
        ("/usr/share/zoneinfo/Europe/Berlin", "is a path, not a name; did you mean Europe/Berlin?"),
        ("../UTC", "is a path"),
        ("Asia/Shangai", "did you mean Asia/Shanghai?"),
        ("Asia/Beijing", "did you mean Asia/Shanghai?"),
        ("tokyo", "did you mean Asia/Tokyo?"),
        ("UTC+8", "is an offset"),
        ("x" * 100_000, "use an IANA name"),
    ],
    ids=lambda value: value[:30],
)
def test_a_refused_zone_comes_with_a_suggestion(typed, advice):
    for error in (refusal(cron, "0 9 * * *", typed), refusal(fixed_rate, SECOND, zone=typed)):
        assert error.field == "zone"
        assert advice in str(error)
        assert len(str(error)) < 300


@pytest.mark.parametrize("text", ["* * * * *", "*/5 * * * *", "7/15 * * * *", "*/7 * * ? * *"])
def test_a_cron_that_is_the_same_everywhere_needs_no_zone(text):
    assert cron(text, zone="").zone == ""


@pytest.mark.parametrize(
    "text",
    [
        "0 * * * *",
        "*/30 * * * *",  # Nepal is 45 minutes off the hour.
        "*/10 * * * *",
        "* 9 * * *",
        "* * 1 * *",
        "* * * JAN *",
        "* * * * MON",
        "0 * * * * ? 2030",
        "0-59 0-23 * * *",  # Fixed times pause in a repeated hour.
    ],
)
def test_any_other_cron_is_refused_without_a_zone(text):
    error = refusal(cron, text, zone="")
    assert error.field == "zone"
    assert "give zone= on the job or the App" in str(error)


@pytest.mark.parametrize("every", [-SECOND, 1, 99_999, 101 * YEAR, 2**70])
def test_a_period_out_of_range_is_refused(every):
    error = refusal(fixed_rate, every)
    assert error.field == "every"
    assert "from 100 milliseconds to 100 years" in str(error)


def test_exactly_one_of_cron_and_every_is_needed():
    both = refusal(parse_schedule, cron="* * * * *", every=SECOND, zone="", anchor=0)
    neither = refusal(parse_schedule, cron="", every=0, zone="", anchor=0)
    assert "keep only one" in str(both)
    assert "give one of them" in str(neither)


def test_any_text_quickly_gives_a_working_schedule_or_a_printable_refusal():
    rng = random.Random(2)
    pieces = [*"**??,,--//##LLW@ 0123456789", "MON", "dec", "2030", "60", "9" * 400]
    pieces += ["\0", "\n", "\x1b[2J", "\ud800", "²", "٣", "＊", "ß", "\ufdfa" * 40, "_", "{}", "%s"]
    valid = ["*/5 1-3 1,15 * MON", "0 0 9 L-2W * ?", "0 0 9 ? 2 6#3 2030-2040/2", "@daily"]
    accepted = 0
    for _ in range(5000):
        text, zone = list(rng.choice(valid)), list("Europe/Berlin")
        for _ in range(rng.choice([1, 1, 2, 8])):
            target = zone if rng.random() < 0.005 else text
            at = rng.randrange(len(target) + 1)
            target[at : at + rng.randint(0, 1)] = [rng.choice(pieces)]
        started = time.process_time()
        try:
            schedule = cron("".join(text), "".join(zone))
        except ScheduleError as error:
            assert str(error).isprintable()
            assert len(str(error)) < 350
        else:
            accepted += 1
            assert schedule.next_after(0) > 0
            assert not schedule.describe().startswith("At second"), "cron-descriptor gave up"
        assert time.process_time() - started < 0.5, text
    assert accepted > 200
