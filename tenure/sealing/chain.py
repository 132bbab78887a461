"""The ledger's hashes. Checkpoints and dossiers that people keep depend on each of these, so none may change."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

GENESIS = "0" * 64
# Entries about the ledger itself, and about no record.
CHECKPOINT_TYPE = "ledger.checkpoint"
ATTESTATION_TYPE = "ledger.attestation"
# A model's id is its leaf's place in the tree, so no tree can hold two heads for one model.
TREE_DEPTH = 64


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def canonical_json(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False)


def with_strings(value: Any, change: Callable[[str], Any]) -> Any:
    """A JSON value with each of its strings changed. Keys stay."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [with_strings(each, change) for each in value]
    if isinstance(value, dict):
        return {key: with_strings(each, change) for key, each in value.items()}
    return value


def frame_of(content: Mapping[str, Any]) -> dict[str, Any]:
    """An entry without its salt and its free text: all that a strike must leave as it was."""
    state = dict(content["state"])
    for name in content["text"]:
        state[name] = with_strings(state[name], lambda text: "")
    return {**content, "salt": "", "label": "", "reason": "", "state": state}


def link_digest(sequence: int, previous: str, body_digest: str, content: Mapping[str, Any] | None = None) -> str:
    """An entry's digest. `body_digest` is that of the body as first written, and `content` is the body now."""
    link = f"{sequence}:{previous}:{body_digest}"
    if content is None or content["format"] == 1:
        return sha256(link)
    return sha256(f"{link}:{sha256(canonical_json(frame_of(content)))}")


def extend_strand(strands: dict[str, str], record_type: str, sequence: int, at: str, digest: str) -> None:
    """A model has one chain for each kind of record, so that an extract can leave out a whole kind and say so."""
    strands[record_type] = sha256(f"{strands.get(record_type, GENESIS)}:{sequence}:{at}:{digest}")


def head_digest(model: int, strands: Mapping[str, str]) -> str:
    return sha256(canonical_json([model, strands]))


class HeadTree:
    """A Merkle tree of every model's head. A node with no head below it is the empty string."""

    def __init__(self) -> None:
        self._levels: list[dict[int, str]] = [{} for _ in range(TREE_DEPTH + 1)]

    def update(self, heads: Mapping[int, str]) -> None:
        self._levels[0].update(heads)
        changed = set(heads)
        for below, level in zip(self._levels, self._levels[1:], strict=False):
            changed = {place // 2 for place in changed}
            for place in changed:
                level[place] = _node(below.get(2 * place, ""), below.get(2 * place + 1, ""))

    @property
    def root(self) -> str:
        return self._levels[-1].get(0, "")

    def path(self, model: int) -> list[str]:
        """The siblings from the leaf upwards, without the empty ones at the top."""
        siblings = [level.get((model >> height) ^ 1, "") for height, level in enumerate(self._levels[:-1])]
        while siblings and not siblings[-1]:
            siblings.pop()
        return siblings


def root_from(model: int, head: str, path: Sequence[str]) -> str:
    for height in range(TREE_DEPTH):
        sibling = path[height] if height < len(path) else ""
        head = _node(sibling, head) if (model >> height) & 1 else _node(head, sibling)
    return head


def _node(left: str, right: str) -> str:
    return sha256(f"{left}:{right}")
