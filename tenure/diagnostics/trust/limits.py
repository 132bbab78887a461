"""The monitoring check's measures of calibration, extended to subjects, several classes and censored follow-up."""

import math
import re
from dataclasses import replace

import numpy as np
from scipy.special import bdtr, bdtrc

from tenure.checks.base import Reference
from tenure.checks.calibration import LABELS, LEAST_FOR_SLOPE, Calibration
from tenure.checks.outcomes.cases import Cases as Pairs
from tenure.checks.outcomes.reading import Reading, Trial, in_limits
from tenure.diagnostics.concerns import Concern, Judged
from tenure.evaluation.cases import NOT_FOLLOWED, Cases
from tenure.evaluation.study import Study
from tenure.evaluation.wording import metric
from tenure.formats import format_number, with_interval
from tenure.results import QUOTABLE_ROWS, Metric
from tenure.schema import Column, Schema
from tenure.stats import calibration as stats
from tenure.stats import censoring
from tenure.stats.design import chance_in_clusters, design_effect, widened
from tenure.stats.estimates import Z95, Estimate
from tenure.tables import load_tables

MOST_CLASSES = 20
LIKELIEST = "the likeliest class"
_FIELDS = Calibration.model_fields


class CalibrationLimits(Judged):
    ratio_limit: float = _FIELDS["ratio_limit"]  # type: ignore[assignment]
    least_slope: float = _FIELDS["least_slope"]  # type: ignore[assignment]
    most_slope: float = _FIELDS["most_slope"]  # type: ignore[assignment]
    most_ece: float = _FIELDS["most_ece"]  # type: ignore[assignment]
    most_bias: float = _FIELDS["most_bias"]  # type: ignore[assignment]

    @property
    def gauge(self) -> "Gauge":
        return Gauge(**self.model_dump(include=set(_FIELDS)))

    def miscalibrations(self, trials: list[tuple[Trial, Concern]]) -> list[Concern]:
        """Those upheld, without a catch-all where another has named the fault."""
        upheld = self.upheld([concern for _, concern in trials])
        named = [concern for trial, concern in trials if not trial.fallback and concern in upheld]
        return named or upheld


def concerns_of(reading: Reading, columns: list[str], lead: str = "") -> list[tuple[Trial, Concern]]:
    return [
        (t, Concern("fail", lead + t.message, material=t.material, chance=t.chance, columns=columns))
        for t in reading.trials
    ]


def promises_rates(study: Study, cases: Cases) -> bool:
    """Whether the predictions claim to be the outcome's probability or its mean, as a score does not."""
    return cases.is_probability or study.schema.task == "regression"


def two_way_views(study: Study, cases: Cases) -> dict[str | None, Pairs]:
    """A multiclass model as binary ones: under None whether its likeliest class is right, then each class's own."""
    assert cases.probabilities is not None
    given = cases.probabilities
    views: dict[str | None, Pairs] = {None: Pairs(cases.outcomes == given.argmax(axis=1), given.max(axis=1))}
    sizes = np.maximum(given.sum(axis=0), np.bincount(cases.outcomes, minlength=given.shape[1]))
    for index in np.sort(np.argsort(-sizes, kind="stable")[:MOST_CLASSES]):
        if sizes[index] >= QUOTABLE_ROWS:
            views[cases.classes[index]] = Pairs(cases.outcomes == index, given[:, index])
    return views


