"""Files that stand at the top of the source tree and inside the package in a wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_IN_WHEEL = _PACKAGE / "_shipped"

#: Holds dags/, plugins/, expectations/, dvc.yaml and params.yaml.
SHIPPED = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parents[1]
