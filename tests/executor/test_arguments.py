"""JSON arguments become what the handler's annotations ask for."""

import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import pytest

from tickwell import App, InvalidInput
from tickwell.executor.arguments import ArgumentReader
from tickwell.handler import Handler

if TYPE_CHECKING:
    from fractions import Fraction


def read(function, text):
    return ArgumentReader(Handler(function)).read(text)


def ship(lines: list[Line], at: datetime | None = None, label: Path = Path()) -> Fraction: ...


@dataclass
class Line:
    price: Decimal
    count: Annotated[int, msgspec.Meta(gt=0)] = 1


def test_annotations_are_followed_and_defaults_are_left_to_python():
    assert read(ship, '{"lines": [{"price": "9.90"}]}') == {"lines": [Line(Decimal("9.90"))]}
    assert read(ship, '{"lines": [], "at": "2027-01-01T00:00:00Z", "label": "a/b"}') == {
        "lines": [],
        "at": datetime(2027, 1, 1, tzinfo=UTC),
        "label": Path("a/b"),
    }


def test_annotations_may_be_text():
    def handler(lines: "list[Line]"): ...  # noqa: UP037

    assert read(handler, '{"lines": [{"price": "1"}]}') == {"lines": [Line(Decimal(1))]}


def test_a_job_and_its_wrapper_may_name_types_that_do_not_exist_yet():
    app = App("shop")

    @app.around
    def wrapper(run: Fraction):
        yield

    @app.job
    def refund(one: Later, many: list[Later], maybe: Later | None = None) -> Fraction: ...

    @dataclass
    class Later:
        price: Decimal

    text = '{"one": {"price": "1"}, "many": [{"price": "2"}], "maybe": {"price": "3"}}'
    assert ArgumentReader(refund.handler).read(text) == {
        "one": Later(Decimal(1)),
        "many": [Later(Decimal(2))],
        "maybe": Later(Decimal(3)),
    }


def test_a_lazy_import_waits_for_the_executor_and_happens_once(tmp_path):
    (tmp_path / "core.py").write_text("from tickwell import App\napp = App('shop')\n")
    (tmp_path / "main.py").write_text("import jobs\nlazy from core import app\n")
    (tmp_path / "jobs.py").write_text(
        "import functools\n"
        "from core import app\n"
        "lazy from absent import Clock\n"
        "lazy from models import Order\n"
        "@app.job\n"
        "@functools.cache\n"
        "def refund(order: Order, *, clock: Clock | None = None): ...\n"
    )
    (tmp_path / "models.py").write_text(
        "print('models')\nfrom jobs import refund\nclass Order(int): ...\n"
    )
    program = """if True:
        from tickwell.executor.arguments import ArgumentReader
        from tickwell.executor.loading import load_app
        handler = load_app("main:app").jobs["refund"].handler
        print("declared", *handler.required)
        print(type(ArgumentReader(handler).read('{"order": 7}')["order"]).__name__)
    """
    said = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert said.splitlines() == ["declared order", "models", "Order"]


def test_unannotated_and_extra_arguments():
    def handler(anything, **prices: Decimal): ...

    assert read(handler, '{"anything": [{"a": null}], "tea": "1.5"}') == {
        "anything": [{"a": None}],
        "tea": Decimal("1.5"),
    }
    assert read(lambda: None, "") == {}


def test_a_class_with_model_validate_is_built_by_it():
    class Model:
        @classmethod
        def model_validate(cls, value):
            model = cls()
            model.fields = value
            return model

    def handler(models): ...

    handler.__annotations__["models"] = list[Model]
    assert read(handler, '{"models": [{"a": 1}]}')["models"][0].fields == {"a": 1}


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("{}", "argument 'lines' is missing"),
        ('{"lines": [], "lable": ""}', "'lable' is not one that the handler takes. Did you mean"),
        (
            '{"lines": "two"}',
            "'lines' is \"two\", which does not fit the handler: Expected `array`",
        ),
        ('{"lines": [{"price": "1", "count": 0}]}', "at `$[0].count`"),
        ('{"lines": [], "label": 5}', "argument 'label' is 5"),
    ],
)
def test_a_misfit_is_named(text, says):
    with pytest.raises(InvalidInput) as refusal:
        read(ship, text)
    assert says in str(refusal.value)


def test_a_required_parameter_that_could_never_be_filled_is_refused_up_front():
    def unknown_class(peer: socket.socket): ...

    def missing_name(share: Fraction): ...

    with pytest.raises(InvalidInput, match="'peer' cannot be used: socket cannot be made from"):
        ArgumentReader(Handler(unknown_class))
    with pytest.raises(InvalidInput, match="'share' cannot be used.*not under TYPE_CHECKING"):
        ArgumentReader(Handler(missing_name))


def test_an_optional_one_is_refused_only_when_it_is_given():
    def handler(clock: Fraction = time.time, peers: list[socket.socket] = ()): ...

    assert read(handler, "{}") == {}
    with pytest.raises(InvalidInput, match="argument 'clock' is 1.*'Fraction' is not defined"):
        read(handler, '{"clock": 1}')
    with pytest.raises(InvalidInput, match="argument 'peers'.*socket cannot be made from JSON"):
        read(handler, '{"peers": [1]}')
