"""Disagreement among the members of an ensemble, or among dropout passes, given as columns."""

import re
from dataclasses import dataclass, field

import numpy as np

from tenure.diagnostics.base import Attachment
from tenure.diagnostics.concerns import Concern
from tenure.diagnostics.exhibits import Row, cells
from tenure.errors import Refused
from tenure.evaluation.columns import case_labels, values_of
from tenure.evaluation.metrics import METRICS
from tenure.evaluation.places import ERROR_RATE
from tenure.evaluation.sample import Sample
from tenure.evaluation.study import Study
from tenure.evaluation.wording import metric
from tenure.formats import counted, format_share, with_interval
from tenure.results import Listing, Metric
from tenure.stats.conformal import disagreement
from tenure.stats.design import as_share, ratio_of_means
from tenure.stats.estimates import p_value_beyond, root
from tenure.stats.mappings import even_cuts

_MEMBER = re.compile(r"(member|ensemble|dropout|pass)\D*\d+$", re.IGNORECASE)
MOST_CELLS = 5_000_000
MOST_DISPUTED = 100


@dataclass
class Dispute:
    metrics: dict[str, Metric] = field(default_factory=dict)
    concerns: list[Concern] = field(default_factory=list)
    tables: list[Listing] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def members_named_so(study: Study) -> list[str]:
    names = [c.name for c in study.schema.having("aside") if _MEMBER.search(c.name) and study.table.has(c.name)]
    return names if len(names) > 1 else []


def dispute(study: Study, sample: Sample, names: list[str], limit: float) -> Dispute:
    if not names:
        return Dispute()
    sample = sample.at_most(MOST_CELLS // len(names), study.seed)
    members = _members(study, sample, names)
    numeric = members.dtype.kind == "f"
    complete = np.flatnonzero((np.isfinite(members) if numeric else members >= 0).all(axis=1))
    sample, members = sample.take(complete), members[complete]
    if len(sample) < 50:
        return Dispute(notes=["Too few cases have a prediction from every member to measure their disagreement."])
    within, total = disagreement(members)
    found = Dispute(notes=[f"Disagreement is among {len(names)} members, on {counted(len(sample), 'case')}."])
    if not total.any():
        return found
    part = as_share(ratio_of_means(within, total, sample.weights, sample.subjects))
    found.metrics["disagreement"] = metric("Share of the members' variation that is disagreement", part, style="share")
    if numeric:
        found.metrics["member_spread"] = metric("Standard deviation among members", root(sample.average(within)))
    if not numeric or (study.threshold is not None and sample.task != "multiclass"):
        sides = members >= (study.threshold or 0) if numeric else members
        split = sample.average((sides != sides[:, :1]).any(axis=1))
        found.metrics["members_split"] = metric("Cases on which the members decide differently", split, style="share")
    message = (
        f"the {len(names)} members disagree widely: {with_interval(found.metrics['disagreement'])} of the variation in "
        f"their predictions is among members on the same case; the limit is {format_share(limit)}"
    )
    found.concerns.append(
        Concern(
            "warn",
            message,
            material=part.value > limit,
            p_value=p_value_beyond(part, limit, above=True),
            columns=names,
            key="disagreement",
            figure=part,
            limit=limit,
        )
    )
    spread = np.sqrt(within) if numeric else 2 * within
    found.tables = _error_by_disagreement(sample, spread)
    found.attachments = [_most_disputed(study, sample, spread)]
    return found


def _members(study: Study, sample: Sample, names: list[str]) -> np.ndarray:
    if missing := [name for name in names if not study.table.has(name)]:
        raise Refused(f"The data has no column named {missing[0]}, which is given as a member.")
    columns = [study.schema.column(name) for name in names]
    if len(set(names)) < 2 or {column.kind for column in columns} not in ({"number"}, {"category"}):
        raise Refused("Give two or more members, which are all columns of numbers or all columns of classes.")
    if columns[0].kind == "number":
        return np.column_stack([values_of(study.table, column, sample.rows) for column in columns])
    known: dict[str, int] = {}
    coded = []
    for levels in map(study.table.levels, names):
        codes = np.array([known.setdefault(label, len(known)) for label in levels.labels], int)
        coded.append(levels.spread(codes, -1)[sample.rows])
    return np.column_stack(coded)


def _error_by_disagreement(sample: Sample, spread: np.ndarray) -> list[Listing]:
    """Whether disagreement is a useful warning of error."""
    if sample.task == "multiclass":
        name, errors = ERROR_RATE.label, sample.outcomes != sample.predictions
    elif sample.task == "regression" or sample.is_probability:
        name, errors = METRICS["mae"].label, np.abs(sample.outcomes - sample.risks)
    else:
        return []
    places = np.searchsorted(even_cuts(spread, 5), spread)
    rows: list[Row] = []
    for place in np.unique(places):
        inside = places == place
        error = metric("", sample.average_within(errors, inside), style="share" if errors.dtype == bool else "number")
        rows.append([float(spread[inside].mean()), int(inside.sum()), *cells(error)])
    headers = ["Mean disagreement", "Cases", name, "95% interval"]
    return [Listing(key="disagreement", title="Error by the members' disagreement", headers=headers, rows=rows)]


def _most_disputed(study: Study, sample: Sample, spread: np.ndarray) -> Attachment:
    top = np.argsort(-spread, kind="stable")[:MOST_DISPUTED]
    labels = case_labels(study, sample.rows[top])
    rows: list[Row] = [[label, float(spread[place])] for label, place in zip(labels, top, strict=True)]
    title = "The cases on which the members disagree most"
    return Attachment(name="disputed-cases", title=title, headers=["Case", "Disagreement"], rows=rows, about_cases=True)
