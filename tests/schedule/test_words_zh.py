"""Crons in Chinese."""

import json
from pathlib import Path

import pytest

from tickwell_scheduler.schedule.cron_parser import parse_cron
from tickwell_scheduler.schedule.errors import ScheduleError
from tickwell_scheduler.schedule.words_zh import cron_in_chinese


@pytest.mark.parametrize(
    ("cron", "words"),
    [
        ("* * * * *", "每分钟"),
        ("*/5 * * * * ?", "每 5 秒"),
        ("*/90 * * * *", "每小时"),
        ("0 2 * * *", "每天 02:00"),
        ("30 */2 * * *", "每 2 小时的第 30 分"),
        ("*/15 9-17 * * 1-5", "每周一至周五 9–17 点的每 15 分钟"),
        ("0 0 9 ? * 2", "每周一 09:00"),
        ("0 0 9 ? * 6#3", "每月第三个周五 09:00"),
        ("0 0 1,15 * 5", "每月 1、15 日以及每周五 00:00"),
        ("0 0 9 L-3W * ?", "每月离倒数第 4 天最近的工作日 09:00"),
        ("0 0 0 1 1 ? 2030", "2030 年 1 月 1 日 00:00"),
        ("nonsense", ""),
    ],
)
def test_a_cron_is_worded_by_what_it_does(cron, words):
    assert cron_in_chinese(cron) == words


def test_crons_that_share_their_words_name_the_same_times():
    named = {}
    for line in Path(__file__).with_name("cron-cases.jsonl").read_text().splitlines():
        text = json.loads(line)["cron"]
        try:
            cron = parse_cron(text)
        except ScheduleError:
            continue
        times = [cron.next_wall_time(1_700_000_000 + step * 1_234_567) for step in range(20)]
        assert named.setdefault(cron_in_chinese(text), times) == times, text
    assert len(named) > 30 and "" not in named
