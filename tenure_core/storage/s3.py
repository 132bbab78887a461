"""A client for S3, or for any store that speaks its protocol."""

from typing import Any

CONNECT_SECONDS = 10
READ_SECONDS = 60
ATTEMPTS = 3


def s3_client(endpoint: str, region: str, access_key: str, secret_key: str, session_token: str | None = None) -> Any:
    from botocore.config import Config
    from botocore.session import Session

    # Left to itself, botocore asks the cloud's instance-metadata address for whatever is not stated: credentials,
    # and in the "auto" defaults mode the region. So all are stated, and its search for credentials is emptied.
    session = Session()
    session.get_component("credential_provider").providers.clear()
    return session.create_client(
        "s3",
        endpoint_url=endpoint,
        region_name=region,
        aws_access_key_id=access_key,
        aws_secret_access_key=secret_key,
        aws_session_token=session_token,
        config=Config(
            defaults_mode="legacy",
            connect_timeout=CONNECT_SECONDS,
            read_timeout=READ_SECONDS,
            retries={"mode": "standard", "total_max_attempts": ATTEMPTS},
            # Many other stores reject the trailing checksums that botocore sends by default.
            request_checksum_calculation="when_required",
        ),
    )


def error_code(error: Any) -> str:
    """The store's name for a fault. Its message is left out, as it may quote the access key."""
    code = str(error.response.get("Error", {}).get("Code", ""))
    return code if code.isalnum() and len(code) <= 40 else "unknown error"
