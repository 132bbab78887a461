"""The verdict on a model against its baselines."""

from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np
from pydantic import Field

from tenure.diagnostics.assurance import Assurance
from tenure.diagnostics.base import Diagnosis, Diagnostic, Question
from tenure.diagnostics.baselines.challengers import Comparison, compare_with_column, compare_with_version
from tenure.diagnostics.baselines.permutation import shuffle_outcomes
from tenure.diagnostics.concerns import Concern, conclude, format_p_value, too_little
from tenure.diagnostics.exhibits import Figures, Row, comparison_chart
from tenure.errors import Refused
from tenure.evaluation import scores
from tenure.evaluation.cases import Cases
from tenure.evaluation.metrics import METRICS, guessing_level, main_metric
from tenure.evaluation.study import Study, cases_of, gain_over_chance, measured, unscored
from tenure.evaluation.wording import metric, sentence
from tenure.formats import format_interval, format_number, format_value, with_interval
from tenure.results import Listing, Metric, Unchecked, Verdict
from tenure.stats import influence
from tenure.stats.estimates import Estimate, tail

SHUFFLED_ROWS = 5_000
# The p-values for a difference that is likely, clear and beyond doubt.
LIKELY, CLEAR, BEYOND_DOUBT = 0.05, 0.01, 0.002
# A deficit is serious at this many times its limit.
SERIOUS = 2.5
PLAUSIBLE = "plausible"


