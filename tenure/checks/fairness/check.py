"""Holds each group's favourable decisions to the four-fifths rule, and its predictions to the reference's."""

from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from tenure.checks.base import NamedLevel, Reference, Window
from tenure.checks.columns.budget import yearly_rate
from tenure.checks.columns.wording import headline
from tenure.checks.fairness import shifts
from tenure.checks.fairness.exhibits import exhibits
from tenure.checks.fairness.groups import Groups
from tenure.checks.pooled import CASES, Evidence, PoolingCheck
from tenure.evaluation.evidence import Reading
from tenure.evaluation.fairness import (
    IMPACT,
    SIZEABLE,
    STATE_IT,
    Favour,
    FourFifths,
    GroupComparison,
    favourable_classes_field,
    lowest_ratio,
)
from tenure.evaluation.pooling import Sums
from tenure.evaluation.rows import unscorable
from tenure.evaluation.subgroups import unscored_groups
from tenure.evaluation.weighing import Breach
from tenure.evaluation.wording import metric, sentence, told
from tenure.formats import counted, format_number, listed
from tenure.results import QUOTABLE_ROWS, Result, Signal, Unchecked
from tenure.schema import SUBGROUP_ROLES, Schema
from tenure.tables.levels import plain_label

MOST_SIGNALS = 8
ADVICE = (
    "Review the decisions made for that group, and find out whether its cases or their inputs have changed. Where "
    "the difference is justified, record why."
)
NOT_SHOWN = "Fair treatment is not yet shown."
WAIT = "Nothing is shown to be wrong. Later periods are added to these."


