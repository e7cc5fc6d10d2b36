"""The code blocks of the READMEs and the guides run."""

import sys
from contextlib import contextmanager

import pytest

from tests.client.fixtures import no_settings  # noqa: F401
from tests.docs import scenery
from tests.docs.pages import GUIDES, blocks
from tests.docs.reader import Reader
from tests.harness import REPOSITORY, Processes
from tests.waiting import wait_until

pytestmark = pytest.mark.xdist_group("docs")

DJANGO = REPOSITORY / "docs/django.md"
WITH_CODE = [page for page in GUIDES if page != DJANGO and any(blocks(page.read_text()))]


@pytest.fixture(scope="module")
def docs_node(tmp_path_factory):
    """Not the suite's shared node, since pages make tokens and apps with fixed names."""
    folder = tmp_path_factory.mktemp("docs")
    with Processes(folder) as started:
        yield started.node(f"sqlite:///{folder}/tickwell.db")


@pytest.fixture
def reader(docs_node, processes, app_name, no_settings, monkeypatch, tmp_path, capsys):  # noqa: F811
    monkeypatch.setenv("TICKWELL_URL", docs_node.address)
    monkeypatch.setenv("TICKWELL_TOKEN", docs_node.token)
    monkeypatch.setenv("XXL_JOB_ACCESS_TOKEN", "the executors' token")
    monkeypatch.syspath_prepend(tmp_path)
    reader = Reader(docs_node, processes, app_name, capsys)
    reader.python(scenery.IMPORTS)
    yield reader
    docs_node.api.UpdateApp(app=app_name, paused=True)
    assert "Traceback" not in docs_node.output, docs_node.output


@pytest.mark.parametrize("page", WITH_CODE, ids=lambda page: page.name)
def test_a_page_can_be_followed(page, reader):
    name = page.name.partition(".")[0].lower().replace("-", "_")
    with contextmanager(getattr(scenery, name, scenery.usual))(reader):
        reader.follow(page)


def test_the_django_page_can_be_followed(reader, processes, docs_node, tmp_path):
    *files, script = blocks(DJANGO.read_text())
    given = {
        "manage.py": "from django.core.management import *\nexecute_from_command_line()\n",
        "settings.py": "INSTALLED_APPS = ['orders']\n"
        "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': 'orders.db'}}\n",
        "orders/__init__.py": "",
        "orders/models.py": "from django.db import models\n"
        "class Order(models.Model):\n    state = models.TextField(default='unpaid')\n",
        "orders/views.py": "from django.db import connection, transaction\n"
        "from orders.jobs import Order, close_order\n"
        "with connection.schema_editor() as editor:\n    editor.create_model(Order)\n",
    }
    for block in files:
        given[block.file] = given.get(block.file, "") + block.code
    for name, text in given.items():
        reader.write(name, text)

    def start(line):
        env = {**docs_node.client_env, "DJANGO_SETTINGS_MODULE": "settings"}
        return processes.run([sys.executable, *line.split()[1:]], env=env, cwd=tmp_path)

    migrate, executor = script.code.splitlines()
    assert start(migrate).wait() == 0
    assert start("python manage.py shell -c __import__('orders.views')").wait() == 0
    start(executor)
    wait_until(lambda: scenery.runs(reader, key="order-1", state="waiting"), 60)
