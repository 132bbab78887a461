"""Which format a file is in."""

from pathlib import Path, PurePosixPath

FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt"), "delimited"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls"), "workbook"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".feather", ".arrow", ".arrows", ".ipc"), "arrow"),
    ".orc": "orc",
    **dict.fromkeys((".jsonl", ".ndjson"), "json_lines"),
    ".json": "json",
}
COMPRESSED_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd", ".lz4")
SUFFIXES = (*FORMATS, *COMPRESSED_SUFFIXES, ".zip")

# Each with the bytes that it begins with.
COMPRESSIONS = {"gzip": b"\x1f\x8b", "bz2": b"BZh", "xz": b"\xfd7zXZ", "zstd": b"(\xb5/\xfd", "lz4": b'\x04"M\x18'}
SIGNATURES = {"parquet": b"PAR1", "arrow": b"ARROW1", "orc": b"ORC", "zip": b"PK", **COMPRESSIONS}


def format_of(path: Path, name: str) -> str | None:
    """A format, a compression or "zip". Only a format is taken from the name: x.parquet.gzip is often plain Parquet."""
    suffixes = PurePosixPath(name.lower()).suffixes or [""]
    if suffixes[-1] in FORMATS:
        return FORMATS[suffixes[-1]]
    with path.open("rb") as file:
        opening = file.read(8)
    if found := next((kind for kind, signature in SIGNATURES.items() if opening.startswith(signature)), None):
        return found
    # A browser may unpack what it downloads, and keep the name.
    return FORMATS.get(suffixes[-2]) if len(suffixes) > 1 and suffixes[-1] in COMPRESSED_SUFFIXES else None


def is_named_as_table(name: str) -> bool:
    return _last_suffix(name) in (*FORMATS, ".zip")


def may_be_table(name: str) -> bool:
    """Also if the name does not say, as with 000000_0 and scores.2026-02-01."""
    return is_named_as_table(name) or not _last_suffix(name)[1:].isalpha()


def _last_suffix(name: str) -> str:
    """The last but for a compression's."""
    path = PurePosixPath(name.lower())
    return (path.with_suffix("") if path.suffix in COMPRESSED_SUFFIXES else path).suffix
