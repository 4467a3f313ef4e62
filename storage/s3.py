"""Frames on any S3 server."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

import boto3
import botocore.session
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from storage.errors import StorageError, Unavailable, UnreadableFrame
from storage.frames import FrameStore, KnownKeys, StoredFile
from storage.s3_direct import DirectRequests

CONFIG = Config(
    signature_version="s3v4",
    s3={"addressing_style": "path"},
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
    connect_timeout=5,
    read_timeout=20,
    retries={"mode": "standard", "total_max_attempts": 3},
    max_pool_connections=64,
    parameter_validation=False,
)


class S3Store(FrameStore):
    def __init__(self, url: str, known_keys: KnownKeys) -> None:
        super().__init__(known_keys)
        self.bucket, _, prefix = url[len("s3://") :].partition("/")
        if not self.bucket or "@" in self.bucket or ":" in self.bucket:
            raise StorageError("the frames URL must be s3://bucket/prefix; the server and keys go in AWS_* variables")
        self.prefix = prefix.strip("/") + "/" if prefix.strip("/") else ""
        try:
            session = botocore.session.get_session()
            self.client = boto3.Session(botocore_session=session).client("s3", config=CONFIG)
        except (BotoCoreError, ValueError) as error:
            raise StorageError(f"the AWS_* settings cannot be used: {error}") from None
        direct = partial(DirectRequests, session, self.client)
        self._gets, self._puts, self._deletes = direct("GET"), direct("PUT"), direct("DELETE")

    def __str__(self) -> str:
        return f"s3://{self.bucket}/{self.prefix}"

    def put(self, key: str, data: bytes) -> None:
        with self._explained():
            if self._puts.send(self.prefix + key, data) is not None:
                return
            try:
                self.client.put_object(Bucket=self.bucket, Key=self.prefix + key, Body=data)
            except self.client.exceptions.NoSuchBucket:
                self._create_bucket()
                self.client.put_object(Bucket=self.bucket, Key=self.prefix + key, Body=data)
            self._puts.follow_client(self.prefix + key)

    def _read(self, key: str) -> bytes:
        with self._explained():
            if (direct := self._gets.send(self.prefix + key)) is not None:
                return direct
            try:
                data: bytes = self.client.get_object(Bucket=self.bucket, Key=self.prefix + key)["Body"].read()
            except self.client.exceptions.NoSuchKey:
                raise UnreadableFrame(f"{key} is not in {self}") from None
            self._gets.follow_client(self.prefix + key)
        return data

    def find(self, stem: str) -> StoredFile | None:
        with self._explained(), suppress(self.client.exceptions.NoSuchBucket):
            listing = self.client.list_objects_v2(Bucket=self.bucket, Prefix=f"{self.prefix}{stem}.")
            for found in listing.get("Contents", []):
                return StoredFile(found["Key"].removeprefix(self.prefix), found["Size"])
        return None

    def size(self, key: str) -> int | None:
        found = self.find(key.rpartition(".")[0])
        return found.size if found and found.key == key else None

    def _remove(self, key: str) -> None:
        # One request a key: DeleteObjects needs a checksum that not every server accepts.
        # Amazon answers 204 for a missing key, and Google Cloud Storage answers NoSuchKey.
        with self._explained(), suppress(self.client.exceptions.NoSuchKey):
            if self._deletes.send(self.prefix + key) is None:
                self.client.delete_object(Bucket=self.bucket, Key=self.prefix + key)
                self._deletes.follow_client(self.prefix + key)

    def _create_bucket(self) -> None:
        region = self.client.meta.region_name
        where = (
            {}
            if region in ("us-east-1", "aws-global")
            else {"CreateBucketConfiguration": {"LocationConstraint": region}}
        )
        with suppress(self.client.exceptions.BucketAlreadyOwnedByYou, self.client.exceptions.BucketAlreadyExists):
            self.client.create_bucket(Bucket=self.bucket, **where)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, ClientError) as error:
            raise Unavailable(f"cannot use the frame store {self}: {error}") from error
