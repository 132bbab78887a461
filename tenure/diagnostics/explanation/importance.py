"""Which inputs the model relies on and which way each pushes, for an expert to judge."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field, field_validator

from tenure.diagnostics.base import Diagnosis, Diagnostic, Question
from tenure.diagnostics.concerns import Concern, conclude, rows_bound, too_little, unjudged
from tenure.diagnostics.exhibits import MOST_CHARTED, Row, bar_chart, cells
from tenure.diagnostics.explanation.partial_dependence import PartialDependence
from tenure.diagnostics.robustness.inputs import input_named, predict_each, profiles_of, replaced, some_of
from tenure.diagnostics.robustness.trial import Trial, called
from tenure.errors import Refused
from tenure.evaluation.study import Study, lacks_outcomes, model_of
from tenure.evaluation.wording import metric, sentence
from tenure.formats import DASH, counted, format_share, with_interval
from tenure.results import Listing, Metric
from tenure.stats.held_out import Score
from tenure.stats.permutation_importance import donors_for, mean_over_shuffles

if TYPE_CHECKING:
    import pandas as pd

WAYS = {"up": 1, "down": -1}
CURVE_CASES = 300
SCREENING_CASES = 100
# An input is in use if shuffling it moves predictions by this share of what the most used one does.
IN_USE = 0.2
OVERLAP = 0.8
FACE_VALIDITY = Question(
    key="plausible:effects",
    text="To someone who knows the field, are the inputs that the model relies on, and their effects, plausible?",
    choices=["yes", "no"],
)


@dataclass(frozen=True)
class Reliance:
    name: str
    importance: Metric
    # What shuffling it adds to the lead over guessing.
    gain: Score
    # The mean distance that shuffling it moves a prediction.
    movement: float


class Importance(Diagnostic):
    key: ClassVar[str] = "importance"
    title: ClassVar[str] = "Importance and effects of inputs"
    purpose: ClassVar[str] = "Which inputs the model relies on, which way each pushes, and whether that makes sense."
    needs = "model"
    method_version = 2

    expected: list[str] = Field(
        default=[],
        max_length=50,
        title="Expected directions",
        description="Which way the prediction should go as an input rises, one a line, such as: age: up",
    )
    least_harm: float = Field(
        default=0.01,
        ge=0,
        le=1,
        title="Least harm that matters",
        description="Warn if shuffling an input surely improves the AUC, concordance or R² by more than this.",
    )
    shuffles: int = Field(default=5, ge=2, le=50, title="Shuffles", description="How often each input is shuffled.")
    curves: int = Field(default=6, ge=1, le=30, title="Curves", description="For how many inputs to draw the effect.")
    most_rows: int = rows_bound(2_000, most=50_000)
    most_columns: int = Field(
        default=30, ge=1, le=500, title="Most inputs", description="Those that the model reacts to most are measured."
    )

    @field_validator("expected")
    @classmethod
    def _can_be_parsed(cls, lines: list[str]) -> list[str]:
        _directions(lines)
        return lines

    def unsuited(self, study: Study) -> str | None:
        return lacks_outcomes(study)

    def run(self, study: Study) -> Diagnosis:
        trial, rows = called(study, self.most_rows)
        if lack := trial.cases.shortfall:
            return conclude(self.key, [too_little(lack)], "", notes=trial.notes)
        expected = {input_named(name, list(rows.columns)): way for name, way in _directions(self.expected).items()}
        random, notes = np.random.default_rng(study.seed), list(trial.notes)
        names = self._most_used(trial, rows, random)
        if len(names) < rows.shape[1]:
            notes.append(f"Of {rows.shape[1]} inputs, the {len(names)} that move predictions most were measured.")
        found = []
        for done, name in enumerate(names):
            study.progress(0.8 * done / len(names))
            found.append(self._reliance(trial, rows, name, random))
        found.sort(key=lambda each: -abs(each.importance.value or 0))
        effects = self._effects(trial, rows, [each.name for each in found if each.movement], list(expected))
        doubts = _doubts(found, effects)
        notes += [
            f"Each input was shuffled {self.shuffles} times. Curves are means over up to {CURVE_CASES} cases.",
            "Intervals show the luck of these cases, not that of fitting. An effect is the model's, and not a cause.",
        ]
        top = found[0]
        all_well = f"The model relies most on {top.name}: shuffling it makes {trial.kind.name} worse by "
        all_well += with_interval(top.importance)
        all_well += f", and the figures for {counted(len(doubts), 'input')} are unstable." if doubts else "."
        shown = found[:MOST_CHARTED]
        bars = [each.name for each in shown], [each.importance for each in shown]
        concerns = [*_review(study), *_contradictions(expected, effects, trial), *self._harmful(trial, found)]
        if not any(each.movement for each in found):
            advice = "Check that this is the model that makes the predictions, and that its inputs vary here."
            concerns.append(
                Concern("inconclusive", "No input changes the predictions on these cases.", advice, key="no_effect")
            )
        elif not concerns and not expected and study.answer(FACE_VALIDITY.key) != "yes":
            advice = "Have someone who knows the field answer the question, or state the expected directions."
            concerns.append(unjudged(all_well, "nobody has yet said whether that makes sense", advice, "not_reviewed"))
        return conclude(
            self.key,
            concerns,
            all_well,
            rows_used=len(trial.cases),
            metrics={
                "top_importance": top.importance.model_copy(update={"label": f"Importance of {top.name}"}),
                "unstable_inputs": Metric(label="Inputs with unstable figures", value=len(doubts), style="count"),
            },
            charts=[
                bar_chart("Permutation importance", trial.drop_label, *bars, key="importance"),
                *(e.chart() for e in effects.values()),
            ],
            tables=[_listing(found, effects, doubts, _overlaps(rows[names]))],
            notes=notes,
            questions=[FACE_VALIDITY],
        )

    def _most_used(self, trial: Trial, rows: "pd.DataFrame", random: np.random.Generator) -> list[str]:
        if rows.shape[1] <= self.most_columns:
            return list(rows.columns)
        places, moves = some_of(len(rows), SCREENING_CASES, trial.study.seed), {}
        few, model = trial.take(places), model_of(trial.study)
        for name in rows.columns:
            trial.study.progress(0)
            shuffled = replaced(rows.iloc[places], {name: random.choice(rows[name].to_numpy(), len(places))})
            moves[name] = few.moves_to(few.giving(model.predict(shuffled))).sum()
        return sorted(moves, key=lambda name: -moves[name])[: self.most_columns]

    def _reliance(self, trial: Trial, rows: "pd.DataFrame", name: str, random: np.random.Generator) -> Reliance:
        donors = [donors_for(trial.weights, random) for _ in range(self.shuffles)]
        frames = [replaced(rows, {name: rows[name].to_numpy()[given]}) for given in donors]
        after = [trial.giving(outputs) for outputs in predict_each(model_of(trial.study), frames)]
        drop = mean_over_shuffles([trial.drop_to(each) for each in after], donors)
        gain = mean_over_shuffles([trial.lead(each) - trial.lead() for each in after], donors)
        importance = metric(name, trial.estimate(drop), style=trial.kind.style)
        return Reliance(name, importance, gain, float(np.mean([trial.moves_to(each) for each in after])))

    def _effects(
        self, trial: Trial, rows: "pd.DataFrame", used: list[str], asked: list[str]
    ) -> dict[str, PartialDependence]:
        profiles, places = profiles_of(trial.study, rows), some_of(len(rows), CURVE_CASES, trial.study.seed)
        names = dict.fromkeys([*[name for name in used if name in profiles][: self.curves], *asked])
        effects = {}
        for done, name in enumerate(name for name in names if name in profiles):
            trial.study.progress(0.8 + 0.2 * done / len(names))
            if effect := PartialDependence.of(trial.take(places), rows.iloc[places], name, profiles[name]):
                effects[name] = effect
        return effects

    def _harmful(self, trial: Trial, found: list[Reliance]) -> list[Concern]:
        advice = (
            "Check that this input is defined and coded here as it was in training. If it is, the model has learned "
            "a pattern that does not hold: refit without it."
        )
        return [
            Concern(
                "warn",
                f"The model does better when {each.name} is shuffled, so it misleads the model on these cases: its "
                f"importance for {trial.kind.name} is {with_interval(each.importance)}.",
                advice,
                [each.name],
                key="harmful_input",
                figure=each.importance,
            )
            for each in found
            if trial.surely_above(each.gain, self.least_harm, len(found))
        ]


def _directions(lines: list[str]) -> dict[str, int]:
    directions = {}
    for line in lines:
        name, _, way = (part.strip() for part in line.rpartition(":"))
        if not name or way.casefold() not in WAYS:
            raise Refused(f'"{line}" is not an expected direction. Write it as "age: up" or "income: down".')
        directions[name] = WAYS[way.casefold()]
    return directions


def _review(study: Study) -> list[Concern]:
    if study.answer(FACE_VALIDITY.key) != "no":
        return []
    message = "A reviewer has recorded that the inputs which the model relies on, or their effects, are not plausible."
    return [
        Concern("fail", message, "Explain the effect in question, or constrain or refit the model.", key="implausible")
    ]


def _contradictions(expected: dict[str, int], effects: dict[str, PartialDependence], trial: Trial) -> list[Concern]:
    concerns = []
    for name, way in expected.items():
        effect = effects.get(name)
        if effect is None or not effect.is_ordered or trial.cases.classes:
            message = f"The direction of {name} could not be judged: it needs a number that varies, and one prediction."
            concerns.append(
                Concern("insufficient", message, "Remove it from the expected directions.", [name], key="direction")
            )
        elif -way in effect.legs and np.ptp(effect.curve) > 0.1 * trial.outputs.std():
            message = f"The prediction should go {'up' if way > 0 else 'down'} with {name}, but {effect.told()}."
            advice = "Check how the input is coded, and whether a related input offsets it. Constrain or refit if not."
            concerns.append(
                Concern("fail" if effect.legs == [-way] else "warn", message, advice, [name], key="direction")
            )
    return concerns


def _doubts(found: list[Reliance], effects: dict[str, PartialDependence]) -> dict[str, list[str]]:
    doubts, most = {}, max(each.movement for each in found)
    for each in (each for each in found if each.movement > IN_USE * most):
        reasons = effects[each.name].doubts if each.name in effects else []
        if (each.importance.low or 0) <= 0 <= (each.importance.high or 0):
            reasons = ["it moves predictions, but its benefit may be nil", *reasons]
        if reasons:
            doubts[each.name] = reasons
    return doubts


def _overlaps(rows: "pd.DataFrame") -> dict[str, str]:
    """Shuffling one of two closely related inputs makes cases that could not occur."""
    strengths = rows.select_dtypes(float).corr("spearman").abs().fillna(0)
    closest = {name: strengths[name].drop(name) for name in strengths.columns}
    return {name: str(others.idxmax()) for name, others in closest.items() if others.max() > OVERLAP}


def _listing(
    found: list[Reliance], effects: dict[str, PartialDependence], doubts: dict[str, list[str]], overlaps: dict[str, str]
) -> Listing:
    total = sum(max(each.importance.value or 0, 0) for each in found)
    rows: list[Row] = []
    for each in found:
        share = format_share(max(each.importance.value or 0, 0) / total) if total else DASH
        remarks = [sentence(effects[each.name].told())] if each.name in effects else [] if each.movement else ["None."]
        if each.name in doubts:
            remarks.append(f"Unstable: {'; '.join(doubts[each.name])}.")
        if each.name in overlaps and each.movement:
            remarks.append(f"Closely tied to {overlaps[each.name]}, so read the two together.")
        rows.append([each.name, *cells(each.importance), share, " ".join(remarks) or DASH])
    headers = ["Input", "Importance", "95% interval", "Share", "Effect"]
    return Listing(
        key="importance", title="For review: does each input matter as it should?", headers=headers, rows=rows
    )
