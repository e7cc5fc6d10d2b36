"""A form that keeps what was typed, and shows each error beside its field."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from flask import render_template, request
from werkzeug.datastructures import MultiDict

from tickwell.errors import Throttled, TickwellError, Unauthenticated, Unavailable
from tickwell_admin.console.statuses import status_of


class Form:
    """Holds what was posted, or else the initial values. templates/forms.html shows it."""

    def __init__(self, initial: Mapping[str, str | list[str]] | None = None) -> None:
        self.submitted = request.method == "POST"
        self.values: MultiDict[str, str] = request.form if self.submitted else MultiDict(initial)
        self.errors: dict[str, str] = {}
        self._placed: set[str] = set()
        self._status = 422  # If it has errors.

    def __getitem__(self, name: str) -> str:
        return self.raw(name).strip()

    def raw(self, name: str) -> str:
        """With its spaces: for passwords and scripts."""
        return self.values.get(name, "").replace("\r\n", "\n")

    def all(self, name: str) -> list[str]:
        return self.values.getlist(name)

    @contextmanager
    def catching(self, renames: Mapping[str, str] | None = None) -> Iterator[None]:
        """Keeps a refusal as an error of the field that it names, as `renames` calls that."""
        try:
            yield
        except Unauthenticated:
            raise
        except TickwellError as error:
            if isinstance(error, Throttled | Unavailable):  # What was typed may be right.
                self._status = status_of(error)
            field = error.field or ""
            self.errors[(renames or {}).get(field, field)] = str(error)

    def place_error(self, name: str) -> str | None:
        self._placed.add(name)
        return self.errors.get(name)

    def unplaced_errors(self) -> list[str]:
        """Those that no field has shown."""
        return [error for name, error in self.errors.items() if name not in self._placed]

    def page(self, template: str, **context: object) -> tuple[str, int]:
        return render_template(template, form=self, **context), self._status if self.errors else 200
