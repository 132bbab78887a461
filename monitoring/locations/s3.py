"""A prefix in an S3 bucket, or in any store that speaks its protocol."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, HttpUrl

from monitoring.locations.files import FileLocation
from monitoring.locations.found import Changed, FoundFile, Unreadable
from tenure.settings_file import Secret
from tenure_core.storage.s3 import error_code, s3_client

PAGE_OBJECTS = 1_000


class S3Prefix(FileLocation):
    kind: Literal["s3"]
    endpoint: HttpUrl
    region: str = Field(min_length=1)
    bucket: str = Field(min_length=1)
    prefix: str = ""
    access_key: Secret
    secret_key: Secret
    session_token: Secret | None = None
    # An object appears only when it is whole.
    settle_seconds: int = Field(0, ge=0, le=7 * 86_400)

    @contextmanager
    def listing(self) -> Iterator[list[FoundFile]]:
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            with closing(self._client()) as client:
                yield list(self._objects(client))
        except ClientError as error:
            raise self.refusal(f"was refused by its store ({error_code(error)}). Tell an administrator.") from None
        except BotoCoreError as error:
            raise self.refusal(f"could not reach its store ({type(error).__name__}). Tell an administrator.") from None

    def _client(self) -> Any:
        token = self.reveal(self.session_token) if self.session_token else None
        return s3_client(
            str(self.endpoint), self.region, self.reveal(self.access_key), self.reveal(self.secret_key), token
        )

    def _objects(self, client: Any) -> Iterator[FoundFile]:
        # The prefix is a folder, so that "loans" does not take in "loans-private".
        prefix = f"{self.prefix.rstrip('/')}/" if self.prefix.strip("/") else ""
        pages = client.get_paginator("list_objects_v2").paginate(
            Bucket=self.bucket, Prefix=prefix, PaginationConfig={"PageSize": PAGE_OBJECTS}
        )
        for page in pages:
            for found in page.get("Contents", ()):
                if not found["Key"].endswith("/"):
                    copy = partial(self._copy, client, found["Key"], found["ETag"])
                    yield FoundFile(
                        found["LastModified"], found["Key"][len(prefix) :], found["Size"], found["ETag"], copy
                    )

    def _copy(self, client: Any, key: str, tag: str, target: Path) -> None:
        from botocore.exceptions import ClientError

        try:
            body = client.get_object(Bucket=self.bucket, Key=key, IfMatch=tag)["Body"]
        except ClientError as error:
            if error_code(error) in ("PreconditionFailed", "NoSuchKey"):
                raise Changed from None
            raise Unreadable(f"was refused by the store ({error_code(error)}).") from None
        with closing(body), target.open("wb") as copy:
            shutil.copyfileobj(body, copy)
