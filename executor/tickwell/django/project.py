"""`tickwell executor tickwell.django.project` runs the jobs of DJANGO_SETTINGS_MODULE's project."""

import django
from django.apps import apps
from django.core.exceptions import ImproperlyConfigured

from tickwell.django.configuration import project_app
from tickwell.errors import InvalidInput

try:
    if not apps.ready:
        django.setup()
    if not apps.is_installed("tickwell.django"):
        raise ImproperlyConfigured("Add 'tickwell.django' to INSTALLED_APPS.")
except ImproperlyConfigured as error:
    raise InvalidInput(str(error), field="settings") from None

app = project_app()
