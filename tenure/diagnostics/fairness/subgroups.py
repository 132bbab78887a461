"""Whether a version serves each group or site as well as the others."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
from pydantic import Field, field_validator

from tenure.diagnostics.assurance import Assurance
from tenure.diagnostics.base import Diagnosis
from tenure.diagnostics.concerns import (
    MORE_CASES,
    Concern,
    against_limits,
    agreed_limit,
    conclude,
    insufficient,
    too_few,
    unjudged,
)
from tenure.diagnostics.fairness import expected, profiles
from tenure.diagnostics.fairness.group_exhibits import (
    group_attachment,
    group_charts,
    group_tables,
    worst_group,
)
from tenure.diagnostics.fairness.group_inputs import oddities
from tenure.diagnostics.fairness.profiles import Profile, Profiler, pooled
from tenure.diagnostics.reliability.limits import JudgesCalibration, concerns_of
from tenure.evaluation.cases import Cases
from tenure.evaluation.columns import group_columns, require_category
from tenure.evaluation.evidence import Comparison
from tenure.evaluation.fairness import (
    IMPACT,
    SIZEABLE,
    STATE_IT,
    Favour,
    FourFifths,
    favourable_classes_field,
    lowest_ratio,
)
from tenure.evaluation.metrics import main_metric
from tenure.evaluation.study import Study, cases_of, unscored
from tenure.evaluation.subgroups import groups_of
from tenure.evaluation.wording import metric, sentence, told
from tenure.formats import counted, format_value, listed, with_interval
from tenure.results import QUOTABLE_ROWS, WORST_FIRST, Unchecked
from tenure.stats.estimates import Estimate, normal, p_value_above
from tenure.upgrades import Added

MOST_GROUPS = 200
MOST_CLASSES = 6
# A gap that chance would give this seldom, in any of the groups, is no alarm but holds back a pass.
DOUBTFUL = 0.1
ADVICE = (
    "Review the decisions made for that group, and how its cases and outcomes came to be recorded. Where the "
    "difference is justified, record why."
)


class Subgroups(JudgesCalibration):
    key: ClassVar[str] = "subgroups"
    title: ClassVar[str] = "Subgroups and sites"
    purpose: ClassVar[str] = (
        "Whether the model serves each group as well as the others, and the groups are as expected."
    )
    method_version = 3
    upgrades = (*JudgesCalibration.upgrades, Added("favourable_classes", []))

    columns: list[str] = Field(
        default=[],
        title="Columns",
        description="Those to compare. By default, every group or protected column and every category set aside.",
        json_schema_extra={"column": True},
    )
    least_rows: int = Field(
        default=50, ge=QUOTABLE_ROWS, title="Least cases", description="A smaller group is too small to judge."
    )
    most_gap: float = Field(
        default=0.1,
        gt=0,
        le=1,
        title="Greatest gap",
        description="How much worse than the other groups' a group's error rate or AUC may be. 0.1 is ten points.",
    )
    least_sensitivity: float | None = agreed_limit("Least sensitivity in any group")
    most_error_ratio: float = Field(
        default=1.5,
        gt=1,
        le=10,
        title="Greatest error ratio",
        description="For a regression: how many times the other groups' error a group's may be.",
    )
    least_selection_ratio: float = Field(
        default=0.8,
        ge=0,
        le=1,
        title="Least adverse impact ratio",
        description="A group's rate of favourable decisions over the most favoured group's. 0 turns the rule off.",
    )
    favourable_classes: list[str] = favourable_classes_field()
    expected_population: list[str] = Field(
        default=[],
        title="Expected population",
        description=f"One group a line, such as {expected.EXAMPLE}. For amounts write mean 3.5, and for one of several "
        "classes, rate of CLASS 12%.",
    )
    expected_ratio: float = Field(
        default=1.25,
        gt=1,
        le=10,
        title="Limit against the expected population",
        description="How many times more, or less, than expected a group's share or outcome rate may be.",
    )

    @field_validator("expected_population")
    @classmethod
    def _lines_can_be_read(cls, lines: list[str]) -> list[str]:
        for line in lines:
            expected.parse(line)
        return lines

    def unsuited(self, study: Study) -> str | None:
        return unscored(study) or (
            None if self._columns(study) else "It needs a column marked as protected, or as a group or site."
        )

    def _columns(self, study: Study) -> list[str]:
        stated = [each.group.column for line in self.expected_population for each in expected.parse(line)]
        return list(dict.fromkeys([*(self.columns or group_columns(study)), *stated]))

    def run(self, study: Study) -> Diagnosis:
        cases, columns = cases_of(study), self._columns(study)
        if short := too_few(cases, self.least_rows):
            return short
        profiler, notes = self._profiler(study, cases)
        whole, by_column, unlisted = profiler.profile(None, cases), {}, {}
        for done, column in enumerate(columns):
            study.progress(done / len(columns))
            by_column[column], unlisted[column] = _profiles(profiler, cases, column)
            if any(size >= self.least_rows for size in unlisted[column]):
                notes.append(f"Only the {MOST_GROUPS} largest groups of {column} were judged.")
        judged = [each for found in by_column.values() for each in found if each.judged]

        ruled = self._ruled(study, columns)
        for column in [] if profiler.favour.lack else ruled:
            self._find_impacts(by_column[column])
        stated, stated_tables = expected.compare(study, cases, self.expected_population, self.expected_ratio)
        found_at = self._faults(profiler, whole, by_column)
        # A doubt is not worth saying beside a fault.
        found_at = [pair for pair in found_at if pair[1].verdict != "inconclusive"] or found_at
        faults = []
        for each, fault in sorted(found_at, key=lambda pair: WORST_FIRST.index(pair[1].verdict)):
            faults.append(_in_context(fault, each) if not each.faults else fault)
            each.faults.append(fault)
        faults += sorted(self._one_kind.upheld(stated), key=lambda fault: fault.p_value)
        if self.least_sensitivity is not None and profiles.FALSE_NEGATIVES not in whole.errors:
            absent = metric("", None, "It needs a yes-or-no outcome that occurs, and the version's threshold or bands.")
            faults += against_limits({"least_sensitivity": self.least_sensitivity}, {"sensitivity": absent}, "")
        elif self.least_sensitivity is None and profiles.FALSE_NEGATIVES in whole.errors:
            notes.append("No least sensitivity is agreed, so a group's missed cases count only against the others'.")

        each_column = [
            list(group_tables(column, profiler, whole, found, unlisted[column])) for column, found in by_column.items()
        ]
        tables = [own[0] for own in each_column] + [table for own in each_column for table in own[1:]]
        parts = {"tables": tables + stated_tables, "notes": list(dict.fromkeys(notes)), "rows_used": len(cases)}
        if not judged and not faults:
            summary = f"No group has the {counted(self.least_rows, 'case')} that are needed to judge it."
            return insufficient(summary, cases).model_copy(update=parts)
        metrics, weakest = worst_group(profiler, by_column)
        small = sum(len(found) + len(unlisted[column]) for column, found in by_column.items()) - len(judged)
        summary = f"None of {counted(len(judged), 'group')} is shown to be served worse than the limits allow{weakest}"
        summary += f", and {small:,} more could not be judged." if small else "."
        unchecked = (
            [Unchecked(key="subgroup", reason=f"Too small to judge: {counted(small, 'group')}.")] if small else []
        )
        if ruled and (lack := profiler.favour.lack):
            unchecked.append(profiler.favour.unchecked(ruled))
            if not faults and (study.schema.having("protected") or study.schema.favourable):
                faults = [
                    unjudged(summary, f"the adverse impact ratio is not judged, because {lack}", STATE_IT, IMPACT.key)
                ]
        elif ruled:
            metrics[IMPACT.key] = lowest_ratio([each.impact for each in judged if each.impact])
        assurance = self._assurance(profiler, by_column)
        if not faults and assurance is None:
            lack = f"{profiler.metric_kind.name} cannot be compared with other groups' in every sizeable group"
            faults = [unjudged(summary, lack, MORE_CASES, "too_few")]
        return conclude(
            self.key,
            faults,
            summary,
            ADVICE,
            assurance,
            unchecked=unchecked,
            metrics=metrics,
            charts=[
                chart for column, found in by_column.items() for chart in group_charts(column, profiler, whole, found)
            ],
            attachments=[
                group_attachment(profiler, [whole, *(each for found in by_column.values() for each in found)])
            ],
            **parts,
        )

    @property
    def _one_kind(self) -> Self:
        """Calibration, errors, selection and the expected population share the false-alarm rate."""
        return self.model_copy(update={"false_alarm_rate": self.false_alarm_rate / 4})

    def _faults(
        self, profiler: Profiler, whole: Profile, by_column: dict[str, list[Profile]]
    ) -> list[tuple[Profile, Concern]]:
        """Each with its group, the surest of each kind first."""
        judged = [each for found in by_column.values() for each in found if each.judged]
        compared = [(each, *pair) for each in judged for pair in _calibration_faults(each, whole)]
        kinds = [
            ([(each, c) for each, _, c in compared], self._one_kind.miscalibrations([(t, c) for _, t, c in compared]))
        ]
        gaps = [pair for found in by_column.values() for pair in self._error_gaps(profiler, found)]
        kinds.append((gaps, self._one_kind.upheld([concern for _, concern in gaps])))
        faults = [
            pair for pairs, upheld in kinds for pair in sorted(pairs, key=lambda p: p[1].p_value) if pair[1] in upheld
        ]
        faults += self._impact_faults(judged)
        faults += [(each, fault) for each in judged for fault in self._too_many_missed(each)]
        likely = [(each, gap) for each, gap in gaps if gap.p_value * len(gaps) <= DOUBTFUL]
        faults += [(each, doubt) for each, gap in likely for doubt in self.doubts([gap])]
        return [(each, each.own(fault)) for each, fault in faults]

    def _ruled(self, study: Study, columns: list[str]) -> list[str]:
        """The columns that are held to the least ratio."""
        protected = [name for name in columns if study.schema.column(name).role == "protected"]
        return (self.columns or protected or columns) if self.least_selection_ratio else []

    def _find_impacts(self, found: list[Profile]) -> None:
        judged = {each.group: each for each in found if each.judged and each.group}
        rates = {group: each.selection[profiles.FAVOURABLE] for group, each in judged.items()}
        shares = {group: each.share for group, each in judged.items()}
        for comparison in FourFifths(self.least_selection_ratio).compare(rates, shares, {}):
            judged[comparison.group].impact = comparison

    def _impact_faults(self, judged: list[Profile]) -> Iterator[tuple[Profile, Concern]]:
        impacts = [(each, each.impact) for each in judged if each.impact]
        for each, impact in sorted(impacts, key=lambda pair: pair[1].estimate.value):
            verdict = impact.verdict(self._one_kind.false_alarm_rate / len(impacts))
            found = Concern(verdict, impact.message, gist="Gets fewer favourable decisions", key=impact.key)
            if verdict == "inconclusive":
                doubt = (
                    f"where {each.group}, the adverse impact ratio is {told(impact.estimate)}, too unsure for a pass"
                )
                found = replace(found, message=doubt, advice=MORE_CASES, gist="Too few cases to settle its ratio")
            if verdict == "warn" or (verdict == "inconclusive" and impact.required):
                yield each, replace(found, figure=impact.estimate, limit=impact.limit)

    def _assurance(self, profiler: Profiler, by_column: dict[str, list[Profile]]) -> Assurance | None:
        """On the main metric, in the sizeable group that may fall furthest short. None if one cannot be compared."""
        kind, gaps = profiler.metric_kind, []
        for found in by_column.values():
            if any(each.share >= SIZEABLE and not each.comparable(kind.label, kind.label) for each in found):
                return None
            for each, own, rest in _against_the_rest(found, kind.label, kind.label):
                unit = rest.value if kind.is_error else -1
                if each.share >= SIZEABLE and unit:
                    error = math.hypot(own.error, rest.error) / abs(unit)
                    gaps.append(normal((own.value - rest.value) / unit, error, own.size))
        if not gaps:
            return None
        widest, alpha = max(gaps, key=lambda gap: gap.high), self._one_kind.false_alarm_rate / (3 * len(gaps))
        if kind.is_error:
            fault = "an error {} above the other groups'"
            return Assurance("worst_group", widest, self.most_error_ratio - 1, fault, style="share", alpha=alpha)
        return Assurance("worst_group", widest, self.most_gap, f"a gap of {{}} in {kind.name}", alpha=alpha)

    def _too_many_missed(self, profile: Profile) -> list[Concern]:
        if (missed := profile.errors.get(profiles.FALSE_NEGATIVES)) is None:
            return []
        caught = replace(missed, value=1 - missed.value, low=1 - missed.high, high=1 - missed.low)
        figure = metric(f"where {profile.group}, sensitivity", caught, style="share")
        faults = against_limits({"least_sensitivity": self.least_sensitivity}, {"sensitivity": figure}, "")
        gists = {"inconclusive": "May miss more than was agreed"}
        return [replace(fault, gist=gists.get(fault.verdict, "Misses more than was agreed")) for fault in faults]

    def _profiler(self, study: Study, cases: Cases) -> tuple[Profiler, list[str]]:
        threshold, notes, classes = cases.scale.threshold(study.threshold), list(cases.notes), {}
        if study.schema.task == "multiclass":
            sizes = np.bincount(cases.outcomes)
            common = np.argsort(-sizes, kind="stable")[:MOST_CLASSES]
            classes = {cases.classes[index]: int(index) for index in common if sizes[index] >= QUOTABLE_ROWS}
        elif threshold is None and study.bands:
            threshold = min(study.bands) if cases.scale.higher_is_safer else max(study.bands)
            notes.append(f"A case counts as selected if it is in the riskiest band, which is cut at {threshold:g}.")
        elif threshold is None and study.schema.task != "regression":
            notes.append("Error rates and selection rates need the version's threshold or bands, and it has neither.")
        favour = Favour.of(study.schema, cases, threshold, self.favourable_classes)
        notes += [] if favour.lack else [favour.note]
        return Profiler(
            study, main_metric(cases), self.gauge(study), self.least_rows, threshold, classes, favour
        ), notes

    def _error_gaps(self, profiler: Profiler, found: list[Profile]) -> Iterator[tuple[Profile, Concern]]:
        """Each group against the other groups of its column together."""
        metric_kind = profiler.metric_kind
        for label, key in {**profiles.ERROR_KEYS, metric_kind.label: metric_kind.key}.items():
            is_main = label == metric_kind.label
            for each, own, rest in _against_the_rest(found, label, metric_kind.label):
                higher, lower = (rest, own) if is_main and not metric_kind.is_error else (own, rest)
                material = higher.value - lower.value > self.most_gap
                if is_main and metric_kind.is_error:
                    material = higher.value > self.most_error_ratio * lower.value
                message = (
                    f"where {each.group}, {metric_kind.name if is_main else f'the {label.lower()}'} is "
                    f"{with_interval(profiler.metric(label, own))}, against "
                    f"{format_value(profiler.metric(label, rest))} in the other groups"
                )
                p_value = p_value_above(higher, lower) if material else 1
                gap = Concern(
                    "warn", message, material=material, p_value=p_value, gist=f"{label} is worse than elsewhere"
                )
                yield each, replace(gap, key=key, figure=own, reference=rest.value)


def _against_the_rest(found: list[Profile], label: str, main: str) -> Iterator[tuple[Profile, Estimate, Estimate]]:
    known = [(each, own) for each in found if (own := each.comparable(label, main))]
    for each, own in known if len(known) > 1 else []:
        yield each, own, pooled([theirs for other, theirs in known if other is not each])


def _profiles(profiler: Profiler, cases: Cases, column: str) -> tuple[list[Profile], list[int]]:
    """The groups that can be named, largest first, and the sizes of the rest."""
    study = profiler.study
    require_category(study, column)
    groups = list(groups_of(study.table, cases.rows, column).items())
    named = {group: places for group, places in groups[:MOST_GROUPS] if len(places) >= QUOTABLE_ROWS}
    found = {group: profiler.profile(group, cases.take(places)) for group, places in named.items()}
    judged = {group: cases.rows[places] for group, places in named.items() if found[group].judged}
    for group, own in oddities(study, judged).items():
        found[group].oddities = own
    return list(found.values()), [len(places) for _, places in groups[len(named) :]]


def _calibration_faults(profile: Profile, whole: Profile) -> Iterator[tuple[Comparison, Concern]]:
    """A group whose interval holds the figure of all cases shows the model's fault, and none of its own."""
    overall = {own.name: own for own in whole.calibration.comparisons}
    for own, concern in concerns_of(profile.calibration, profile.columns, f"where {profile.group}, "):
        like, concern = overall.get(own.name), replace(concern, gist="Predictions do not match outcomes")
        if like is None or abs(own.departure - like.departure) > own.reach - abs(own.departure):
            yield own, concern
        elif like.material:
            yield own, replace(concern, message=f"{concern.message}. All cases together have the same fault")
        else:
            message = f"{concern.message}. That is not clearly unlike all cases together, which are within the limits"
            yield own, replace(concern, verdict="warn", message=message)


def _in_context(fault: Concern, profile: Profile) -> Concern:
    """A group's gravest fault also says whom it harms, and what may be the cause."""
    sentences = [sentence(fault.message.removesuffix("."))]
    if profile.missed:
        sentences.append(f"In this group the model misses {profile.missed} cases with the outcome.")
    if profile.oddities:
        sentences.append(f"Its inputs are recorded differently: {listed(profile.odd_inputs)}.")
    return replace(fault, message=" ".join(sentences))
