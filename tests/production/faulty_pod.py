"""`foodkb`, as the test's pods run it. The first pod to find an order in /orders obeys it."""

import os
import sys
import time
from pathlib import Path

from foodkb.cli import main
from foodkb.jobs.bucket import Bucket

ORDERS = Path("/orders")
upload = Bucket.upload

# The training image has none of these.
sys.modules.update(dict.fromkeys(("airflow", "dvc", "great_expectations", "label_studio_sdk")))


def takes(order):
    try:
        (ORDERS / order).unlink()
    except FileNotFoundError:
        return False
    return True


def upload_as_ordered(bucket, file):
    if file.suffix == ".safetensors" and takes("stall"):
        os.truncate(file, file.stat().st_size // 2)
        (ORDERS / "half").write_text(upload(bucket, file))
        time.sleep(600)
    if file.name == "items.parquet" and takes("lose-s3"):
        os.environ["AWS_ENDPOINT_URL"] = "http://127.0.0.1:9"  # closed, in the test's own network
        bucket = Bucket(bucket.url)
    return upload(bucket, file)


Bucket.upload = upload_as_ordered
main()
