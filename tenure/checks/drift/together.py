"""Have the inputs moved together? Correlations, a multivariate test and the share of outliers, on a seeded sample."""

from collections.abc import Collection, Sequence
from functools import partial
from itertools import compress

import numpy as np

from tenure.checks.columns.findings import Findings
from tenure.checks.columns.ordinary import Ordinary, Reading, Split, split_by
from tenure.checks.columns.profiles import LevelProfile
from tenure.checks.columns.references import (
    WINDOW_SAMPLE,
    Share,
)
from tenure.checks.columns.wording import with_precedents
from tenure.checks.drift.movement import Movement
from tenure.checks.drift.sample import Sample
from tenure.formats import format_share, listed
from tenure.results import Listing, Metric, Signal
from tenure.schema import Column
from tenure.stats.distances import arcsine
from tenure.stats.joint import correlation_change_p, correlations, fisher_z
from tenure.stats.p_values import share_rise_p
from tenure.stats.variation import FEWEST_PERIODS

FEWEST_ROWS = 100
_FEWEST_PAIRED = 20
_MOST_PAIRS = 10
_MOST_PERIODS = 24


class Together:
    def __init__(self, ordinary: Ordinary, movements: Sequence[Movement], found: Findings) -> None:
        """`movements` are those of the inputs."""
        reference, columns = ordinary.reference, tuple(movement.column for movement in movements)
        self.ordinary = ordinary
        self.movements = movements
        self.sample = reference.learn(("sample", columns), lambda: Sample(reference, columns))
        self.features = self.sample.features([_sampled(movement) for movement in movements])
        self.scores = self.sample.scores(self.features)
        # A column with one value a day, such as a holiday, has far fewer cases than rows, so chance moves it.
        self.daily = {
            column.name for column in compress(columns, self.sample.set_by_period(split_by(reference, "day"), 0.99))
        }
        self.found = found

    def correlations(self, moved: Collection[str], material: float, alpha: float) -> None:
        """A column that moved is left out: it would drag its partners into the alarm."""
        names = [column.name for column in self.sample.numeric]
        if len(names) < 2:
            return
        known = self.sample.scores(self.sample.known)
        (before, m), (after, n) = self.sample.correlations, correlations(np.clip(self.scores, -4, 4))
        steady = np.array([name not in moved and name not in self.daily for name in names])
        judged = np.triu(np.outer(steady, steady), 1) & (np.minimum(m, n) >= _FEWEST_PAIRED) & ~np.isnan(after - before)
        change = np.where(judged, np.abs(after - before), 0)
        alpha /= max(1, judged.sum())
        z = np.abs(fisher_z(after) - fisher_z(before)) / np.sqrt(1 / np.maximum(m - 3, 1) + 1 / np.maximum(n - 3, 1))
        # No pair can pass the exact test without passing this rough one, which is far cheaper.
        suspects = np.argwhere((change >= material) & (z**2 > -2 * np.log(alpha) - 8))
        rows: list[list[str | int | float | None]] = []
        for i, j in sorted(suspects.tolist(), key=lambda pair: -z[pair[0], pair[1]])[: 5 * _MOST_PAIRS]:
            if correlation_change_p(known[:, [i, j]], np.clip(self.scores[:, [i, j]], -4, 4)) >= alpha:
                continue
            measure = partial(self.sample.correlation_by_period, self.sample.numeric[i], self.sample.numeric[j])
            reading = Reading(float(fisher_z(after[i, j])), float(fisher_z(before[i, j])), 1 / (n[i, j] - 3), material)
            departure = self.ordinary.judge((names[i], names[j], "r"), measure, reading, alpha)
            if departure.unusual and len(rows) < _MOST_PAIRS:
                rows.append([names[i], names[j], round(float(before[i, j]), 2), round(float(after[i, j]), 2)])
                message = (
                    f"{names[i]} and {names[j]} no longer relate as they did: their correlation is "
                    f"{after[i, j]:.2f}, against {before[i, j]:.2f} in the reference."
                )
                message = with_precedents(message, departure.precedents)
                self._signal("correlation", [names[i], names[j]], message, after[i, j], before[i, j])
        if judged.any():
            self.found.metrics["correlation_change"] = Metric(
                label="Largest change in a correlation", value=change.max()
            )
        elif n.max() < _FEWEST_PAIRED:
            self.found.leave_out("correlation", f"Correlations need {_FEWEST_PAIRED} rows with both values.")
        if rows:
            headers = ["Column", "With", "In the reference", "Now"]
            self.found.tables.append(
                Listing(key="correlations", title="Changed correlations", headers=headers, rows=rows)
            )

    def outliers(self, material: float, alpha: float, explained: bool) -> None:
        """Where single columns have already `explained` a change, this only measures."""
        if not self.sample.numeric:
            return
        if len(self.sample.rows) < 2 * FEWEST_ROWS:
            self.found.leave_out("outliers", f"The test of outliers needs {2 * FEWEST_ROWS} rows in the reference.")
            return
        envelope = self.sample.envelope
        outside = envelope.outside(self.scores)
        share, usual = Share(int(outside.sum()), len(outside)), Share(envelope.outliers, envelope.rows)
        self.found.metrics["outlier_share"] = Metric(label="Share of outliers", value=share.value, style="share")
        if explained or arcsine(share.value) - arcsine(max(usual.value, 0.01)) < material:
            return
        if share_rise_p(share.count, share.rows, max(usual.count, usual.rows // 100), usual.rows) >= alpha:
            return
        departure = self.ordinary.judge_share(
            ("outliers", self.sample.columns), self.sample.outliers_by_period, share, usual.value, alpha, material
        )
        # A column that has moved within its ordinary variation makes outliers too, and they are no news.
        usual_movers = {movement.column.name for movement in self.movements if movement.changes}
        names = _heaviest(self.sample.numeric, envelope.weights(self.scores[outside]))
        if departure.unusual and usual_movers.isdisjoint(names) and self.daily.isdisjoint(names):
            message = f"{format_share(share.value)} of rows are outliers, against 1% of the reference{_mainly(names)}."
            self._signal("outliers", names, with_precedents(message, departure.precedents), share.value, usual.value)

    def separability(self, limit: float, alpha: float, explained: bool) -> None:
        label = "How well a classifier tells these rows from the reference (AUC)"
        if min(len(self.features), len(self.sample.rows)) < FEWEST_ROWS:
            reason = f"The multivariate test needs {FEWEST_ROWS} rows, both here and in the reference."
            self.found.leave_out("multivariate", reason)
            self.found.metrics["separability"] = Metric(label=label, value=None, reason=reason)
            return
        # Such a column all but gives away its period, as a month's name does.
        bound = self.sample.set_by_period(self.ordinary.split, 0.5)
        comparable = np.array([not _missingness_changed(movement) for movement in self.movements]) & ~bound
        used = comparable[self.sample.owners]
        found = self.sample.discriminant.separate(self.features, used)
        margin = 1.96 * found.standard_error
        self.found.metrics["separability"] = Metric(
            label=label, value=found.auc, low=max(0, found.auc - margin), high=min(1, found.auc + margin)
        )
        if explained or found.auc < limit or found.p_value >= alpha:
            return
        if self.ordinary.dependent and not self._more_separable_than_usual(~bound[self.sample.owners], used, alpha):
            return
        names = _heaviest(self.sample.columns, np.bincount(self.sample.owners, found.weights))
        message = (
            f"The inputs have drifted in combination{_mainly(names)}, though none has alone: a classifier tells these "
            f"rows from the reference with an AUC of {found.auc:.2f}, where 0.5 is guessing."
        )
        self._signal("multivariate", names, message, found.auc, 0.5, limit)

    def _signal(
        self, key: str, columns: list[str], message: str, value: float, usual: float, limit: float | None = None
    ) -> None:
        signal = Signal(
            check=key,
            key=key,
            verdict="warn",
            columns=columns,
            message=message,
            value=value,
            reference=usual,
            limit=limit,
        )
        self.found.signals.append(signal)

    def _more_separable_than_usual(self, usually_used: np.ndarray, used: np.ndarray, alpha: float) -> bool:
        """A classifier learns more from more rows, so the window is cut to the size of the reference's periods."""
        split = self.ordinary.split
        assert split is not None
        big = np.flatnonzero(split.sizes >= FEWEST_ROWS)
        if len(big) < FEWEST_PERIODS:
            self.found.leave_out(
                "multivariate",
                "The reference's periods are too small to say what the multivariate test ordinarily finds.",
            )
            return False
        size = min(WINDOW_SAMPLE // 2, int(np.median(split.sizes[big])))

        def separate(features: np.ndarray, among: np.ndarray) -> tuple[float, float]:
            auc = self.sample.discriminant.separate(features[:size], among).auc
            return float(arcsine(auc) - arcsine(0.5)), 2 / (3 * min(size, len(features)))

        def measure(split: Split) -> tuple[np.ndarray, np.ndarray]:
            rng, members = np.random.default_rng(self.ordinary.reference.seed), split.members()
            chosen = big[np.unique(np.linspace(0, len(big) - 1, _MOST_PERIODS).astype(int))]
            rows = [rng.permutation(members[period])[:size] for period in chosen]
            parts = np.split(self.sample.features_of(np.concatenate(rows)), np.cumsum([len(r) for r in rows])[:-1])
            measured = np.full((len(members), 2), np.nan)
            measured[chosen] = [separate(part, usually_used) for part in parts]
            return measured[:, 0], measured[:, 1]

        key = ("separability", self.sample.columns)
        value, variance = separate(self.features, used)
        return self.ordinary.judge(key, measure, Reading(value, 0, variance, is_distance=True), alpha).unusual


def _sampled(movement: Movement) -> np.ndarray:
    profile = movement.binned.profile
    if isinstance(profile, LevelProfile):
        return profile.sample
    assert profile is not None and profile.comparison is not None
    return profile.comparison.sample


def _missingness_changed(movement: Movement) -> bool:
    """Missing values thin out a column's relations with all the others. They are judged with the column."""
    before, now = movement.binned.missing
    return abs(now.value - before.value) > 0.1


def _heaviest(columns: Sequence[Column], weights: np.ndarray) -> list[str]:
    """The columns that carry far more than their part."""
    order = np.argsort(-weights)[:4]
    least = max(weights.max() / 2, weights.sum() * min(0.3, 2.5 / len(weights)))
    return [columns[place].name for place in order if weights[place] >= least]


def _mainly(names: list[str]) -> str:
    return f", mainly in {listed(names)}" if names else ""
