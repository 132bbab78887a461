"""The answer for each case. The saved guard is first laid out as arrays, so that one case takes few steps."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from tenure.guard.answers import Answers, Layout
from tenure.guard.choices import Cause, Halt, Limits
from tenure.guard.reading import CaseReader
from tenure.guard.screening import Screen, Screened
from tenure.guard.spec import Curve, Predictor, Record, Region, Spec
from tenure.stats.bounds import ROUNDING
from tenure.stats.conformal import ClassSets
from tenure.stats.mappings import Knots, Map


def is_reliable(record: Record | None, limits: Limits) -> bool:
    if record is None or (record.excess or 0) > limits.error_ratio:
        return False
    return limits.most_error is None or (record.error.value or 0) <= limits.most_error


def preference(region: Region, limits: Limits) -> list[float]:
    """For each model, its error in the region, or infinity if it may not be used there. The least is chosen."""
    return [(each.error.value or 0) if each and is_reliable(each, limits) else np.inf for each in region.records]


def choose(
    preferences: np.ndarray, usable: np.ndarray, distances: np.ndarray, limits: Limits
) -> tuple[np.ndarray, np.ndarray]:
    """For each case, the place of its model and whether it is answered."""
    errors = np.where(usable, preferences, np.inf)
    return errors.argmin(axis=1), (errors.min(axis=1) < np.inf) & (distances <= limits.outlier)


class Examined(NamedTuple):
    """Each has a row for each case."""

    # The columns of predictions, and from those one score for each model.
    given: np.ndarray
    scores: np.ndarray
    usable: np.ndarray
    regions: np.ndarray
    screened: Screened


class Judge:
    def __init__(self, spec: Spec) -> None:
        self.spec, self.layout = spec, Layout(spec)
        self.reader = CaseReader(spec.inputs, spec.predictors)
        self.screen = Screen(spec.inputs, spec.most_missing, spec.relations, spec.limits)
        self.finder = RegionFinder(spec.regions, [*(each.name for each in spec.inputs), spec.score_name])
        self.models = [_Model(each, bool(spec.classes)) for each in spec.predictors]
        self.least, self.most = np.array([(each.least, each.most) for each in spec.predictors]).T
        self.preference = np.array([preference(region, spec.limits) for region in spec.regions])
        self.model_names = np.array([each.name for each in spec.predictors], object)
        self.region_names = np.array([each.name for each in spec.regions], object)
        self.region_reasons = np.array([_unreliable(each, spec) for each in spec.regions], object)
        self.classes = np.array(spec.classes, object)
        self.rates = self._by_record(self.layout.rates_of, len(self.layout.rates), np.nan)
        bands = max(len(each.reaches) if each else 1 for region in spec.regions for each in region.records)
        self.cuts = self._by_record(lambda record: record.cuts, bands, np.inf)
        self.reaches = self._by_record(lambda record: record.reaches, bands, np.nan)

    def _by_record(self, part: Callable[[Record], Sequence[float | None]], size: int, filler: float) -> np.ndarray:
        """Indexed by region, then by model."""
        table = np.full((len(self.spec.regions), len(self.models), size), filler)
        for row, region in zip(table, self.spec.regions, strict=True):
            for cell, record in zip(row, region.records, strict=True):
                if record:
                    cell[: len(part(record))] = np.array(part(record), float)
        return table

    def answer(self, rows: Any, halt: Halt | None = None, fallback: str = "") -> Answers:
        parts = [self._answer(block) for block in self.reader.blocks(rows)]
        answers = parts[0] if len(parts) == 1 else Answers.joined(parts)
        if halt:
            answers.withhold(slice(None), "suspended", self.spec.wording.about_halt(halt, fallback))
        return answers

    def examine(self, block: np.ndarray) -> Examined:
        spec = self.spec
        inputs, given = block[:, : len(spec.inputs)], block[:, len(spec.inputs) :]
        scores = _confidence(given / spec.predictors[0].top) if spec.classes else given
        usable = (scores >= self.least) & (scores <= self.most)
        regions = self.finder.apply(np.hstack([inputs, scores]) if spec.classes else block)
        return Examined(given, scores, usable, regions, self.screen.apply(inputs))

    def _answer(self, block: np.ndarray) -> Answers:
        spec, cases = self.spec, np.arange(len(block))
        given, scores, usable, regions, screened = self.examine(block)
        chosen, use = choose(self.preference[regions], usable, screened.worst(), spec.limits)

        answers = Answers.blank(self.layout, len(block))
        estimates = self._estimates(np.where(use, scores[cases, chosen], 0.5), regions, chosen)
        answers.figures[:3], answers.figures[3:] = estimates, self.rates[regions, chosen].T
        answers.texts[2], answers.texts[3] = self.model_names[chosen], self.region_names[regions]
        if spec.classes:
            self._name_classes(answers, given, use)
        if not use.all():
            self._explain(answers, np.flatnonzero(~use), screened, scores, usable, regions)
        return answers

    def _estimates(self, scores: np.ndarray, regions: np.ndarray, chosen: np.ndarray) -> list[np.ndarray]:
        """The recalibrated prediction, and the ends of its interval."""
        centre, below, above = np.empty((3, len(scores)))
        for place, model in enumerate(self.models):
            own = chosen == place if len(self.models) > 1 else slice(None)
            centre[own] = model.recalibrated(scores[own])
            if model.interval:
                below[own], above[own] = (side.apply(scores[own] / model.top) for side in model.interval)
        if self.spec.task != "regression":
            log_odds = special.logit(centre)
            low, high = special.expit(log_odds - below), special.expit(log_odds + above)
            # Where a side has no reach, rounding could put its end beyond the centre.
            return [centre, np.minimum(low, centre), np.maximum(high, centre)]
        bands = (centre[:, None] > self.cuts[regions, chosen]).sum(axis=1)
        reach = self.reaches[regions, chosen, bands]
        return [centre, centre - reach, centre + reach]

    def _name_classes(self, answers: Answers, probabilities: np.ndarray, use: np.ndarray) -> None:
        answered = probabilities[use]
        answered /= answered.sum(axis=1, keepdims=True)
        sets = ClassSets(np.array(self.spec.class_floors)).apply(answered)
        answers.texts[4, use] = self.classes[answered.argmax(axis=1)]
        for case, members in zip(np.flatnonzero(use), sets, strict=True):
            answers.texts[5, case] = self.classes[members].tolist()

    def _explain(
        self,
        answers: Answers,
        cases: np.ndarray,
        screened: Screened,
        scores: np.ndarray,
        usable: np.ndarray,
        regions: np.ndarray,
    ) -> None:
        """Each case gets the first of these reasons that it has."""
        spec, limit = self.spec, self.spec.limits.outlier
        names, models = self.reader.names, self.model_names
        unscored = ~usable[cases].any(axis=1, keepdims=True)
        faults: list[tuple[Cause, str, np.ndarray, Sequence[str] | np.ndarray]] = [
            ("invalid", "invalid", screened.invalid[cases], names),
            ("missing", "missing", screened.lacking[cases], names),
            ("outlier", "outlier", screened.distance[cases] > limit, names),
            ("outlier", "combination", screened.surprise[cases] > limit, names),
            ("invalid", "invalid", unscored & ~np.isnan(scores[cases]), models),
            ("missing", "no_prediction", unscored & np.isnan(scores[cases]), models),
        ]
        left = np.ones(len(cases), bool)
        for cause, key, flags, columns in faults:
            found = left & flags.any(axis=1)
            if found.any():
                reasons, said = [], dict[bytes, str]()
                for row in flags[found]:
                    if (pattern := row.tobytes()) not in said:
                        said[pattern] = spec.wording.about_inputs(
                            key, [columns[at] for at in np.flatnonzero(row).tolist()]
                        )
                    reasons.append(said[pattern])
                answers.withhold(cases[found], cause, reasons)
                left &= ~found
                if not left.any():
                    return
        answers.withhold(cases[left], "region", self.region_reasons[regions[cases[left]]])


def _unreliable(region: Region, spec: Spec) -> str:
    """Names the broad region where that is to blame, since it takes fewer words."""
    by_excess = all(each and (each.excess or 0) > spec.limits.error_ratio for each in region.records)
    return spec.wording.about_region(region.within if by_excess and region.within else region.name)


def _confidence(probabilities: np.ndarray) -> np.ndarray:
    """As a column. It is infinite where the probabilities are none, and NaN where one is missing."""
    sound = ((probabilities >= 0) & (probabilities <= 1)).all(axis=1, keepdims=True)
    given = np.where(sound, probabilities, 1.0)
    totals = given.sum(axis=1, keepdims=True)
    sound &= np.abs(totals - 1) <= ROUNDING
    otherwise = np.where(np.isnan(probabilities).any(axis=1, keepdims=True), np.nan, np.inf)
    return np.divide(given.max(axis=1, keepdims=True), totals, out=otherwise, where=sound)


def _knots(curve: Curve) -> Knots:
    return Knots(np.array(curve.x), np.array(curve.y))


class _Model:
    def __init__(self, predictor: Predictor, has_classes: bool) -> None:
        # The score of a multiclass model is already a share of its classes' total.
        self.top = 1 if has_classes else predictor.top
        saved = predictor.recalibration
        self.recalibration: Map = _knots(saved) if isinstance(saved, Curve) else saved
        self.interval = [_knots(side) for side in predictor.interval or ()]

    def recalibrated(self, scores: np.ndarray) -> np.ndarray:
        return self.recalibration.apply(scores / self.top)


class RegionFinder:
    """`Partition.apply`, with every rule tried at once."""

    def __init__(self, regions: Sequence[Region], columns: Sequence[str]) -> None:
        tests = list(dict.fromkeys((rule.column, rule.test, rule.value) for each in regions for rule in each.rules))
        place_of = {test: place for place, test in enumerate(tests)}
        self.columns = np.array([columns.index(column) for column, _, _ in tests], int)
        self.cuts = np.array([value if test == "above" else np.nan for _, test, value in tests])
        self.codes = np.array([value if test == "level" else np.nan for _, test, value in tests])
        self.of_missing = np.array([test == "missing" for _, test, _ in tests], bool)
        # A region's score falls by one for each of its rules that a case breaks.
        self.signs = np.zeros((len(tests), len(regions)))
        for place, region in enumerate(regions):
            for rule in region.rules:
                self.signs[place_of[rule.column, rule.test, rule.value], place] = 1 if rule.met else -1
        self.needed = (self.signs > 0).sum(axis=0)

    def apply(self, values: np.ndarray) -> np.ndarray:
        tried = values[:, self.columns]
        met = (tried > self.cuts) | (tried == self.codes) | (self.of_missing & np.isnan(tried))
        return (met @ self.signs - self.needed).argmax(axis=1)
