"""Set, list, delete and test the channels that carry alerts."""

from collections import Counter

from tickwell.v1 import alerts_pb2 as api
from tickwell.values.text import suggestion
from tickwell_scheduler.alerts.wording import test_message
from tickwell_scheduler.api.audit import Change
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.checks import check_email, check_name
from tickwell_scheduler.refusal import invalid, not_found, unavailable
from tickwell_scheduler.store import alert_channels, alerts
from tickwell_scheduler.store.alert_channels import ChannelRow
from tickwell_scheduler.store.tx import Tx

MOST_CHANNELS = 100
URL_LENGTH = 4000


async def put_alert_channel(
    call: Call, request: api.PutAlertChannelRequest
) -> api.PutAlertChannelResponse:
    call.access.require_admin()
    check_name("name", request.name)
    given = await _described(call, request.name, url) if (url := request.url.strip()) else None

    def put(tx: Tx) -> api.PutAlertChannelResponse:
        alerts.raise_version(tx)
        channels = alert_channels.every(tx)
        old = channels.get(request.name)
        if (channel := given or old) is None:
            raise invalid("url", "A new channel needs a URL, such as jsons://example.com/hook.")
        if old is None and len(channels) >= MOST_CHANNELS:
            raise invalid(
                "name", f"There are {MOST_CHANNELS} channels already, which is the limit."
            )
        only_when_named = old.only_when_named if old else 0
        if request.HasField("only_when_named"):
            only_when_named = int(request.only_when_named)
        channel = channel._replace(only_when_named=only_when_named)
        alert_channels.save(tx, channel)
        new_url = {"url_changed": True} if old and old.url != channel.url else {}
        before, after = old and _audited(old), _audited(channel) | new_url
        call.changed(Change("", f"channel:{channel.name}", before, after))
        return api.PutAlertChannelResponse(channel=_view(channel))

    response = await call.once(request, "", api.PutAlertChannelResponse, put)
    call.node.candidacy.hurry_alerts()
    return response


async def _described(call: Call, name: str, url: str) -> ChannelRow:
    """No refusal quotes the URL, since it holds secrets."""
    if len(url) > URL_LENGTH or not url.isprintable():
        raise invalid("url", f"The URL must be one line of at most {URL_LENGTH:,} characters.")
    answer = await call.node.post.describe(url)
    if answer.get("passing"):
        raise unavailable(answer["error"])
    if "error" in answer:
        hint = " For a plain webhook, write jsons:// for https:// and json:// for http://."
        raise invalid("url", answer["error"] + (hint if url.lower().startswith("http") else ""))
    return ChannelRow(name, url, answer["service"], answer["address"], int(answer["email"]))


async def list_alert_channels(
    call: Call, _request: api.ListAlertChannelsRequest
) -> api.ListAlertChannelsResponse:
    def read(tx: Tx) -> api.ListAlertChannelsResponse:
        channels = alert_channels.every(tx).values()
        if not call.access.is_admin:
            return api.ListAlertChannelsResponse(channels=map(_public_view, channels))
        pending = Counter(recipient.channel for recipient in alert_channels.waiting(tx))
        views = (_view(channel, pending[channel.name]) for channel in channels)
        return api.ListAlertChannelsResponse(channels=views)

    return await call.node.database.read(read)


async def delete_alert_channel(
    call: Call, request: api.DeleteAlertChannelRequest
) -> api.DeleteAlertChannelResponse:
    call.access.require_admin()
    check_name("name", request.name)

    def delete(tx: Tx) -> api.DeleteAlertChannelResponse:
        alerts.raise_version(tx)
        channel = _find(tx, request.name)
        alert_channels.remove(tx, channel.name)
        call.changed(Change("", f"channel:{channel.name}", before=_audited(channel)))
        return api.DeleteAlertChannelResponse()

    return await call.once(request, "", api.DeleteAlertChannelResponse, delete)


async def test_alert_channel(
    call: Call, request: api.TestAlertChannelRequest
) -> api.TestAlertChannelResponse:
    call.access.require_admin()
    check_name("name", request.name)
    node = call.node
    if email := request.email.strip():
        check_email("email", email)
    channel = await node.database.read(lambda tx: _find(tx, request.name))
    if email and not channel.email:
        raise invalid("email", f"{channel.name!r} is not an e-mail channel.")
    message = test_message(node.cluster_name, channel.name, node.settings.console_url)
    _, error = await node.post.send(channel.url, email, message)
    await node.database.write(
        lambda tx: alert_channels.note_outcome(tx, channel.name, error, node.clock.now())
    )
    return api.TestAlertChannelResponse(error=error)


def _find(tx: Tx, name: str) -> ChannelRow:
    channels = alert_channels.every(tx)
    if name not in channels:
        raise not_found("name", f"There is no channel {name!r}.{suggestion(name, channels)}")
    return channels[name]


def _audited(channel: ChannelRow) -> dict[str, object]:
    return {"address": channel.address, "only_when_named": bool(channel.only_when_named)}


def _public_view(channel: ChannelRow) -> api.AlertChannel:
    return api.AlertChannel(
        name=channel.name,
        service=channel.service,
        only_when_named=bool(channel.only_when_named),
        email=bool(channel.email),
    )


def _view(channel: ChannelRow, pending: int = 0) -> api.AlertChannel:
    view = _public_view(channel)
    view.address, view.pending = channel.address, pending
    view.last_sent_at_us, view.last_error_at_us = channel.last_sent_at, channel.last_error_at
    view.last_error = channel.last_error
    return view
