from collections.abc import Callable, Collection, Sequence

from pydantic import Field

from tenure.checks.base import Check, Extra, Reference, Summary, Window
from tenure.checks.columns.binned import Binned
from tenure.checks.columns.budget import RATE_PER_YEAR, yearly_rate
from tenure.checks.columns.findings import Findings
from tenure.checks.columns.profiles import profiler
from tenure.checks.columns.references import known_column, watched
from tenure.checks.columns.wording import called, gravest_first
from tenure.checks.drift import coverage, display, lasting, memory, story
from tenure.checks.drift.calendar import restates_the_date
from tenure.checks.drift.movement import Movement
from tenure.checks.drift.quiet import quiet
from tenure.checks.drift.stretches import Evidence, Look, Terms, weigh
from tenure.checks.drift.together import Together
from tenure.checks.drift.weights import weighted
from tenure.formats import counted, format_number, listed
from tenure.results import Interval, Metric, Result, Signal, worst
from tenure.schema import Column, Schema
from tenure.stats.distances import psi
from tenure.upgrades import Added

# How the false-alarm rate is spent.
_COLUMNS, _CORRELATIONS, _MULTIVARIATE, _OUTLIERS = 0.8, 0.1, 0.05, 0.05
_SIGNALS = {"prediction": "prediction_drift", "class_probability": "prediction_drift", "target": "outcome_drift"}
_NOUNS = {
    "prediction": "prediction",
    "class_probability": "prediction",
    "target": "outcome",
    "group": "group",
    "protected": "protected attribute",
}
_ONLY_WARNS = "However large the drift, this check only warns. To have it fail, set an agreed limit on PSI."