class Fairness(PoolingCheck):
    key: ClassVar[str] = "fairness"
    title: ClassVar[str] = "Fairness"
    purpose: ClassVar[str] = "Whether groups get favourable decisions alike, and whether one's predictions have moved."
    takes_weights: ClassVar[bool] = True

    columns: list[str] = Field(
        default=[],
        title="Columns",
        description="Those held to the least ratio. By default the protected ones, or without any, the groups.",
        json_schema_extra={"column": True},
    )
    threshold: float | None = Field(default=None, title="Decision threshold", description="Empty for the model's own.")
    favourable_classes: list[str] = favourable_classes_field()
    least_ratio: float = Field(
        default=0.8,
        ge=0,
        lt=1,
        title="Least adverse impact ratio",
        description="A group's rate of favourable decisions over the most favoured group's. 0 turns the rule off.",
    )
    serious_ratio: float | None = Field(
        default=None,
        gt=0,
        lt=1,
        title="Seriously low ratio",
        description="A pass must rule this out. Empty for three quarters of the least ratio.",
    )
    most_shift: float = Field(
        default=0.3,
        gt=0,
        le=5,
        title="Greatest shift of one group",
        description="Against the other groups, in standard deviations. A pass must rule out twice as much.",
    )
    least_rows: int = Field(
        default=30, ge=QUOTABLE_ROWS, title="Least cases", description="A smaller group waits for later periods."
    )
    verdict: Literal["warn", "fail"] = Field(
        default="warn", title="Verdict beyond a limit", description="Choose fail where the limits are agreed ones."
    )
    false_alarm_rate: float = yearly_rate(0.02)

    @model_validator(mode="after")
    def _margin_is_wider(self) -> Self:
        if self.serious_ratio is not None and self.serious_ratio >= self.least_ratio:
            raise ValueError("The seriously low ratio must be below the least ratio.")
        return self

    @property
    def can_fail(self) -> bool:
        return self.verdict == "fail"

    def unsuited(self, schema: Schema) -> str | None:
        names = [column.name for column in schema.having(*SUBGROUP_ROLES)]
        if not names or not schema.having("prediction", "class_probability"):
            return "This check needs predictions, and a column that is marked as protected or as a group."
        if strays := [name for name in self.columns if name not in names]:
            return f"Mark {listed(strays)} as protected or as a group, or leave it out of the columns."
        if self.favourable_classes and not _class_columns(schema):
            return "Favourable classes are for a model that predicts classes. State the favourable side instead."
        return unscorable(schema) if schema.task else None

    def named_levels(self, schema: Schema) -> list[NamedLevel]:
        return [NamedLevel(_class_columns(schema), plain_label(label)) for label in self.favourable_classes]

    def run(self, reference: Reference, window: Window) -> Result:
        threshold = reference.threshold if self.threshold is None else self.threshold
        favour = Favour.of(reference.schema, Groups.known_to(reference).cases, threshold, self.favourable_classes)
        groups = Groups(reference, window, favour)
        cases = groups.current.cases
        found = Evidence.of(groups.own_sums, window, self.false_alarm_rate, partial(self._read, groups))
        signals = list(self._signals(found))[:MOST_SIGNALS] if len(cases) else []
        parts = found.parts | self._conclusion(groups, found, signals)
        tables, charts = exhibits(groups, found)
        return Result(
            **parts,
            rows_used=len(cases),
            signals=signals,
            leading=signals[0].key if signals else "",
            tables=tables,
            charts=charts,
            notes=[*cases.notes, *([] if favour.lack else [favour.note])],
        )

    def _ruled(self, schema: Schema) -> list[str]:
        """The columns that are held to the least ratio."""
        default = schema.having("protected") or schema.having("group")
        return (self.columns or [column.name for column in default]) if self.least_ratio else []

    def _read(self, groups: Groups, sums: Sums) -> Reading:
        reading, schema = Reading(), groups.reference.schema
        ratios, moves = list[GroupComparison](), list[GroupComparison]()
        for column in groups.by_column:
            is_ruled = column in self._ruled(schema) and not groups.favour.lack
            is_wanted = is_ruled or schema.column(column).role == "protected"
            own_ratios = self._ratios(groups, column, sums) if is_ruled else []
            own_moves = list(self._moves(groups, column, sums, is_wanted))
            ratios += own_ratios
            moves += own_moves
            self._note_gaps(reading, groups, column, sums, bool(own_ratios if is_ruled else own_moves), is_wanted)
        reading.comparisons = [*sorted(ratios, key=lambda each: each.estimate.value), *moves]
        if self._ruled(schema):
            reading.metrics[IMPACT.key] = lowest_ratio(ratios, groups.favour.lack)
        largest = max(moves, key=lambda each: abs(each.estimate.value), default=None)
        reading.metrics[shifts.KEY] = metric(
            "Largest shift of one group",
            shifts.size_of(largest.estimate) if largest else None,
            "No two groups have enough cases.",
        ).against({"Limit": largest.limits[1] if largest else None})
        return reading

    def _ratios(self, groups: Groups, column: str, sums: Sums) -> list[GroupComparison]:
        now, before = groups.now(groups.favour.note, column, sums), groups.before(groups.favour.note, column)
        rates, old = (
            {group: tally.rate for group, tally in side.items() if tally.rows >= self.least_rows}
            for side in (now, before)
        )
        shares = {group: tally.mass / sums[CASES][1] for group, tally in now.items()}
        return FourFifths(self.least_ratio, self.serious_ratio, self.verdict).compare(rates, shares, old)

    def _moves(self, groups: Groups, column: str, sums: Sums, is_wanted: bool) -> Iterator[GroupComparison]:
        """The group that itself moved most comes first, since the others then seem to have moved the opposite way."""
        for gauge in groups.gauges:
            now, before = groups.now(gauge.name, column, sums), groups.before(gauge.name, column)
            now = {group: tally for group, tally in now.items() if group in before}
            found = shifts.Shifts(gauge, now, before)
            for group in sorted(now, key=lambda group: -abs(found.own_move(group))):
                rows, share = now[group].rows, now[group].mass / sums[CASES][1]
                if min(rows, sum(tally.rows for tally in now.values()) - rows) >= self.least_rows:
                    required = share >= SIZEABLE if is_wanted else group == next(iter(now))
                    yield found.compare(group, groups.sway(gauge, group), self.most_shift, required, self.verdict)

    def _note_gaps(
        self, reading: Reading, groups: Groups, column: str, sums: Sums, is_judged: bool, is_wanted: bool
    ) -> None:
        """A pass waits for every sizeable group of a column that is watched for fairness."""
        counted_in = groups.now(groups.counted_by, column, sums)
        small = [tally for tally in counted_in.values() if tally.rows < self.least_rows]
        if not groups.window.table.has(column):
            reason = f"These rows have no {column} column."
        elif not is_judged and len([group for group in counted_in if group.label is not None]) - len(small) >= 2:
            reason = f"No two groups of {column} can be compared, for want of favourable decisions or of a reference."
        elif not is_judged:
            reason = f"No two groups of {column} can be compared. Each needs {self.least_rows:,} cases."
        elif small:
            reason = f"Too small to judge: {counted(len(small), 'group')} of {column}, under {self.least_rows:,} cases."
            is_wanted &= any(tally.mass >= SIZEABLE * sums[CASES][1] for tally in small)
        else:
            return
        reading.unchecked.append(Unchecked(key="subgroup", columns=[column], reason=reason))
        reading.is_thin |= is_wanted

    def _signals(self, found: Evidence) -> Iterator[Signal]:
        shifted = set()
        for breach in sorted(found.weighing.breaches, key=_telling_first):
            alarm = breach.comparison
            assert isinstance(alarm, GroupComparison)
            if alarm.key == IMPACT.key or alarm.group.column not in shifted:
                yield found.signal(self.key, breach, [alarm.group.column], alarm.group.label)
            if alarm.key == shifts.KEY:
                shifted.add(alarm.group.column)

    def _conclusion(self, groups: Groups, found: Evidence, signals: list[Signal]) -> dict[str, Any]:
        schema, lack = groups.reference.schema, groups.favour.lack
        ruled, unchecked = self._ruled(schema), found.reading.unchecked + groups.unfollowed
        unchecked += unscored_groups(groups.window.table, groups.current.cases.rows, "a usable prediction")
        if ruled and lack:
            unchecked = [groups.favour.unchecked(ruled), *unchecked]
        parts: dict[str, Any] = {"unchecked": unchecked}
        if not len(groups.current.cases):
            summary = "No row has a usable prediction."
            advice = "Find out why the predictions are missing."
            return parts | {
                "verdict": "insufficient",
                "summary": summary,
                "advice": advice,
                "periods_needed": None,
            }
        if signals:
            return parts | {"summary": headline(signals), "advice": ADVICE}
        said, detectable = _findings(found)
        parts["detectable"] = detectable
        # A column of sites or products may have nothing to do with fairness, unless someone has said that it does.
        if ruled and lack and (schema.having("protected") or schema.favourable or self.columns):
            summary = " ".join([unchecked[0].reason, *said])
            return parts | {"verdict": "inconclusive", "summary": summary, "advice": STATE_IT, "periods_needed": None}
        if found.verdict == "pass" and (unplaced := self._unplaced(groups, found)):
            summary = " ".join([NOT_SHOWN, unplaced[0].reason, *said])
            advice = "Find out which groups these cases belong to, or judge longer periods."
            parts["unchecked"] = unplaced + unchecked
            return parts | {"verdict": "inconclusive", "summary": summary, "advice": advice}
        if found.verdict == "pass":
            return parts | {"summary": " ".join(said)}
        gaps = [each.reason for each in found.reading.unchecked[:1] if found.reading.is_thin or not said]
        return parts | {
            "summary": " ".join([NOT_SHOWN, *gaps, *said, found.outlook]),
            "advice": WAIT,
        }

    def _unplaced(self, groups: Groups, found: Evidence) -> list[Unchecked]:
        """In the period's own rows too, which older ones must not make up for."""
        schema = groups.reference.schema
        watched = [column.name for column in schema.having("protected")]
        return [
            Unchecked(key="unplaced", columns=[column], reason=reason)
            for column in dict.fromkeys([*watched, *([] if groups.favour.lack else self._ruled(schema))])
            if (reason := groups.unplaced(column, groups.own_sums) or groups.unplaced(column, found.stretch.sums))
        ]


