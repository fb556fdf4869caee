# mypy: ignore-errors
# ruff: noqa: E402, F403, F405
"""Django settings for the local Label Studio. They are imported in its environment, not ours."""

import os

from core.settings.base import *
from django.http import HttpResponseNotFound

SENTRY_DSN = ""  # the next import reads this module's settings before it has set its own

from label_studio.core.settings.label_studio import *

if postgres := os.environ.get("FOODKB_LABEL_STUDIO_DATABASE_URL"):
    from psycopg.conninfo import conninfo_to_dict

    options = conninfo_to_dict(postgres)
    DJANGO_DB = DJANGO_DB_POSTGRESQL
    DATABASES["default"] = {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": options.pop("dbname", ""),
        "OPTIONS": options,
    }
else:
    # With SQLite's defaults, an answer given during another write fails with "database is locked".
    DATABASES["default"]["OPTIONS"] = {
        "timeout": 30,
        "transaction_mode": "IMMEDIATE",
        "init_command": "PRAGMA journal_mode=WAL",
    }

MIDDLEWARE.insert(0, f"{__name__}.refuse_tips")


def refuse_tips(get_response):
    """Every page asks for tips, which the server would fetch from GitHub."""

    def respond(request):
        if request.path.startswith("/heidi-tips"):
            return HttpResponseNotFound()
        return get_response(request)

    return respond
