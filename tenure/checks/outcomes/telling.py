"""Puts the weighed evidence of an outcome check into sentences, figures and tables."""

import math
from collections.abc import Sequence
from typing import Any

from tenure.checks.outcomes.looks import OwnPeriod
from tenure.evaluation.metrics import METRICS
from tenure.evaluation.pooling import Step
from tenure.evaluation.subgroups import MOST_GROUPS_LISTED, Group
from tenure.evaluation.weighing import Breach, Look, Weighing
from tenure.evaluation.wording import sentence
from tenure.formats import STATUS_LABELS, counted, format_interval, format_value
from tenure.results import QUOTABLE_ROWS, Listing, Metric, Unchecked
from tenure.schema import SUBGROUP_ROLES, Schema, Task


def breach_told(breach: Breach, step: Step) -> str:
    look = breach.look
    where = [f"over {look.stretch.in_words(step)}"] if look.stretch.pooled else []
    where += [f"where {look.group}"] if look.group else []
    told = sentence(", ".join([*where, breach.comparison.message]))
    if breach.verdict == "warn" and breach.comparison.agreed:
        return f"{told} Chance could explain that in a sample of this size."
    return told


def without_alarm(fault: str, weighing: Weighing, task: Task, most_periods: int) -> dict[str, Any]:
    """The parts of a result that passes or is inconclusive. Either says what it could have caught."""
    look, step = weighing.deciding[None], weighing.step
    cases = counted(look.cases, "case") + (f" of {look.stretch.in_words(step)}" if look.stretch.pooled else "")
    judged = [each for each in look.reading.required if each.key != "guessing"]
    detectable = {each.metric_key: each.detectable(weighing.alpha(look, each)) for each in reversed(judged)}
    caught = [each.would_have_shown(weighing.alpha(look, each), task) for each in judged[:1]]
    parts = {"advice": "", "detectable": {key: size for key, size in detectable.items() if math.isfinite(size)}}
    if weighing.verdict == "pass":
        return parts | {
            "summary": " ".join([f"The {cases} rule out serious {fault}: {look.reading.headline}.", *caught])
        }
    needed: int | None = 1
    if weighing.doubts:
        doubt = weighing.doubts[0]
        is_swing = doubt.comparison.among_periods > doubt.comparison.p_value
        excuse = (
            "The reference's own periods vary as much"
            if is_swing
            else "Among a year's tests, chance could explain that"
        )
        sentences = [breach_told(doubt, step), f"{excuse}, so it is no alarm. The next {step.noun} may settle it."]
    else:
        needed, lack = _needed(look, step, most_periods)
        sentences = [f"The {cases} cannot rule out serious {fault}: {_unsettled(look, task)}.", lack]
    return parts | {"summary": " ".join([*sentences, *caught]), "periods_needed": needed}


def _unsettled(look: Look, task: Task) -> str:
    """The main figure, and the one that holds back a pass where that is another."""
    required, headline = look.reading.required, look.reading.headline
    open_one = next((each for each in required if not each.is_cleared), None)
    if open_one is None or open_one.metric_key == required[0].metric_key:
        return headline
    kind = METRICS[open_one.metric_key].of(task)
    return (
        f"{headline}, but {kind.name} is {kind.told(open_one.estimate)}, with a limit of {kind.write(open_one.limit)}"
    )


def _needed(look: Look, step: Step, most_periods: int) -> tuple[int | None, str]:
    reading = look.reading
    if reading.obstacle:
        return None, reading.obstacle
    if any(each.material and each.expected_error > each.error for each in reading.required):
        return None, "The reference has too few outcomes to settle it."
    if not reading.required:
        return None, " ".join(each.reason for each in reading.unchecked)
    if (more := look.periods_needed(most_periods)) is None:
        return None, "At this rate, even all the periods that can be pooled would have too few outcomes."
    return more, f"About {step.more(more)} of outcomes {'is' if more == 1 else 'are'} needed."


def with_pooled(metrics: dict[str, Metric], look: Look, own: Look | None) -> dict[str, Metric]:
    """Where the period alone was too thin to judge a figure, its interval cannot be trusted, and is left out."""
    if not look.stretch.pooled:
        return metrics
    judged_alone = {each.metric_key for each in own.reading.comparisons} if own else set()
    judged = {each.metric_key for each in look.reading.comparisons}
    changed = dict(metrics)
    for key, figure in look.reading.metrics.items():
        if figure.value is not None and key in metrics:
            changes: dict[str, Any] = {"pooled": figure.as_interval}
            if key in judged - judged_alone:
                changes |= {"low": None, "high": None, "guides": figure.guides}
            changed[key] = metrics[key].model_copy(update=changes)
    return changed


def subgroup_tables(
    schema: Schema, own: OwnPeriod, weighing: Weighing, wanted: Sequence[str]
) -> tuple[list[Listing], list[Unchecked]]:
    """One for each column, and a count of its levels that are neither cleared nor at fault."""
    overall = weighing.deciding[None].reading.metrics
    keys = [key for key in wanted if key in overall and overall[key].value is not None][:2]
    headers = [header for key in keys for header in (overall[key].label, "95% interval")]
    sizes = own.sizes | {group: look.cases for group, look in weighing.deciding.items() if group}
    tables, unchecked = [], []
    for column in schema.having(*SUBGROUP_ROLES):
        groups = sorted((group for group in sizes if group.column == column.name), key=lambda group: -sizes[group])
        verdicts = {group: weighing.verdicts.get(group, "inconclusive") for group in groups}
        noted = {each.look.group for each in (*weighing.breaches, *weighing.doubts)}
        listed = [
            group
            for place, group in enumerate(groups)
            if group in noted or (place < MOST_GROUPS_LISTED and sizes[group] >= QUOTABLE_ROWS)
        ]
        is_pooled = any(weighing.deciding[group].stretch.pooled for group in listed if group in weighing.deciding)
        rows = [_subgroup_row(group, sizes[group], weighing, keys, is_pooled) for group in listed]
        if rest := set(groups) - set(listed):
            status = "None failed" if rest & weighing.deciding.keys() else "Too small to judge"
            blanks = [None] * (2 * len(keys) + is_pooled)
            rows.append(
                [f"({counted(len(rest), 'smaller group')})", sum(sizes[group] for group in rest), *blanks, status]
            )
        if rows:
            titles = [column.name, "Cases", *(["Periods"] if is_pooled else []), *headers, "Verdict"]
            tables.append(Listing(key=f"subgroups:{column.name}", title=f"By {column.name}", headers=titles, rows=rows))
        if open_count := list(verdicts.values()).count("inconclusive"):
            levels = f"{open_count:,} of the {counted(len(groups), 'level')} of {column.name}"
            reason = f"A serious fault is not ruled out in {levels}."
            unchecked.append(Unchecked(key="subgroups", columns=[column.name], reason=reason))
    return tables, unchecked


def _subgroup_row(
    group: Group, size: int, weighing: Weighing, keys: list[str], is_pooled: bool
) -> list[str | int | float | None]:
    look, blank = weighing.deciding.get(group), Metric(label="", value=None)
    figures = [look.reading.metrics.get(key, blank) if look else blank for key in keys]
    cells = [write(figure) for figure in figures for write in (format_value, format_interval)]
    status = STATUS_LABELS[weighing.verdicts[group]] if look else "Too small to judge"
    if any(swing.look.group == group for swing in weighing.swings) and weighing.verdicts[group] == "inconclusive":
        status = "Within ordinary variation"
    periods = [look.stretch.periods if look else None] if is_pooled else []
    return [group.label or "(missing)", size, *periods, *cells, status]
