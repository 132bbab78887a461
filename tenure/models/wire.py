"""Messages between Tenure and a model's process: a JSON header and a body of plain bytes. Never a pickle."""

import json
import struct
from typing import IO, Any

SIZES = struct.Struct("<QQ")
MAX_HEADER_BYTES = 32 * 2**20


def send(pipe: IO[bytes], header: dict[str, Any], body: bytes = b"") -> None:
    text = json.dumps(header).encode()
    pipe.write(SIZES.pack(len(text), len(body)) + text)
    pipe.write(body)
    pipe.flush()


def receive(pipe: IO[bytes], most_bytes: float) -> tuple[bytes, bytes]:
    """The header, still as JSON, and the body. Raises EOFError if the other side has gone."""
    header_size, body_size = SIZES.unpack(_exactly(pipe, SIZES.size))
    if header_size > MAX_HEADER_BYTES or body_size > most_bytes:
        raise ValueError("The message is too long.")
    return _exactly(pipe, header_size), _exactly(pipe, body_size)


def _exactly(pipe: IO[bytes], size: int) -> bytes:
    if len(data := pipe.read(size)) < size:
        raise EOFError
    return data
