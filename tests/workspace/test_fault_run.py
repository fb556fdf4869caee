"""One round with a fault in each step. `make test-faults` runs a hundred, with S3 as well."""

from hashlib import md5

from foodkb.workspace.store import LOCAL_REMOTE
from tests.workspace.fault_run import fault_run


def test_short_fault_run_loses_and_doubles_nothing(
    workspace, studio, annotators, tmp_path, monkeypatch
):
    def stored():
        files = (workspace.root / LOCAL_REMOTE).glob("files/md5/*/*")
        return {file.parent.name + file.name: md5(file.read_bytes()).hexdigest() for file in files}

    with fault_run(workspace, studio, annotators, tmp_path, monkeypatch, stored) as run:
        run.round()
        run.round(seed=0, faults_a_step=1)
    assert run.struck.total() >= 5
