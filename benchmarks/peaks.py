"""A process's peak memory. Unlike that of `getrusage`, it does not start from its parent's."""

from pathlib import Path


def peak_megabytes_of(process: str) -> float:
    """By its id, or "self"."""
    kibibytes = Path("/proc", process, "status").read_text().partition("VmHWM:")[2].split()[0]
    return int(kibibytes) * 1024 / 1e6
