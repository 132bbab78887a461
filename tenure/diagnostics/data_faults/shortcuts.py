"""Whether a model's skill comes from where or when a case arose, rather than from the case."""

import math
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from tenure.diagnostics.assurance import Assurance
from tenure.diagnostics.base import Diagnosis, Question
from tenure.diagnostics.concerns import MORE_CASES, Concern, Judged, conclude, too_few, unjudged
from tenure.diagnostics.exhibits import Row, cells, comparison_chart
from tenure.evaluation.columns import group_columns, require_category
from tenure.evaluation.sample import Sample, sample_of
from tenure.evaluation.study import Study, unscored
from tenure.evaluation.wording import metric
from tenure.formats import with_interval
from tenure.results import Listing, Unchecked
from tenure.stats.design import as_share, p_value_of_positive, ratio_of_means, within_strata
from tenure.stats.mappings import even_cuts

MOST_CASES = 200_000
PERIODS = 12
# In microseconds.
DAY = 86_400e6
# A share of the skill means something only where the skill is this many standard errors above none.
LEAST_SKILL = 3.0


class Shortcuts(Judged):
    key: ClassVar[str] = "shortcuts"
    title: ClassVar[str] = "Shortcuts such as site or timing"
    purpose: ClassVar[str] = "Whether the model tells cases apart, or only their sites, groups and times."
    method_version = 2

    columns: list[str] = Field(
        default=[],
        title="Columns",
        description="Categories to try besides time. By default, the groups and those set aside.",
        json_schema_extra={"column": True},
    )
    most_share: float = Field(
        default=0.5,
        gt=0,
        lt=1,
        title="Greatest share of the skill",
        description="How much of the model's skill may vanish when cases are compared within one site or time.",
    )

    def unsuited(self, study: Study) -> str | None:
        has_any = self.columns or group_columns(study) or study.table.has(study.schema.named("time"))
        return unscored(study) or (None if has_any else "It needs a group, a site or a time.")

    def run(self, study: Study) -> Diagnosis:
        sample = sample_of(study).at_most(MOST_CASES // max(len(study.schema.classes) // 4, 1), study.seed)
        if short := too_few(sample, 50):
            return short
        said, seen, mass = _prediction_columns(sample), sample.targets, sample.mass
        skill = within_strata(said, seen, np.zeros(len(sample), int), mass)
        # A model that runs backwards can have a shortcut too.
        direction = -1 if mass @ skill < 0 else 1
        skill = direction * skill
        parts: dict[str, Any] = {"rows_used": len(sample), "notes": list(sample.notes)}
        if (overall := sample.average(skill)).value <= LEAST_SKILL * overall.error:
            summary = "The model shows no clear skill for a shortcut to explain"
            return conclude(self.key, [unjudged(summary, "more cases are needed", MORE_CASES, "no_skill")], "", **parts)
        concerns, questions, shares, unchecked = [], [], {}, []
        figures, notes = {}, list(sample.notes)
        for column, name, strata in self._strata(study, sample):
            sizes = np.bincount(strata)
            if np.count_nonzero(sizes) < 2:
                continue
            if (sizes[strata] < 2).mean() > 0.1:
                reason = f"Too many cases are alone in their {name} to be compared within it."
                unchecked.append(Unchecked(key="shortcut", columns=[column], reason=reason))
                continue
            # A case alone in its stratum shows nothing either way, so it counts as skill within.
            between = np.where(sizes[strata] > 1, skill - direction * within_strata(said, seen, strata, mass), 0)
            part = shares[name] = as_share(ratio_of_means(between, skill, sample.weights, sample.subjects))
            figures[name] = metric(f"Share of the skill that is owed to {name}", part, style="share")
            message = (
                f"The model may rely on a shortcut: {with_interval(figures[name])} of its skill vanishes when cases "
                f"with the same {name} are compared."
            )
            p_value = p_value_of_positive(sample.average(between - self.most_share / 2 * skill))
            concerns.append(
                Concern(
                    "warn",
                    message,
                    material=part.value > self.most_share,
                    p_value=p_value,
                    columns=[column],
                    key="shortcut",
                    figure=part,
                    limit=self.most_share,
                )
            )
            questions.append(_question(column, name))
        if not figures:
            summary = "No site, group or time divides these cases"
            advice = "Name a column that does, or leave this diagnostic out."
            concern = unjudged(summary, "so nothing could be tested", advice, "no_strata")
            return conclude(self.key, [concern], "", unchecked=unchecked, **parts)
        suspects = self.upheld(concerns)
        asked = [(each, question) for each, question in zip(concerns, questions, strict=True) if each.material]
        meant = [each for each, question in asked if study.answer(question.key) == "yes"]
        notes += [f"{each.message} It is recorded that this is intended." for each in meant]
        others = [share for share, each in zip(shares.values(), concerns, strict=True) if each not in meant]
        assurance = None
        if others:
            widest, serious = max(others, key=lambda share: share.high), (1 + self.most_share) / 2
            alpha = self.false_alarm_rate / len(concerns)
            assurance = Assurance(
                "shortcut_share",
                widest,
                self.most_share,
                "a share of {}",
                self.most_share / 2,
                serious,
                "share",
                alpha,
                paired=(overall.value / overall.error) ** 2 if overall.error else math.inf,
            )
        names = sorted(figures, key=lambda name: -(figures[name].value or 0))
        charted = {name: figures[name] for name in names}
        rows: list[Row] = [[name, *cells(figures[name])] for name in names]
        title = "Skill that is owed to site, group or time"
        return conclude(
            self.key,
            [each for each in suspects if each not in meant],
            f"No {'unintended ' * bool(meant)}shortcut is shown: at most {with_interval(figures[names[0]])} of the "
            f"model's skill is owed to {names[0]}.",
            "Judge the model within each site or period, and on a site or period that it was not trained on. That is "
            "the skill to expect in use.",
            assurance,
            rows_used=len(sample),
            metrics={"shortcut_share": figures[names[0]]},
            tables=[
                Listing(
                    key="shortcuts", title=title, headers=["Owed to", "Share of the skill", "95% interval"], rows=rows
                )
            ],
            charts=[
                comparison_chart(title, "", "Share of the skill", charted, ("Limit", self.most_share), key="shortcuts")
            ],
            notes=notes,
            questions=[question for _, question in asked],
            unchecked=unchecked,
        )

    def _strata(self, study: Study, sample: Sample) -> Iterator[tuple[str, str, np.ndarray]]:
        for column in self.columns or group_columns(study):
            require_category(study, column)
            yield column, column, study.table.levels(column).codes[sample.rows] + 1
        if (column := study.schema.named("time") or "") and study.table.has(column):
            import pandas as pd

            times = pd.DatetimeIndex(study.table.times(column)[sample.rows], tz="UTC").tz_convert(study.schema.zone)
            moments, known = times.to_numpy("datetime64[us]").astype(np.int64).astype(float), np.asarray(times.notna())
            periods = np.searchsorted(even_cuts(moments[known], PERIODS), moments)
            timings = {"period": periods}
            # Dates alone have no hour, and the first days of months fall on weekdays by accident.
            if times.hour.nunique() > 2:
                timings["hour of the day"] = times.hour.to_numpy()
            days = np.unique(moments[known] // DAY)
            if len(days) >= 14 and np.median(np.diff(days)) == 1:
                timings["weekday"] = times.day_of_week.to_numpy()
            for name, values in timings.items():
                yield column, name, np.where(known, np.asarray(values, float) + 1, 0).astype(int)


def _question(column: str, name: str) -> Question:
    """Each timing has its own, since a model that is meant to know the hour need not be meant to know the month."""
    what = f"“{column}”" if name == column else f"the {name}, taken from “{column}”"
    return Question(key=f"intended:{name}", text=f"Is the model meant to rely on {what}?", choices=["yes", "no"])


def _prediction_columns(sample: Sample) -> np.ndarray:
    """The predictions, in a column for each of the sample's targets. Risks become ranks, so that skill is the Gini."""
    if sample.task == "regression":
        return sample.predictions[:, None]
    if sample.task != "multiclass":
        ranks = np.unique(sample.risks, return_inverse=True)[1]
        mass = np.bincount(ranks, sample.mass)
        return ((np.cumsum(mass) - mass / 2) / mass.sum())[ranks, None]
    if sample.probabilities is None:
        return (sample.predictions[:, None] == sample.common_classes).astype(float)
    return sample.probabilities[:, sample.common_classes]
