"""Named sets of cases: ranges of the prediction, regions of the inputs, and groups."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tenure.evaluation.metrics import MetricKind
from tenure.evaluation.sample import Sample, output_of
from tenure.evaluation.study import Study
from tenure.formats import quoted
from tenure.results import QUOTABLE_ROWS
from tenure.stats.mappings import even_cuts
from tenure.stats.partitions import Rule
from tenure.tables import Table

MOST_CLASSES = 15
# A region's excess of error below this share of the overall one is too small to matter, whatever its ratio.
LEAST_EXCESS = 0.25
# Of decisions or classes in a region. It is measured there, and so has no estimator in the registry.
ERROR_RATE = MetricKind("error_rate", "Error rate", "the error rate", (), style="share", lower_is_better=True)


@dataclass(frozen=True)
class Outputs:
    """Ranges of the prediction. Of a multiclass model: ranges of its confidence, or else the class that it predicts."""

    names: list[str]
    # The same, short enough for a chart.
    labels: list[str]
    cuts: np.ndarray
    # Whether a prediction equal to a cut belongs above it, as with a version's own bands.
    cuts_begin: bool = False
    classes: np.ndarray | None = None

    @classmethod
    def of(cls, study: Study, sample: Sample, count: int, least_rows: int) -> "Outputs":
        if sample.task == "multiclass" and sample.probabilities is None:
            sizes = np.bincount(sample.predictions)
            common = np.argsort(-sizes, kind="stable")[: min((sizes >= QUOTABLE_ROWS).sum(), MOST_CLASSES)]
            names = [f"the prediction is {quoted(sample.classes[index])}" for index in common]
            labels = [f"Predicted {sample.classes[index]}" for index in common]
            return cls([*names, "another class is predicted"], [*labels, "Another class"], np.empty(0), classes=common)
        noun = "the prediction" if sample.probabilities is None else "the highest probability"
        own = bool(study.bands) and sample.task != "multiclass"
        cuts = np.array(study.bands) if own else even_cuts(output_of(sample), count, least_rows)
        ends = [None, *cuts.tolist(), None]
        names = [f"{noun} is {_between(low, high, own)}" for low, high in pairwise(ends)]
        return cls(names, [_span(low, high) for low, high in pairwise(ends)], cuts, own)

    def apply(self, sample: Sample) -> np.ndarray:
        if self.classes is None:
            return np.searchsorted(self.cuts, output_of(sample), "right" if self.cuts_begin else "left")
        places = np.full(max(sample.predictions.max(initial=0), self.classes.max(initial=0)) + 1, len(self.classes))
        places[self.classes] = np.arange(len(self.classes))
        return places[sample.predictions]


def described(rules: tuple[Rule, ...], table: Table) -> str:
    """A region's rules in words, with those on one column put together."""
    clauses = []
    for name in dict.fromkeys(rule.column for rule in rules):
        own = [rule for rule in rules if rule.column == name]
        if any(rule.test == "missing" and rule.met for rule in own):
            clauses.append(f"{name} is missing")
        elif cuts := [rule for rule in own if rule.test == "above"]:
            low = max((rule.value for rule in cuts if rule.met), default=None)
            high = min((rule.value for rule in cuts if not rule.met), default=None)
            gaps = low is None and len(cuts) == len(own) and not np.isfinite(table.numbers(name)).all()
            clauses.append(f"{name} is {_between(low, high, False)}{' or missing' * gaps}")
        else:
            met = [rule for rule in own if rule.met]
            labels = [
                "missing" if rule.test == "missing" else quoted(table.levels(name).labels[int(rule.value)])
                for rule in met or own
            ]
            clauses.append(f"{name} is {'' if met else 'not '}{' or '.join(labels)}")
    return " and ".join(clauses)


def _span(low: float | None, high: float | None) -> str:
    if low is None:
        return "Any" if high is None else f"Up to {high:,.10g}"
    return f"From {low:,.10g}" if high is None else f"{low:,.10g} to {high:,.10g}"


def _between(low: float | None, high: float | None, cuts_begin: bool) -> str:
    above, below = ("at least", "below") if cuts_begin else ("above", "at most")
    ends = [f"{word} {end:,.10g}" for word, end in ((above, low), (below, high)) if end is not None]
    return " and ".join(ends) or "anything"
