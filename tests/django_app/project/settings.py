import json
import os
from urllib.parse import urlsplit

import pymysql

pymysql.install_as_MySQLdb()

_url = urlsplit(os.environ["DB"])
DATABASES = {
    "default": {
        "ENGINE": f"django.db.backends.{_url.scheme.replace('sqlite', 'sqlite3')}",
        "NAME": _url.path[1:],
        "HOST": _url.hostname,
        "PORT": _url.port,
        "USER": _url.username,
        "PASSWORD": _url.password,
        "CONN_MAX_AGE": None,  # Django itself then never closes one.
        "OPTIONS": json.loads(os.environ.get("DB_OPTIONS", "{}")),
    }
}
INSTALLED_APPS = ["tickwell.django", "tests.django_app.project"]
TICKWELL = json.loads(os.environ["SETTINGS"])
