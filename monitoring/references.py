"""A version's reference as the checks read it. What they learn from it is kept on this machine for later jobs."""

import hashlib
import sys
from importlib.metadata import version
from pathlib import Path

import tenure
from tenure.checks.base import Reference
from tenure.checks.catalogue import CHECKS
from tenure_core.derived import Derived

from .models import Baseline, Feed
from .tables import table_of


def _library_version() -> str:
    """By its source, since not every change to what is learned raises a number, and by the plugins' versions."""
    found = hashlib.sha256(repr([sys.version, *map(version, ("numpy", "scipy", "pandas", "pyarrow"))]).encode())
    found.update(repr(CHECKS.packages()).encode())
    for file in sorted(Path(tenure.__file__).parent.rglob("*.py")):
        found.update(file.read_bytes())
    return found.hexdigest()


# Read now, because an upgrade may replace the files under a running worker.
LIBRARY_VERSION = _library_version()


def reference_of(feed: Feed, baseline: Baseline) -> Reference:
    schema = feed.schema
    terms = repr([LIBRARY_VERSION, schema.to_stored_json(), baseline.seed, feed.threshold])
    keeper = Derived(baseline.dataset.table, terms)
    return Reference(table_of([baseline.dataset], schema), baseline.seed, feed.threshold, keeper)
