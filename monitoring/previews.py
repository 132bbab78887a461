"""What the columns page reads from a reference. Each answer is kept on this machine, for the page's next view."""

import pickle
from collections.abc import Callable
from typing import TypeVar

from tenure.errors import Refused
from tenure.evaluation.readings import inferred_scale
from tenure.schema import Schema
from tenure.sealing.chain import sha256
from tenure.succession import guess_after
from tenure.tables import Preview, preview, read_table, settle_schema
from tenure.tables.formats import open_source
from tenure.tables.kinds import sample
from tenure.tables.levels import read_levels
from tenure.tables.outcomes import classes_of
from tenure_core import files
from tenure_core.derived import Derived
from tenure_core.uploads import Upload

from .references import LIBRARY_VERSION

T = TypeVar("T")


class ReferenceFile:
    def __init__(self, upload: Upload) -> None:
        """Refused if it cannot be read as a table."""
        if not upload.path.exists():
            raise Refused(f"{upload.name} does not exist.")
        self._path = upload.path
        self._name = upload.name
        self._derived = Derived(files.digest_of(upload.path), repr([LIBRARY_VERSION, upload.name]))
        self.preview: Preview = self._kept(lambda: preview(self._path, self._name), "preview")

    def guess_after(self, before: Schema) -> Schema:
        return self._kept(lambda: guess_after(before, self.preview, self._path, self._name), "guess", before)

    def values_of(self, column: str, most: int) -> list[str]:
        """The classes in a column, or none if there are more than `most`."""

        def read() -> list[str]:
            cells = open_source(self._path, self._name).cells(column)
            values = classes_of(read_levels(cells)) if sample(cells).distinct <= 2 * most else []
            return values if len(values) <= most else []

        return self._kept(read, "values", column, most)

    def settled(self, schema: Schema) -> Schema:
        return self._kept(lambda: settle_schema(self._path, schema, self._name), "settled", schema)

    def inferred_scale(self, schema: Schema) -> list[str]:
        outputs = schema.having("prediction", "class_probability", "target", "duration", "weight")
        scored = schema.changed(columns=outputs)
        return self._kept(lambda: list(inferred_scale(read_table(self._path, scored, self._name))), "scale", scored)

    def _kept(self, work: Callable[[], T], *terms: object) -> T:
        """A refusal is an answer too, and as slow to reach."""
        name = sha256(repr(terms))
        answer: T | Refused
        if content := self._derived.load(name):
            answer = pickle.loads(content)
        else:
            try:
                answer = work()
            except Refused as refusal:
                answer = Refused(str(refusal))
            self._derived.save(name, pickle.dumps(answer))
        if isinstance(answer, Refused):
            raise answer
        return answer
