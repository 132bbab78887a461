"""The installations that releases stored. Every later release must open each whole, so none is ever replaced."""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path

from tests.support.installation import Installation
from tests.support.servers import HOST

FOLDER = Path(__file__).parents[1] / "journeys" / "stored"
# Made-up names in the model `sepsis-alert`. Release 0.1.0 struck the second out of its finding.
PATIENT = "Zelda O'Quill"
STRUCK_PATIENT = "Barnaby Vex"
# The project holds no private key, so the installation gets a new one, as after `tenure accept-keys`.
LOAD_WITHOUT_UPGRADING = """
import sys
from pathlib import Path
from tenure_site.cli.startup import load_django
from tenure_site.home import create_home

create_home()
load_django()
from tenure_core.backups.reading import verified
from tenure_core.backups.restoring import restore
from tenure_core.operations.hold import resume_outward_work

with verified(Path(sys.argv[1])) as backup:
    restore(backup)
resume_outward_work()
"""


@dataclass(frozen=True)
class Stored:
    name: str

    @property
    def backup(self) -> Path:
        return FOLDER / f"{self.name}.zip"

    @property
    def notes(self) -> dict:
        """What was kept beside it: `certificate`, `checkpoints`, and the digests of `dossiers` by model."""
        file = self.backup.with_suffix(".json")
        return json.loads(file.read_text()) if file.exists() else {"checkpoints": [], "dossiers": {}}

    @property
    def checkpoints(self) -> list[str]:
        """Oldest first."""
        last = json.loads(self.member("manifest.json"))["checkpoint"]
        return list(dict.fromkeys([*self.notes["checkpoints"], last]))

    def member(self, name: str) -> bytes:
        with zipfile.ZipFile(self.backup) as archive:
            return archive.read(name)

    def rows(self, table: str) -> list[dict]:
        """As the release wrote them. `table` is such as `registry.finding`."""
        columns, *rows = map(json.loads, self.member(f"tables/{table}.jsonl").splitlines())
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def dossier(self, key: str) -> bytes:
        return self.member(f"files/{self.notes['dossiers'][key]}")

    def as_released(self, folder: Path, postgres=None, **environment) -> Installation:
        """In the release's own schema, on SQLite unless given the `postgres` fixture. It has yet to be migrated."""
        tenure = empty_installation(folder, postgres, **environment)
        tenure.script(LOAD_WITHOUT_UPGRADING, self.backup)
        return tenure

    def upgraded(self, folder: Path, postgres=None, **environment) -> Installation:
        tenure = self.as_released(folder, postgres, **environment)
        tenure.run("manage", "migrate")
        return tenure

    def restored(self, folder: Path, postgres=None, **environment) -> Installation:
        tenure = empty_installation(folder, postgres, **environment)
        tenure.run("restore", self.backup)
        return tenure


def empty_installation(folder: Path, postgres=None, **environment) -> Installation:
    """With the secret key that the stored ones had."""
    database = {"DATABASE_URL": postgres.new_database()} if postgres else {}
    return Installation(folder, **{"TENURE_SECRET_KEY": "stored", "no_proxy": HOST} | database | environment)


STORED = [Stored(file.stem) for file in sorted(FOLDER.glob("*.zip"))]
SMALL = Stored("0.1.0")
FULL = Stored("0.1.0-full")
