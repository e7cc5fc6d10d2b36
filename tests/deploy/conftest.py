import pytest


@pytest.fixture
def journal(tmp_path):
    """Where the executors of `tests.node.journal_app` write down each start."""
    return tmp_path / "journal"
