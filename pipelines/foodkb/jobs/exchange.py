"""Jobs and their results, on their way through S3.

A job is a manifest that lists its inputs by checksum, and its id is the manifest's own checksum.
Its result is a list of files that is written last, so there is a whole result or none.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from foodkb.errors import FoodkbError
from foodkb.jobs.bucket import Bucket, Damaged, checksum
from foodkb.jobs.work import Job, run_here


def send(bucket: Bucket, job: Job) -> str | None:
    """Upload a job and return its address, unless it already has a result."""
    with _packed(job) as (job_id, files):
        if bucket.read(_result_name(job_id)):
            return None
        for file in files:
            bucket.upload(file)
    return f"{bucket.url}/files/{job_id}"


def perform(address: str) -> str:
    """Do the job at this address and upload its result, as a pod does."""
    url, _, job_id = address.rpartition("/files/")
    if not url:
        raise FoodkbError(f"{address} is not a job: give an address that `--send` printed.")
    bucket = Bucket(url)
    if bucket.read(_result_name(job_id)):
        return "This job already has its result."
    with _unpacked(bucket, job_id) as job, run_here(job) as out:
        files = sorted(file for file in out.rglob("*") if file.is_file())
        listed = {file.relative_to(out).as_posix(): bucket.upload(file) for file in files}
        bucket.write(_result_name(job_id), json.dumps(listed).encode())
    return f"The {job.kind} job is done."


@contextmanager
def receive(bucket: Bucket, job: Job) -> Iterator[Path]:
    """The result that a pod left. With the bucket given, this is a `Runner`."""
    with _packed(job) as (job_id, _), TemporaryDirectory(prefix="foodkb-") as out:
        listed = bucket.read(_result_name(job_id))
        if not listed:
            raise FoodkbError(
                f"The {job.kind} job {job_id[:12]} has no result in {bucket.url}: "
                "trigger the learn DAG, which runs the jobs that have none."
            )
        try:
            _download(bucket, json.loads(listed), Path(out))
        except Damaged:
            bucket.delete(_result_name(job_id))  # so that the job is sent again
            raise
        yield Path(out)


def _result_name(job_id: str) -> str:
    return f"results/{job_id}.json"


@contextmanager
def _packed(job: Job) -> Iterator[tuple[str, list[Path]]]:
    """The job's id and its files. The manifest comes last."""
    with TemporaryDirectory(prefix="foodkb-") as folder:
        tables = {name: Path(folder, f"{name}.parquet") for name in job.tables}
        for name, file in tables.items():
            job.tables[name].rechunk().write_parquet(file)
        manifest = Path(folder, "job.json")
        described = {
            "version": version("foodkb"),
            "kind": job.kind,
            "task": job.task,
            "params": job.params,
            "tables": _checksums(tables),
            "models": {name: _checksums(files) for name, files in job.models.items()},
        }
        manifest.write_text(json.dumps(described, sort_keys=True))
        weights = [file for files in job.models.values() for file in files.values()]
        yield checksum(manifest), [*tables.values(), *weights, manifest]


@contextmanager
def _unpacked(bucket: Bucket, job_id: str) -> Iterator[Job]:
    with TemporaryDirectory(prefix="foodkb-") as folder:
        job = json.loads(bucket.download(job_id, Path(folder, "job.json")).read_bytes())
        if job["version"] != version("foodkb"):
            raise FoodkbError(
                f"The job is from foodkb {job['version']} and this is {version('foodkb')}: "
                "build the pod's image from the version that Airflow runs."
            )
        files = _download(bucket, job["tables"], Path(folder, "tables"))
        tables = {name: pl.read_parquet(file.read_bytes()) for name, file in files.items()}
        models = {
            name: _download(bucket, listed, Path(folder, f"model-{number}"))
            for number, (name, listed) in enumerate(job["models"].items())
        }
        yield Job(job["kind"], job["task"], job["params"], tables, models)


def _checksums(files: Mapping[str, Path]) -> dict[str, str]:
    return {name: checksum(file) for name, file in files.items()}


def _download(bucket: Bucket, listed: Mapping[str, str], folder: Path) -> dict[str, Path]:
    for name in listed:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise Damaged(
                f"A job in {bucket.url} names the file {name}, which is outside its folder: "
                "check who can write there."
            )
    return {name: bucket.download(digest, folder / name) for name, digest in listed.items()}
