"""What a drift result leaves out, and what it notes about the rest."""

from collections.abc import Mapping

from tenure.checks.base import Reference, Window
from tenure.checks.columns.binned import Binned
from tenure.checks.columns.findings import Findings
from tenure.checks.columns.profiles import NumberProfile
from tenure.checks.columns.references import KnownLevels, free_text
from tenure.checks.columns.subjects import Sampling
from tenure.checks.drift.stretches import Evidence
from tenure.checks.drift.weights import usable_weights
from tenure.evaluation.cell_notes import limit_notes, unwatched_inputs
from tenure.formats import listed
from tenure.schema import Column
from tenure.tables.unwatched import cannot_watch

# Why a column is not compared, by the key under which the result lists it as unchecked.
SKIPPED = {
    "absent": "Absent from these rows",
    "no_outcomes": "No outcomes yet",
    "calendar": "Only restates the date",
    "thin_reference": "Not assessable, having too few values in the reference",
    "empty_reference": "Not assessable, being empty in the reference",
    "all_missing": "100% missing",
    "no_values": "No usable values",
}


def why_empty(binned: Binned) -> str:
    if binned.column.role == "target":
        return "no_outcomes"
    return "no_values" if isinstance(binned.profile, NumberProfile) and binned.profile.invalid else "all_missing"


def notes(reference: Reference, window: Window, evidence: Evidence) -> list[str]:
    said = Sampling.of(reference, window).notes
    if weight := reference.schema.named("weight"):
        said.append(f"Rows are drawn as often as {weight} asks, wherever it is given, so figures are weighted.")
    levels = [each for each in evidence.main.columns if isinstance(each.known, KnownLevels)]
    if rare := [each.column.name for each in levels if each.valid and each.before[-2]]:
        said.append(f"Rare levels are pooled in {listed(rare, 10)}.")
    return [*said, *limit_notes(reference.table, window.table)]


def leave_out(
    reference: Reference, window: Window, evidence: Evidence, skipped: Mapping[Column, str], found: Findings
) -> None:
    schema = reference.schema
    unwatched = reference.learn("unwatched", lambda: unwatched_inputs(reference.table, free_text(schema)))
    for cause, names in unwatched.items():
        found.leave_out_columns(f"unwatched_{cause}", cannot_watch(cause), names)
    prose = [column for column in free_text(schema) if not any(column.name in names for names in unwatched.values())]
    kinds = {
        "ids": ("Ids are left out of drift", schema.having("id", "subject")),
        "free_text": ("Free text is left out of drift", prose),
        "dates": ("Dates are left out of drift", [c for c in schema.having("input") if c.kind == "time"]),
        "aside": ("Columns set aside are left out of drift", schema.having("aside")),
        "follow_up": (
            "The outcome is left out of drift, since newer cases have been followed for less time",
            schema.having("target") if schema.task == "survival" else [],
        ),
        "few_values": (
            "Too few values to rule out a large shift",
            evidence.main.unsettled if evidence.main.is_conclusive else [],
        ),
    }
    kinds |= {key: (SKIPPED[key], [c for c in skipped if skipped[c] == key]) for key in skipped.values()}
    for key, (reason, columns) in kinds.items():
        found.leave_out_columns(key, reason, [column.name for column in columns])
    if weight := schema.named("weight"):
        sides = {"the reference": reference.table, "these rows": window.table}
        lacking = [side for side, table in sides.items() if usable_weights(table, weight) is None]
        reason = "Correlations, outliers and the multivariate test follow the weights only in part."
        found.leave_out("weights", f"No weights were used for {listed(lacking)}." if lacking else reason, [weight])
