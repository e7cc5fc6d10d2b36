"""What chat services would be sent. Their plugins are real, and pointed at a webhook here."""

import pytest

from tests.alerts.receivers import Webhook
from tickwell_scheduler.alerts.apprise_process import describe, send, service_for

TOKEN = "abc123def456"


@pytest.mark.parametrize(
    ("url", "endpoint", "reply"),
    [
        (
            f"https://oapi.dingtalk.com/robot/send?access_token={TOKEN}",
            "notify_url",
            '{"errcode":0}',
        ),
        (f"https://open.feishu.cn/open-apis/bot/v2/hook/{TOKEN}", "notify_url", '{"code":0}'),
        (
            f"https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key={TOKEN}",
            "api_url",
            '{"errcode":0}',
        ),
        (f"https://hooks.slack.com/services/T1JJ3T3L2/A1BRTD4JD/{TOKEN}", "webhook_url", "ok"),
    ],
)
def test_a_service_is_known_by_its_own_url_and_gets_plain_text(url, endpoint, reply):
    service = service_for(url)
    assert describe(service)["address"].endswith("://…")
    with Webhook() as hook:
        hook.reply = reply
        setattr(service, endpoint, f"http://{hook.address}/hook")
        assert send(service, "The title", "a_b *c*", good_news=False) == (True, "", False)
    (message,) = hook.messages
    assert "The title" in str(message) and "a_b *c*" in str(message)
    assert "text" in (message.get("msgtype"), message.get("msg_type")) or not message["mrkdwn"]


def test_a_refusal_is_a_failure_even_if_the_url_calls_the_service_optional():
    with Webhook() as hook:
        hook.status = 500
        outcome = send(service_for(f"{hook.url}?optional=yes"), "Title", "Body", good_news=False)
    assert not outcome.went and outcome.error


@pytest.mark.parametrize("option", ["", "?overflow=split"])
def test_no_message_is_longer_than_its_service_takes(option):
    service = service_for(f"wecombot://{TOKEN}{option}")
    with Webhook() as hook:
        hook.reply, service.api_url = '{"errcode":0}', f"http://{hook.address}/hook"
        assert send(service, "Title", "订单 " * 400, good_news=False).went
    sizes = [len(message["text"]["content"].encode()) for message in hook.messages]
    assert (len(sizes) > 1) == bool(option) and 2000 < max(sizes) <= 2048
