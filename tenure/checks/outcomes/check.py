"""The course that every check on outcomes follows: read the cases, weigh the evidence, and say what it shows."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from tenure.checks.base import Extra, Reference, Window, recalled
from tenure.checks.columns.budget import RATE_PER_YEAR, yearly_rate
from tenure.checks.outcomes import telling
from tenure.checks.outcomes.looks import Looking, OwnPeriod, is_lopsided, reference_within
from tenure.evaluation.cases import LEAST_SUBJECTS, Cases
from tenure.evaluation.evidence import Comparison, Reading
from tenure.evaluation.pooling import MONTH_DAYS, Sums
from tenure.evaluation.rows import prediction_columns, unscorable
from tenure.evaluation.subgroups import unscored_groups
from tenure.evaluation.weighing import Breach, Weighing
from tenure.formats import counted
from tenure.results import Block, Chart, Listing, Metric, Result, Signal, Unchecked
from tenure.schema import SUBGROUP_ROLES, Schema
from tenure.upgrades import Added, Upgrade

MOST_SIGNALS = 8
MOST_SWINGS = 3
# A swing is a fault in this many periods running.
LASTING = 3
# Pooled evidence outlives so many periods in a row that never get their outcomes.
LONGEST_BRIDGE = 31


@dataclass(frozen=True)
class Assessment:
    own: OwnPeriod
    blocks: list[Block]
    # None where no verdict can be given, for the reason in `shortfall`.
    weighing: Weighing | None
    shortfall: str = ""

    @property
    def breaches(self) -> list[Breach]:
        return self.weighing.breaches if self.weighing else []


class OutcomeCheck(Looking):
    upgrades: ClassVar[tuple[Upgrade, ...]] = (RATE_PER_YEAR, Added("most_pooled_months", 24))
    history: ClassVar[int] = LONGEST_BRIDGE + 1
    pools: ClassVar[bool] = True

    false_alarm_rate: float = yearly_rate(0.02)

    # What a pass has ruled out, as in "serious loss of performance".
    fault: ClassVar[str]
    remedy: ClassVar[str]
    # The first two of these that are defined overall are tabulated for each subgroup.
    by_subgroup: ClassVar[tuple[str, ...]]

    @property
    def needs_outcomes(self) -> bool:
        return True

    @property
    def reads(self) -> frozenset[Extra]:
        return frozenset({"outcomes"})

    @classmethod
    def recall(cls, result: Result, with_outcomes: bool) -> Result:
        """A period without outcomes neither takes nor hands on sums. The next that has some looks back past it."""
        if not with_outcomes:
            return recalled()
        return recalled(period=result.period, carried=result.carried, blocks=result.blocks)

    def unsuited(self, schema: Schema) -> str | None:
        return unscorable(schema)

    @abstractmethod
    def exhibits(
        self, reference: Reference, cases: Cases, reading: Reading
    ) -> tuple[list[Chart], list[Listing], list[str]]:
        """Charts, tables and notes on at least one case."""

    def assess(self, reference: Reference, window: Window) -> Assessment:
        own = self.own_period(reference, window)
        looks, blocks, sums = self.looks(reference, window)
        if not looks[None]:
            return Assessment(own, blocks, None, own.refusal or self._shortfall(own, sums))
        recent = [result.carried.keys() for result in window.earlier[1 - LASTING :]]
        leaned = set.intersection(*map(set, recent)) if len(recent) == LASTING - 1 else set()
        return Assessment(own, blocks, Weighing.of(looks, window.step, self.false_alarm_rate, leaned))

    def _shortfall(self, own: OwnPeriod, sums: Sums) -> str:
        rows, labelled, cases = map(int, sums["rows"])
        if uncovered := self.uncovered(rows, labelled, cases):
            return uncovered
        if cases < self.least_rows:
            so_far = " so far" if cases > len(own.cases) else ""
            return f"Only {counted(cases, 'case')} can be scored{so_far}; at least {self.least_rows:,} are needed."
        if is_lopsided(own.cases):
            return f"A few cases hold nearly all the weight, so these are worth fewer than {LEAST_SUBJECTS} plain ones."
        few = f"The cases come from only {counted(own.cases.units, 'subject')}; at least {LEAST_SUBJECTS} are needed."
        return few if own.reading.comparisons else " ".join(each.reason for each in own.reading.unchecked)

    def run(self, reference: Reference, window: Window) -> Result:
        found = self.assess(reference, window)
        cases = found.own.cases
        rows, labelled, _ = found.own.coverage
        charts, tables, notes = self.exhibits(reference, cases, found.own.reading) if len(cases) else ([], [], [])
        coverage = Metric(
            label="Share with an outcome",
            value=labelled / rows if rows else None,
            reason=None if rows else "There are no rows.",
            style="share",
        )
        absent = [
            Unchecked(
                key="subgroups",
                columns=[name],
                reason=f"These rows have no {name} column, so its subgroups were not judged.",
            )
            for name in (column.name for column in reference.schema.having(*SUBGROUP_ROLES))
            if not window.table.has(name)
        ]
        absent += unscored_groups(window.table, cases.rows, "an outcome or a usable prediction")
        result = Result(
            verdict="insufficient",
            summary=found.shortfall,
            advice="Supply what is missing. Thin periods are pooled with those that follow.",
            rows_used=len(cases),
            metrics=found.own.reading.metrics | {"label_coverage": coverage},
            tables=tables,
            charts=charts,
            notes=cases.full_notes + notes,
            unchecked=found.own.reading.unchecked + absent,
            blocks=found.blocks if window.has_outcomes else [],
        )
        if found.weighing:
            result = self._judged(result.model_copy(update={"unchecked": absent}), reference, found.own, found.weighing)
        return result

    def _judged(self, result: Result, reference: Reference, own: OwnPeriod, weighing: Weighing) -> Result:
        look, step = weighing.deciding[None], weighing.step
        breaches = [each for each in weighing.breaches if not any(map(each.repeats, weighing.breaches))]
        told = breaches or weighing.doubts[:1]
        signals = [self._signal(reference, weighing, each) for each in told[:MOST_SIGNALS]]
        notes = [
            f"Within ordinary variation: {telling.breach_told(each, step)}" for each in weighing.swings[:MOST_SWINGS]
        ]
        if len(told) > MOST_SIGNALS:
            notes.append(f"Only {MOST_SIGNALS} of {len(told):,} departures are spelt out. See the tables.")
        if look.stretch.pooled:
            notes.append(f"The charts and tables are of this {step.noun} alone, unless they count periods.")
        if weighing.has_recovered:
            notes.append("Earlier periods were left out, since these show that their fault has ended.")
        tables, unjudged = telling.subgroup_tables(reference.schema, own, weighing, self.by_subgroup)
        crossed = (each.comparison.metric_key for each in breaches if each.look.group is None)
        changes = {
            "verdict": weighing.verdict,
            "signals": signals,
            "metrics": telling.with_pooled(result.metrics, look, own.looks.get(None)),
            "leading": next((key for key in crossed if key in result.metrics), ""),
            "tables": result.tables + tables,
            "notes": result.notes + notes,
            "pooled": look.stretch.pooled,
            "periods_used": weighing.periods_used,
            "unchecked": look.reading.unchecked + unjudged + result.unchecked,
            "carried": dict.fromkeys(sorted(weighing.leaning), 1.0),
        }
        if breaches:
            changes |= {"summary": signals[0].message, "advice": self._advice(breaches[0])}
        else:
            most_periods = int(self.most_pooled_months * MONTH_DAYS / step.days)
            changes |= telling.without_alarm(self.fault, weighing, own.cases.task, most_periods)
        return result.model_copy(update=changes)

    def _advice(self, breach: Breach) -> str:
        if breach.verdict == "warn" and breach.comparison.agreed:
            return "Watch the next period, or judge a longer one to settle whether the limit is truly crossed."
        if breach.look.group:
            return f"The fault shows in a subgroup, so review the decisions made for it first. {self.remedy}"
        return self.remedy

    def was_in_reference(self, reference: Reference, breach: Breach) -> bool:
        """Whether the reference was beyond the same limit, and this is not a whole limit worse."""
        group, now = breach.look.group, breach.comparison

        def measured() -> list[Comparison]:
            cases = reference_within(reference, group)
            is_enough = len(cases) >= self.least_rows
            return self.measure(reference, self.views(reference, cases, group), group).comparisons if is_enough else []

        return any(
            old.name == now.name
            and old.material
            and old.departure * now.departure > 0
            and abs(now.departure) < abs(old.departure) + 1
            for old in reference.learn((self, group), measured)
        )

    def _signal(self, reference: Reference, weighing: Weighing, breach: Breach) -> Signal:
        group, schema = breach.look.group, reference.schema
        message = telling.breach_told(breach, weighing.step)
        if self.was_in_reference(reference, breach):
            message += " The reference was already beyond this limit."
        if breach.lasting:
            message += f" It has been past the limit for at least {LASTING} periods running."
        return Signal(
            check=self.key,
            verdict=breach.verdict,
            columns=[group.column] if group else [*prediction_columns(schema), schema.named("target") or ""],
            group=group.label if group else None,
            message=message,
            **breach.comparison.numbers,
        )
