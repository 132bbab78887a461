"""How entries and signatures of format 1 are read. They are in users' ledgers, so nothing here may change."""

import json
from collections import defaultdict
from decimal import Decimal
from typing import Any

from tenure.sealing.chain import canonical_json, sha256

# Entries had a verb in place of a code. A verb of one word is its own code.
EVENTS = {
    "accepted hazards in": "hazards_accepted",
    "accepted the risk of": "risk_accepted",
    "added a question as": "question_added",
    "asked for": "requested",
    "changed the restrictions on": "restrictions_changed",
    "completed the review of": "review_completed",
    "could not issue": "issue_failed",
    "gave an": "replied",
    "issued a calendar address for": "calendar_issued",
    "issued an API token for": "token_issued",
    "mailed a password link to": "password_link_mailed",
    "named the failure mode of": "cause_named",
    "purged the rows of": "rows_purged",
    "put the agreement in force for": "agreement_in_force",
    "rated the risk of": "risk_rated",
    "read again": "read_again",
    "recorded the default": "default_recorded",
    "removed the second factor of": "second_factor_removed",
    "renewed the recovery codes of": "recovery_codes_renewed",
    "revoked an API token of": "token_revoked",
    "revoked the calendar address of": "calendar_revoked",
    "scheduled the review of": "review_scheduled",
    "set aside": "set_aside",
    "set the password of": "password_set",
    "set up": "set_up",
    "set up a second factor for": "second_factor_set_up",
    "struck words from": "words_struck",
    "took a": "snapshot_taken",
    "took away": "taken_away",
    "took back a failure mode of": "cause_taken_back",
    "took over": "taken_over",
    "was shown a password link for": "password_link_shown",
}
# The kinds of record that a signature took in beside its own.
PART_TYPES = {
    "audits.audit": ("audits.answer", "audits.evidence", "audits.pin"),
    "fmea.worksheet": ("fmea.failuremode", "fmea.control"),
}
# From here on Python writes a float with an exponent, which PostgreSQL's JSON hands back as an integer.
FIRST_WITH_EXPONENT = 1e16


def signed_parts(record_type: str, record_id: int, entries: list[Any]) -> list[Any]:
    """In the order in which they were hashed. `entries` has the last, before the signature, of each of `PART_TYPES`."""
    standing = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.record_id):
        if not entry.content["state"]["removed"]:
            standing[entry.record_type].append(entry)

    def under(kind: str, field: str, parents: set[int], order: str = "id") -> list[Any]:
        found = [entry for entry in standing[kind] if entry.content["state"][field] in parents]
        return sorted(found, key=lambda entry: entry.content["state"][order])

    if record_type == "audits.audit":
        answers = under("audits.answer", "audit", {record_id}, "position")
        ids = {entry.record_id for entry in answers}
        return [*answers, *under("audits.evidence", "answer", ids), *under("audits.pin", "answer", ids)]
    rows = under("fmea.failuremode", "worksheet", {record_id}, "position")
    return [*rows, *under("fmea.control", "failure_mode", {entry.record_id for entry in rows}, "failure_mode")]


def signature_digests(entries: list[Any]) -> list[str]:
    """Of a record's entry and then its parts'. The states were hashed as SQLite, or else PostgreSQL, gave them back."""
    digests = []
    for parse_float in (float, _as_from_postgresql):
        states = [json.loads(entry.body, parse_float=parse_float)["state"] for entry in entries]
        content = [
            {name: value for name, value in state.items() if name not in ("signature", "revision") and value}
            for state in states
        ]
        digests.append(sha256(canonical_json([entries[0].record_type, content])))
    return digests


def _as_from_postgresql(number: str) -> float | int:
    # Adding zero takes the sign from -0.0.
    return int(Decimal(number)) if abs(float(number)) >= FIRST_WITH_EXPONENT else float(number) + 0.0
