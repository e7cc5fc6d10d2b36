"""What `App` and `@app.job` accept, and what they refuse before any node is asked."""

import functools
import inspect
import subprocess
import sys
from zoneinfo import ZoneInfo

import pytest

import tickwell
from tickwell import App, InvalidInput, Retry, WrongState, current_run


@pytest.fixture
def app():
    return App("shop", zone="Europe/Paris")


def nothing():
    pass


def test_a_job_is_still_its_function(app):
    @app.job
    def add(a: int, b: int = 1):
        """Add two numbers.

        At length.
        """
        return a + b

    assert add(2, b=3) == 5
    assert (add.name, add.__name__) == ("add", "add")
    assert add.definition.description == "Add two numbers."
    assert list(inspect.signature(add).parameters) == ["a", "b"]
    assert app.jobs == {"add": add}


def test_options_become_the_definition(app):
    job = app.job(name="tidy.up", every="10s", timeout=1.5, retry=Retry(7))(nothing)
    assert job.name == "tidy.up"
    assert job.definition.schedule.every_us == 10_000_000
    assert job.definition.schedule.zone == ""
    assert job.definition.timeout_us == 1_500_000
    assert job.definition.retry.attempts == 7


def test_a_cron_takes_the_apps_zone_unless_it_has_its_own(app):
    ours = app.job(nothing, name="a", cron="0 2 * * *")
    its_own = app.job(nothing, name="b", cron="0 2 * * *", zone=ZoneInfo("Asia/Tokyo"))
    assert ours.definition.schedule.zone == "Europe/Paris"
    assert its_own.definition.schedule.zone == "Asia/Tokyo"
    with pytest.raises(InvalidInput, match="zone is missing"):
        App("nowhere").job(nothing, cron="0 2 * * *")


def test_partials_callable_objects_and_other_jobs_can_be_handlers(app):
    class Greeter:
        async def __call__(self, whom): ...

    greet = app.job(Greeter(), name="greet")
    assert greet.handler.is_async
    assert app.job(greet, name="greet_again").handler.is_async
    assert app.job(functools.partial(Greeter(), "you"), name="you", every=1).handler.is_async


def generator():
    yield


async def async_generator():
    yield


@pytest.mark.parametrize(
    ("function", "options", "field", "says"),
    [
        (nothing, {"timout": 1}, "timout", "Did you mean 'timeout'?"),
        (nothing, {"queue": "x"}, "queue", "The options are name, cron, every"),
        (nothing, {"cron": "* * * * *", "every": 1}, "every", "two schedules"),
        (nothing, {"every": 1, "zone": "UTC"}, "zone", "no effect without a cron"),
        (nothing, {"cron": 5}, "cron", "cron is 5"),
        (nothing, {"cron": "0 2 * * *", "zone": "Asia/Shangai"}, "zone", "'Asia/Shanghai'"),
        (nothing, {"cron": "* * * * *", "zone": 8}, "zone", "zone is 8"),
        (nothing, {"every": 0}, "every", "every is 0"),
        (nothing, {"timeout": "long"}, "timeout", "Job 'nothing': timeout 'long' is not a"),
        (nothing, {"retry": 5}, "retry", "such as Retry(attempts=5)"),
        (nothing, {"name": "a b"}, "name", "'a b' is not a valid name"),
        (lambda: None, {}, "name", "Give name="),
        ("close_order", {}, "handler", "@app.job(name='close_order')"),
        (generator, {}, "handler", "is a generator"),
        (async_generator, {}, "handler", "is a generator"),
        (lambda *ids: None, {"name": "x"}, "handler", "'*ids' cannot be passed by name"),
        (lambda day: None, {"name": "x", "every": 1}, "handler", "needs 'day'"),
    ],
)
def test_refused_declaration(app, function, options, field, says):
    with pytest.raises(InvalidInput) as refusal:
        app.job(function, **options)
    assert says in str(refusal.value)
    assert refusal.value.field == field
    assert not app.jobs


def test_a_name_is_declared_once(app):
    app.job(nothing)
    with pytest.raises(InvalidInput, match=f"already has a job named 'nothing', from {__name__}"):
        app.job(nothing)


@pytest.mark.parametrize(
    ("args", "kwargs", "says"),
    [
        ((), {}, "argument 'order_id' is missing. It takes order_id, note."),
        ((), {"orderid": 1}, "Did you mean 'order_id'?"),
        ((1,), {"order_id": 1}, "'order_id' is given twice"),
        ((1, 2), {}, "2 positional arguments were given, and the handler takes 1"),
    ],
)
def test_a_submit_that_does_not_fit_the_handler_is_refused(app, args, kwargs, says):
    job = app.job(lambda order_id, *, note="": None, name="close")
    with pytest.raises(InvalidInput) as refusal:
        job.submit(*args, **kwargs)
    assert str(refusal.value).startswith("Job 'close': ")
    assert says in str(refusal.value)


def test_a_misspelt_submission_option_is_refused(app):
    with pytest.raises(InvalidInput, match="Did you mean 'delay'"):
        app.job(nothing).using(dealy=5)


def test_a_wrapper_must_be_able_to_wrap(app):
    async def no_yield(run): ...

    with pytest.raises(InvalidInput, match="no_yield is not a generator"):
        app.around(no_yield)
    with pytest.raises(InvalidInput, match="must take one argument"):
        app.around(generator)


def test_an_async_wrapper_is_never_skipped_quietly():
    async def wrapper(run):
        yield

    job_first, wrapper_first = App("a"), App("b")
    job_first.job(nothing)
    wrapper_first.around(wrapper)
    with pytest.raises(InvalidInput, match="only='async'"):
        job_first.around(wrapper)
    with pytest.raises(InvalidInput, match="only='async'"):
        wrapper_first.job(nothing)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"slots": 0}, "slots is 0"),
        ({"slots": 2, "threads": 3}, "Raise slots, or lower threads"),
        ({"drain": "later"}, "drain 'later' is not a duration"),
    ],
)
def test_refused_capacity(app, options, says):
    with pytest.raises(InvalidInput, match=says):
        app.executor(**options)


def test_an_executor_needs_a_job(app):
    with pytest.raises(InvalidInput, match="has no jobs"):
        app.executor().start()


def test_there_is_no_current_run_outside_a_handler():
    with pytest.raises(WrongState, match="outside a run"):
        current_run()


def test_public_names_exist_and_load_only_when_used():
    assert all(getattr(tickwell, name) for name in tickwell.__all__)
    assert {each.__name__ for each in tickwell.TickwellError.__subclasses__()} <= {
        *tickwell.__all__
    }
    check = "import sys, tickwell.values.durations; sys.exit('grpc' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
