"""What was worked out from a stored file, kept on this machine to save doing it again. It goes when the file does.

It holds pickles, which suit only the code that wrote them, so it stays out of the file store and the backups.
"""

import logging
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings
from django.utils.crypto import salted_hmac

MOST_BYTES = 256 * 2**20
# Records need the disk more.
LEAST_FREE_BYTES = 2**30
NONCE_BYTES = 12
logger = logging.getLogger(__name__)


def derived_folder() -> Path:
    """It holds a folder for each stored file, by digest, and in that one for each set of terms."""
    return Path(settings.TENURE_HOME) / "derived"


def erase_derived(digest: str) -> None:
    shutil.rmtree(derived_folder() / digest, ignore_errors=True)


class Derived:
    """Sealed under the secret key, so that a file which Tenure did not write for this very purpose is never read."""

    def __init__(self, digest: str, terms: str) -> None:
        """`terms` say all else that the work depends on."""
        keys = salted_hmac(__name__, digest + terms, algorithm="sha512").digest()
        self._cipher = AESGCM(keys[:32])
        self._folder = derived_folder() / digest / keys[32:48].hex()
        # Its time says when it was last used.
        with suppress(OSError):
            os.utime(self._folder)

    def load(self, name: str) -> bytes | None:
        try:
            sealed = memoryview((self._folder / name).read_bytes())
            return self._cipher.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], name.encode())
        except (OSError, InvalidTag, ValueError):
            return None

    def save(self, name: str, content: bytes) -> None:
        """Where that cannot be done, the work is only done again."""
        try:
            derived_folder().mkdir(mode=0o700, exist_ok=True)
            if len(content) > MOST_BYTES or shutil.disk_usage(derived_folder()).free < LEAST_FREE_BYTES:
                return
            self._folder.mkdir(parents=True, exist_ok=True)
            nonce = os.urandom(NONCE_BYTES)
            with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as draft:
                draft.writelines([nonce, self._cipher.encrypt(nonce, content, name.encode())])
            Path(draft.name).replace(self._folder / name)
        except OSError as error:
            logger.warning("Could not keep what was derived from a stored file: %s", error.strerror)