class Baselines(Diagnostic):
    key: ClassVar[str] = "baselines"
    title: ClassVar[str] = "Against baselines"
    purpose: ClassVar[str] = (
        "Whether the model beats guessing and what it would replace, and is not too good to be true."
    )
    method_version = 3

    current_practice: list[str] = Field(
        default=[],
        max_length=20,
        title="Current practice",
        description="Columns of the scores, bands or decisions that the model should do at least as well as.",
        json_schema_extra={"column": True},
    )
    shuffles: int = Field(
        default=999, ge=199, le=99_999, title="Shuffles", description="How many times the outcomes are shuffled."
    )
    useful_gain: float = Field(
        default=0.1,
        gt=0,
        le=1,
        title="Useful gain over guessing",
        description="A model that does not beat guessing fails if a gain this large is ruled out. Otherwise there is "
        "too little data.",
    )
    most_deficit: float = Field(
        default=0.02,
        ge=0,
        le=1,
        title="Greatest deficit",
        description="How far the AUC, concordance or balanced accuracy may fall short of a challenger's.",
    )
    most_extra_error: float = Field(
        default=0.05,
        ge=0,
        le=100,
        title="Greatest extra error",
        description="How far a regression's error may exceed a challenger's, as a share of it.",
    )
    implausible: float = Field(
        default=0.98,
        gt=0.5,
        le=1,
        title="Implausibly good",
        description="The AUC, concordance, balanced accuracy or R² above which a leak is suspected.",
    )

    def unsuited(self, study: Study) -> str | None:
        return unscored(study)

    def run(self, study: Study) -> Diagnosis:
        cases, schema = cases_of(study), study.schema
        notes, kind = cases.full_notes, main_metric(cases)
        lack = cases.shortfall
        gain = None if lack else gain_over_chance(study, cases)
        if gain is None:
            concern = too_little(lack or "no two cases that can be compared")
            return conclude(self.key, [concern], "", rows_used=len(cases), notes=notes)

        strata = None if kind.is_error else cases.events if schema.horizon else cases.outcomes
        sample = cases.at_most(SHUFFLED_ROWS, study.seed, strata)
        shuffles = shuffle_outcomes(study, sample, self.shuffles)
        p_value = shuffles.p_value
        if sample is not cases:
            notes.append(f"Outcomes were shuffled in a sample of {len(sample):,} cases.")
        if study.is_weighted:
            notes.append("The shuffles count each row once, so the verdict rests on the weighted gain over guessing.")
        # All the cases may show a gain too slight for the sample.
        if study.is_weighted or (sample is not cases and p_value > CLEAR):
            p_value = tail(gain.value, gain.error, gain.size - 1)
        figures = Figures(charts=[shuffles.chart()])
        figures.metrics["gain_over_null"] = kind.metric(gain, "Gain over the null model in {}")
        if kind.is_error:
            name, level, figure = METRICS["r2"].name, 0.0, METRICS["r2"].metric(gain)
            figures.metrics["gain_over_null"] = metric("Gain over the null model (R²)", gain)
        else:
            name, level = kind.name, guessing_level(kind, cases)
            figure = kind.metric(measured(study, cases, kind))
        figures.metrics["permutation_p"] = Metric(label="Permutation p-value", value=shuffles.p_value)
        compared = f"{name} is {with_interval(figure)} against {kind.write(level)} for guessing"

        concerns = self._against_guessing(gain, p_value, compared) + _against_average(study, cases, figures)
        comparisons = self._comparisons(study, concerns, notes)
        concerns += filter(None, map(self._behind, comparisons))
        _show(comparisons, figures)
        questions = []
        if gain.value + level > self.implausible:
            concerns += self._too_good(study, name, figure, notes)
            text = f"Is a result as good as {format_value(figure)} real, rather than a leak of the outcome?"
            questions.append(Question(key=PLAUSIBLE, text=text, choices=["yes", "no"]))
        all_well = sentence("; ".join([f"{compared} ({format_p_value(p_value)})", *_told(comparisons)]))
        assurances = sorted(map(self._assurance, comparisons), key=lambda each: each.comparison.is_cleared)
        unchecked = []
        if not self.current_practice and not study.challengers:
            reason = "No current practice or challenger was given to compare with."
            unchecked.append(Unchecked(key="challenger", reason=reason))
        return conclude(
            self.key,
            concerns,
            all_well,
            assurance=next(iter(assurances), None),
            rows_used=len(cases),
            notes=notes,
            questions=questions,
            unchecked=unchecked,
            **vars(figures),
        )

    def _against_guessing(self, gain: Estimate, p_value: float, compared: str) -> list[Concern]:
        if p_value <= CLEAR:
            return []
        concern = partial(Concern, key="guessing", figure=gain, limit=0)
        more = "Gather more cases before relying on it."
        if p_value <= LIKELY:
            message = f"The evidence that the model beats guessing is weak ({format_p_value(p_value)}): {compared}."
            return [concern("warn", message, more)]
        if gain.high >= self.useful_gain:
            return [concern("insufficient", f"Too few cases show whether the model beats guessing: {compared}.", more)]
        advice = "Check that each prediction is beside its own outcome, and which way the predictions run."
        return [concern("fail", f"The model does no better than guessing: {compared}.", advice)]

    def _comparisons(self, study: Study, concerns: list[Concern], notes: list[str]) -> list[Comparison]:
        attempts = [(name, partial(compare_with_column, study, name)) for name in dict.fromkeys(self.current_practice)]
        attempts += [
            (name, partial(compare_with_version, study, name, challenger))
            for name, challenger in study.challengers.items()
        ]
        comparisons = []
        for name, attempt in attempts:
            study.progress(1)
            try:
                comparisons.append(attempt())
            except Refused as refusal:
                message = f"The model could not be compared with {name}. {refusal}"
                concerns.append(
                    Concern("warn", message, "Give both sets of predictions for the same cases.", key="not_compared")
                )
        notes += [
            f"{each.name} was read as lower for higher risk, as it does better so."
            for each in comparisons
            if each.turned
        ]
        return comparisons

    def _limit(self, comparison: Comparison) -> float:
        return self.most_extra_error * comparison.theirs.value if comparison.kind.is_error else self.most_deficit

    def _assurance(self, comparison: Comparison) -> Assurance:
        lead, limit = comparison.lead, self._limit(comparison)
        deficit = replace(lead, value=-lead.value, low=-lead.high, high=-lead.low)
        fault = f"a deficit of {{}} against {comparison.name}"
        return Assurance(
            "rival_lead", deficit, limit, fault, serious=SERIOUS * limit, style=comparison.kind.style, alpha=LIKELY / 2
        )

    def _behind(self, comparison: Comparison) -> Concern | None:
        kind, theirs = comparison.kind, comparison.theirs.value
        limit = self._limit(comparison)
        if -comparison.lead.value <= limit or comparison.p_value >= LIKELY:
            return None
        message = (
            f"The model does worse than {comparison.name}: on the same {comparison.rows:,} cases {kind.name} is "
            f"{kind.write(comparison.ours.value)} against {kind.write(theirs)} "
            f"({format_p_value(comparison.p_value)})."
        )
        advice = f"Keep to {comparison.name}, unless the model has some other merit that outweighs this."
        columns = [comparison.name] if comparison.name in self.current_practice else []
        return Concern(
            "fail" if comparison.p_value < BEYOND_DOUBT else "warn",
            message,
            advice,
            columns,
            key="behind",
            figure=comparison.lead,
            limit=-limit,
        )

    def _too_good(self, study: Study, name: str, figure: Metric, notes: list[str]) -> list[Concern]:
        answer = study.answer(PLAUSIBLE)
        if answer == "yes":
            notes.append("A result this good often comes from a leak, but it is recorded as confirmed.")
            return []
        advice = "Look for an input that is known only after the outcome, and for cases that were also trained on."
        verdict: Verdict = "fail" if answer == "no" else "warn"
        why = "recorded as too good to be real" if answer == "no" else "implausibly good"
        message = f"{name} is {with_interval(figure)}, which is {why}"
        return [Concern(verdict, message, advice, key="too_good", figure=figure, limit=self.implausible)]


