from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from tenure_core.uploads import Upload

from .mapping import typed_choices
from .preview import ImportPreview
from .sheet import read_sheet

P = TypeVar("P", bound=ImportPreview[Any])


@dataclass(frozen=True)
class Importer(Generic[P]):
    """One kind of import, for someone who may make it. The page, the API and the command all work through it."""

    usual_headers: Collection[str]
    # Takes the sheet, the choices, and the import's own options by name.
    plan: Callable[..., P]
    carry_out: Callable[[P], object]

    def plan_typed(self, upload: Upload, **options: Any) -> P:
        """From the options of the command, which are also the API's."""
        sheet = read_sheet(upload, self.usual_headers)
        choices = typed_choices(*(options.pop(name, ()) for name in ("map", "value", "leave_out", "first")))
        return self.plan(sheet, choices, **options)
