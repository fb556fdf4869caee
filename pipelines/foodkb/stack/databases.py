"""The PostgreSQL databases that the local services use in place of SQLite, if they are named."""

import os
from contextlib import closing
from urllib.parse import urlsplit

from foodkb.errors import FoodkbError

AIRFLOW, LABEL_STUDIO = "FOODKB_AIRFLOW_DATABASE_URL", "FOODKB_LABEL_STUDIO_DATABASE_URL"


def url_in(setting: str) -> str | None:
    url = os.environ.get(setting)
    if url and not url.startswith(("postgresql://", "postgres://")):
        raise _malformed(setting)
    return url or None


def require_reachable(setting: str) -> str | None:
    """The server's version, if the setting names a database."""
    if not (url := url_in(setting)):
        return None
    import psycopg2

    try:
        urlsplit(url).port  # noqa: B018  (or libpq would quote part of the password as the port)
        with closing(psycopg2.connect(url, connect_timeout=10)) as connection:
            return f"PostgreSQL {connection.server_version // 10_000}"
    except (ValueError, psycopg2.ProgrammingError):
        raise _malformed(setting) from None
    except psycopg2.OperationalError as error:
        raise FoodkbError(
            f"The database in {setting} cannot be opened ({str(error).splitlines()[0]}): "
            "start PostgreSQL, create the database, or correct the setting."
        ) from None


def _malformed(setting: str) -> FoodkbError:
    return FoodkbError(
        f"{setting} is not a PostgreSQL address: write postgresql://USER:PASSWORD@HOST/DATABASE, "
        "with special characters percent-encoded."
    )
