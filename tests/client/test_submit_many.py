import random

import pytest

from tests.client.fixtures import waiting
from tickwell import InvalidInput, KeyExists, NotFound, Submission
from tickwell.client import splitting
from tickwell.values import limits


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(splitting, "BATCH_ITEMS", 10)


def test_more_than_one_call_can_carry(client):
    count = limits.SUBMISSIONS_PER_CALL + 1
    runs = client.submit_many(Submission("work", {"n": n}, delay="1d") for n in range(count))
    assert len({run.id for run in runs}) == count
    assert [client.get(runs[n]).arguments["n"] for n in (0, 4321, -1)] == [0, 4321, count - 1]
    assert client.submit_many([]) == []


def test_more_bytes_than_one_call_can_carry(client):
    assert len(client.submit_many([Submission("work", {"text": "订" * 80_000})] * 12)) == 12


def test_a_bad_item_is_found_before_any_is_sent(client, small_batches):
    submissions = [Submission("work")] * 25 + [Submission("work", delay="soon")]
    with pytest.raises(
        InvalidInput, match=r"submissions\[25\]: delay.*Nothing was stored"
    ) as caught:
        client.submit_many(submissions)
    assert (caught.value.item, caught.value.stored, waiting(client)) == (25, [], [])
    with pytest.raises(InvalidInput, match=r"submissions\[0\]: 'work' is not a Submission"):
        client.submit_many(["work"])


def test_a_refusal_says_exactly_what_was_stored(client, small_batches):
    submissions = [Submission("work", key=f"k{n}") for n in range(70)]
    submissions[45] = Submission("work", key="k3", if_exists="error")
    with pytest.raises(KeyExists, match=r"submissions\[45\].*first 40 .* no others") as caught:
        client.submit_many(submissions)
    error = caught.value
    assert (error.item, error.outcome_unknown) == (45, False)
    assert [run.key for run in error.stored] == [f"k{n}" for n in range(40)]
    assert {run.id for run in waiting(client)} == {run.id for run in error.stored}


def test_the_last_of_a_key_wins_across_batches(client, small_batches):
    keys = random.Random(3).choices(range(150), k=300)
    client.submit_many(
        Submission("work", key=f"k{key}", if_exists="replace", priority=n)
        for n, key in enumerate(keys)
    )
    expected = {f"k{key}": n for n, key in enumerate(keys)}
    assert {run.key: run.priority for run in waiting(client)} == expected


@pytest.mark.parametrize("refused", [15, 25, 35, 65])
def test_nothing_is_sent_past_a_batch_that_may_be_refused(client, small_batches, refused):
    submissions = [Submission("work", {"n": n}) for n in range(100)]
    submissions[refused] = Submission("misspelt")
    with pytest.raises(NotFound) as caught:
        client.submit_many(submissions)
    assert (caught.value.item, caught.value.outcome_unknown) == (refused, False)
    assert len(caught.value.stored) == len(waiting(client)) == refused - 5


def test_a_repeat_with_the_request_id_stores_nothing_more(client, small_batches):
    submissions = [Submission("work", {"n": n}) for n in range(45)]
    first = client.submit_many(submissions, request_id="import")
    assert client.submit_many(submissions, request_id="import") == first
    assert len(waiting(client)) == 45


@pytest.mark.parametrize("seed", range(8))
def test_splitting_keeps_the_order_and_the_limits(seed):
    chance = random.Random(seed)
    sizes = chance.choice([[0], [10, 300], [10] * 300 + [60_000]])
    longest = {"key": "𝄞" * 200, "request_id": "𝄞" * 200} if seed % 2 else {}
    submissions = [
        Submission("work", {"n": n, "pad": chance.choice("x𝄞") * chance.choice(sizes)}, **longest)
        for n in range(chance.randrange(2000, 6000))
    ]
    seen = 0
    for batch in splitting.split(submissions):
        assert batch.first == seen
        assert 0 < len(batch.request.submissions) == len(batch.submissions) <= 2000
        assert batch.request.ByteSize() < limits.SUBMIT_CALL_BYTES - 1000
        for message in batch.request.submissions:
            assert message.arguments_json.startswith(f'{{"n":{seen},')
            seen += 1
    assert seen == len(submissions)