def _against_average(study: Study, cases: Cases, figures: Figures) -> list[Concern]:
    """Ranking well is not enough where the values are so far off that one average for all would be nearer."""
    if study.schema.task == "multiclass":
        commonest = cases.outcomes == np.bincount(cases.outcomes, cases.mass).argmax()
        lead = influence.mean_score(cases.outcomes == cases.predictions, cases.weights) - influence.mean_score(
            commonest, cases.weights
        )
        label = "Gain in accuracy over the commonest class"
        figures.metrics["gain_over_commonest"] = metric(label, influence.symmetric(lead, cases.subjects), style="share")
    if (score := scores.skill(cases)) is None:
        return []
    skill = influence.skewed(score, cases.subjects, most=1.0)
    is_regression = study.schema.task == "regression"
    figure = metric(METRICS["r2"].label if is_regression else "Brier skill", skill)
    if not is_regression:
        figures.metrics["brier_skill"] = figure
    is_sure = skill.high < 0 and tail(-skill.value, skill.error, skill.size - 1) < BEYOND_DOUBT
    if not is_sure and not (is_regression and skill.value <= 0):
        return []
    compared = "would be more accurate" if is_sure else "would do as well"
    message = f"Giving every case the average {compared}: {figure.label} is {with_interval(figure)}."
    advice = "Check the scale of the predictions, and recalibrate them before anyone takes them at face value."
    return [
        Concern("fail" if is_regression and is_sure else "warn", message, advice, key="average", figure=figure, limit=0)
    ]


def _told(comparisons: list[Comparison]) -> list[str]:
    stands: dict[str, list[str]] = {}
    for each in comparisons:
        side = "ahead of" if each.lead.value > 0 else "slightly behind"
        stands.setdefault(side if each.p_value < LIKELY else "not clearly different from", []).append(each.name)
    return [f"it is {stand} {' and '.join(names)}" for stand, names in stands.items()]


def _show(comparisons: list[Comparison], figures: Figures) -> None:
    if not comparisons:
        return
    rows: list[Row] = []
    for number, each in enumerate(comparisons, 1):
        key = "rival" if number == 1 else f"rival_{number}"
        lead = metric(f"Lead over {each.name}", each.lead, style=each.kind.style)
        same = None if each.z is not None else "The two differ by the same amount in every resample."
        figures.metrics |= {
            f"{key}_lead": lead,
            f"{key}_z": Metric(label=f"Paired z against {each.name}", value=each.z, reason=same),
            f"{key}_p": Metric(label=f"Paired p-value against {each.name}", value=each.p_value),
        }
        values = (each.kind.write(side.value) for side in (each.ours, each.theirs))
        cells = [format_value(lead), format_interval(lead), format_number(each.p_value, 2)]
        rows.append([each.name, each.kind.label, each.rows, *values, *cells])
    headers = ["Against", "Measure", "Cases", "The model", "The other", "Lead", "95% interval", "p-value"]
    figures.tables.append(Listing(key="comparisons", title="Paired comparisons", headers=headers, rows=rows))
    leads = {each.name: each.lead for each in comparisons}
    figures.charts.append(comparison_chart("The model's lead", "", "Lead", leads, ("Equal", 0), key="comparisons"))
