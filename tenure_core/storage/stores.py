"""Where an installation keeps its files: a folder, or a bucket when its processes share no disk."""

import os
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlsplit

from django.conf import settings

from .s3 import error_code, s3_client


class StoreUnavailable(OSError):
    """The bucket did not answer, or refused Tenure. That says nothing of the file."""


def scratch_folder() -> Path:
    """For work in progress: as private as the stored files, and on this machine."""
    folder = Path(settings.TENURE_HOME) / "scratch"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def copies_folder() -> Path:
    return Path(settings.TENURE_HOME) / "copies"


@contextmanager
def draft_of(stream: IO[bytes]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as folder:
        draft = Path(folder) / "draft"
        with draft.open("wb") as copy:
            shutil.copyfileobj(stream, copy)
        yield draft


class FileStore(ABC):
    """A file that is not there raises FileNotFoundError."""

    @abstractmethod
    def put(self, key: str, draft: Path) -> None:
        """Takes the draft away. The file appears under its key only once it is whole and would survive a crash."""

    @abstractmethod
    def open(self, key: str) -> AbstractContextManager[IO[bytes]]:
        """What is stored now, never a copy."""

    @abstractmethod
    def path(self, key: str) -> Path:
        """On this machine, for readers that jump about in a file."""

    @abstractmethod
    def exists(self, key: str) -> bool: ...

    @abstractmethod
    def delete(self, key: str) -> None: ...

    @abstractmethod
    def older_than(self, folder: str, moment: datetime) -> Iterator[str]: ...


class FolderStore(FileStore):
    def __init__(self, root: Path) -> None:
        self.root = root

    def put(self, key: str, draft: Path) -> None:
        _sync(draft)
        _move(draft, self.path(key))
        _sync(self.path(key).parent)

    def open(self, key: str) -> IO[bytes]:
        return self.path(key).open("rb")

    def path(self, key: str) -> Path:
        return self.root / key

    def exists(self, key: str) -> bool:
        return self.path(key).exists()

    def delete(self, key: str) -> None:
        self.path(key).unlink(missing_ok=True)

    def older_than(self, folder: str, moment: datetime) -> Iterator[str]:
        for file in self.path(folder).glob("*"):
            if datetime.fromtimestamp(file.stat().st_mtime, UTC) < moment:
                yield f"{folder}/{file.name}"


class BucketStore(FileStore):
    """What a key holds never changes, so each machine keeps copies of what it has used."""

    def __init__(self, url: str, region: str, access_key: str, secret_key: str) -> None:
        address = urlsplit(url)
        self.name, _, prefix = address.path.strip("/").partition("/")
        self.prefix = f"{prefix}/" if prefix else ""
        self.client = _client(f"{address.scheme}://{address.netloc}", region, access_key, secret_key, os.getpid())

    def put(self, key: str, draft: Path) -> None:
        from boto3.s3.transfer import TransferConfig, create_transfer_manager

        # One request carries at most 5 GB, so a large file goes in parts.
        config = TransferConfig(preferred_transfer_client="classic")
        with _plain_errors(key), create_transfer_manager(self.client, config) as transfers:
            transfers.upload(str(draft), self.name, self.prefix + key).result()
        _move(draft, self._copy(key))

    @contextmanager
    def open(self, key: str) -> Iterator[IO[bytes]]:
        with _plain_errors(key), closing(self.client.get_object(**self._object(key))["Body"]) as stream:
            yield stream

    def path(self, key: str) -> Path:
        copy = self._copy(key)
        try:
            # Its time says when it was last used.
            os.utime(copy)
        except FileNotFoundError:
            with self.open(key) as stream, draft_of(stream) as draft:
                _sync(draft)
                _move(draft, copy)
        return copy

    def exists(self, key: str) -> bool:
        with suppress(FileNotFoundError), _plain_errors(key):
            return bool(self.client.head_object(**self._object(key)))
        return False

    def delete(self, key: str) -> None:
        self._copy(key).unlink(missing_ok=True)
        with _plain_errors(key):
            self.client.delete_object(**self._object(key))

    def older_than(self, folder: str, moment: datetime) -> Iterator[str]:
        pages = self.client.get_paginator("list_objects_v2").paginate(
            Bucket=self.name, Prefix=f"{self.prefix}{folder}/"
        )
        with _plain_errors(folder):
            for found in (found for page in pages for found in page.get("Contents", ())):
                if found["LastModified"] < moment:
                    yield found["Key"].removeprefix(self.prefix)

    def _object(self, key: str) -> dict[str, str]:
        return {"Bucket": self.name, "Key": self.prefix + key}

    def _copy(self, key: str) -> Path:
        return copies_folder() / key.rpartition("/")[2]


def file_store() -> FileStore:
    bucket = settings.TENURE_BUCKET
    return BucketStore(**bucket) if bucket else FolderStore(Path(settings.TENURE_HOME) / "files")


@cache
def _client(endpoint: str, region: str, access_key: str, secret_key: str, process: int) -> Any:
    """Threads may share a client, but a forked process may not."""
    return s3_client(endpoint, region, access_key, secret_key)


@contextmanager
def _plain_errors(key: str) -> Iterator[None]:
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        yield
    except ClientError as error:
        # The answer to HEAD has no body, and so only its status for a code.
        if error_code(error) in ("NoSuchKey", "404"):
            raise FileNotFoundError(key) from None
        raise StoreUnavailable(f"The file store refused Tenure ({error_code(error)}).") from None
    except BotoCoreError as error:
        raise StoreUnavailable(f"The file store cannot be reached ({type(error).__name__}).") from None


def _move(draft: Path, target: Path) -> None:
    for folder in (target.parent.parent, target.parent):
        folder.mkdir(mode=0o700, exist_ok=True)
    draft.replace(target)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
