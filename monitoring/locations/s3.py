"""A prefix in an S3 bucket, or in any store that speaks its protocol."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, HttpUrl

from monitoring.locations.files import Changed, FileLocation, Listed, Unreadable
from tenure.settings_file import Secret

CONNECT_SECONDS = 10
READ_SECONDS = 60
ATTEMPTS = 3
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
    def listing(self) -> Iterator[list[Listed]]:
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            with closing(self._client()) as client:
                yield list(self._objects(client))
        except ClientError as error:
            raise self.refusal(f"was refused by its store ({_code(error)}). Tell an administrator.") from None
        except BotoCoreError as error:
            raise self.refusal(f"could not reach its store ({type(error).__name__}). Tell an administrator.") from None

    def _client(self) -> Any:
        from botocore.config import Config
        from botocore.session import Session

        # Left to itself, botocore asks the cloud's instance-metadata address for whatever is not stated: credentials,
        # and in the "auto" defaults mode the region. So all are stated, and its search for credentials is emptied.
        session = Session()
        session.get_component("credential_provider").providers.clear()
        return session.create_client(
            "s3",
            endpoint_url=str(self.endpoint),
            region_name=self.region,
            aws_access_key_id=self.reveal(self.access_key),
            aws_secret_access_key=self.reveal(self.secret_key),
            aws_session_token=self.reveal(self.session_token) if self.session_token else None,
            config=Config(
                defaults_mode="legacy",
                connect_timeout=CONNECT_SECONDS,
                read_timeout=READ_SECONDS,
                retries={"mode": "standard", "total_max_attempts": ATTEMPTS},
            ),
        )

    def _objects(self, client: Any) -> Iterator[Listed]:
        # The prefix is a folder, so that "loans" does not take in "loans-private".
        prefix = f"{self.prefix.rstrip('/')}/" if self.prefix.strip("/") else ""
        pages = client.get_paginator("list_objects_v2").paginate(
            Bucket=self.bucket, Prefix=prefix, PaginationConfig={"PageSize": PAGE_OBJECTS}
        )
        for page in pages:
            for found in page.get("Contents", ()):
                if found["Size"] and not found["Key"].endswith("/"):
                    copy = partial(self._copy, client, found["Key"], found["ETag"])
                    yield Listed(found["LastModified"], found["Key"][len(prefix) :], found["Size"], found["ETag"], copy)

    def _copy(self, client: Any, key: str, tag: str, target: Path) -> None:
        from botocore.exceptions import ClientError

        try:
            body = client.get_object(Bucket=self.bucket, Key=key, IfMatch=tag)["Body"]
        except ClientError as error:
            if _code(error) in ("PreconditionFailed", "NoSuchKey"):
                raise Changed from None
            raise Unreadable(f"was refused by the store ({_code(error)}).") from None
        with closing(body), target.open("wb") as copy:
            shutil.copyfileobj(body, copy)


def _code(error: Any) -> str:
    """The store's name for a fault. Its message is left out, as it may quote the access key."""
    code = str(error.response.get("Error", {}).get("Code", ""))
    return code if code.isalnum() and len(code) <= 40 else "unknown error"
