"""A backup under a passphrase: cryptography's Cobblestone-256 stream, with a key from scrypt.

The passphrase is its own, since the secret key may be lost with the machine.
"""

import io
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from cryptography.cobblestone import Cobblestone256Decryptor, Cobblestone256Encryptor
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from tenure.errors import Refused
from tenure_core.files import CHUNK_BYTES
from tenure_core.storage.stores import scratch_folder

OPENING = b"Tenure backup, encrypted, 1\n"
SALT_BYTES = 16
# The stream's own header commits to its key, so a wrong passphrase can be told from damage further on.
HEADER_BYTES = 56


class Encrypting(io.RawIOBase):
    """What is written to it reaches `target` encrypted. Closing it ends the stream."""

    def __init__(self, target: IO[bytes], passphrase: str) -> None:
        salt = secrets.token_bytes(SALT_BYTES)
        self.target = target
        self.encryptor = Cobblestone256Encryptor(_key(passphrase, salt), OPENING)
        target.write(OPENING + salt)

    def write(self, content: Any) -> int:
        self.target.write(self.encryptor.update(content))
        return len(content)

    def close(self) -> None:
        if not self.closed:
            super().close()
            self.target.write(self.encryptor.finalize())


@contextmanager
def in_the_clear(backup: Path, passphrase: str) -> Iterator[IO[bytes]]:
    """The ZIP file, whether or not it was encrypted."""
    with backup.open("rb") as stream:
        if stream.read(len(OPENING)) != OPENING:
            yield stream
            return
        if not passphrase:
            raise Refused(f"{backup.name} is encrypted. Set TENURE_BACKUP_PASSPHRASE as it was when this was taken.")
        decryptor = _decryptor(passphrase, stream.read(SALT_BYTES), stream.read(HEADER_BYTES))
        if decryptor is None:
            raise Refused(
                f"TENURE_BACKUP_PASSPHRASE is not the one that {backup.name} was taken with. Nothing was restored."
            )
        with tempfile.TemporaryFile(dir=scratch_folder()) as clear:
            try:
                while chunk := stream.read(CHUNK_BYTES):
                    clear.write(decryptor.update(chunk))
                clear.write(decryptor.finalize())
            except InvalidTag:
                raise Refused(f"{backup.name} is damaged or cut off. Nothing was restored.") from None
            yield clear


def _decryptor(passphrase: str, salt: bytes, header: bytes) -> Cobblestone256Decryptor | None:
    # Release 0.1.0 dropped white space around the passphrase, and its backups must still open.
    for spelling in dict.fromkeys([passphrase, passphrase.strip()]):
        decryptor = Cobblestone256Decryptor(_key(spelling, salt), OPENING)
        with suppress(InvalidTag):
            decryptor.update(header)
            return decryptor
    return None


def _key(passphrase: str, salt: bytes) -> bytes:
    return Scrypt(salt, length=32, n=2**17, r=8, p=1).derive(os.fsencode(passphrase))
