import asyncio
import inspect
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.client.fixtures import waiting
from tests.servers import TcpProxy
from tickwell import AsyncClient, Client, KeyExists, NotFound, Submission, Unavailable
from tickwell.client.channels import Channels


@pytest.fixture
def aclient(client, node):
    return AsyncClient(client.app, url=node.address, token=node.token)


@pytest.fixture
def batch_sizes(monkeypatch):
    """Of the submit requests that really go out."""
    sizes, start = [], Channels.start

    def noting(self, step):
        if step.future is None and hasattr(step.request, "submissions"):
            sizes.append(len(step.request.submissions))
        return start(self, step)

    monkeypatch.setattr(Channels, "start", noting)
    return sizes


def test_it_has_the_same_methods():
    def methods(kind):
        public = (name for name in dir(kind) if not name.startswith("_"))
        return {name: inspect.signature(getattr(kind, name)) for name in public}

    assert methods(AsyncClient) == methods(Client)


async def test_a_run_from_start_to_end(shop, node):
    async with AsyncClient(shop.app, url=node.address, token=node.token) as client:
        (run,) = await client.submit_many([Submission("talk", {"first": "hi"}, key="async")])
        assert "".join([each.text async for each in client.logs(run, follow=True)]) == "hi\nlast\n"
        assert (await client.wait(run, timeout=20)).state == "succeeded"
        assert [each.id async for each in client.runs(key="async")] == [run.id]


async def test_concurrent_submissions_share_a_request(aclient, batch_sizes):
    runs = await asyncio.gather(*(aclient.submit("work", key=f"k{n}") for n in range(300)))
    assert batch_sizes[:2] == [150, 150]
    assert {run.id: run.key for run in runs} == {
        run.id: run.key async for run in aclient.runs(state="waiting")
    }


async def test_a_crowd_keeps_the_order_of_one_key(aclient, client):
    calls = (aclient.submit("work", {"n": n}, key="k", if_exists="replace") for n in range(200))
    await asyncio.gather(*calls)
    assert client.get("work", key="k").arguments == {"n": 199}


async def test_a_bad_submission_fails_only_its_own_caller(aclient, client):
    client.submit("work", key="taken")
    calls = [aclient.submit("work", key=f"k{n}") for n in range(30)]
    calls.insert(5, aclient.submit("wrok"))
    calls.insert(20, aclient.submit("work", key="taken", if_exists="error"))
    calls.append(aclient.submit("new", accept_undeclared=True))
    outcomes = await asyncio.gather(*calls, return_exceptions=True)
    failures = {n: type(each) for n, each in enumerate(outcomes) if isinstance(each, Exception)}
    assert failures == {5: NotFound, 20: KeyExists}
    assert len(waiting(client)) == 32

    rivals = [aclient.submit("work", key="one", if_exists="error") for _ in range(3)]
    winner, *losers = await asyncio.gather(*rivals, return_exceptions=True)
    assert [each.run_id for each in losers] == [winner.id] * 2


async def test_a_cancelled_caller_affects_no_other(aclient, batch_sizes):
    first, *others = [asyncio.ensure_future(aclient.submit("work")) for _ in range(5)]
    while not batch_sizes:
        await asyncio.sleep(0)
    first.cancel()
    assert len({run.id for run in await asyncio.gather(*others)}) == 4


async def test_each_caller_has_its_own_deadline_and_request_id(client, node):
    with TcpProxy(node.address) as proxy:
        hasty = AsyncClient(client.app, url=proxy.address, token=node.token, deadline="300ms")
        proxy.cut()
        calls = [hasty.submit("work", {"n": n}) for n in range(3)]
        errors = await asyncio.gather(*calls, return_exceptions=True)
        proxy.heal()
        assert all(isinstance(error, Unavailable) and error.outcome_unknown for error in errors)
        for n, error in enumerate(errors):
            assert str(error).count("request_id=") == 1
            client.submit("work", {"n": n}, request_id=error.request_id)
    assert len(waiting(client)) == 3


def test_it_belongs_to_no_one_loop(aclient, client):
    async def abandon_one():
        asyncio.ensure_future(aclient.submit("work", key="k"))  # noqa: RUF006
        await asyncio.sleep(0)

    asyncio.run(abandon_one())
    asyncio.run(aclient.submit("work", key="k"))
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: asyncio.run(aclient.submit("work")), range(12)))
    assert len(waiting(client)) == 13
