"""What `Client` and `AsyncClient` both hold."""

from collections.abc import Sequence

from tickwell.checks import checked_duration, checked_name
from tickwell.client.channels import Channels
from tickwell.client.resending import Nodes
from tickwell.connection.settings import Settings
from tickwell.connection.tls import Tls
from tickwell.errors import InvalidInput
from tickwell.values.durations import Duration
from tickwell.values.instants import SECOND
from tickwell.values.text import quoted


class BaseClient:
    def __init__(
        self,
        app: str | None = None,
        *,
        url: str | Sequence[str] | None = None,
        token: str | None = None,
        tls: Tls | bool | None = None,
        deadline: Duration = "10s",
        connect_deadline: Duration | None = None,
    ) -> None:
        """Checks the settings. The connection is made by the first call.

        Args:
            app: The app whose jobs are meant. Without one, lists cover all that the token reaches.
            url: The nodes, as `host:port` with commas between. By default, TICKWELL_URL.
            token: By default, TICKWELL_TOKEN.
            tls: True, or a `Tls` with certificates. By default, the TICKWELL_TLS* variables.
            deadline: The longest that a call may take, resends included.
            connect_deadline: Give up this soon instead, if every try so far has been turned away.
        """
        self.app = None if app is None else checked_name("app", app)
        self.settings = Settings.resolve(url, token, tls)
        self._channels = Channels(self.settings)
        self.nodes = Nodes(
            self.settings.addresses,
            _seconds("deadline", deadline),
            _seconds("connect_deadline", connect_deadline or deadline),
            self._channels,
        )

    def required_app(self) -> str:
        if self.app is None:
            raise InvalidInput(
                f"app is not set, and a job belongs to one. Write {type(self).__name__}('shop').",
                field="app",
            )
        return self.app

    def __repr__(self) -> str:
        app = f" for {self.app}" if self.app else ""
        return f"<{type(self).__name__}{app} at {','.join(self.settings.addresses)}>"


def _seconds(field: str, value: Duration) -> float:
    if not (length := checked_duration(field, value)):
        raise InvalidInput(f"{field} is {quoted(value)}. Give a time such as '10s'.", field=field)
    return length / SECOND