def _findings(found: Evidence) -> tuple[list[str], dict[str, float]]:
    """Sentences on what was found and on what would have shown, and the sizes of that."""
    compared = [each for each in found.reading.comparisons if isinstance(each, GroupComparison)]
    ratios, moves = ([each for each in compared if each.key == key] for key in (IMPACT.key, shifts.KEY))
    clauses, visible, detectable = [], [], {}
    if ratios:
        lowest = ratios[0]
        clauses.append(f"the lowest adverse impact ratio is {told(lowest.estimate)}, where {lowest.group}")
        weakest = min([each for each in ratios if each.required] or ratios, key=partial(_surely_low, found))
        if (ratio := _surely_low(found, weakest)) > 0:
            detectable[IMPACT.key] = weakest.expected - ratio
            visible.append(f"a ratio of {format_number(ratio, 2)}")
    if moves:
        size = max(abs(each.estimate.value) for each in moves)
        clauses.append(f"the largest shift of one group's predictions is {size:.2f} standard deviations")
        sizeable = [each for each in moves if each.required] or moves
        detectable[shifts.KEY] = max(map(found.detectable, sizeable))
        visible.append(f"a shift of {format_number(detectable[shifts.KEY], 2)}")
    said = [found.said(", and ".join(clauses))] if clauses else []
    return [*said, *([sentence(f"{' or '.join(visible)} would have shown")] if visible else [])], detectable


def _telling_first(breach: Breach) -> tuple[bool, int]:
    """Ratios, and then in the order in which they were read."""
    return breach.comparison.key != IMPACT.key, breach.look.reading.comparisons.index(breach.comparison)


def _surely_low(found: Evidence, ratio: GroupComparison) -> float:
    return ratio.expected - found.detectable(ratio)


def _class_columns(schema: Schema) -> tuple[str, ...]:
    """Those whose cells name a class, if the model predicts one."""
    if schema.task not in (None, "multiclass"):
        return ()
    return tuple(column.name for column in schema.having("target", "prediction") if column.kind == "category")
