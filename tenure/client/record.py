"""A version's training record, read from the fitted model and from the process that fitted it."""

import inspect
import platform
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

# Recorded once they are imported, since a wrapper can hide them.
FRAMEWORKS = ("catboost", "jax", "keras", "lightgbm", "onnxruntime", "statsmodels", "tensorflow", "torch", "xgboost")
SEEDS = ("random_state", "random_seed", "seed")
SECRET_WORDS = re.compile(
    r"\b(pass(word|wd|phrase)|pwd|secret|credentials?|authorization|(api|access|private) ?key|token$)\b"
)
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
PASSWORD_IN_ADDRESS = re.compile(r"(://[^/\s:@]*:)[^/\s@]+@")
WITHHELD = "(withheld)"
LONGEST_VALUE = 200


def training_record(model: Any = None) -> dict[str, str]:
    """Fields of a version. The same model, code and environment always give the same text."""
    record = {"code_revision": code_revision(), "environment": environment(model)}
    if model is not None:
        *preparing, (_, last) = getattr(model, "steps", None) or [("", model)]
        record |= {
            "architecture": architecture(last),
            "settings": "\n".join(f"{name} = {text}" for name, text in _chosen(last).items() if name not in SEEDS),
            "preprocessing": "\n".join(f"{name}: {_written(step)}" for name, step in preparing),
            "seeds": "\n".join(f"{name} = {_written(value)}" for name, value in _seeds(model).items()),
        }
    return {name: text for name, text in record.items() if text}


def architecture(model: Any) -> str:
    if steps := getattr(model, "steps", None):
        return architecture(steps[-1][1])
    library = type(model).__module__.partition(".")[0]
    return type(model).__name__ + ("" if library == "__main__" else f" ({library})")


def environment(model: Any = None) -> str:
    """Python, the model's libraries, and whatever those require."""
    modules = {"numpy", "pandas", *(name for name in FRAMEWORKS if name in sys.modules)}
    modules |= {type(part).__module__.partition(".")[0] for part in _parts(model)}
    wanted = [name for module in modules for name in _distributions().get(module, ())]
    found: dict[str, str] = {}
    while wanted:
        name = re.sub(r"[-_.]+", "-", wanted.pop()).lower()
        if name not in found:
            with suppress(metadata.PackageNotFoundError):
                found[name] = metadata.version(name)
                needs = (need for need in metadata.requires(name) or () if "extra" not in need.partition(";")[2])
                wanted += [re.split(r"[^\w.-]", need)[0] for need in needs]
    python = f"Python {platform.python_version()} on {platform.system()} {platform.machine()}"
    return "\n".join([python, *(f"{name}=={version}" for name, version in sorted(found.items()))])


def code_revision() -> str:
    """Of the repository that holds the running script, or the working folder in a notebook."""
    script = Path(getattr(sys.modules["__main__"], "__file__", None) or "notebook").absolute()
    for folder in (Path.cwd(),) if "site-packages" in script.parts else (script.parent, Path.cwd()):
        if commit := _git(folder, "rev-parse", "--verify", "--quiet", "HEAD"):
            # A CI job's remote often carries its token.
            remote = re.sub(r"(?<=//)[^/]*@|\?.*", "", _git(folder, "remote", "get-url", "origin"))
            is_changed = _git(folder, "status", "--porcelain", "--untracked-files=no")
            return f"{remote} {commit}".strip() + (", with uncommitted changes" if is_changed else "")
    return ""


def _git(folder: Path, *arguments: str) -> str:
    with suppress(OSError, subprocess.SubprocessError):
        command = ["git", "--no-optional-locks", *arguments]
        return subprocess.run(
            command, cwd=folder, capture_output=True, text=True, timeout=20, check=True
        ).stdout.strip()
    return ""


@cache
def _distributions() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()


def _parameters(model: Any, deep: bool = False) -> dict[str, Any]:
    if hasattr(model, "get_params") and not isinstance(model, type):
        return model.get_params(deep=deep)
    # LightGBM's native booster.
    return dict(model.params) if isinstance(getattr(model, "params", None), dict) else {}


def _parts(model: Any) -> Iterator[Any]:
    if model is not None:
        yield from (model, *_parameters(model, deep=True).values(), *getattr(model, "__dict__", {}).values())


def _seeds(model: Any) -> dict[str, Any]:
    parameters = _parameters(model, deep=True)
    return {name: value for name, value in parameters.items() if name.rpartition("__")[2] in SEEDS}


def _chosen(model: Any) -> dict[str, str]:
    """The parameters that differ from their defaults."""
    defaults: dict[str, Any] = {}
    for kind in reversed(type(model).__mro__):
        with suppress(TypeError, ValueError):
            defaults |= {name: each.default for name, each in inspect.signature(kind).parameters.items()}
    return {
        name: without_secrets(name, _written(value))
        for name, value in sorted(_parameters(model).items())
        if _written(value) != _written(defaults.get(name))
    }


def without_secrets(name: str, text: str) -> str:
    """A setting's value, as the ledger may keep it for ever."""
    is_secret = SECRET_WORDS.search(" ".join(WORD.findall(name)).lower())
    return WITHHELD if is_secret else PASSWORD_IN_ADDRESS.sub(rf"\1{WITHHELD}@", text)


def _written(value: Any) -> str:
    """As `repr` would, but whole, on one line, and without the addresses that differ from run to run."""
    if hasattr(value, "get_params") and not isinstance(value, type):
        given = [f"{name}={text}" for name, text in _chosen(value).items() if name not in SEEDS]
        return f"{type(value).__name__}({', '.join(given)})"
    if isinstance(value, Mapping):
        pairs = (f"{key!r}: {without_secrets(str(key), _written(each))}" for key, each in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_written, value))}]"
    text = " ".join(re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value)).split())
    return text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]}…"
