"""The commonest refusals are worded in Chinese, and follow the English that they stand for."""

import re
from pathlib import Path

import pytest

import tickwell
import tickwell_scheduler
from tests.console.test_causes import create
from tests.console.test_jobs import edit, error_of
from tests.console.test_translations import PLACEHOLDER
from tests.console.visitors import HOSTILE
from tickwell_admin.console.refusals import clauses_of, reworded

CHINESE = {"Accept-Language": "zh-CN"}


def test_each_clause_is_still_said_by_the_node_or_the_sdk():
    folders = [Path(each.__file__).parent for each in (tickwell, tickwell_scheduler)]
    source = "".join(path.read_text() for folder in folders for path in folder.rglob("*.py"))
    source = re.sub(r"""["']\n\s*f?["']""", "", source)  # A text that goes on in the next line.
    for english, chinese in clauses_of("zh_CN").items():
        assert set(PLACEHOLDER.findall(chinese)) <= set(PLACEHOLDER.findall(english)), english
        # A word beside a placeholder may be put in by the code too, as a plural's ending is.
        parts = [part.strip().removesuffix("s") for part in PLACEHOLDER.split(english)]
        assert max(parts, key=len) in source, english


def test_a_form_is_refused_in_chinese(web, client):
    create(client, "nightly", cron="0 2 * * *", zone="UTC")
    web.client.set_cookie("tickwell_language", "zh_CN")
    for field, typed, expected in [
        ("cron", "61 2 * * *", "分钟 '61' 超出范围。请使用 0-59。未保存任何内容。"),
        ("zone", "Shanghai", "无法识别时区 'Shanghai'。你是指 Asia/Shanghai 吗？"),
        ("timeout", "soon", "'soon' 不是有效的时长。请填写秒数"),
        ("limit", "x", "并发上限不能是 'x'。请填写不小于 1 的整数。"),
    ]:
        assert expected in error_of(edit(web, client, "nightly", **{field: typed}), field)


@pytest.mark.parametrize(
    "text",
    ["KeyError: 'a'. Is it; there?", "Two\nlines. More", HOSTILE, "", "Job 'a': " * 5000],
    ids=range(5),
)
def test_any_other_text_is_left_as_it_is(flask_app, text):
    with flask_app.test_request_context(headers=CHINESE):
        assert reworded(text) == text


def test_a_handlers_error_is_kept_inside_the_nodes_words(flask_app):
    error = "1 of 4 shards ended failed. Shard 2: OSError: no route. Try later."
    with flask_app.test_request_context(headers=CHINESE):
        assert reworded(error).endswith("OSError: no route. Try later.")
        assert reworded(error).startswith("4 个分片中有 1 个失败。")
    with flask_app.test_request_context():
        assert reworded(error) == error
