"""The course that every check on outcomes follows: score, measure overall and by subgroup, then judge."""

from abc import abstractmethod
from typing import ClassVar

from pydantic import Field

from tenure.checks.base import Check, Reference, Window
from tenure.checks.outcomes.assessment import Assessment, Breach
from tenure.checks.outcomes.cases import (
    Cases,
    Scored,
    columns_of,
    prediction_columns,
    score,
    unscorable,
    validated_within,
)
from tenure.checks.outcomes.reading import Reading, Trial
from tenure.evaluation.subgroups import MOST_GROUPS_LISTED, Group
from tenure.formats import STATUS_LABELS, counted, format_interval, format_share, format_value
from tenure.results import QUOTABLE_ROWS, Chart, Listing, Metric, Result, Signal, Verdict, worst
from tenure.schema import Schema

MOST_SIGNALS = 8
MOST_SWINGS = 3
# An agreed limit fails overall on the evidence of an ordinary 95% interval.
AGREED_CHANCE = 0.025


class OutcomeCheck(Check):
    least_rows: int = Field(
        default=50,
        ge=QUOTABLE_ROWS,
        title="Least cases",
        description="With fewer cases that have a prediction and an outcome, a period or subgroup is not judged.",
    )
    least_coverage: float = Field(
        default=0.8,
        ge=0,
        le=1,
        title="Least share with an outcome",
        description="The share of rows that must have an outcome and a prediction. Those that lack one may differ.",
    )
    false_alarm_rate: float = Field(
        default=0.002,
        gt=0,
        le=0.2,
        title="False-alarm rate",
        description="How often a sound model may fail by chance, over every measure and subgroup together.",
    )

    # What a pass has failed to find, as in "No loss of performance is shown".
    fault: ClassVar[str]
    remedy: ClassVar[str]
    # The first two of these that are defined overall are tabulated for each subgroup.
    by_subgroup: ClassVar[tuple[str, ...]]

    @property
    def needs_outcomes(self) -> bool:
        return True

    def unsuited(self, schema: Schema) -> str | None:
        return unscorable(schema)

    @abstractmethod
    def measure(self, reference: Reference, cases: Cases) -> Reading:
        """Given at least one case."""

    @abstractmethod
    def exhibits(self, reference: Reference, cases: Cases) -> tuple[list[Chart], list[Listing], list[str]]:
        """Charts, tables and notes on at least one case."""

    def measure_in(self, reference: Reference, window: Window, cases: Cases) -> Reading:
        """As `measure`, for a check that also allows for when the cases happened."""
        return self.measure(reference, cases)

    def run(self, reference: Reference, window: Window) -> Result:
        found = self.assess(reference, window).after(window.earlier)
        scored, rows = found.scored, window.table.rows
        verdict, summary, advice = self._conclusion(found)
        charts, tables, notes = self.exhibits(reference, scored.cases) if len(scored.cases) else ([], [], [])
        coverage = Metric(
            label="Share with an outcome",
            value=scored.labelled / rows if rows else None,
            reason=None if rows else "There are no rows.",
            style="share",
        )
        for column in reference.schema.having("group"):
            if not window.table.has(column.name):
                notes.append(f"These rows have no {column.name} column, so its subgroups were not judged.")
            elif found.sizes:
                tables.append(self._subgroup_table(column.name, found))
        distinct = [breach for breach in found.breaches if not any(map(breach.repeats, found.breaches))]
        crossed = [breach.trial.metric or breach.trial.key for breach in distinct if breach.group is None]
        notes += [f"Within ordinary variation: {swing.message}" for swing in found.swings[:MOST_SWINGS]]
        if len(distinct) > MOST_SIGNALS:
            notes.append(f"Only {MOST_SIGNALS} of {len(distinct):,} departures are spelt out. See the tables.")
        return Result(
            verdict=verdict,
            summary=summary,
            advice=advice,
            rows_used=len(scored.cases),
            signals=[self._signal(reference.schema, breach) for breach in distinct[:MOST_SIGNALS]],
            metrics=found.overall.metrics | {"label_coverage": coverage},
            leading=next((key for key in crossed if key in found.overall.metrics), ""),
            tables=tables,
            charts=charts,
            notes=scored.notes + found.overall.gaps + notes,
            carried=found.carried,
        )

    def assess(self, reference: Reference, window: Window) -> Assessment:
        return window.learn((self, reference), lambda: self._assess(reference, window))

    def _assess(self, reference: Reference, window: Window) -> Assessment:
        scored = score(reference, window.table)
        overall = self.measure_in(reference, window, scored.cases) if len(scored.cases) else Reading()
        if shortfall := self._shortfall(scored, overall):
            return Assessment(scored, overall, shortfall)
        sizes, subgroups = {}, {}
        for column in reference.schema.having("group"):
            for group, places in scored.groups(column.name).items():
                sizes[group] = len(places)
                if len(places) >= self.least_rows:
                    subgroups[group] = self.measure_in(reference, window, scored.cases.within(group, places))
        return Assessment(scored, overall, None, subgroups, sizes, *self._breaches(reference, overall, subgroups))

    def _shortfall(self, scored: Scored, overall: Reading) -> str | None:
        rows, cases = scored.table.rows, len(scored.cases)
        if not scored.labelled:
            return "No row has a usable outcome." if rows else "There are no rows."
        if (covered := cases + scored.repeats) / rows < self.least_coverage:
            having = "an outcome" if covered == scored.labelled else "both an outcome and a usable prediction"
            return (
                f"Only {format_share(covered / rows)} of {counted(rows, 'row')} have {having}; "
                f"at least {format_share(self.least_coverage)} must."
            )
        if cases < self.least_rows:
            return f"Only {counted(cases, 'case')} can be scored; at least {self.least_rows:,} are needed."
        return None if overall.trials else " ".join(overall.gaps)

    def _breaches(
        self, reference: Reference, overall: Reading, subgroups: dict[Group, Reading]
    ) -> tuple[list[Breach], list[Breach]]:
        """The faults, and the ordinary swings.

        By Bonferroni's rule, with half the false-alarm rate kept for the whole sample however many subgroups it has.
        """
        parts = [(group, trial) for group, reading in subgroups.items() for trial in reading.trials]
        parts.sort(key=lambda part: (part[1].fallback, part[1].chance))
        rate = self.false_alarm_rate / (2 if parts else 1)
        tested: list[tuple[Group | None, Trial, float]] = [
            *((None, trial, AGREED_CHANCE if trial.agreed else rate / len(overall.trials)) for trial in overall.trials),
            *((group, trial, rate / len(parts)) for group, trial in parts),
        ]
        breaches: list[Breach] = []
        swings: list[Breach] = []
        for group, trial, alpha in tested:
            if trial.material and (trial.chance <= alpha or (trial.agreed and group is None)):
                verdict: Verdict = "fail" if trial.chance <= alpha else "warn"
                leaning = 0 < trial.among_periods <= alpha**0.5
                breach = Breach(trial, group, verdict, self._standing(reference, group, trial), leaning)
                (breaches if trial.among_periods <= alpha else swings).append(breach)
        return sorted(breaches, key=lambda breach: breach.verdict != "fail"), swings

    def _standing(self, reference: Reference, group: Group | None, trial: Trial) -> bool:
        def measured() -> list[Trial]:
            cases = validated_within(reference, group)
            return self.measure(reference, cases).trials if len(cases) >= self.least_rows else []

        return any(
            old.key == trial.key
            and old.material
            and old.departure * trial.departure > 0
            and abs(trial.departure) < abs(old.departure) + 1
            for old in reference.learn((self, group), measured)
        )

    def _conclusion(self, found: Assessment) -> tuple[Verdict, str, str]:
        if found.shortfall:
            advice = "Supply what is missing, or judge a longer period so that it holds more cases."
            return "insufficient", found.shortfall, advice
        if found.breaches:
            first = found.breaches[0]
            advice = self.remedy
            if first.verdict == "warn":
                advice = "Watch the next period, or judge a longer one to settle whether the limit is truly crossed."
            elif first.group:
                advice = f"The fault shows in a subgroup, so review the decisions made for it first. {advice}"
            return worst(breach.verdict for breach in found.breaches), first.message, advice
        cases = counted(len(found.scored.cases), "case")
        if found.swings:
            count = len(found.swings)
            past = "One figure is past its limit" if count == 1 else f"{count} figures are past their limits"
            swung = f"{past}, but within the ordinary variation of the reference's own periods."
            return "pass", f"No unusual {self.fault} is shown in {cases}: {found.overall.headline}. {swung}", ""
        summary = f"No {self.fault} beyond the limits is shown in {cases}: {found.overall.headline}."
        caveat = "" if found.overall.conclusive else " A sample of this size cannot rule it out."
        return "pass", summary + caveat, ""

    def _signal(self, schema: Schema, breach: Breach) -> Signal:
        columns = [breach.group.column] if breach.group else [*prediction_columns(schema), columns_of(schema)[1]]
        return Signal(check=self.key, verdict=breach.verdict, columns=columns, message=breach.message)

    def _subgroup_table(self, column: str, found: Assessment) -> Listing:
        defined = {key for key, figure in found.overall.metrics.items() if figure.value is not None}
        keys = [key for key in self.by_subgroup if key in defined][:2]
        failed = {breach.group for breach in found.breaches}
        swung = {swing.group for swing in found.swings}
        groups = [group for group in found.sizes if group.column == column]
        listed = [
            group
            for place, group in enumerate(groups)
            if group in failed or (place < MOST_GROUPS_LISTED and found.sizes[group] >= QUOTABLE_ROWS)
        ]
        rows: list[list[str | int | float | None]] = []
        for group in listed:
            reading = found.subgroups.get(group)
            figures = [reading.metrics[key] if reading else Metric(label="", value=None) for key in keys]
            cells = [write(figure) for figure in figures for write in (format_value, format_interval)]
            status = STATUS_LABELS["fail"] if group in failed else _unfailed(reading, group in swung)
            rows.append([group.label or "(missing)", found.sizes[group], *cells, status])
        if rest := set(groups) - set(listed):
            status = "None failed" if rest & found.subgroups.keys() else "Too small to judge"
            cases = sum(found.sizes[group] for group in rest)
            rows.append([f"({counted(len(rest), 'smaller group')})", cases, *[None] * (2 * len(keys)), status])
        headers = [header for key in keys for header in (found.overall.metrics[key].label, "95% interval")]
        return Listing(title=f"By {column}", headers=[column, "Cases", *headers, "Verdict"], rows=rows)


def _unfailed(reading: Reading | None, swung: bool) -> str:
    if swung:
        return "Within ordinary variation"
    if reading is None:
        return "Too small to judge"
    if not reading.trials:
        return "Nothing to judge it against"
    doubtful = any(trial.material and not trial.fallback for trial in reading.trials)
    return "Inconclusive" if doubtful else STATUS_LABELS["pass"]
