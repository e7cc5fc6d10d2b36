"""Serves the client API. The method `GetRun` is the function `get_run`, and so on."""

import re
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

import grpc
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass

from tickwell.v1 import scheduler_pb2
from tickwell_scheduler.api import (
    alert_calls,
    alert_channel_calls,
    alert_rule_calls,
    app_calls,
    audit_calls,
    bulk_changes,
    chart_calls,
    edit_calls,
    executor_calls,
    job_calls,
    job_graphs,
    job_searches,
    retention_calls,
    retry_calls,
    run_changes,
    run_lists,
    run_reads,
    schedule_calls,
    sign_in_calls,
    status_calls,
    submit_calls,
    token_calls,
    user_calls,
)
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.grants import NOBODY
from tickwell_scheduler.api.statuses import Context, abort, bearer_secret
from tickwell_scheduler.refusal import invalid

if TYPE_CHECKING:
    from tickwell_scheduler.node import Node

_Handler = Callable[[Call, Any], Awaitable[Message]]
_MODULES = (
    alert_calls,
    alert_channel_calls,
    alert_rule_calls,
    app_calls,
    audit_calls,
    edit_calls,
    schedule_calls,
    job_calls,
    retry_calls,
    run_changes,
    run_reads,
    bulk_changes,
    chart_calls,
    executor_calls,
    job_graphs,
    job_searches,
    retention_calls,
    run_lists,
    sign_in_calls,
    status_calls,
    submit_calls,
    token_calls,
    user_calls,
)
# The password or the link in the request is their credential.
_WITHOUT_TOKEN = (sign_in_calls.sign_in, sign_in_calls.get_link, sign_in_calls.redeem_link)


def scheduler_service(node: "Node") -> grpc.GenericRpcHandler:
    service = scheduler_pb2.DESCRIPTOR.services_by_name["SchedulerService"]
    methods = {}
    for method in service.methods:
        name = re.sub("(?<=.)(?=[A-Z])", "_", method.name).lower()
        (handler,) = {vars(module)[name] for module in _MODULES if name in vars(module)}
        methods[method.name] = _method(node, handler, GetMessageClass(method.input_type))
    return grpc.method_handlers_generic_handler(service.full_name, methods)


def _method(
    node: "Node", handler: _Handler, request_type: type[Message]
) -> "grpc.RpcMethodHandler[bytes, bytes]":
    needs_token = handler not in _WITHOUT_TOKEN

    async def serve(data: bytes, context: Context) -> bytes:
        try:
            secret = bearer_secret(context)
            access = await node.authenticator.identify(secret) if needs_token else NOBODY
            try:
                request = request_type.FromString(data)
            except DecodeError:
                raise invalid("", f"The message is not a valid {request_type.__name__}.") from None
            return (await handler(Call(node, access, secret), request)).SerializeToString()
        except Exception as error:
            await abort(context, error)

    return grpc.unary_unary_rpc_method_handler(serve)
