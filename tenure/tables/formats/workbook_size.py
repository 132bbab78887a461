"""Sizes up a workbook from its XML, because the reader would set memory aside for all of it before saying a word."""

import re
import zipfile
from collections.abc import Iterator
from functools import reduce
from pathlib import Path

import numpy as np

from tenure.errors import Refused
from tenure.tables import limits
from tenure.tables.raw import check_unpacked

BLOCK_BYTES = 2**20
CELL_COLUMN = re.compile(rb""" r=["']([A-Z]{1,3})\d""")
ROW_NUMBER = re.compile(rb"""row r=["'](\d{1,9})""")
ROW, CELL, TEXT = (re.compile(rb"<(?:\w+:)?%b[ />]" % tag) for tag in (b"row", b"c", b"si"))
TEXT_NUMBER = re.compile(rb""" t=["']s["'][^<]*<(?:\w+:)?v>(\d{1,9})""")


def check_workbook(path: Path, name: str) -> None:
    with zipfile.ZipFile(path) as archive:
        sheets = [part for part in archive.namelist() if "worksheets/" in part]
        lengths = _text_lengths(archive, name)
        cells = 0
        for sheet in sheets:
            cells += _extent(archive, sheet, limits.MAX_SHEET_CELLS - cells)
            if cells > limits.MAX_SHEET_CELLS:
                raise Refused(
                    f"{name} spans at least {cells:,} cells, and the limit is {limits.MAX_SHEET_CELLS:,}. "
                    "Delete any stray cell far from the table, or save it as CSV."
                )
        # A text is stored once, but the reader copies it into every cell that shows it.
        if cells * int(lengths.max()) > limits.MAX_WORKBOOK_UNPACKED_BYTES:
            shown = sum(_text_shown(archive, sheet, lengths) for sheet in sheets)
            check_unpacked(name, shown, limits.MAX_WORKBOOK_UNPACKED_BYTES)


def _blocks(archive: zipfile.ZipFile, part: str, last_tag: bytes = b"<") -> Iterator[bytes]:
    """Each ends just before a `last_tag`, so that nothing that is searched for lies across two."""
    with archive.open(part) as stream:
        rest = b""
        while block := stream.read(BLOCK_BYTES):
            block = rest + block
            cut = at if (at := block.rfind(last_tag)) > 0 else len(block)
            rest = block[cut:]
            yield block[:cut]
        yield rest


def _text_lengths(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """Of the shared texts, with their markup."""
    starts, offset, count = [np.empty(0, np.int64)], 0, 0
    for part in (part for part in archive.namelist() if part.lower().endswith("sharedstrings.xml")):
        for block in _blocks(archive, part):
            starts.append(np.fromiter((offset + found.start() for found in TEXT.finditer(block)), np.int64))
            offset, count = offset + len(block), count + len(starts[-1])
            if count > limits.MAX_WORKBOOK_TEXTS:
                raise Refused(f"{name} has more than {limits.MAX_WORKBOOK_TEXTS:,} different texts. Save it as CSV.")
    return np.diff(np.concatenate([*starts, [offset, offset]]))


def _extent(archive: zipfile.ZipFile, sheet: str, most: int) -> int:
    """Rows times columns, however few are filled. It stops counting once past `most`."""
    last_row = rows = width = run = 0
    for block in _blocks(archive, sheet):
        letters = set(CELL_COLUMN.findall(block))
        width = max([width, *(reduce(lambda number, letter: 26 * number + letter - 64, each, 0) for each in letters)])
        last_row = max([last_row, *map(int, ROW_NUMBER.findall(block))])
        # A row or cell with no address follows the one before it.
        counts = [len(CELL.findall(row)) for row in ROW.split(block)]
        counts[0] += run
        rows, width, run = rows + len(counts) - 1, max(width, *counts), counts[-1]
        if max(last_row, rows) * max(width, 1) > most:
            break
    return max(last_row, rows) * max(width, 1)


def _text_shown(archive: zipfile.ZipFile, sheet: str, lengths: np.ndarray) -> int:
    numbers = (np.fromiter(map(int, TEXT_NUMBER.findall(block)), np.int64) for block in _blocks(archive, sheet, b"</"))
    return sum(int(lengths.take(each, mode="clip").sum()) for each in numbers)
