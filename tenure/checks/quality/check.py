from collections.abc import Iterator

from pydantic import Field

from tenure.checks.base import Check, Extra, NamedLevel, Reference, Summary, Window
from tenure.checks.columns.budget import RATE_PER_YEAR, yearly_rate
from tenure.checks.columns.findings import Findings
from tenure.checks.columns.ordinary import Ordinary
from tenure.checks.columns.profiles import LevelProfile, NumberProfile, profile, profiler
from tenure.checks.columns.references import free_text, watched
from tenure.checks.columns.subjects import Sampling
from tenure.checks.columns.wording import gravest_first, headline
from tenure.checks.quality import (
    accuracy,
    completeness,
    consistency,
    display,
    sampled,
    timeliness,
    uniqueness,
    validity,
)
from tenure.checks.quality.inspection import Inspection
from tenure.checks.quality.rules import parse_rule
from tenure.checks.sampling import EXACT
from tenure.errors import Refused
from tenure.evaluation.cell_notes import limit_notes
from tenure.formats import counted, format_share, listed
from tenure.results import Metric, Result, Signal, worst
from tenure.schema import SUBGROUP_ROLES, Column, Schema
from tenure.tables.extracts import Sample

# The tests of one column that chance could trip. They share the false-alarm rate.
_TESTS_PER_COLUMN = 5
_ADVICE = {
    "fail": "Treat predictions on these rows as unsafe until the data's owner has explained or mended the fault.",
    "warn": "Ask the data's owner whether the change is real. If it is, the model is seeing cases unlike those that "
    "it was validated on.",
}


def _share(default: float, title: str, description: str) -> float:
    return Field(default=default, ge=0, le=1, title=title, description=description)


