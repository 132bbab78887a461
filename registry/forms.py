from typing import Any

from registry.models import Version
from tenure_core.forms import RecordForm


class VersionRecordForm(RecordForm):
    """A form whose choices depend on the version that it is about."""

    def __init__(self, *args: Any, version: Version, **kwargs: Any) -> None:
        self.version = version
        super().__init__(*args, **kwargs)