class Gauge(Calibration):
    def read(self, study: Study, cases: Cases) -> Reading:
        """Of at least one case. For a multiclass model the metrics are its likeliest class's, and the trials all."""
        task = study.schema.task
        if task == "multiclass":
            return together(self.read_classes(study, cases))
        if task == "regression":
            pairs = Pairs(cases.outcomes, cases.predictions)
            reading = self.measure(study.learn("as reference", lambda: Reference(study.table)), pairs)
            self._add_curve(reading, pairs)
            return self._by_subject(reading, pairs, cases.subjects)
        reference = _naming(study, study.schema.positive_in_words)
        if task == "binary":
            pairs = Pairs(cases.outcomes.astype(bool), cases.predictions)
            return self._by_subject(self.measure(reference, pairs), pairs, cases.subjects)
        reading = self._survival(reference, cases, study.schema.horizon or 0)
        return self._by_subject(reading, survival_pairs(study, cases), cases.subjects)

    def read_classes(self, study: Study, cases: Cases) -> dict[str | None, Reading]:
        return {
            name: self._by_subject(self.measure(_naming(study, name or LIKELIEST), pairs), pairs, cases.subjects)
            for name, pairs in two_way_views(study, cases).items()
        }

    def bins_of(self, pairs: Pairs) -> stats.Bins:
        return self._binned(pairs)

    def _add_curve(self, reading: Reading, pairs: Pairs) -> None:
        """A bend in the line, which leaves its level and slope as they should be."""
        count = max(min(self.bins, len(pairs) // 30), 1)
        places = stats.bin_of(pairs.predicted, stats.equal_count_edges(pairs.predicted, count))
        gaps = [stats.mean_error(pairs.observed[places == at], pairs.predicted[places == at]) for at in set(places)]
        value, low, high = np.average(
            [(abs(gap.value), max(gap.low, -gap.high, 0), max(gap.high, -gap.low)) for gap, _ in gaps],
            axis=0,
            weights=[gap.size for gap, _ in gaps],
        ).tolist()
        reading.metrics["calibration_intercept"] = reading.metrics.pop("mean_error")
        reading.metrics["ece"] = metric(LABELS["ece"], Estimate(value, low, high, 0, len(pairs)))
        allowed = self.most_bias * float(pairs.observed.std())
        message = (
            f"predicted and observed values differ by {format_number(value)} on average, across the range of "
            f"predictions; the limit is {format_number(allowed)}"
        )
        chance = min(len(gaps) * min(chance for _, chance in gaps), 1)
        departure, reach = in_limits(value, allowed), in_limits(high, allowed)
        reading.trials.append(Trial("curve", chance, departure, reach, message, fallback=True))

    def _survival(self, reference: Reference, cases: Cases, horizon: float) -> Reading:
        assert cases.durations is not None
        events, risks = cases.outcomes.astype(bool), cases.predictions
        if (risk := censoring.risk_by(horizon, cases.durations, events)) is None:
            return Reading(gaps=[NOT_FOLLOWED])
        expected, struck = float(risks.mean()), int((events & (cases.durations <= horizon)).sum())
        size, hits = math.ceil(risk.size), risk.value * math.ceil(risk.size)
        chance = 2 * min(bdtr(math.ceil(hits), size, expected), bdtrc(math.floor(hits) - 1, size, expected), 0.5)
        # Observed / expected has the customary interval, from the number of events (McLernon et al. 2023).
        factor = math.exp(Z95 / math.sqrt(struck)) if struck else None
        level = replace(risk, low=risk.value / factor, high=min(risk.value * factor, 1)) if factor else risk
        pairs = Pairs(events, risks)
        reading = self._level(reference, pairs, level, expected, float(chance), "the model predicted")
        reading.trials[0] = replace(reading.trials[0], message=f"by the horizon, {reading.trials[0].message}")
        reading.headline = f"by the horizon {reading.headline}"

        hazards, shift = censoring.log_hazard(risks), None
        if 0 < risk.value < 1:
            value, low, high = (censoring.hazard_shift(hazards, part) for part in (risk.value, risk.low, risk.high))
            shift = Estimate(value, low, high, (high - low) / (2 * Z95), risk.size)
        line = censoring.hazard_line(horizon, cases.durations, events, hazards)
        if struck < LEAST_FOR_SLOPE:
            reading.gaps.append(f"The slope was not judged, since it needs {LEAST_FOR_SLOPE} events.")
        elif line:
            reading.trials.append(self._slope(line, float(hazards.std()) / math.log(self.ratio_limit)))
        ece = self._survival_curve(reading, risks_in_bins(cases, horizon, self._binned(pairs).edges))
        reading.metrics |= {
            "calibration_intercept": metric(LABELS["calibration_intercept"], shift, "No case, or every case, had it."),
            "calibration_slope": metric(LABELS["calibration_slope"], line.slope if line else None, "No slope fits."),
            "ece": metric(LABELS["ece"], ece, NOT_FOLLOWED),
            "observed_risk": metric("Kaplan-Meier risk by the horizon", risk, style="share"),
            "mean_predicted_risk": Metric(label="Mean predicted risk", value=expected, style="share"),
        }
        return reading

    def _survival_curve(self, reading: Reading, bins: list[tuple[int, float, Estimate]]) -> Estimate | None:
        if not bins:
            return None
        rows, expected, observed, sizes = np.array([(n, mean, risk.value, risk.size) for n, mean, risk in bins]).T
        # Censoring leaves each bin worth fewer cases than it holds.
        weighed, tested = (
            stats.Bins(np.empty(0), counts, counts * observed, counts * expected)
            for counts in (rows * (math.ceil(sizes.sum()) + 1e-6) / rows.sum(), sizes)
        )
        ece = stats.calibration_error(weighed)
        message = f"predicted and observed risks differ by {100 * ece.value:.1f} percentage points on average"
        message += f"; the limit is {100 * self.most_ece:g}"
        departure, reach = ece.value / self.most_ece, ece.high / self.most_ece
        reading.trials.append(Trial("ece", stats.chance_of_bins(tested), departure, reach, message, fallback=True))
        return ece

    def _by_subject(self, reading: Reading, pairs: Pairs, subjects: np.ndarray | None) -> Reading:
        """Widen every interval, in the messages too, and weaken every test, by the design effect."""
        if subjects is None:
            return reading
        effect, count = effect_of(pairs, subjects), np.count_nonzero(np.bincount(subjects))
        metrics = {key: _wider(key, figure, effect) for key, figure in reading.metrics.items()}
        trials = []
        for trial in reading.trials:
            message = trial.message
            for key, figure in reading.metrics.items():
                if figure.low is not None:
                    message = message.replace(with_interval(figure), with_interval(metrics[key]))
            chance = chance_in_clusters(trial.chance, effect, int(count), self.bins if trial.key == "ece" else 1)
            reach = abs(trial.departure) + (trial.reach - abs(trial.departure)) * math.sqrt(effect)
            trials.append(replace(trial, message=message, chance=max(chance, trial.chance), reach=reach))
        return replace(reading, metrics=metrics, trials=trials)


def together(readings: dict[str | None, Reading]) -> Reading:
    named = [(name, trial) for name, reading in readings.items() for trial in reading.trials]
    # Predictions that are too extreme also put the likeliest class's level out, so the cause comes before its effect.
    named.sort(key=lambda pair: pair[1].key != "slope")
    trials = [replace(trial, key=f"{trial.key} of {name!r}", message=_of_class(name, trial)) for name, trial in named]
    headline = readings[None].headline.replace("the outcome occurred", f"{LIKELIEST} was right")
    return replace(readings[None], trials=trials, headline=headline)


def _of_class(name: str | None, trial: Trial) -> str:
    if trial.key != "level":
        return f"for {LIKELIEST if name is None else f'“{name}”'}, {trial.message}"
    return re.sub(rf"^the outcome \(.*?{LIKELIEST}.\) occurred", f"{LIKELIEST} was right", trial.message, flags=re.I)


def effect_of(pairs: Pairs, subjects: np.ndarray | None) -> float:
    """The larger of the design effects on the level and on the slope."""
    errors = pairs.observed - pairs.predicted
    return max(design_effect(errors * by, subjects) for by in (1, pairs.predicted - pairs.predicted.mean()))


def survival_pairs(study: Study, cases: Cases) -> Pairs:
    """Outcomes whose errors are weighted for censoring, which serve only to find the design effect."""
    struck, weights = cases.events, cases.event_weights
    return Pairs(cases.predictions + (struck - cases.predictions) * weights, cases.predictions)


def risks_in_bins(cases: Cases, horizon: float, edges: np.ndarray) -> list[tuple[int, float, Estimate]]:
    """The count, mean prediction and Kaplan-Meier risk of each bin that was followed to the horizon."""
    assert cases.durations is not None
    places, found = stats.bin_of(cases.predictions, edges), []
    for place in np.flatnonzero(np.bincount(places)):
        inside = places == place
        if risk := censoring.risk_by(horizon, cases.durations[inside], cases.outcomes[inside].astype(bool)):
            found.append((int(inside.sum()), float(cases.predictions[inside].mean()), risk))
    return found


def _wider(key: str, figure: Metric, effect: float) -> Metric:
    if figure.value is None or figure.low is None or figure.high is None:
        return figure
    least = -math.inf if key in ("calibration_intercept", "calibration_slope") else 0
    most = 1 if figure.style == "share" else math.inf
    wide = widened(Estimate(figure.value, figure.low, figure.high, 0, 1), effect, least, most)
    return figure.model_copy(update={"low": wide.low, "high": wide.high})


def _naming(study: Study, positive: str) -> Reference:
    """A reference with no rows, from which the check learns only what to call the outcome."""
    target = Column(name=study.schema.named("target") or "", kind="category", role="target")
    return Reference(load_tables([], Schema(columns=(target,), positive=positive, horizon=None)))
