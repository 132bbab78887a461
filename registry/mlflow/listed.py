"""The MLflow servers that an administrator has listed in the file that `TENURE_MLFLOW` names."""

from fnmatch import fnmatchcase
from typing import ClassVar

from django.conf import settings
from pydantic import Field

from tenure.settings_file import Listed, Secret, read_sections


class Server(Listed):
    noun: ClassVar[str] = "MLflow server"
    # It is open to a whole team, so it has no such setting.
    models: ClassVar[None] = None  # type: ignore[assignment, misc]

    name: str = Field(max_length=100)
    url: str
    token: Secret | None = None
    username: str = ""
    password: Secret | None = None
    workspace: str = ""
    # A file of certificates to trust, where the organisation issues its own.
    certificates: str = ""
    # The team in which models are looked for and added, and the username of whoever owns those that are added.
    team: str
    owner: str
    # Patterns of the registered names to read.
    names: list[str] = Field(default=["*"], min_length=1)
    # A model's key in Tenure, by its name in MLflow, where the names differ or the model is another team's.
    keys: dict[str, str] = {}
    production_aliases: list[str] = ["production", "prod", "champion"]
    every_minutes: int = Field(default=60, ge=1, le=44_640)
    # MLflow refuses more than 1,000 registered models a page.
    page_size: int = Field(default=500, ge=1, le=1_000)
    seconds: float = Field(default=60, gt=0, le=600)

    def covers(self, name: str) -> bool:
        return name in self.keys or any(fnmatchcase(name, pattern) for pattern in self.names)

    def means_production(self, alias: str) -> bool:
        return alias.casefold() in map(str.casefold, self.production_aliases)


def load_servers() -> dict[str, Server]:
    """Each by its name, and none if there is no file."""
    path = settings.TENURE_MLFLOW
    return {name: Server.from_section(path, name, each) for name, each in read_sections(path, Server.noun).items()}
