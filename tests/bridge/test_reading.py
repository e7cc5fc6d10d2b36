"""Whatever arrives is either understood or refused in words."""

import json
from contextlib import suppress
from ipaddress import ip_network

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tickwell.v1 import types_pb2 as pb
from tickwell_admin.cli import main
from tickwell_admin.xxl_job.bridge import messages, outcomes
from tickwell_admin.xxl_job.bridge.addresses import executor_url
from tickwell_admin.xxl_job.bridge.memos import Kind, Target, Ticket
from tickwell_admin.xxl_job.bridge.messages import BadMessage, Callback, LogPage
from tickwell_admin.xxl_job.bridge.remote_log import RemoteLog
from tickwell_scheduler.leader.depot import new_parts
from tickwell_scheduler.store.attempts import LogRow

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)

FIELDS = """logId handleCode handleMsg executeResult code msg callbackList registryGroup registryKey
registryValue content data toLineNum logContent"""
TEXT = st.text('ab汉😀\0\n"\\\ud800²7', max_size=6)
VALUES = st.recursive(
    st.sampled_from([None, True, 0, 200, 2**64, 1.5, float("nan"), "EXECUTOR", "17"]) | TEXT,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(FIELDS.split()), inner)
    ),
    max_leaves=8,
)


def ticket(kind=Kind.JAVA, **fields):
    return Ticket(
        Target("a", "u", False, ""), kind, 1, "h", **{"sent_at": 0, "timeout": 0} | fields
    )


@seeded
@given(VALUES.map(lambda value: json.dumps(value).encode()) | st.binary(max_size=20))
def test_any_body_is_read_or_refused(body):
    for read in (messages.read_registration, messages.read_callbacks, messages.read_reply):
        try:
            read(body)
        except BadMessage as error:
            assert str(error).endswith(".")
    with suppress(BadMessage):
        assert isinstance(messages.read_log_page(messages.read_reply(body).payload).text, str)


@seeded
@given(VALUES, st.sampled_from([200, 500, 502, -1]))
def test_no_message_keeps_a_result_from_counting(message, code):
    body = json.dumps([{"logId": 7, "handleCode": code, "handleMsg": message}]).encode()
    ((callback,), problems) = messages.read_callbacks(body)
    result = outcomes.called_back(callback, ticket(), now=1)
    assert result.SerializeToString() and not problems
    assert (result.outcome == pb.OUTCOME_SUCCEEDED) == (code == 200)


def test_deep_nesting_is_refused():
    with pytest.raises(BadMessage, match="not JSON"):
        messages.read_callbacks(b"[" * 100_000)


@pytest.mark.parametrize(
    ("kind", "code", "fields", "outcome"),
    [
        (Kind.JAVA, 502, {}, pb.OUTCOME_TIMED_OUT),
        (Kind.JAVA, 200, {"timeout": 5}, pb.OUTCOME_SUCCEEDED),  # Resent from its disk.
        (Kind.OTHER, 500, {"timeout": 5}, pb.OUTCOME_TIMED_OUT),
        (Kind.OTHER, 500, {"timeout": 50}, pb.OUTCOME_FAILED),
        (Kind.GO, 200, {"killed": True}, pb.OUTCOME_KILLED),
    ],
)
def test_each_client_is_believed_as_far_as_it_can_be(kind, code, fields, outcome):
    assert (
        outcomes.called_back(Callback(1, code, None), ticket(kind, **fields), 10).outcome == outcome
    )


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        (" HTTP://Billing-1.internal:9999/ ", "http://billing-1.internal:9999"),
        ("127.0.0.1:9999", "http://127.0.0.1:9999"),
        ("https://[::1]/xxl/", "https://[::1]:443/xxl"),
    ],
)
def test_an_address_has_one_spelling(typed, url):
    assert executor_url(typed) == executor_url(url) == url


@pytest.mark.parametrize(
    "typed",
    [
        "file:///etc",
        "http://u:secret@h",
        "http://h/?a=",
        "http://h/a/../b",
        "http://h:0",
        "http://169.254.0.9",
        "http://[::ffff:169.254.0.9]",
        "http://0.0.0.0:1",
        "http://2130706433",
        "http://0x7f.0x1",
        "http://",
    ],
)
def test_an_unsafe_address_is_refused(typed):
    with pytest.raises(ValueError, match="address") as refusal:
        executor_url(typed)
    assert "secret" not in str(refusal.value)


def test_networks_admit_only_their_own_addresses():
    networks = [ip_network("127.0.1.0/24")]
    assert executor_url("127.0.1.7:9", networks)
    for outside in ("127.0.2.7:9", "localhost:9"):
        with pytest.raises(ValueError, match="--network"):
            executor_url(outside, networks)


class _File:
    text = ""

    async def log(self, _log_id, _time, first_line):
        lines = self.text.splitlines()
        wanted = lines[first_line - 1 : first_line + 2]
        return LogPage(first_line + len(wanted) - 1, "".join(f"{each}\n" for each in wanted), False)


@seeded
@given(st.lists(st.tuples(st.text("a汉\n", max_size=8), st.sampled_from([0, 1, None]))))
async def test_a_log_is_stored_once_whichever_bridges_read_it(steps):
    file, ends, stored = _File(), {}, []
    readers = [RemoteLog(file, 1, ticket(), 10_000) for _ in range(2)]

    def store(chunks):
        stored.extend(new_parts([LogRow(1, 1, *chunk) for chunk in chunks], ends, 10_000))

    for text, reader in steps:
        file.text += text
        if reader is not None:
            store(await readers[reader].news())
    file.text += "end\n"
    for reader in readers:
        store(await reader.rest())
    assert "".join(row.text for row in stored) == file.text


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "Give --access-token"),
        (["--access-token", " "], "Give --access-token"),
        (["--app-token", "a=t", "--executor", "b=127.0.0.1:9"], "no access token"),
        (["--access-token", "t", "--executor", "127.0.0.1:9"], "APP=URL"),
        (["--access-token", "t", "--grace", "0"], "a second to a day"),
    ],
)
def test_bad_flags_are_refused(flags, words, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["xxl-bridge", *flags])
    assert words in capsys.readouterr().err
