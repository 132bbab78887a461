"""Keeps words that someone took out of a finding, such as a patient's name, from dossiers and regulators."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from registry.models import Finding, FindingNote
from tenure.sealing.extract import REWORDABLE
from tenure.upgrades import version_after
from tenure_core.models import Entry

FINDING, NOTE = Finding.record_name, FindingNote.record_name
FREE_TEXT = {FINDING: Finding.FREE_TEXT, NOTE: FindingNote.FREE_TEXT}
# A record's type and id.
Key = tuple[str, int]


class Rewordings:
    def __init__(self, history: Iterable[Entry]) -> None:
        """`history` is in order, and runs to the present even for a dossier of the past."""
        self._present: dict[Key, dict[str, Any]] = {}
        self._wordings: dict[tuple[Key, str], list[str]] = defaultdict(list)
        self._edited: set[tuple[Key, str]] = set()
        for entry in (each for each in history if each.record_type in FREE_TEXT):
            key = entry.record_type, entry.record_id
            self._present[key] = state = entry.state
            for name in FREE_TEXT[entry.record_type]:
                wordings = self._wordings[key, name]
                if entry.actor_id and wordings and wordings[-1] not in state[name]:
                    self._edited.add((key, name))
                if wordings[-1:] != [state[name]]:
                    wordings.append(state[name])
        # The reason for an extension is kept as a comment too, and goes when that is reworded.
        self._reasons = {text for key in self._present if key[0] == NOTE for text in self._removed(key, "text")}

    def _removed(self, key: Key, name: str) -> list[str]:
        """Text that was only added to has lost nothing, and what Tenure alone rewrote holds nobody's words."""
        wordings = self._wordings[key, name] if (key, name) in self._edited else []
        return [text for text in wordings if text not in self._present[key][name]]

    def cleaned(self, entry: Entry, is_latest: bool = False) -> Entry:
        """The entry itself, or an unsaved copy without those words. A record's latest entry gets today's."""
        if not self._edited or entry.record_type not in REWORDABLE:
            return entry
        content, key = json.loads(entry.body), (entry.record_type, entry.record_id)
        state = content["state"] = dict(entry.state)
        # Notes, acceptances and the like are labelled with their finding's title.
        finding = key if entry.record_type == FINDING else (FINDING, state["finding"])
        if titles := [title for title in self._removed(finding, "title") if title in content["label"]]:
            content["label"] = content["label"].replace(max(titles, key=len), self._present[finding]["title"])
        if key == finding and content["reason"] in self._reasons:
            content["reason"] = "(withheld)"
        for name in FREE_TEXT.get(entry.record_type, ()):
            if state[name] in (removed := self._removed(key, name)):
                withheld = f"(wording {removed.index(state[name]) + 1}, withheld)"
                state[name] = self._present[key][name] if is_latest else withheld
        if content == entry.content | {"state": entry.state}:
            return entry
        content["state_version"] = version_after(entry.kind.upgrades if entry.kind else ())
        columns = {field.attname: getattr(entry, field.attname) for field in Entry._meta.concrete_fields}
        return Entry(**columns | {"body": json.dumps(content)})
