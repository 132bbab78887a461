"""What every kind of location declares and does."""

import os
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, SecretStr

from tenure.errors import Refused

State = dict[str, Any]


class Pulled(NamedTuple):
    # The name to show, and to give to `read_table`.
    name: str
    # A private copy in the scratch folder, which the caller deletes.
    path: Path
    # What to store, and pass to the next pull, once this file has been dealt with.
    state: State


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, allow_inf_nan=False)


class FromEnvironment(Settings):
    env: str


Secret = SecretStr | FromEnvironment


class Location(Settings, ABC):
    """Anyone who may see a model may read a refusal, so it never holds an address, a path or a credential."""

    name: str
    kind: str
    description: str = ""
    # The keys of the models that may pull from here.
    models: list[str] = Field(min_length=1)

    @abstractmethod
    def pull(self, state: State, scratch: Path, now: datetime) -> Iterator[Pulled]:
        """What is new since `state`, oldest first. The first pull is given `{}`."""

    def refusal(self, cause: str) -> Refused:
        return Refused(f"The source {self.name} {cause}")

    def reveal(self, secret: Secret) -> str:
        if isinstance(secret, SecretStr):
            value, fault = secret.get_secret_value(), "has an empty credential"
        else:
            value, fault = os.environ.get(secret.env, ""), "needs an environment variable that is not set on the worker"
        if not value:
            raise self.refusal(f"{fault}. Tell an administrator.")
        return value


def new_file(scratch: Path) -> Path:
    """An empty file that only its owner can read. No part of its name comes from outside."""
    descriptor, path = tempfile.mkstemp(dir=scratch, prefix="pulled-")
    os.close(descriptor)
    return Path(path)
