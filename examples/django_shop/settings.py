import os
import secrets

INSTALLED_APPS = ["tickwell.django", "examples.django_shop"]

# The address and token come from TICKWELL_URL and TICKWELL_TOKEN, or from `tickwell dev`.
TICKWELL = {"APP": os.environ.get("TICKWELL_APP", "shop")}

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": os.environ.get("SHOP_DB", "shop.db"),
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
ROOT_URLCONF = "examples.django_shop.views"
ALLOWED_HOSTS = ["localhost", "127.0.0.1"]
SECRET_KEY = secrets.token_hex()  # The shop signs nothing.
