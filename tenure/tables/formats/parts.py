"""A table that lies in several files, as Spark, Hive, DuckDB and Arrow write one, in a folder or a zip."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import pyarrow as pa

from tenure.errors import Refused
from tenure.formats import quoted_list
from tenure.tables import limits
from tenure.tables.formats.suffixes import is_named_as_table, may_be_table
from tenure.tables.raw import Raw, tidy_header

JOB = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")
PART = re.compile(rf"(part[-._]?([a-z]-)?\d+|data_\d+|\d{{6}}_\d+|0\d{{3}}_part_\d+|0{{4}}\d{{4}}|{JOB.pattern})(\b|_)")
PARTITION = re.compile(r"([^=]+)=(.*)")
NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# Editors, rsync, Spark and Hadoop give such names to their notes, and to what they have not finished.
HIDDEN_PREFIXES = (".", "_", "~")
UNFINISHED_FOLDERS = ("_temporary", "__magic", ".spark-staging", ".hive-staging")
# These tables keep the files of deleted rows, and only their log says which are current.
LOGS = re.compile(r"(.*?/|)(_delta_log/|\.hoodie/|metadata/.*\.metadata\.json$)")
IS_LOGGED = "is a Delta, Iceberg or Hudi table, whose files may hold deleted rows. Export it first."
NOTES = re.compile(r"read ?me|licen[cs]e|manifest", re.IGNORECASE)


def is_hidden(name: str) -> bool:
    return any(step.startswith(HIDDEN_PREFIXES) and not PARTITION.match(step) for step in PurePosixPath(name).parts)


def is_being_written(names: Collection[str]) -> bool:
    steps = {step for name in names for step in name.split("/")}
    # Databricks marks the start and the end of each write.
    started = (step.replace("_started_", "_committed_") for step in steps if step.startswith("_started_"))
    return any(step.startswith(UNFINISHED_FOLDERS) for step in steps) or not steps.issuperset(started)


def logged_tables(names: Iterable[str]) -> list[str]:
    """The folders that have such a log, each as the start of its files' names."""
    return sorted({found[1] for found in map(LOGS.match, names) if found})


def files_in(folder: Path) -> dict[str, int]:
    """The size of each, by its name from the folder. A subfolder's name ends in a slash."""

    def fail(error: OSError) -> None:
        raise error

    sizes = {}
    for parent, subfolders, names in os.walk(folder, onerror=fail):
        within = Path(parent).relative_to(folder)
        sizes.update({f"{(within / name).as_posix()}/": 0 for name in subfolders})
        sizes.update({(within / name).as_posix(): Path(parent, name).stat().st_size for name in names})
        subfolders[:] = [name for name in subfolders if not is_hidden(name)]
    return sizes


def table_parts(sizes: Mapping[str, int], name: str) -> list[str]:
    """Those of the files in a folder or zip that make up its one table, in the order of their names."""
    if is_being_written(sizes):
        raise Refused(f"{name} is still being written, or its job failed. Try again when the job has finished.")
    if logged_tables(sizes):
        raise Refused(f"{name} {IS_LOGGED}")
    parts = [each for each in in_order(sizes) if sizes[each] and may_be_table(each) and not is_hidden(each)]
    parts = [each for each in parts if not NOTES.match(PurePosixPath(each).name)] or parts
    parts = [each for each in parts if is_named_as_table(each) or is_part(each)] or parts
    if not parts:
        raise Refused(f"{name} holds no table that Tenure reads.")
    if len(parts) > limits.MAX_PARTS:
        raise Refused(f"{name} has {len(parts):,} parts, and the limit is {limits.MAX_PARTS:,}.")
    if len({_without_numbers(each) for each in parts}) > 1 and not all(map(is_part, parts)):
        raise Refused(f"{name} holds several tables: {quoted_list(parts)}. Give one at a time.")
    if len({_table_of(each) for each in parts}) > 1:
        folders = sorted({f"{_table_of(each)}/" for each in parts})
        raise Refused(f"{name} holds tables in several folders: {quoted_list(folders)}. Give one at a time.")
    return parts


def is_part(name: str) -> bool:
    """Whether a program named it as one of several."""
    return bool(PART.match(PurePosixPath(name).name))


def in_order(names: Iterable[str]) -> list[str]:
    """With part-2 before part-10."""
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))


def with_partitions(raw: Raw, name: str) -> Raw:
    """A folder called region=North gives the column region, unless the file has one."""
    found = filter(None, map(PARTITION.fullmatch, PurePosixPath(name).parts[:-1]))
    values = {tidy_header(unquote(match[1])): unquote(match[2]) for match in found}
    values = {header: value for header, value in values.items() if not raw.matching([header])}
    if not values:
        return raw

    def cells(header: str) -> pa.ChunkedArray:
        if header not in values:
            return raw.cells(header)
        value = None if values[header] == NULL_PARTITION else values[header]
        return pa.chunked_array([pa.repeat(pa.scalar(value, pa.string()), raw.rows)])

    return replace(raw, headers=[*raw.headers, *values], cells=cells)


def _without_numbers(name: str) -> str:
    return re.sub(r"\d+", "", JOB.sub("", PurePosixPath(name).name))


def _table_of(name: str) -> str:
    """Its folder, but for partitions and numbers."""
    return "/".join(step for step in PurePosixPath(name).parts[:-1] if not (PARTITION.match(step) or step.isdigit()))
