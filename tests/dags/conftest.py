import os
import sys
import tempfile

from foodkb.shipped import SHIPPED

# Airflow reads these on import. As a library, it leaves logging alone and opens no database.
_HOME = tempfile.TemporaryDirectory()
os.environ.update(AIRFLOW_HOME=_HOME.name, _AIRFLOW__AS_LIBRARY="1")
sys.path.append(str(SHIPPED / "plugins"))
