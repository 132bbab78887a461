"""The population that a model is meant for, as stated in lines such as `sex = female: share 51%, rate 12%`."""

import math
import re
from dataclasses import dataclass

from tenure.diagnostics.concerns import Concern
from tenure.diagnostics.exhibits import Row, cells
from tenure.errors import Refused
from tenure.evaluation.cases import Cases
from tenure.evaluation.columns import require_category
from tenure.evaluation.sample import as_sample
from tenure.evaluation.study import Study
from tenure.evaluation.subgroups import Group
from tenure.evaluation.wording import metric, written
from tenure.formats import with_interval
from tenure.results import QUOTABLE_ROWS, Listing
from tenure.stats.design import average
from tenure.stats.estimates import Estimate, p_value_beyond
from tenure.tables.levels import plain_label

EXAMPLE = "sex = female: share 51%, rate 12%"
_FIGURE = re.compile(r"(share|rate|mean)(?: of (.+?))? (-?\d+(?:\.\d+)?) ?(%?)", re.IGNORECASE)


@dataclass(frozen=True)
class Expectation:
    group: Group
    # Share, rate or mean.
    measure: str
    value: float
    # The class whose rate it is, for a multiclass model.
    outcome: str | None = None


def parse(line: str) -> list[Expectation]:
    """Raises ValueError, in plain words."""
    head, _, tail = line.rpartition(":")
    column, _, label = head.partition("=")
    figures = [_FIGURE.fullmatch(" ".join(part.split())) for part in tail.split(",")]
    if not column.strip() or not label.strip() or not all(figures):
        raise ValueError(f'"{line}" cannot be read. Write it like this: {EXAMPLE}')
    group, found = Group(column.strip(), plain_label(label)), []
    for measure, outcome, number, percent in (figure.groups() for figure in figures if figure):
        value = float(number) / (100 if percent else 1)
        if measure.lower() != "mean" and not 0 < value < 1:
            raise ValueError(f'In "{line}", a share or rate must lie between 0% and 100%.')
        found.append(Expectation(group, measure.lower(), value, outcome and plain_label(outcome)))
    return found


def compare(study: Study, cases: Cases, lines: list[str], limit: float) -> tuple[list[Concern], list[Listing]]:
    concerns, rows = [], list[Row]()
    for stated in (each for line in lines for each in parse(line)):
        found, name = _measure(study, cases, stated)
        is_share = stated.measure != "mean"
        figure = metric("", found, style="share" if is_share else "number")
        expected = written(stated.value, figure.style)
        rows.append([str(stated.group), name.capitalize(), expected, *cells(figure)])
        if found is None:
            continue
        # A common thing cannot become much commoner, so the limit holds for its absence too.
        pairs = [(found.value, stated.value), *[(1 - found.value, 1 - stated.value)] * is_share]
        material = any(a * b <= 0 or abs(math.log(a / b)) > math.log(limit) for a, b in pairs)
        if not is_share and stated.value == 0:
            material = abs(found.value) > (limit - 1) * found.error * math.sqrt(found.size)
        p_value = 2 * p_value_beyond(found, stated.value, above=found.value > stated.value)
        meaning = "the cases may not represent it" if stated.measure == "share" else "the labels may be biased"
        message = (
            f"where {stated.group}, the {name} is {with_interval(figure)} against {expected} in the expected "
            f"population, so {meaning}"
        )
        concerns.append(
            Concern(
                "warn",
                message,
                material=material,
                p_value=p_value,
                columns=[stated.group.column],
                key=f"expected_{stated.measure}",
                group=stated.group.label,
                figure=found,
                reference=stated.value,
            )
        )
    headers = ["Group", "Measure", "Expected", "Found", "95% interval"]
    table = Listing(key="expected_population", title="Against the expected population", headers=headers, rows=rows)
    return concerns, [table] if rows else []


def _measure(study: Study, cases: Cases, stated: Expectation) -> tuple[Estimate | None, str]:
    column, task = stated.group.column, study.schema.task
    require_category(study, column)
    levels = study.table.levels(column)
    code = levels.labels.index(stated.group.label) if stated.group.label in levels.labels else -2
    inside = levels.codes[cases.rows] == code
    if stated.measure == "share":
        return average(inside, cases.weights, cases.subjects), "share of cases"
    if (stated.measure == "mean") != (task == "regression") or bool(stated.outcome) != (task == "multiclass"):
        wanted = {"regression": "mean 3.5", "multiclass": "rate of CLASS 12%"}.get(task or "", "rate 12%")
        raise Refused(f'For this model, state the expected outcome where {stated.group} as in "{wanted}".')
    if stated.outcome and stated.outcome not in cases.classes:
        raise Refused(f"{stated.outcome} is not one of the outcome's classes.")
    name = {"regression": "mean outcome", "multiclass": f"rate of {stated.outcome}"}.get(task or "", "outcome rate")
    sample = as_sample(cases.take(inside))
    if len(sample) < QUOTABLE_ROWS:
        return None, name
    values = sample.outcomes == cases.classes.index(stated.outcome) if stated.outcome else sample.outcomes
    return sample.average(values), name
