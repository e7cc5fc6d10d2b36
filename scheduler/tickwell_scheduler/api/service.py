"""Serves the client API, with the functions in `calls/`."""

import re
from collections.abc import Awaitable, Callable
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import grpc
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass

from tickwell.v1 import scheduler_pb2
from tickwell_scheduler.api import calls
from tickwell_scheduler.api.call import Call
from tickwell_scheduler.api.calls import signing_in
from tickwell_scheduler.api.grants import NOBODY
from tickwell_scheduler.api.statuses import Context, abort, bearer_secret
from tickwell_scheduler.refusal import invalid
lazy from tickwell_scheduler.node import Node

_Handler = Callable[[Call, Any], Awaitable[Message]]
_MODULES = [import_module(each.name) for each in iter_modules(calls.__path__, f"{calls.__name__}.")]
# The password or the link in the request is their credential.
_WITHOUT_TOKEN = (signing_in.sign_in, signing_in.get_link, signing_in.redeem_link)


def scheduler_service(node: Node) -> grpc.GenericRpcHandler:
    service = scheduler_pb2.DESCRIPTOR.services_by_name["SchedulerService"]
    methods = {}
    for method in service.methods:
        name = re.sub("(?<=.)(?=[A-Z])", "_", method.name).lower()
        (handler,) = {vars(module)[name] for module in _MODULES if name in vars(module)}
        methods[method.name] = _method(node, handler, GetMessageClass(method.input_type))
    return grpc.method_handlers_generic_handler(service.full_name, methods)


def _method(
    node: Node, handler: _Handler, request_type: type[Message]
) -> grpc.RpcMethodHandler[bytes, bytes]:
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
