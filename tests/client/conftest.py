from tests.client.fixtures import client, no_settings, shop  # noqa: F401
