from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class IncludeLibrary(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """The library is beside this folder in a checkout, and inside it in a source archive."""
        root = Path(self.root)
        library = root / "tenure" if (root / "tenure").is_dir() else root.parent / "tenure"
        build_data["force_include"][str(library)] = "tenure"
