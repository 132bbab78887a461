"""What Tenure needs to know of a key, to check it at the start and to carry it through a backup."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from tenure_core.hooks import Hook

# By the name that each has in TENURE_HOME, unless a setting places it elsewhere.
Files = Mapping[str, bytes]


class Key(ABC):
    # Its fingerprint is stored under this.
    name: ClassVar[str]
    # What messages call it.
    noun: ClassVar[str]
    file_names: ClassVar[tuple[str, ...]]

    @abstractmethod
    def place(self) -> str:
        """The setting or file that this process takes it from."""

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def create_if_absent(self) -> None: ...

    @abstractmethod
    def fingerprint(self) -> str: ...

    @abstractmethod
    def files(self, is_encrypted: bool) -> Files:
        """For a backup."""

    def complete(self, files: Files) -> None:  # noqa: B027
        """The key is here already. Adds what belongs with it, if that is missing."""

    @abstractmethod
    def fingerprint_in(self, files: Files) -> str | None:
        """None if they do not hold the key."""

    @abstractmethod
    def install(self, files: Files) -> list[str]:
        """Called only where there is no such key. Returns what the administrator should know."""

    @abstractmethod
    def replace(self, files: Files) -> list[str]:
        """The installation's is lost. Makes one unless there is one, and returns what else to tell."""

    def forget_dependants(self) -> list[str]:
        """After `replace`, once the tables are up to date. Returns what people must set up again."""
        return []


KEYS = Hook[Key]()
