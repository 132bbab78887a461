"""A retrained version beside what its agreement allows and asks for."""

import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from monitoring.models import Feed
from registry.inventory.configuration import configuration_digest, configuration_of
from registry.lifecycle.gates import GateStatus, inheritable_gates
from registry.models import Agreement, Version
from registry.models.agreements import CHANGES
from registry.models.limits import Limit
from tenure.formats import with_interval
from tenure_core.models.governed import fingerprint

from .clauses import Clause, Outcome
from .readings import held_out, in_service, typed_measures

# Without these, two empty training records would pass for the same model.
LEAST_RECORD = ("architecture", "training_data")
LONGEST_QUOTED_WHOLE = 200
LONG_HASH = re.compile(r"\b([0-9a-f]{12})[0-9a-f]{28,}\b")


@dataclass(frozen=True)
class VersionComparison:
    predecessor: Version | None
    clauses: list[Clause]
    # Why the version cannot inherit.
    obstacles: list[str]
    configuration: str = ""

    @property
    def digest(self) -> str:
        return fingerprint([self.predecessor and self.predecessor.pk, *map(asdict, self.clauses), self.configuration])

    @property
    def only_lacks_measuring(self) -> bool:
        return 0 < len(self.obstacles) == sum(each.outcome == "unmeasured" for each in self.clauses)


def compare(version: Version) -> VersionComparison:
    agreement = version.model.agreement
    predecessor = version.predecessor()
    if agreement is None:
        return VersionComparison(predecessor, [], ["No retraining agreement is in force."])
    if predecessor is None:
        return VersionComparison(None, [], ["No earlier version was approved."])
    clauses = list(_changes(agreement, version, predecessor))
    for limit in agreement.acceptance:
        clauses += [on_held_out_cases(limit, version), *_on_newest_batch(limit, version)]
    obstacles = [str(each) for each in clauses if each.kept is False]
    if not agreement.criteria and not agreement.other_criteria:
        obstacles.append("The agreement sets no acceptance criteria.")
    if all(GateStatus(gate, predecessor).obstacles for gate in inheritable_gates()):
        obstacles.append(f"Version {predecessor.number} has neither a signed audit nor an approved FMEA to pass on.")
    return VersionComparison(predecessor, clauses, obstacles, configuration_digest(version, predecessor))


def on_held_out_cases(limit: Limit, version: Version) -> Clause:
    reading = held_out(version, limit.measure)
    if reading is None or reading.metric.value is None:
        return Clause(str(limit), "unmeasured", "It has not been measured on held-out cases. Run the diagnostics.")
    found = f"It is {with_interval(reading.metric)} on {reading.label}."
    return Clause(str(limit), "kept" if limit.allows(reading.metric.value) else "broken", found, reading.link)


def _on_newest_batch(limit: Limit, version: Version) -> Iterator[Clause]:
    """Held-out rows from the time of training can flatter a model. A batch may be small, so it gets the doubt."""
    if limit.measure in typed_measures(version):
        return
    for reading in in_service(version, limit.measure)[-1:]:
        outcome: Outcome = "kept"
        figure = limit.telling_figure(reading.metric)
        if figure.value is not None and not limit.allows(figure.value):
            outcome = "broken" if limit.is_clearly_crossed_by(figure) else "borderline"
        yield Clause(f"{limit}, on the newest batch", outcome, f"{reading.in_words(figure)}.", reading.link)


def _changes(agreement: Agreement, version: Version, predecessor: Version) -> Iterator[Clause]:
    new = configuration_of(version)
    old = configuration_of(predecessor)
    for name, label in CHANGES.items():
        allowed = name in agreement.allowed_changes
        now = new.get(name, "")
        before = old.get(name, "")
        asks = f"{label} {'may change' if allowed else 'must stay the same'}"
        if name in LEAST_RECORD and not (now and before):
            blank = predecessor if now else version
            yield Clause(asks, "broken", f"Version {blank.number} does not record it.", blank.url("registry:record"))
        elif name == "inputs" and before and not now and not allowed:
            yield Clause(asks, "unmeasured", f"Version {version.number} has no reference data yet.")
        elif now != before:
            yield Clause(asks, "changed" if allowed else "broken", _difference(before, now))
        elif now:
            yield Clause(asks, "kept", "The same.")
        elif not allowed and not (name == "threshold" and _predicts_a_number(version)):
            yield Clause(asks, "unknown", "Neither version records it, so the reviewer must ask.")
    if new.get("model_file") != old.get("model_file"):
        yield Clause("The model file", "changed", f"It is not version {predecessor.number}’s.")


def _predicts_a_number(version: Version) -> bool:
    feed = Feed.of(version)
    return feed is not None and feed.schema.task == "regression"


def _difference(before: str, now: str) -> str:
    """Of long texts, such as two lists of libraries, only the words that differ."""
    old = before.split()
    new = now.split()
    opening = "From"
    if (
        before
        and now
        and max(len(before), len(now)) > LONGEST_QUOTED_WHOLE
        and (shared := {*old} & {*new}) != {*old, *new}
    ):
        old, new = ([word for word in words if word not in shared] or ["nothing"] for words in (old, new))
        opening = "In part, from"
    quoted = (LONG_HASH.sub(r"\1…", " ".join(words)) or "not recorded" for words in (old, new))
    return "{} “{}” to “{}”.".format(opening, *quoted)
