"""Where the shared data and tools are. Importing this makes the tools importable."""

import sys
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
if not SHARED.is_dir():
    sys.exit(f"The benchmarks need the shared data and tools in {SHARED}.")
sys.path.insert(0, str(SHARED / "tools"))