class Drift(Check):
    key = "drift"
    title = "Drift"
    purpose = "Whether inputs, predictions or outcomes have moved by more than chance and ordinary variation explain."
    # A year of weeks, to recognise a season that the reference does not cover.
    history = 53
    pools = True
    method_version = 5
    upgrades = (RATE_PER_YEAR, Added("large_change", 0.5))

    columns: list[str] = Field(
        default=[],
        title="Columns",
        description="Leave empty to compare every number and category.",
        json_schema_extra={"column": True},
    )
    false_alarm_rate: float = yearly_rate(0.06)
    smallest_change: float = Field(
        default=0.2,
        ge=0,
        le=5,
        title="Smallest change that matters, in standard deviations",
        description="Or the equal for shares. 0.2 is a PSI of about 0.04, and 0.5 about 0.25.",
    )
    large_change: float = Field(
        default=0.5,
        ge=0.05,
        le=5,
        title="Change that a pass must rule out, in standard deviations",
        description="Thin periods are pooled until their rows can. Until then the result is inconclusive.",
    )
    smallest_correlation_change: float = Field(
        default=0.2,
        ge=0,
        le=2,
        title="Smallest change in a correlation",
        description="A correlation that changes by less raises no alarm.",
    )
    separability_limit: float = Field(
        default=0.62,
        ge=0.5,
        le=1,
        title="Limit for the multivariate test",
        description="The AUC of a classifier that tells new rows from the reference. 0.5 is guessing.",
    )
    psi_limit: float | None = Field(
        default=None,
        gt=0,
        le=100,
        title="Agreed limit on PSI",
        description="The population stability index. A column above it, and beyond chance, fails, whatever the "
        "season. Without a limit, drift only warns.",
    )
    min_rows: int = Field(
        default=20,
        ge=10,
        le=1_000_000,
        title="Fewest rows",
        description="Fewer rows, even when pooled, are not judged.",
    )

    @property
    def can_fail(self) -> bool:
        return self.psi_limit is not None

    @property
    def reads(self) -> frozenset[Extra]:
        return frozenset({"outcomes"})

    @classmethod
    def recall(cls, result: Result, with_outcomes: bool) -> Result:
        return memory.recall(result, with_outcomes)

    def unsuited(self, schema: Schema) -> str | None:
        comparable = [column.name for column in _comparable(schema)]
        if unknown := [name for name in self.columns if name not in comparable]:
            return (
                f"Drift needs a number or category that is an input, prediction or outcome: {listed(unknown)} is not."
            )
        return None if comparable else "Drift needs at least one column of numbers or categories."

    def summaries(self, schema: Schema) -> dict[Summary, list[Column]]:
        """Rows that have weights are drawn again first."""
        columns = [column for column in watched(schema) if not self.columns or column.name in self.columns]
        return {} if schema.named("weight") else {profiler: columns}

    def run(self, reference: Reference, window: Window) -> Result:
        found = Findings()
        known, current = weighted(reference, window)
        columns, skipped = self._binned(known, current)
        # Outcomes have their share before they come, so that their coming changes no other column's test.
        rate = self.false_alarm_rate * _COLUMNS / max(1, len(columns) + list(skipped.values()).count("no_outcomes"))
        weighed = weigh(known, current, columns, Terms(rate, self.smallest_change, self.large_change, self.min_rows))
        evidence = weighed.whole
        own, looks, ranked = evidence.own, evidence.looks, evidence.ranked
        if evidence.main.movements:
            skipped |= {each.column: coverage.why_empty(each) for each in columns if each.column not in looks}
        table = display.distances(ranked, looks, {column: coverage.SKIPPED[key] for column, key in skipped.items()})
        found.notes += [own.judge.ordinary.note, *coverage.notes(reference, window, evidence)]
        found.notes += [] if self.can_fail else [_ONLY_WARNS]
        coverage.leave_out(reference, window, evidence, skipped, found)
        if not evidence.is_judged:
            parts = {"tables": [table], "notes": found.notes, "blocks": weighed.blocks}
            return self._insufficient(evidence).model_copy(update=parts)

        moved = [movement for movement in ranked if movement.alarm]
        self._together(own, {movement.column.name for movement in moved}, found)
        breaches = self._breaches(evidence)
        names = _drifted(evidence, [*breaches, *found.signals])
        carried = self._carried(weighed.inputs, found.signals) | self._carried(weighed.outcome, [])
        signals = [*breaches, *(self._signal(each, looks[each.column], carried) for each in moved), *found.signals]
        longest = evidence.longest
        result = Result(
            verdict=worst(signal.verdict for signal in signals),
            summary="",
            rows_used=window.table.rows,
            signals=gravest_first(signals),
            metrics={
                "columns_moved": Metric(label="Columns that have drifted", value=len(names), style="count"),
                **self._largest(own, ranked, is_pooled=longest is not own),
                **found.metrics,
            },
            tables=[table, *found.tables],
            charts=[display.comparison_chart(movement) for movement in moved[: display.MOST_CHARTS] or ranked[:1]],
            notes=found.notes,
            pooled=longest.stretch.pooled,
            unchecked=found.unchecked,
            carried=carried,
            blocks=weighed.blocks,
        )
        if not signals:
            return result.model_copy(update=vars(quiet(evidence, self.psi_limit)))

        harm, advice = story.harm_and_advice(reference, window)
        signals = result.signals
        if harm.unknown:
            signals = [each.model_copy(update={"message": f"{each.message[:-1]}; harm unknown."}) for each in signals]
        opening = _opening(signals, names, len(ranked), story.since(window, carried, names))
        sentences = [
            "The model is doing worse on these rows." if harm.shown else "",
            opening,
            "Harm unknown." if harm.unknown and "harm unknown" not in opening else "",
            harm.sentence,
            story.outcome_alone(ranked, names),
            story.group_mix(ranked),
            story.season(window, own.judge.ordinary, moved),
        ]
        summary = " ".join(filter(None, sentences))
        return result.model_copy(update={"summary": summary, "advice": advice, "signals": signals})

    def _binned(self, reference: Reference, window: Window) -> tuple[list[Binned], dict[Column, str]]:
        """The columns to compare, and the others with their keys in `coverage.SKIPPED`."""
        columns, skipped = [], {}
        for column in _comparable(reference.schema):
            if self.columns and column.name not in self.columns:
                continue
            if not window.table.has(column.name) and column.role != "target":
                skipped[column] = "absent"
            elif not self.columns and restates_the_date(reference, window, column):
                skipped[column] = "calendar"
            elif (valid := known_column(reference, column).valid) < self.min_rows:
                skipped[column] = "thin_reference" if valid else "empty_reference"
            elif not window.table.has(column.name):
                skipped[column] = "no_outcomes"
            else:
                columns.append(Binned.of(reference, window, column))
        return columns, skipped

    def _insufficient(self, evidence: Evidence) -> Result:
        look = evidence.main
        summary, advice = "No column has usable values both here and in the reference.", ""
        if look.rows < self.min_rows:
            there = f"there {'is' if look.rows == 1 else 'are'} only {look.rows:,}"
            over = f" in {look.stretch.in_words(look.window.step)}" if look.stretch.pooled else ""
            summary = f"Drift needs {self.min_rows:,} rows, and {there}{over}."
            advice = "They will be pooled with the rows that follow."
        return Result(verdict="insufficient", summary=summary, advice=advice, pooled=look.stretch.pooled)

    def _carried(self, evidence: Evidence, together: Sequence[Signal]) -> dict[str, float]:
        if not evidence.is_judged:
            return {}
        own, names = evidence.own, _drifted(evidence, [*self._breaches(evidence), *together])
        carried = story.spells(own.window, names, evidence.ranked) | lasting.carried_on(own.movements.values())
        return carried | memory.mark_as_judged(own.columns[0].column)

    def _together(self, own: Look, moved: Collection[str], found: Findings) -> None:
        """These need the rows themselves, so they judge each period alone."""
        inputs = [
            movement
            for column, movement in own.movements.items()
            if column.role in ("input", "group") and movement.binned.valid >= self.min_rows
        ]
        if not inputs:
            if own.rows < self.min_rows:
                found.leave_out("multivariate", "There are too few rows to judge the inputs together.")
            return
        reference, alpha = own.judge.ordinary.reference, own.window.step.share_of(self.false_alarm_rate)
        together = Together(own.judge.ordinary, inputs, found)
        explained = any(movement.column.name in moved for movement in inputs)
        together.correlations(moved, self.smallest_correlation_change, alpha * _CORRELATIONS)
        together.outliers(self.smallest_change, alpha * _OUTLIERS, explained or bool(found.signals))
        together.separability(self.separability_limit, alpha * _MULTIVARIATE, explained or bool(found.signals))
        here, there = len(together.features), len(together.sample.rows)
        if here < own.rows or there < reference.table.rows:
            every = "every row of the sample" if own.window.sample else "every row"
            found.notes.append(
                f"Each column's figures use {every}. Correlations, outliers and the multivariate test use {here:,} "
                f"of these rows and {there:,} of the reference, drawn with seed {reference.seed}."
            )

    def _breaches(self, evidence: Evidence) -> list[Signal]:
        signals, looks = [], evidence.looks
        for movement in evidence.ranked:
            name, binned, judge = movement.column.name, movement.binned, looks[movement.column].judge
            if self.psi_limit is None or movement.psi <= self.psi_limit:
                continue
            if movement.alarm or judge.sampling.of_mix(binned.before, binned.after) < judge.alpha:
                message = f"{name} has a PSI of {format_number(movement.psi)}; the limit is {self.psi_limit:g}."
                signals.append(
                    Signal(
                        check="psi_limit",
                        key="psi",
                        verdict="fail",
                        columns=[name],
                        message=message,
                        value=movement.psi,
                        limit=self.psi_limit,
                    )
                )
        return signals

    def _signal(self, movement: Movement, look: Look, carried: dict[str, float]) -> Signal:
        column, binned, change = movement.column, movement.binned, movement.alarm
        assert change is not None
        subject = f"The {called(_NOUNS[column.role], column.name)}" if column.role in _NOUNS else column.name
        distance = movement.psi if change.season is None else psi(change.season, binned.after[:-1])
        details = [f"PSI {format_number(distance, 2)}"]
        if look.stretch.pooled:
            details[0] += f" over {look.stretch.in_words(look.window.step)}"
        if began := story.since(look.window, carried, [column.name]):
            details.append(f"drifting {began}")
        if precedents := change.departure.precedents:
            details.append(f"the reference had {counted(precedents, 'such period')}")
        elif (split := look.judge.ordinary.split) and change.departure.outside > 0:
            details.append(f"beyond every ordinary {split.unit} of the reference")
        return Signal(
            check=_SIGNALS.get(column.role, "drift"),
            key=change.key,
            verdict="warn",
            columns=[column.name],
            message=f"{subject} {change.clause} ({'; '.join(details)}).",
            value=change.effect,
            limit=self.smallest_change,
            reference=0,
        )

    def _largest(self, own: Look, judged: Sequence[Movement], is_pooled: bool) -> dict[str, Metric]:
        def metric(label: str, figure: Callable[[Movement], float]) -> Metric:
            value = max(map(figure, own.movements.values()), default=None)
            return Metric(
                label=label,
                value=value,
                reason=f"It needs {self.min_rows:,} rows." if value is None else None,
                pooled=Interval(value=max(map(figure, judged))) if is_pooled and judged else None,
            )

        return {
            "largest_psi": metric("Largest PSI", lambda each: each.psi).against({"Agreed limit": self.psi_limit}),
            "largest_shift": metric("Largest shift, in standard deviations", lambda each: abs(each.shift)),
        }


def _comparable(schema: Schema) -> list[Column]:
    return watched(schema) + (schema.having("target") if schema.task != "survival" else [])


def _drifted(evidence: Evidence, signals: Sequence[Signal]) -> list[str]:
    moved = [each.column.name for each in evidence.ranked if each.alarm]
    return list(dict.fromkeys(moved + [name for signal in signals for name in signal.columns]))


def _opening(signals: Sequence[Signal], names: Sequence[str], compared: int, began: str) -> str:
    if len(signals) == 1:
        return signals[0].message
    count = f"{len(names):,} of {counted(compared, 'column')} {'has' if len(names) == 1 else 'have'} drifted"
    opening = f"{count}{', the earliest ' + began if began else ''}: {listed(names, 6)}."
    return f"{signals[0].message} {opening}" if signals[0].verdict == "fail" else opening
