"""Whether cases on the wrong side of the decision have a plausible way to the other side, and by which inputs."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field, field_validator

from tenure.diagnostics.assurance import Assurance
from tenure.diagnostics.base import Attachment, Diagnosis, Diagnostic
from tenure.diagnostics.concerns import Concern, against_limits, agreed_limit, conclude
from tenure.diagnostics.exhibits import Row, bar_chart, cells
from tenure.diagnostics.explanation.goals import checked_limits, class_index, goal_for, lacks_decision
from tenure.diagnostics.explanation.search import Counterfactual, Search, run_searches
from tenure.diagnostics.explanation.space import Bounds, Space
from tenure.diagnostics.robustness.inputs import Choice, replaced, some_of
from tenure.diagnostics.robustness.scenarios import NUMBER
from tenure.errors import Refused
from tenure.evaluation.cases import subjects_at
from tenure.evaluation.columns import case_labels, lacks_adjustable_inputs
from tenure.evaluation.study import Study
from tenure.evaluation.wording import metric
from tenure.formats import counted, with_interval
from tenure.results import Listing, Metric
from tenure.schema import SUBGROUP_ROLES
from tenure.stats.design import average
from tenure.stats.estimates import Estimate
from tenure.upgrades import Converted

BOUND = re.compile(rf"(?:(-?{NUMBER}) to (-?{NUMBER}))|at least (-?{NUMBER})|at most (-?{NUMBER})")
MOST_SHOWN = 15
ABOVE, BELOW = "at or above the threshold", "below the threshold"
ADVICE = (
    "Decisions for these cases rest on what cannot be changed. Check that this is intended and lawful, and that the "
    "reasons given to the people concerned say so."
)


class Counterfactuals(Diagnostic):
    key: ClassVar[str] = "counterfactuals"
    title: ClassVar[str] = "Counterfactuals and recourse"
    purpose: ClassVar[str] = (
        "The smallest plausible changes that would reverse a decision, and how many cases have one."
    )
    needs = "model"
    method_version = 2
    # The side may be left to the version.
    upgrades = (Converted(dict),)

    frozen: list[str] = Field(
        default=[],
        title="Inputs that cannot change",
        description="Such as age. Group and protected columns never change.",
        json_schema_extra={"column": True},
    )
    bounds: list[str] = Field(
        default=[], title="Bounds on new values", description="One a line, such as: term: 12 to 60, or debt: at least 0"
    )
    side: Literal["at or above the threshold", "below the threshold"] | None = Field(
        default=None,
        title="Cases to flip",
        description="The side that people would leave. By default the unfavourable one, or else the risky one.",
    )
    goal: str | None = Field(
        default=None, title="Class to reach", description="For a multiclass model. By default, any other."
    )
    least_recourse: float = Field(
        default=0.5,
        ge=0,
        le=1,
        title="Least share with recourse",
        description="Warn if surely fewer of those cases have a plausible way to the other side.",
    )
    most_group_flips: float | None = agreed_limit("Most decisions reversed by group alone")
    cases: int = Field(default=30, ge=5, le=500, title="Cases", description="How many to search for.")
    count: int = Field(default=3, ge=1, le=10, title="Ways for each case", description="How many to look for.")

    @field_validator("bounds")
    @classmethod
    def _can_be_parsed(cls, lines: list[str]) -> list[str]:
        _bounds(lines)
        return lines

    def unsuited(self, study: Study) -> str | None:
        return lacks_decision(study) or lacks_adjustable_inputs(study)

    def run(self, study: Study) -> Diagnosis:
        groups = [column.name for column in study.schema.having(*SUBGROUP_ROLES)]
        frozen, bounds = checked_limits(study, [*self.frozen, *groups], _bounds(self.bounds))
        space = Space.of(study)
        places, which = self._to_flip(study, space)
        if not len(places):
            message = f"None of the {counted(len(space.rows), 'case')} scored is {which}, so there is none to flip."
            return conclude(
                self.key,
                [Concern("insufficient", message, "Check the threshold, or give more cases.", key="too_few")],
                "",
            )
        searches = [
            Search(space, space.rows.iloc[[place]], goal_for(study, space.outputs[place], self.goal), frozen, bounds)
            for place in places
        ]
        found = run_searches(searches, self.count, lambda: study.progress(0.5))
        positions = space.positions[places]
        recourse = _mean(study, positions, [bool(ways) for ways in found])
        metrics = {"recourse": metric("Cases with a plausible way to flip", recourse, style="share")}
        metrics |= _effort(study, positions, found) | {"group_flips": _group_flips(study, space, groups)}

        clause = f"{with_interval(metrics['recourse'])} of {counted(len(places), 'case')} {which}"
        concerns = against_limits({"most_group_flips": self.most_group_flips}, metrics, ADVICE)
        if recourse.high < self.least_recourse:
            message = f"A plausible change that reverses the decision was found for only {clause}."
            concerns.append(
                Concern(
                    "warn",
                    message,
                    ADVICE,
                    sorted(frozen & set(space.names)),
                    key="recourse",
                    figure=recourse,
                    limit=self.least_recourse,
                )
            )
        uses = _uses(study, positions, found)
        all_well = f"A plausible change that reverses the decision was found for {clause}"
        all_well += f", most often a change to {next(iter(uses))}." if uses else "."
        notes = [*space.notes, "The changes show how the model decides. Making them need not change the real outcome."]
        if held := [name for name in space.model.inputs if name in frozen or name not in space.names]:
            notes.append(f"Held as they are: {', '.join(held)}.")
        table: list[Row] = [[name, *cells(share), *_typical(found, name)] for name, share in uses.items()]
        headers = ["Input", "Cases that can use it", "95% interval", "Raised", "Lowered"]
        return conclude(
            self.key,
            concerns,
            all_well,
            assurance=Assurance(
                "recourse",
                recourse,
                self.least_recourse,
                "recourse for only {}",
                1,
                self.least_recourse / 2,
                "share",
                0.025,
                surely=True,
            ),
            rows_used=len(places),
            metrics=metrics,
            charts=[
                bar_chart(
                    "Ways to the other side",
                    "Share of cases",
                    ["Any", *uses],
                    [metrics["recourse"], *uses.values()],
                    key="ways",
                )
            ],
            tables=[Listing(key="ways", title="Inputs that reverse decisions", headers=headers, rows=table)],
            notes=notes,
            attachments=[_attachment(case_labels(study, positions), found)],
        )

    def _to_flip(self, study: Study, space: Space) -> tuple[np.ndarray, str]:
        if space.outputs.ndim == 1:
            favourable = study.schema.favourable
            is_below = favourable == "above" if favourable else study.scale.higher_is_safer
            which = self.side or (BELOW if is_below else ABOVE)
            wanted = (space.outputs >= (study.threshold or 0)) == (which == ABOVE)
        elif self.goal:
            wanted, which = space.outputs.argmax(axis=1) != class_index(study, self.goal), f"outside {self.goal}"
        else:
            wanted, which = np.ones(len(space.outputs), bool), "taken at random"
        return np.flatnonzero(wanted)[some_of(int(wanted.sum()), self.cases, study.seed)], which


def _bounds(lines: list[str]) -> dict[str, Bounds]:
    bounds: dict[str, Bounds] = {}
    for line in lines:
        name, _, rest = line.rpartition(":")
        if not name.strip() or not (found := BOUND.fullmatch(" ".join(rest.lower().split()))):
            raise Refused(f'"{line}" is not a bound. Write "term: 12 to 60", "debt: at least 0" or "debt: at most 9".')
        least, most = found[1] or found[3], found[2] or found[4]
        bounds[name.strip()] = (float(least) if least else None, float(most) if most else None)
    return bounds


def _mean(study: Study, positions: np.ndarray, values: Sequence[float] | np.ndarray) -> Estimate:
    """Over these rows of the table. One without a usable weight counts as a typical row."""
    weights = None
    if study.is_weighted:
        given = study.table.numbers(study.schema.named("weight") or "")[positions]
        usable = np.isfinite(given) & (given > 0)
        weights = np.where(usable, given, np.median(given[usable])) if usable.any() else None
    return average(np.asarray(values), weights, subjects_at(study.table, positions))


def _effort(study: Study, positions: np.ndarray, found: list[list[Counterfactual]]) -> dict[str, Metric]:
    easiest = [ways[0] for ways in found if ways]
    flipped = positions[[bool(ways) for ways in found]]
    figures = {
        "changes": ("Inputs changed in the easiest way", [float(len(way.changes)) for way in easiest]),
        "distance": ("Size of the easiest way, in standard deviations", [way.distance for way in easiest]),
    }
    return {
        key: metric(label, _mean(study, flipped, values) if values else None, "No way was found.")
        for key, (label, values) in figures.items()
    }


def _group_flips(study: Study, space: Space, groups: list[str]) -> Metric:
    """The share of all cases whose decision would be another if only their group were."""

    def decisions(outputs: np.ndarray) -> np.ndarray:
        return outputs.argmax(axis=1) if outputs.ndim == 2 else outputs >= (study.threshold or 0)

    flips = np.zeros(len(space.rows), bool)
    for name in groups:
        if isinstance(profile := space.profiles.get(name), Choice):
            for level in profile.quotable[:MOST_SHOWN]:
                study.progress(0.9)
                rows = replaced(space.rows, {name: np.full(len(flips), level, object)})
                flips |= decisions(space.model.predict(rows)) != decisions(space.outputs)
    share = _mean(study, space.positions, flips) if groups else None
    return metric("Decisions reversed by group alone", share, "No column is marked as a group.", "share")


def _uses(study: Study, positions: np.ndarray, found: list[list[Counterfactual]]) -> dict[str, Metric]:
    used = [{name: None for way in ways for name in way.changes} for ways in found]
    commonest = Counter(name for names in used for name in names).most_common(MOST_SHOWN)
    return {
        name: metric(name, _mean(study, positions, [name in names for names in used]), style="share")
        for name, _ in commonest
    }


def _typical(found: list[list[Counterfactual]], name: str) -> list[int | None]:
    """In how many of the ways a number goes up, and in how many down."""
    moves = [way.changes[name] for ways in found for way in ways if name in way.changes]
    if isinstance(moves[0][0], str):
        return [None, None]
    return [sum(new > old for old, new in moves), sum(new < old for old, new in moves)]


def _attachment(labels: list[str], found: list[list[Counterfactual]]) -> Attachment:
    rows: list[Row] = []
    for label, ways in zip(labels, found, strict=True):
        rows += [] if ways else [[label, None, "None found", None, None, None]]
        for number, way in enumerate(ways, 1):
            after = way.prediction
            shown = max(after, key=after.__getitem__) if isinstance(after, dict) else after
            rows += [[label, number, name, old, new, shown] for name, (old, new) in way.changes.items()]
    headers = ["Case", "Way", "Input", "From", "To", "New prediction"]
    return Attachment(name="ways", title="Changes that flip each case", headers=headers, rows=rows, about_cases=True)
