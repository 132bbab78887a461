"""A Model whose file is loaded, scored and refitted in a subprocess. Nothing that comes back from it is trusted."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import BaseModel

from tenure.errors import Refused
from tenure.formats import one_line
from tenure.models import wire
from tenure.models.base import Declined, Model
from tenure.models.child import OUT_OF_MEMORY
from tenure.models.classes import checked, no_predictions
from tenure.models.frames import only
from tenure.models.loading import Format, Limits, vet_model_file
from tenure.schema import Schema
from tenure.tables.limits import size_in_words

BATCH_ROWS = 20_000
# One time-out should not spoil the other diagnostics, but a model that keeps crashing is given up.
MOST_STARTS = 3
LONGEST_TEXT = 1_000
PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from tenure.models.child import serve; serve()"
# The whole environment. Nothing is inherited.
ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "MALLOC_ARENA_MAX"), "1"),
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "JOBLIB_MULTIPROCESSING": "0",
    "ORT_DISABLE_TELEMETRY": "1",
}


class Reply(BaseModel):
    refused: str | None = None
    inputs: list[str] = []
    assumptions: list[str] = []
    not_refittable: str | None = None
    warnings: list[str] = []
    parameters: dict[str, float] = {}
    # How many models it has in memory.
    held: int = 0


class Process:
    """Started on first use, and again after a crash."""

    def __init__(self, file: IO[bytes], file_format: Format, name: str, schema: Schema, limits: Limits) -> None:
        self.file, self.format, self.name, self.schema, self.limits = file, file_format, name, schema, limits
        self.child: subprocess.Popen[bytes] | None = None
        self.starts = 0
        self.handles = count(1)
        # Refitted copies that nobody holds any more. The next request frees them.
        self.unwanted: list[int] = []
        self._loaded = Reply()
        self._given_up: str | None = None
        self._folder = tempfile.TemporaryDirectory(prefix="tenure-model-")

    def loaded(self) -> Reply:
        if self._given_up:
            raise Refused(self._given_up)
        if self.child is None:
            try:
                self._start()
            except Refused as refusal:
                self._stop()
                self._given_up = f"{self.name} could not be loaded. {refusal}"
                raise Refused(self._given_up) from None
        return self._loaded

    def ask(self, do: str, body: bytes = b"", most_bytes: int = 0, **request: Any) -> tuple[Reply, bytes]:
        child = self.child
        assert child and child.stdin and child.stdout
        forget = [self.unwanted.pop() for _ in range(len(self.unwanted))]
        late = threading.Event()

        def time_out() -> None:
            late.set()
            _kill(child)

        timer = threading.Timer(self.limits.seconds, time_out)
        timer.start()
        try:
            wire.send(child.stdin, request | {"do": do, "forget": forget, "seconds": self.limits.seconds}, body)
            header, content = wire.receive(child.stdout, most_bytes)
            reply = Reply.model_validate_json(header)
        except (EOFError, OSError, ValueError):
            cause = self._cause(self._stop(), late.is_set())
            self._given_up = cause if self.starts >= MOST_STARTS else None
            raise Refused(cause) from None
        except BaseException:
            self._stop()
            raise
        finally:
            timer.cancel()
        if reply.refused is not None:
            raise Declined(_tamed(reply.refused))
        return reply, content

    def close(self) -> None:
        self._given_up = f"{self.name} has been closed."
        self._stop()
        self._folder.cleanup()

    def _start(self) -> None:
        self.starts += 1
        paths = [*(entry for entry in sys.path if Path(entry).is_absolute()), str(Path(__file__).parents[2])]
        self.child = subprocess.Popen(
            [sys.executable, "-I", "-B", "-c", PROGRAM, *paths],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=self._folder.name,
            env=ENVIRONMENT,
            pass_fds=[self.file.fileno()],
            start_new_session=True,
        )
        self._loaded, _ = self.ask(
            "load",
            file=self.file.fileno(),
            format=self.format,
            schema=self.schema.model_dump(mode="json"),
            memory_bytes=self.limits.memory_bytes,
        )

    def _stop(self) -> int:
        child, self.child = self.child, None
        if child is None:
            return 0
        _kill(child)
        for pipe in filter(None, (child.stdin, child.stdout)):
            with suppress(OSError):
                pipe.close()
        return child.wait()

    def _cause(self, status: int, late: bool) -> str:
        memory = size_in_words(self.limits.memory_bytes)
        if late:
            return f"The model took longer than the limit of {self.limits.seconds:g} seconds, and was stopped."
        if status == OUT_OF_MEMORY:
            return f"The model needed more memory than the limit of {memory}, and was stopped."
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return f"The model's process crashed ({how}). The file may be damaged, or need more memory than {memory}."


class Isolated(Model):
    def __init__(self, process: Process, handle: int = 0, warnings: Sequence[str] = ()) -> None:
        self.process, self.warnings = process, warnings
        self._handle, self._start = handle, process.starts
        if handle:
            weakref.finalize(self, process.unwanted.append, handle)

    @property
    def inputs(self) -> Sequence[str]:  # type: ignore[override]
        names = {column.name for column in self.process.schema.columns}
        return [name for name in self.process.loaded().inputs if name in names]

    @property
    def assumptions(self) -> Sequence[str]:  # type: ignore[override]
        return [_tamed(text) for text in self.process.loaded().assumptions]

    @property
    def not_refittable(self) -> str | None:  # type: ignore[override]
        """None for a broken skops file, so that its fault shows as an error and not as a diagnostic left out."""
        if self.process.format == "onnx":
            return Model.not_refittable
        with suppress(Refused):
            return _tamed(self.process.loaded().not_refittable or "") or None
        return None

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        rows, nothing = only(rows, self.inputs), no_predictions(self.process.schema)
        self._check_held()
        batches = [nothing]
        for first in range(0, len(rows), BATCH_ROWS):
            batch = rows.iloc[first : first + BATCH_ROWS]
            shape = (len(batch), *nothing.shape[1:])
            size = 8 * int(np.prod(shape))
            _, content = self.process.ask("predict", _arrow(batch), size, model=self._handle)
            if len(content) != size:
                raise Refused("The model did not give a prediction for each row.")
            batches.append(np.frombuffer(content).reshape(shape))
        return checked(np.concatenate(batches), len(rows), self.process.schema)

    def refit(self, rows: pd.DataFrame, outcomes: np.ndarray, seed: int) -> "Isolated":
        body = np.asarray(outcomes, float).tobytes() + _arrow(only(rows, self.inputs))
        handle = next(self.process.handles)
        reply, _ = self.process.ask("refit", body, rows=len(outcomes), seed=int(seed), copy=handle)
        return Isolated(self.process, handle, [_tamed(text) for text in reply.warnings])

    def parameters(self) -> Mapping[str, float]:
        self._check_held()
        return self.process.ask("parameters", model=self._handle)[0].parameters

    def _check_held(self) -> None:
        self.process.loaded()
        if self._handle and self._start != self.process.starts:
            raise Refused("A refitted copy of the model was lost when the model's process stopped.")


def _kill(child: "subprocess.Popen[bytes]") -> None:
    # Until it has been waited for, its number cannot pass to another process.
    if child.returncode is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)


def _arrow(rows: pd.DataFrame) -> bytes:
    table = pa.table({name: pa.array(rows[name], from_pandas=True) for name in rows.columns})
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table)
    return sink.getvalue().to_pybytes()


def _tamed(text: str) -> str:
    return one_line(text[:LONGEST_TEXT])


@contextmanager
def open_model(
    path: Path | str, schema: Schema, name: str | None = None, limits: Limits | None = None
) -> Iterator[Model]:
    """Vet the file now, and load it when it is first used. Its process ends with the block."""
    name = name or Path(path).name
    file_format = vet_model_file(path, name)
    with (
        Path(path).open("rb") as file,
        closing(Process(file, file_format, name, schema, limits or Limits())) as process,
    ):
        yield Isolated(process)
