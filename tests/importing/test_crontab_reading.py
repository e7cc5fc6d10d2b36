"""What a crontab's text becomes, with no node."""

import random
import subprocess

import pytest

from tickwell.errors import InvalidInput
from tickwell.v1 import types_pb2 as pb
from tickwell.values.names import name_problem
from tickwell_admin.crontab.commands import command_in
from tickwell_admin.crontab.names import name_for
from tickwell_admin.crontab.planning import Crontab, plan_crontab
from tickwell_admin.importing.report import Report


def read(text, path="file", **settings):
    report = Report()
    plan = plan_crontab(text, Crontab(path, "app", zone="UTC", **settings), report)
    remarks = {(at, each.text) for each, places in report.remarks.items() for at, _ in places}
    return plan.jobs, remarks


def says(remarks, place, words):
    return any(at == place and words in text for at, text in remarks)


@pytest.mark.parametrize(
    ("text", "output"),
    [
        ("* * * * * pwd; cat", "HOME\n"),
        ("HOME=/\n* * * * * pwd", "/\n"),
        ('A = one  two \nB=" it\'s "\n"C"=\'\'\n* * * * * echo "$A|$B|$C|"', "one  two| it's ||\n"),
        ('A=$HOME `id` ~ # so\n* * * * * echo "$A"', "$HOME `id` ~ # so\n"),
        ("A=1\n* * * * * echo $A\nA=2", "1\n"),
        ("* * * * * echo $SHELL $PATH", "/bin/sh /usr/bin:/bin:/executor:/bin\n"),
        ("PATH=/bin\nUID=7\n* * * * * echo $PATH", "/bin\n"),
        ("SHELL=/bin/bash\n* * * * * echo {1..3} 'a b'", "1 2 3 a b\n"),
        (r"* * * * * printf '\%s\n' 100\%", "100%\n"),
        (r"* * * * * cat; echo end%it's%%5\% \n $A", "it's\n\n5% \\n $A\nend\n"),
        ("\ufeff \t0\t1  *\t* *\t echo a  # note\r\n", "a\n"),
        ("-0 1 * * * -n echo quiet", "quiet\n"),
    ],
)
def test_a_command_gets_what_cron_gave_it(text, output, tmp_path):
    (job,), _ = read(text)
    variables = {"HOME": str(tmp_path), "PATH": "/executor:/bin", "SHELL": "/bin/zsh"}
    command = ["sh", "-c", job.definition.program.command]
    ran = subprocess.run(command, env=variables, input="{}", capture_output=True, text=True)
    assert ran.stdout.replace(str(tmp_path), "HOME") == output


def test_an_entry_has_one_attempt_may_overlap_and_is_not_made_up():
    (job,), remarks = read("# Nightly backup\n30 2 * * tues-thurs /opt/backup.sh")
    definition = job.definition
    assert (definition.description, definition.schedule.cron) == (
        "Nightly backup",
        "30 2 * * tue-thu",
    )
    assert definition.retry.attempts == 1
    assert definition.overlap.policy == pb.OVERLAP_POLICY_ALLOW
    assert definition.misfire.policy == pb.MISFIRE_POLICY_SKIP
    assert not remarks


def test_only_cron_tz_moves_the_schedule_and_only_below_it():
    jobs, remarks = read(
        "TZ=Asia/Tokyo\n@daily ./a\nCRON_TZ=Asia/Dubai\n@DAILY ./b\nCRON_TZ=\n@daily ./c"
    )
    assert [job.definition.schedule.zone for job in jobs] == ["UTC", "Asia/Dubai", "UTC"]
    assert says(remarks, "line 1", "no say in when") and says(remarks, "line 3", "Debian ignored")


def test_mailto_holds_until_it_is_set_again():
    jobs, remarks = read('MAILTO=a@x.org, root\n@daily ./a\nMAILTO=""\n@daily ./b')
    assert [job.emails for job in jobs] == [["a@x.org"], []]
    assert says(remarks, "line 1", "not e-mail addresses") and says(
        remarks, "line 1", "runs that fail"
    )


def test_a_switched_off_entry_is_no_description():
    jobs, _ = read(
        "#0 1 * * * mysql -psecret\n@daily ./a\n# m h dom mon dow\n@daily ./b\n#A=b\n@daily ./c"
    )
    assert [job.definition.description for job in jobs] == ["", "", ""]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("@reboot ./start", "names no time"),
        ("0 1 * * *", "neither"),
        ("export A=b", "neither"),
        ("0 0 12 * * ? ./quartz", "more than five"),
        ("A-B=c", "No shell"),
        ("0 1 * * * date +%F", "bare %"),
        ("0 1 * * * nohup ./serve &", "leaves running"),
        ("0 22-2 * * * ./a", "backwards"),
        ("0 1 */2 * mon ./a", "both day fields"),
        ("PATH=$PATH:/opt", "as it is"),
    ],
)
def test_what_is_lost_or_may_surprise_is_reported_by_line(line, words):
    assert says(read(f"@daily ./fine\n{line}")[1], "line 2", words)


