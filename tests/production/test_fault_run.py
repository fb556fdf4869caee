"""The full fault run: `make test-faults`."""

import os

from tests.production.conftest import S3_URL
from tests.workspace.fault_run import fault_run
from tests.workspace.faults import line_to

POINTS = 100


def test_a_hundred_faults_lose_and_double_nothing(
    workspace, studio, annotators, s3, bucket, tmp_path, monkeypatch
):
    def stored():
        pages = s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix="data/files/")
        objects = [one for page in pages for one in page["Contents"]]
        return {"".join(one["Key"].split("/")[-2:]): one["ETag"].strip('"') for one in objects}

    seed = int(os.environ.get("FOODKB_TEST_SEED", 0))
    with line_to(S3_URL) as line:
        monkeypatch.setenv("AWS_ENDPOINT_URL", line.url)
        given = (workspace, studio, annotators, tmp_path, monkeypatch, stored)
        with fault_run(*given, s3=line) as run:
            run.round()
            while run.struck.total() < POINTS:
                run.round(seed, faults_a_step=4)
    print(f"{run.struck.total()} faults in {run.rounds - 1} rounds:", sorted(run.struck.items()))
    assert {kind for _, kind in +run.struck} == {"kill", "s3", "studio"}
