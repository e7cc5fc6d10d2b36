"""Tickwell in a Django project: add "tickwell.django" to INSTALLED_APPS.

`app` is the project's `App`, made from `settings.TICKWELL`. `outbox` is its outbox, which
executors relay once anything has imported it.
"""

from typing import TYPE_CHECKING

__all__ = ["app", "outbox"]

if TYPE_CHECKING:
    from tickwell.app import App
    from tickwell.django.django_outbox import DjangoOutbox

    app: App
    outbox: DjangoOutbox
else:
    # Django imports this package while it is still loading, so each is made when first used.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'tickwell.django' has no attribute {name!r}")
        from tickwell.django import configuration

        return getattr(configuration, f"project_{name}")()