def test_cronies_random_times_are_fixed_and_its_delay_is_jitter():
    text = "RANDOM_DELAY=5\n10~20 ~ * * * ./a"
    first, second = (read(text)[0][0].definition for _ in range(2))
    minute, hour = map(int, first.schedule.cron.split()[:2])
    assert first == second and 10 <= minute <= 20 and hour <= 23 and first.jitter_us == 300e6


def test_busybox_has_its_own_rules():
    (job,), remarks = read("A=1\n0 1 */2 * mon date +%F", busybox=True)
    assert job.definition.schedule.cron == "0 1 1-31/2 * mon"
    assert command_in(job.definition.program.command) == "date +%F"
    assert job.definition.overlap.policy == pb.OVERLAP_POLICY_SKIP
    assert says(remarks, "line 1", "BusyBox reads no")


@pytest.mark.parametrize(
    ("path", "text", "users"),
    [
        ("/etc/cron.d/shop", "@daily deploy ./a", ["deploy"]),
        ("copy", "@daily root cd / && ./a\n@daily postgres ./b", ["root", "postgres"]),
        ("copy", "@daily cd /srv && ./a\n@daily mytool run", [None, None]),
        ("/var/spool/cron/crontabs/ann", "@daily mytool run", [None]),
    ],
)
def test_a_user_column_is_told_from_the_path_or_the_entries(path, text, users):
    assert [job.definition.labels.get("user") for job in read(text, path)[0]] == users


@pytest.mark.parametrize("text", ["@daily deploy ./a", "@daily root ./a\n@daily /opt/b"])
def test_a_doubtful_user_column_is_asked_about(text):
    with pytest.raises(InvalidInput, match="line 1: .* --system"):
        read(text)
    assert not read(text, system=False)[0][0].definition.labels


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("/opt/bin/backup.sh --password hunter2 >/dev/null", "backup"),
        ("cd /srv && php artisan schedule:run", "artisan-schedule-run"),
        ("A=b flock -n /tmp/x.lock nice -n 10 python3 -m reports.daily", "reports-daily"),
        (
            "test -x /usr/sbin/anacron || { cd / && run-parts --report /etc/cron.daily; }",
            "cron-daily",
        ),
        ("sudo -u www-data ./备份.sh", "备份"),
        ("python -c 'connect(\"hunter2\")'", "python"),
        ("> /var/log/x", "command"),
    ],
)
def test_a_job_is_named_after_its_program(command, name):
    assert name_for(command) == name


def test_any_text_gives_jobs_or_remarks_and_loses_no_line():
    rng = random.Random(7)
    pieces = [
        *"*/-,~%\\\"'=#@$&;|.\t \r0159²٣é中\ufeff\x1b\u2028",
        "* * * * * ",
        "@daily ",
        "root ",
        "-n ",
    ]
    pieces += ["MAILTO=", "SHELL=", "RANDOM_DELAY=", "CRON_TZ=", "sudo -u ", "9" * 30, "@9"]
    for _ in range(600):
        lines = ["".join(rng.choices(pieces, k=rng.randrange(12))) for _ in range(4)]
        lines = [rng.choice(["", "1 2 * * * ", "~ 1~ * * "]) + line for line in lines]
        flags = {"system": rng.random() < 0.3, "busybox": rng.random() < 0.2}
        jobs, remarks = read("\n".join([*lines, "@daily root x"]), **flags)
        accounted = {job.place for job in jobs} | {at for at, _ in remarks}
        for number, line in enumerate(lines, 1):
            line = line.lstrip("\ufeff").strip()
            assert f"line {number}" in accounted or line[:1] in "#" or "=" in line, line
        assert not any(name_problem("job", job.name) for job in jobs)


def test_long_lines_take_linear_time():
    """Each would take hours if a pattern backtracked."""
    for filler in (" ", "\\", "1", "1 ", "&", "-n ", "~", "@a", "a@", "a."):
        text = filler * 100_000
        read(
            f"#{text}x\nMAILTO={text}x\n{text}x\n{text} * * * * x\n* * * * * x{text}x", system=False
        )
