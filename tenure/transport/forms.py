"""A form with one file, read from disk as it is sent, so that a file of any size takes little memory."""

import secrets
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from urllib3.fields import RequestField

from tenure.errors import Refused
from tenure.roles import as_texts

CHUNK_BYTES = 2**20
PROGRESS_FROM_BYTES = 8 * 2**20


class Form:
    """Each pass over it starts again, so a request can be retried. `progress` None shows a bar for a large file."""

    def __init__(self, fields: Mapping[str, Any], path: Path, progress: bool | None = None) -> None:
        if not path.is_file():
            raise Refused(f"{path} is not a file.")
        self.path, self.size = path, path.stat().st_size
        self.shows_progress = self.size >= PROGRESS_FROM_BYTES if progress is None else progress
        self.boundary = secrets.token_hex(16)
        self.content_type = f"multipart/form-data; boundary={self.boundary}"
        texts = [self._opening(name) + f"{each}\r\n" for name, value in fields.items() for each in as_texts(value)]
        self.head = "".join([*texts, self._opening("file", path.name)]).encode(errors="replace")
        self.tail = f"\r\n--{self.boundary}--\r\n".encode()

    def __len__(self) -> int:
        return len(self.head) + self.size + len(self.tail)

    def __iter__(self) -> Iterator[bytes]:
        yield self.head
        with self.path.open("rb") as file, self._bar() as bar:
            for start in range(0, self.size, CHUNK_BYTES):
                yield (chunk := file.read(min(CHUNK_BYTES, self.size - start)))
                bar.update(len(chunk))
        if self.path.stat().st_size != self.size:
            raise Refused(f"{self.path} changed while it was being sent. Send it once it is complete.")
        yield self.tail

    def _opening(self, name: str, file_name: str | None = None) -> str:
        part = RequestField(name, b"", file_name)
        part.make_multipart()
        return f"--{self.boundary}\r\n{part.render_headers()}"

    def _bar(self) -> Any:
        from tqdm.auto import tqdm

        # A pipeline's log should not get ten lines a second.
        is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
        look: dict[str, Any] = {"desc": self.path.name, "unit": "B", "unit_scale": True}
        return tqdm(total=self.size, disable=not self.shows_progress, mininterval=0.1 if is_watched else 10, **look)
