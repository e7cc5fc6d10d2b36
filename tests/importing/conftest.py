from tests.cli.conftest import no_settings, tickwell  # noqa: F401