class Quality(Check):
    key = "quality"
    title = "Data quality"
    purpose = "Whether the rows are complete, unique, timely, valid, consistent and accurate."
    method_version = 3
    upgrades = (RATE_PER_YEAR,)

    columns: list[str] = Field(
        default=[],
        title="Columns",
        description="Leave empty to inspect every column. Repeated rows and rules always use all.",
        json_schema_extra={"column": True},
    )
    rules: list[str] = Field(
        default=[],
        max_length=100,
        title="Rules",
        description='One per line, such as: age between 18 and 110, or: if smoker = "no" then packs = 0.',
    )
    false_alarm_rate: float = yearly_rate(0.012)
    smallest_share: float = _share(
        0.01, "Smallest share that matters", "Of rows that are missing, repeated, out of range or at a new level."
    )
    missing_limit: float = _share(0.2, "Limit on missing values", "A rise this large in the share missing fails.")
    invalid_limit: float = _share(
        0.05, "Limit on invalid values", "This share of text or infinities among numbers fails."
    )
    duplicate_limit: float = _share(0.05, "Limit on duplicates", "This share of repeated ids or rows fails.")
    new_level_limit: float = _share(0.5, "Limit on new levels", "This share of rows at levels never seen before fails.")
    default_value_limit: float = _share(
        0.2, "Limit on a stand-in value", "A measurement alarms when one uncommon value gains this share of the rows."
    )
    unit_factor: float = Field(
        default=2,
        ge=1.1,
        le=1e6,
        title="Smallest change of unit",
        description="A column that looks multiplied or divided by this much or more fails.",
    )
    rule_limit: float = _share(0, "Limit on broken rules", "A rule fails when more than this share of rows break it.")
    max_lag_hours: float | None = Field(
        default=None,
        gt=0,
        le=100_000,
        title="Longest delay, in hours",
        description="From the newest row's time to its arrival. Leave empty where history is replayed.",
    )
    accuracy_limit: float = _share(
        0.02, "Limit on wrong values", "A column fails when more than this share differs from the trusted sample."
    )
    accuracy_tolerance: float = _share(
        0.001, "Tolerance for numbers", "A number within this share of the trusted one agrees."
    )

    @property
    def reads(self) -> frozenset[Extra]:
        """A rule may name the outcome."""
        return frozenset({"trusted", "arrival", "outcomes"} if self.rules else {"trusted", "arrival"})

    def unsuited(self, schema: Schema) -> str | None:
        inspectable = [column.name for column in _inspectable(schema)]
        if unknown := [name for name in self.columns if name not in inspectable]:
            return f"Data quality cannot inspect {listed(unknown)}: no such column, or the model does not use it."
        if self.max_lag_hours and not schema.named("time"):
            return "A limit on delay needs a time column."
        try:
            for text in filter(str.strip, self.rules):
                parse_rule(text, schema)
        except Refused as refusal:
            return str(refusal)
        return None

    def named_levels(self, schema: Schema) -> list[NamedLevel]:
        rules = [parse_rule(text, schema) for text in filter(str.strip, self.rules)]
        return [NamedLevel((column,), label, must_occur=False) for rule in rules for column, label in rule.levels]

    def summaries(self, schema: Schema) -> dict[Summary, list[Column]]:
        return {profiler: [column for column in watched(schema) if not self.columns or column.name in self.columns]}

    def counts_exactly(self, sample: Sample) -> list[str]:
        return list(EXACT) if sample.is_counted else []

    def run(self, reference: Reference, window: Window) -> Result:
        table = window.table
        if not table.rows:
            return Result(verdict="insufficient", summary="There are no rows to inspect.")
        columns = [
            column for column in _inspectable(reference.schema) if not self.columns or column.name in self.columns
        ]
        alpha = window.step.share_of(self.false_alarm_rate) / (_TESTS_PER_COLUMN * len(columns) + 1)
        at = Inspection(reference, window, Ordinary.of(reference, window), alpha, self.smallest_share)
        missing = {column: completeness.missing_shares(at, column) for column in columns if table.has(column.name)}

        found, valued = Findings(), set(watched(reference.schema))
        texts = free_text(reference.schema)
        found.signals += completeness.lost_columns(at, [column.name for column in columns if column not in missing])
        for column, (now, before) in missing.items():
            found.signals += completeness.missing_values(at, column, now, before, self.missing_limit)
            if column in valued:
                found.signals += self._values(at, column)
            elif column in texts:
                counts = table.levels(column.name).counts()
                found.signals += consistency.stuck(at, column, int(counts.max(initial=0)), int(counts.sum()))
        found.signals += uniqueness.repeated_ids(at, self.duplicate_limit)
        found.signals += uniqueness.repeated_rows(at, self.duplicate_limit)
        consistency.apply_rules(window, self.rules, self.rule_limit, found)
        timeliness.judge_delay(window, self.max_lag_hours, found)
        accuracy.compare_with_trusted(window, self.columns, self.accuracy_tolerance, self.accuracy_limit, found)
        empty = [column.name for column, (_, before) in missing.items() if before.count == before.rows]
        found.leave_out_columns("empty_reference", "Not assessable, being empty in the reference", empty)
        found.leave_out_columns("not_in_reference", "Not in the reference, and not inspected", table.extra)
        found.notes += limit_notes(reference.table, table)
        sampled.leave_out(at, list(missing), self.rules, found)

        signals = gravest_first(found.signals)
        verdict = worst(signal.verdict for signal in signals)
        blank = sum(now.value for now, _ in missing.values()) / max(1, len(missing))
        sound = f"No fault in {counted(window.rows, 'row')} of {counted(len(columns), 'column')}. "
        detectable = {} if signals else completeness.detectable(at)
        if detectable:
            share = format_share(detectable["missing_share"], 2)
            sound += f"Blanks in {share} of the rows of a column that had none would have shown."
        elif not signals:
            sound += "A lost column would have shown, but the rows are too few to judge a share."
            found.leave_out("shares", "There are too few rows to judge shares of missing values or new levels.")
        if not signals and (doubt := sampled.doubt_about_rules(at, self.rules, self.rule_limit)):
            verdict = "inconclusive"
            sound = f"{doubt} {sound}"
        return Result(
            verdict=verdict,
            summary=headline(signals) if signals else sound,
            advice=_ADVICE.get(verdict, ""),
            rows_used=table.rows,
            signals=signals,
            metrics={
                "quality_problems": Metric(label="Problems found", value=len(signals), style="count"),
                "missing_share": Metric(label="Share of values missing", value=blank, style="share"),
                **found.metrics,
            },
            tables=[display.dimensions_table(signals, found.unchecked)],
            charts=display.missing_chart(missing),
            notes=[at.ordinary.note, *Sampling.of(reference, window).notes, *found.notes],
            detectable=detectable,
            unchecked=found.unchecked,
        )

    def _values(self, at: Inspection, column: Column) -> Iterator[Signal]:
        """One fault shows in several ways, so only the most telling of them is reported."""
        now = profile(at.reference, at.window, column)
        if isinstance(now, NumberProfile):
            yield from validity.invalid_values(at, column, now, self.invalid_limit)
        if not now.valid or not now.known.valid:
            return
        tests = [consistency.stuck(at, column, now.commonest_rows, now.valid)]
        if isinstance(now, LevelProfile):
            tests.append(validity.new_levels(at, column, sampled.level_profile(at, column, now), self.new_level_limit))
        elif now.comparison:
            tests += [
                validity.changed_unit(at, column, now, self.unit_factor),
                validity.piled_up(at, column, now, self.default_value_limit),
                validity.absurd_values(at, column, now),
                validity.out_of_range(at, column, now, now.comparison),
                validity.fractions(at, column, now),
            ]
        yield from next(filter(None, map(list, tests)), [])


def _inspectable(schema: Schema) -> list[Column]:
    """Outcomes come later, and their coverage is the outcome checks' business."""
    return schema.having("input", *SUBGROUP_ROLES, "prediction", "class_probability", "time", "id", "subject")
