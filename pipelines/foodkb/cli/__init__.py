"""The `foodkb` command. Each command imports what it needs, so that `--help` is quick."""

import logging
import signal
import sys
from importlib import import_module

from foodkb.cli.groups import app
from foodkb.errors import FoodkbError

# Each module adds its commands, and --help lists them in this order.
for _area in ("services", "sources", "annotation", "learning", "measuring", "knowledge"):
    import_module(f"{__name__}.{_area}")


def main() -> None:
    handler = logging.StreamHandler()
    log = logging.getLogger("foodkb")
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    # Unwind on SIGTERM as on Ctrl-C, so that transactions and temporary folders are cleared.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="foodkb")
    except FoodkbError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
