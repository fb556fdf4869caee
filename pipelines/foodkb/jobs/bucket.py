"""A place in an S3 bucket. Its endpoint and credentials come from boto3's usual settings."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import boto3  # type: ignore[import-untyped]
from boto3.exceptions import Boto3Error  # type: ignore[import-untyped]
from botocore.config import Config  # type: ignore[import-untyped]
from botocore.exceptions import BotoCoreError, ClientError  # type: ignore[import-untyped]

from foodkb.errors import FoodkbError

SETTING = "FOODKB_JOBS_URL"


class Outage(FoodkbError):
    """The store failed, not the job, so another try may succeed."""


class Damaged(FoodkbError):
    """An object is missing, or is not what its key says."""


def checksum(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


class Bucket:
    """Files lie under their SHA-256, and small records under names of their own."""

    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        if parts.scheme != "s3" or not parts.netloc or "@" in parts.netloc:
            raise FoodkbError(f"Pods need a place for their jobs: set {SETTING}=s3://BUCKET/PATH.")
        self.url, self._name, self._prefix = url.rstrip("/"), parts.netloc, parts.path.strip("/")
        self._uploaded: set[str] = set()
        with self._plain_errors():
            config = Config(connect_timeout=10, retries={"mode": "standard"})
            self._s3 = boto3.Session().client("s3", config=config)

    @classmethod
    def from_settings(cls) -> "Bucket":
        return cls(os.environ.get(SETTING, ""))

    def upload(self, file: Path) -> str:
        digest = checksum(file)
        if digest not in self._uploaded:
            with self._plain_errors():
                self._s3.upload_file(str(file), self._name, self._key(f"files/{digest}"))
            self._uploaded.add(digest)
        return digest

    def download(self, digest: str, file: Path) -> Path:
        file.parent.mkdir(parents=True, exist_ok=True)
        with self._plain_errors(), _unless_missing():
            self._s3.download_file(self._name, self._key(f"files/{digest}"), str(file))
        if not file.exists() or checksum(file) != digest:
            raise Damaged(
                f"{self.url}/files/{digest} is missing or fails its checksum: "
                "trigger the learn DAG, which makes it again."
            )
        return file

    def write(self, name: str, content: bytes) -> None:
        with self._plain_errors():
            self._s3.put_object(Bucket=self._name, Key=self._key(name), Body=content)

    def read(self, name: str) -> bytes | None:
        with self._plain_errors(), _unless_missing():
            return bytes(self._s3.get_object(Bucket=self._name, Key=self._key(name))["Body"].read())
        return None

    def delete(self, name: str) -> None:
        with self._plain_errors():
            self._s3.delete_object(Bucket=self._name, Key=self._key(name))

    def _key(self, name: str) -> str:
        return f"{self._prefix}/{name}".lstrip("/")

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, Boto3Error, ClientError, ValueError) as error:
            raise Outage(
                f"{self.url} cannot be used ({' '.join(str(error).split())}): check that the "
                "bucket exists, and AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
            ) from error


@contextmanager
def _unless_missing() -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        if error.response["Error"]["Code"] not in ("404", "NoSuchKey"):
            raise
