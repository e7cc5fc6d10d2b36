"""Imported crons tick as they do in Quartz itself, or else the import says that they may not."""

import json
import random
import shutil
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from tests.harness import TICKWELL
from tests.importing import xxl_database
from tests.importing.reports import jobs_in

pytestmark = [pytest.mark.timeout(900), pytest.mark.xdist_group("maven")]

# XXL-JOB carries a copy of Quartz's parser.
RELEASES = ("2.3.2", "2.5.2")
TICKS = 8
# Both have the same rules for these years, whatever the age of their zone databases.
FIRST_DAY = datetime(2024, 1, 1, tzinfo=UTC)

# Quartz takes all of these, and reads most of them otherwise than a person would.
ODD_CRONS = """\
0 0/0 * * * ?|0/0 * * * * ?|0 5/0 3 * * ?|0 */0 3 * * ?|0 10-20/0 3 * * ?|0 /5 * * * ?
0 0/00 1 * * ?
0 0 0 ? * MON-FRI/2|0 0 0 ? * MON/2|0 0 0 1 JAN/3 ?|0 0 0 1 JAN-DEC/3 ?|0 0 0 ? * MONDAY-FRIDAY
0 0 0 ? * MON-FRIDAY|0 0 0 ? * TUES|0 0 0 1 JULY ?|0 0 0 ? * 2#1,4|0 0 0 ? * 4#2,MON|0 0 0 ? * FRIL
0 0 0 5C * ?|0 0 0 ? * 2C|0 0 0 1,,2 * ?|0 0 0 1,2, * ?|0 0 1x * * ?|0 0 *1 * * ?|0 ** 1 * * ?
0 0 0 * * ?*|0 0 1.5 * * ?|0 0 1，2 * * ?|0 0 12、14 * * ?|0 0 8~10 * * ?|0 0 1-3-5 * * ?
0 0 *-5 * * ?
0 0 22-2/3 * * ?|0 0 0 28-3/2 * ?|0 0 0 ? * SAT-SUN|0 0 0 1 1 ? */2
0 0 0 29-31 * ?|0 0 0 31 * ?|0 0 0 29 2 ?|0 0 0 L-30 * ?|0 0 0 L-0 * ?|0  0\t0 * * ? """
ODD_CRONS = ODD_CRONS.replace("\n", "|").split("|")
BY_RELEASE = ["0 0 0 31W * ?", "0 0 0 1W,15 * ?", "0 19,55 14 24W * ?"]


@pytest.fixture(scope="module", params=RELEASES)
def quartz(request, tmp_path_factory):
    if not shutil.which("mvn"):
        pytest.skip("mvn is not installed")
    folder = tmp_path_factory.mktemp("quartz")
    fetch = [
        "mvn",
        "--batch-mode",
        "--quiet",
        "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy",
        "-DoutputDirectory=.",
    ]
    artifact = f"-Dartifact=org.quartz-scheduler:quartz:{request.param}"
    subprocess.run([*fetch, artifact], cwd=folder, check=True)

    def ticks(questions):
        program = Path(__file__).parent / "quartz/NextTicks.java"
        lines = (
            f"{' '.join(cron.split())}\t{zone}\t{at}\t{TICKS}\n" for cron, zone, at in questions
        )
        command = [
            "java",
            "-XX:TieredStopAtLevel=1",
            "-Dfile.encoding=UTF-8",
            "-cp",
            f"{folder}/*",
            program,
        ]
        answer = subprocess.check_output(command, input="".join(lines), encoding="utf-8")
        return list(map(json.loads, answer.splitlines()))

    return ticks


@pytest.fixture
def compare(quartz, mariadb_server, node, app_name):
    """Imports the crons. Gives those whose ticks differ, and those that the report warns of."""

    def run(crons, zone, starts):
        jobs = [{"schedule_conf": cron} for cron in crons]
        url = xxl_database.create(mariadb_server, groups=[{"app_name": app_name}], jobs=jobs)
        command = [*TICKWELL, "import", "xxl-job", "--from", url, "--zone", zone, "--json"]
        report = json.loads(
            subprocess.check_output([*command, "--deadline", "1m"], env=node.client_env)
        )
        warned = {
            crons[int(each["from"].split()[1]) - 1]
            for remark in report["remarks"]
            for each in remark["about"]
            if remark["kind"] == "changed"
        }
        theirs = quartz(zip(crons, [zone] * len(crons), starts, strict=True))
        differing, stored = {}, jobs_in(node, app_name)
        for cron, job, start, expected in zip(crons, report["jobs"], starts, theirs, strict=True):
            schedule = stored[job["job"]].definition.schedule
            assert schedule.cron and expected is not None, cron
            preview = node.api.PreviewSchedule(
                schedule=schedule, after_at_us=start * 10**6, count=TICKS
            )
            if (ours := [tick // 10**6 for tick in preview.ticks_at_us]) != expected:
                differing[cron] = min(set(ours) ^ set(expected))
        return differing, warned

    return run


@pytest.mark.parametrize("quartz", RELEASES[:1], indirect=True)
def test_ten_thousand_jobs_tick_as_in_quartz(compare):
    rng = random.Random(1)
    crons = [xxl_database.random_cron(rng) for _ in range(10_000)]
    starts = [int(FIRST_DAY.timestamp()) + rng.randrange(4 * 365 * 86400) for _ in crons]
    differing, warned = compare(crons, "Asia/Shanghai", starts)
    assert not differing and all("W " in cron for cron in warned)


def test_odd_crons_tick_as_in_quartz(compare):
    crons = ODD_CRONS + BY_RELEASE
    start = int(datetime(2027, 1, 21, tzinfo=UTC).timestamp())
    differing, warned = compare(crons, "UTC", [start] * len(crons))
    assert set(differing) <= warned == set(BY_RELEASE), differing


@pytest.mark.parametrize(
    "zone", ["Europe/Berlin", "America/New_York", "America/Santiago", "Australia/Lord_Howe"]
)
def test_ticks_differ_only_at_a_clock_change_and_with_a_warning(zone, compare):
    rng, rules = random.Random(zone), ZoneInfo(zone)
    hours = [FIRST_DAY + timedelta(hours=n) for n in range(365 * 24)]
    offset = {hour: hour.astimezone(rules).utcoffset() for hour in hours}
    changes = [int(h.timestamp()) for h in hours[1:] if offset[h] != offset[h - timedelta(hours=1)]]
    crons = [f"0 {minute} {hour} * * ?" for minute in (0, 15, "0/30") for hour in ("*", *range(24))]
    crons = crons * 4 + [xxl_database.random_cron(rng) for _ in range(300)]
    starts = [rng.choice(changes) - rng.randrange(2 * 3600, 4 * 3600) for _ in crons]
    differing, warned = compare(crons, zone, starts)
    assert differing and set(differing) <= warned, {
        c: differing[c] for c in set(differing) - warned
    }
    for cron, tick in differing.items():
        around = (datetime.fromtimestamp(tick + hours * 3600, rules) for hours in (-2, 2))
        assert len({each.utcoffset() for each in around}) == 2 or "W " in cron, (cron, tick)
