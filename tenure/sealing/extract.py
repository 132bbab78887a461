"""Some models' histories, with the proof that they are all that a checkpoint holds of those models.

It is JSON Lines, which docs/ledger.md sets out: a heading, then for each model one line and its entries.
"""

import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from .chain import (
    ATTESTATION_TYPE,
    CHECKPOINT_TYPE,
    extend_strand,
    frame_of,
    head_digest,
    link_digest,
    root_from,
    sha256,
)

EXTRACT_NAME = "ledger-extract.jsonl"
EVIDENCE_NAME = "evidence.json"
FIRST_FORMAT = "tenure-ledger-extract/1"
FORMAT = "tenure-ledger-extract/2"
# Who else has asked for a dossier is not the reader's to know.
LEFT_OUT_OF_A_MODEL = {"audits.dossier"}
# Their entries may hold words that were since edited out of a finding.
REWORDABLE = {"registry.finding", "registry.findingnote", "registry.riskacceptance", "audits.raised"}
Line = dict[str, Any]


class BrokenChain(ValueError):
    pass


@dataclass
class Extract:
    checkpoint: str
    # False for an inventory, which holds only some kinds of record, and for the first format, which cannot show it.
    is_whole_history: bool = False
    # The moment up to which it shows entries, if that is not the checkpoint.
    as_of: datetime | None = None
    models: list[int] = field(default_factory=list)
    shown: set[int] = field(default_factory=set)
    # Shown without their words, or only by their digest.
    withheld: int = 0
    later: int = 0
    struck: int = 0
    # When an upgrade vouched for the entries that were written before it.
    attested_at: datetime | None = None


def write_extract(lines: Iterable[Line]) -> bytes:
    written = io.BytesIO()
    written.writelines(f"{json.dumps(line)}\n".encode() for line in lines)
    return written.getvalue()


def check_extract(content: bytes) -> Extract:
    """Raises BrokenChain unless it leads to its checkpoint, with nothing left out that it does not own up to."""
    try:
        lines = map(json.loads, io.BytesIO(content))
        heading = next(lines)
        if heading["format"] == FIRST_FORMAT:
            return _follow_first_format(heading, lines)
        if heading["format"] == FORMAT:
            return _follow(heading, lines)
        raise BrokenChain("The ledger extract is in a format that this version of Tenure does not know.")
    except BrokenChain:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, StopIteration):
        raise BrokenChain("The ledger extract cannot be read.") from None


def _follow(heading: Line, lines: Iterator[Line]) -> Extract:
    end = heading["entry"]
    content = json.loads(end["body"])
    digest = link_digest(end["sequence"], end["previous"], sha256(end["body"]), content)
    _require(content["record_type"] == CHECKPOINT_TYPE and f"{end['sequence']}:{digest}" == heading["checkpoint"])
    as_of = heading["as_of"] and datetime.fromisoformat(heading["as_of"])
    found = Extract(heading["checkpoint"], heading["scope"] == "model", as_of)
    for opening, entries in _by_model(lines):
        model = opening["model"]
        strands = _History(found, model).follow(entries)
        left_out = opening["left_out"]
        if left_out.keys() & strands.keys() or (found.is_whole_history and left_out.keys() - LEFT_OUT_OF_A_MODEL):
            raise BrokenChain("The ledger extract leaves out a part of the model's history.")
        _require(root_from(model, head_digest(model, strands | left_out), opening["path"]) == content["state"]["root"])
        found.models.append(model)
    _require(bool(found.models))
    return found


def _by_model(lines: Iterator[Line]) -> Iterator[tuple[Line, list[Line]]]:
    opening = next(lines)
    entries: list[Line] = []
    for line in lines:
        if "model" in line:
            yield opening, entries
            opening, entries = line, []
        else:
            entries.append(line)
    yield opening, entries


class _History:
    """One model's entries, read from the newest back, since a strike or an upgrade speaks for those before it."""

    def __init__(self, found: Extract, model: int) -> None:
        self.found = found
        self.model = model
        self.rebinds: dict[str, str] = {}
        self.is_before_upgrade = False

    def follow(self, lines: list[Line]) -> dict[str, str]:
        links = [self._withheld(line) if "digest" in line else self._readable(line) for line in reversed(lines)]
        strands: dict[str, str] = {}
        for link in reversed(links):
            extend_strand(strands, *link)
        return strands

    def _withheld(self, line: Line) -> tuple[str, int, str, str]:
        if self.found.as_of and datetime.fromisoformat(line["at"]) > self.found.as_of:
            self.found.later += 1
        else:
            self._count_reworded(line["record_type"], self.is_before_upgrade)
        return line["record_type"], line["sequence"], line["at"], line["digest"]

    def _readable(self, line: Line) -> tuple[str, int, str, str]:
        sequence = line["sequence"]
        if "body" in line:
            content = json.loads(line["body"])
            body_digest = self._take_in(line, content)
        else:
            content, body_digest = line["frame"], line["body_digest"]
            self._count_reworded(content["record_type"], content["format"] > 1)
            # Nothing vouches for words in a frame.
            _require(content == frame_of(content))
        _require(content["subject_id"] == self.model)
        digest = link_digest(sequence, line["previous"], body_digest, content)
        return content["record_type"], sequence, content["at"], digest

    def _take_in(self, line: Line, content: dict[str, Any]) -> str:
        """Gives the digest of the body as it was first written."""
        self.found.shown.add(line["sequence"])
        if "body_digest" in line:
            _require(self.rebinds.get(str(line["sequence"])) == sha256(line["body"]))
            self.found.struck += 1
        # The latest strike has the last word.
        self.rebinds = content["rebinds"] | self.rebinds if "rebinds" in content else self.rebinds
        if content["record_type"] == ATTESTATION_TYPE:
            self.is_before_upgrade = True
            self.found.attested_at = datetime.fromisoformat(content["at"])
        return line.get("body_digest") or sha256(line["body"])

    def _count_reworded(self, record_type: str, is_allowed: bool) -> None:
        if not is_allowed or record_type not in REWORDABLE:
            raise BrokenChain("The ledger extract withholds a part of the model's history.")
        self.found.withheld += 1


def _follow_first_format(heading: Line, lines: Iterator[Line]) -> Extract:
    """Every entry of the installation from the model's first on, as a body or else as its digest."""
    found = Extract(heading["checkpoint"])
    sequence, digest = heading["first"] - 1, heading["previous"]
    for line in lines:
        sequence += 1
        if "body" in line:
            found.shown.add(sequence)
        else:
            found.withheld += 1
        digest = link_digest(sequence, digest, sha256(line["body"]) if "body" in line else line["withheld"])
    _require(f"{sequence}:{digest}" == found.checkpoint)
    return found


def _require(holds: bool) -> None:
    if not holds:
        raise BrokenChain("The ledger extract does not lead to its checkpoint: an entry was altered or removed.")
