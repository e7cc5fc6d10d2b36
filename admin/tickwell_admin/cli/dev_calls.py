"""What `tickwell dev` asks of the node that it has started."""

from contextlib import suppress

from tickwell.client import Client
from tickwell.connection.dev_token import DevToken
from tickwell.errors import KeyExists, TickwellError
from tickwell_admin.demo_data import furnish

_USER = "dev"


def is_serving(access: DevToken, executors: int) -> bool:
    try:
        with Client(
            url=access.address, token=access.token, tls=False, deadline=1, connect_deadline="1ms"
        ) as client:
            status = client.status()
    except TickwellError:
        return False
    return bool(status.leader) and sum(each.connected for each in status.executors) >= executors


def sign_in_link(access: DevToken) -> str:
    with Client(url=access.address, token=access.token, tls=False) as client:
        with suppress(KeyExists):
            client.create_user(_USER, {"*": "admin"})
        return client.create_link(_USER, sign_in_only=True).url


def furnish_demo(access: DevToken) -> None:
    with Client("shop", url=access.address, token=access.token, tls=False) as client:
        furnish(client)
