"""Declares the project's jobs when Django starts."""

from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules

from tickwell.django.configuration import project_app


class TickwellConfig(AppConfig):
    name = "tickwell.django"
    label = "tickwell"
    verbose_name = "Tickwell"

    def ready(self) -> None:
        project_app()  # Refuses bad settings now, even if no job is declared yet.
        autodiscover_modules("jobs")
