"""Label Studio's own Python environment, built on first use and shared by all workspaces."""

import hashlib
import logging
import os
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from uv import find_uv_bin

from foodkb.errors import FoodkbError
from foodkb.stack.home import cache_folder

log = logging.getLogger(__name__)

_FILES = Path(__file__).with_name("studio_env")
_PINS = _FILES / "pins.txt"

# Label Studio also reads bare names such as HOST and DATABASE_NAME, so it inherits only these.
_INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "TMPDIR", "LD_LIBRARY_PATH")

_NO_TELEMETRY = {
    "COLLECT_ANALYTICS": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
}


@dataclass(frozen=True)
class StudioBuild:
    folder: Path

    @property
    def command(self) -> list[str | Path]:
        return [self.folder / "venv/bin/python", "-c", "import label_studio.server as s; s.main()"]

    @property
    def empty_database(self) -> Path:
        """Migrated and without users. It is written last, so it also marks a finished build."""
        return self.folder / "empty.sqlite3"


def server_env(data_folder: Path) -> dict[str, str]:
    return {
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        **_NO_TELEMETRY,
        "PYTHONPATH": str(_FILES),
        "PYTHONUNBUFFERED": "1",
        "DJANGO_SETTINGS_MODULE": "foodkb_studio_settings",
        "LABEL_STUDIO_BASE_DATA_DIR": str(data_folder),
    }


def database_in(data_folder: Path) -> Path:
    return data_folder / "label_studio.sqlite3"


def ensure_build() -> StudioBuild:
    """The finished build for these pins and this Python."""
    key = hashlib.sha256(_PINS.read_bytes() + f"{sys.base_prefix}{sys.version}".encode())
    build = StudioBuild(cache_folder() / f"label-studio-{key.hexdigest()[:12]}")
    with FileLock(f"{build.folder}.lock"):
        if not build.empty_database.exists():
            log.info("Installing Label Studio into %s. This is done once.", build.folder)
            shutil.rmtree(build.folder, ignore_errors=True)
            _install(build)
            _migrate(build)
    return build


def _install(build: StudioBuild) -> None:
    uv, venv = find_uv_bin(), build.folder / "venv"
    _run([uv, "venv", "--no-project", "--python", sys.executable, venv], os.environ)
    _run([uv, "pip", "install", "--python", venv, "--no-deps", "-r", _PINS], os.environ)


def _migrate(build: StudioBuild) -> None:
    """Any command migrates the database, and leaves bytecode for just the modules in use."""
    scratch = build.folder / "scratch"
    _run([*build.command, "version"], server_env(scratch))
    with closing(sqlite3.connect(database_in(scratch))) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    database_in(scratch).replace(build.empty_database)
    shutil.rmtree(scratch)


def _run(command: list[str | Path], env: Mapping[str, str]) -> None:
    done = subprocess.run(
        command, env=env, cwd=_FILES, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    if done.returncode:
        end = "\n".join(done.stdout.splitlines()[-20:])
        raise FoodkbError(f"Label Studio could not be installed. The attempt ended:\n{end}")
