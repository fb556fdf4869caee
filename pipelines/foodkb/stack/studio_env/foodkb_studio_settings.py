# mypy: ignore-errors
# ruff: noqa: E402, F403, F405
"""Django settings for the local Label Studio. They are imported in its environment, not ours."""

from core.settings.base import *
from django.http import HttpResponseNotFound

SENTRY_DSN = ""  # the next import reads this module's settings before it has set its own

from label_studio.core.settings.label_studio import *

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
