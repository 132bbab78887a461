"""The keys and the administrator's lists: gathered from wherever the settings say, and put back there."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from django.conf import settings

from tenure.errors import Refused
from tenure_core.operations.keys import KEYS, Files, Key

LISTS = {
    "sources.toml": "TENURE_SOURCES",
    "endpoints.toml": "TENURE_ENDPOINTS",
    "webhooks.toml": "TENURE_WEBHOOKS",
    "mlflow.toml": "TENURE_MLFLOW",
}
# Whatever else the administrator keeps in TENURE_HOME, such as certificates that a list names.
OTHER_FILES = ("*.pem", "*.toml")


@dataclass
class PutBack:
    notes: list[str] = field(default_factory=list)
    # Those that neither the backup nor this machine had.
    replaced: list[Key] = field(default_factory=list)


def gather(is_encrypted: bool) -> tuple[Files, list[str]]:
    """The files, and why any could not be read."""
    paths = {file.name: file for pattern in OTHER_FILES for file in Path(settings.TENURE_HOME).glob(pattern)}
    paths |= {name: place_of(name) for name in LISTS}
    found = {}
    problems = []
    for name, path in sorted(paths.items()):
        try:
            found[name] = path.read_bytes()
        except FileNotFoundError:
            continue
        except OSError as error:
            problems.append(f"{path} is not in the backup: {error.strerror}.")
    for key in KEYS:
        found |= key.files(is_encrypted)
    return found, problems


def is_public(name: str, content: bytes) -> bool:
    return name.endswith(".pem") and b"BEGIN CERTIFICATE" in content and b"PRIVATE KEY" not in content


def place_of(name: str) -> Path:
    return Path(getattr(settings, LISTS[name])) if name in LISTS else Path(settings.TENURE_HOME) / name


def put_back(files: Files, fingerprints: Mapping[str, str]) -> PutBack:
    """`fingerprints` are those of the installation that was backed up. Afterwards every key exists."""
    keys = list(KEYS)
    wanted = [key for key in keys if not _is_here(key, files, fingerprints)]
    saved = [key for key in wanted if key.fingerprint_in(files) == fingerprints[key.name]]
    for key in saved:
        if key.exists():
            raise Refused(
                f"{key.place()} holds another key than the backup’s. Restore without it. "
                "To replace a key, run `tenure accept-keys` afterwards."
            )
    done = PutBack()
    for name in sorted(files.keys() - {name for key in keys for name in key.file_names}):
        done.notes += _put(name, files[name])
    for key in wanted:
        # A setting may name one of the files that were just put back.
        if _is_here(key, files, fingerprints):
            continue
        if key in saved:
            done.notes += key.install(files)
        else:
            successor = f"the one in {key.place()} takes its place" if key.exists() else "a new one was made"
            done.notes += [f"The {key.noun} is missing from the backup, so {successor}.", *key.replace(files)]
            done.replaced.append(key)
    return done


def _is_here(key: Key, files: Files, fingerprints: Mapping[str, str]) -> bool:
    if not key.exists():
        return False
    key.complete(files)
    return key.fingerprint() == fingerprints[key.name]


def _put(name: str, content: bytes) -> list[str]:
    """What is there already stays: a rehearsal may well have lists of its own."""
    place = place_of(name)
    try:
        if not place.exists():
            place.parent.mkdir(parents=True, exist_ok=True)
            place.write_bytes(content)
        if place.read_bytes() == content:
            return []
        cause = "differs from the backup’s, and was left as it is"
    except OSError as error:
        cause = f"cannot be written ({error.strerror})"
    beside = Path(settings.TENURE_HOME) / f"{name}.from-backup"
    beside.write_bytes(content)
    return [f"{place} {cause}. The backup’s is in {beside}."]
