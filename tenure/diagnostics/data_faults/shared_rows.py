"""Rows or people that are on both sides of a split, so that the model is judged on what it has seen."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from tenure.diagnostics.base import Attachment, Diagnosis
from tenure.diagnostics.concerns import Concern, Judged, conclude
from tenure.diagnostics.data_faults.matching import common_columns, have_twins, named_in
from tenure.diagnostics.exhibits import Row, cells, comparison_chart
from tenure.evaluation.study import Study
from tenure.evaluation.wording import metric
from tenure.formats import counted, format_share, format_value
from tenure.results import Listing, Metric, Verdict
from tenure.stats.estimates import share
from tenure.stats.p_values import share_rise_p
from tenure.stats.splitting import are_copies, renumbered
from tenure.tables import Table
from tenure.tables.fingerprints import fingerprints

MOST_LISTED = 10_000


@dataclass(frozen=True)
class Overlap:
    """The rows of the later split that match the earlier one in some way."""

    later: str
    earlier: str
    by: Literal["subject", "id", "values"]
    rows: np.ndarray
    # The share that coincidence explains.
    by_chance: float = 0.0
    p_value: float = 0.0
    verdict: Verdict = "fail"
    meaning: str = "so the model is judged partly on what it has already seen"

    @property
    def way(self) -> str:
        return f"the same {self.by}"

    @property
    def figure(self) -> Metric:
        label = f"Share of {self.later} rows with {self.way} as a {self.earlier} row"
        return metric(label, share(int(self.rows.sum()), len(self.rows)), style="share")

    @property
    def excess(self) -> float:
        return float(self.rows.mean()) - self.by_chance


class SharedRows(Judged):
    key: ClassVar[str] = "shared_rows"
    title: ClassVar[str] = "Rows shared between splits"
    purpose: ClassVar[str] = "Whether the cases that judge the model are also among those that made it."
    method_version = 2
    unweighted = "Shares are of the rows as they are, without their sampling weights."

    most_shared: float = Field(
        default=0.01,
        ge=0,
        lt=1,
        title="Greatest share",
        description="Of a split's rows, the share that may also be in an earlier split, beyond coincidence.",
    )

    def unsuited(self, study: Study) -> str | None:
        pairs = list(_pairs(study))
        if not pairs:
            return "It needs the training or validation data as well."
        if not any(common_columns(later, earlier, "id", "subject", "input", "group") for *_, later, earlier in pairs):
            return "It needs an id, a subject or inputs by which to match rows."
        return None

    def run(self, study: Study) -> Diagnosis:
        overlaps = [overlap for pair in _pairs(study) for overlap in _overlaps(study, *pair)]
        overlaps.sort(key=lambda overlap: -overlap.excess)
        concerns = [self._concern(overlap) for overlap in overlaps]
        most = overlaps[0]
        all_well = "No row is shared between the splits."
        if any(overlap.rows.any() for overlap in overlaps):
            all_well = f"No more than {format_share(self.most_shared)} of rows are shown to be shared between the "
            all_well += f"splits, beyond coincidence{' and subjects who return' * (study.split == 'production')}."
        names = [f"{each.later.capitalize()} and {each.earlier}: {each.way}" for each in overlaps]
        rows: list[Row] = [
            [name, int(each.rows.sum()), *cells(each.figure), format_share(each.by_chance)]
            for name, each in zip(names, overlaps, strict=True)
        ]
        headers = ["Compared", "Rows", "Share", "95% interval", "Expected by coincidence"]
        charted = {name: each.figure for name, each in zip(names, overlaps, strict=True)}
        faults = self.upheld(concerns)
        listed: list[Row] = [
            [each.later, int(row) + 1, each.earlier, each.way]
            for each, concern in zip(overlaps, concerns, strict=True)
            if concern in faults
            for row in np.flatnonzero(each.rows)[:MOST_LISTED]
        ]
        title = f"Shared rows, up to {MOST_LISTED:,} of each kind"
        attachment = Attachment(
            name="shared-rows", title=title, headers=["split", "row", "also_in", "with"], rows=listed, about_cases=True
        )
        return conclude(
            self.key,
            faults or self.doubts(concerns),
            all_well,
            "Split the data again so that each person or case is on one side only, before any oversampling. Then refit "
            "the model and judge it afresh.",
            rows_used=study.table.rows,
            metrics={"shared_rows": most.figure},
            tables=[Listing(key="overlaps", title="Rows in two splits", headers=headers, rows=rows)],
            charts=[comparison_chart("Rows in two splits", "", "Share", charted, key="overlaps")],
            attachments=[attachment] if listed else [],
        )

    def _concern(self, overlap: Overlap) -> Concern:
        count = counted(int(overlap.rows.sum()), f"{overlap.later} row")
        verb = "has" if overlap.rows.sum() == 1 else "have"
        message = f"{count} ({format_value(overlap.figure)}) {verb} {overlap.way} as a {overlap.earlier} row"
        if overlap.by_chance:
            message += f", where coincidence would give {format_share(overlap.by_chance)}"
        material = overlap.verdict != "pass" and overlap.excess > self.most_shared
        return Concern(
            overlap.verdict,
            f"{message}, {overlap.meaning}",
            material=material,
            p_value=overlap.p_value,
            key=f"same_{overlap.by}",
            figure=overlap.figure,
            limit=self.most_shared + overlap.by_chance,
        )


def _pairs(study: Study) -> Iterator[tuple[str, str, Table, Table]]:
    splits = {"training": study.training, "validation": study.validation} | {study.split: study.table}
    known = [(name, table) for name, table in splits.items() if table is not None and table.rows]
    for place, (name, later) in enumerate(known):
        for earlier_name, earlier in known[:place]:
            yield name, earlier_name, later, earlier


def _overlaps(study: Study, name: str, earlier_name: str, later: Table, earlier: Table) -> Iterator[Overlap]:
    overlap = partial(Overlap, name, earlier_name)
    if (subjects := named_in(later, earlier, "subject")) is not None:
        # People come back in service, and that is no fault of the split.
        yield overlap("subject", subjects, verdict="pass" if name == "production" else "fail")
    inputs = common_columns(later, earlier, "input", "group")
    columns = inputs + common_columns(later, earlier, "time", "target")
    own, theirs = fingerprints(later, columns), fingerprints(earlier, columns)
    if (ids := named_in(later, earlier, "id")) is not None:
        keyed = (
            columns
            + common_columns(later, earlier, "id")
            + ([] if inputs else common_columns(later, earlier, "prediction"))
        )
        if not ids.any() or np.isin(fingerprints(later, keyed), fingerprints(earlier, keyed))[ids].mean() > 0.9:
            yield overlap("id", ids)
        else:
            meaning = "though with other values: either the same people are in both, or each file is numbered afresh"
            yield overlap("id", ids, verdict="warn", meaning=meaning)
    if not inputs:
        return
    same, twins = np.isin(own, theirs), have_twins(theirs)
    # A new row matches by coincidence as often as an earlier row matches another (Good and Turing). Twins come in
    # pairs, so they count as half as many independent rows.
    by = 2 if twins.any() else 1
    p_value = share_rise_p(int(same.sum()) // by, later.rows // by, int(twins.sum()) // by, earlier.rows // by)
    if twins.any() and same.mean() > 0.01 and _were_copied(study, later, earlier):
        yield overlap("values", same, meaning="as when rows are copied before the data is split")
    else:
        yield overlap("values", same, by_chance=float(twins.mean()), p_value=p_value)


def _were_copied(study: Study, later: Table, earlier: Table) -> bool:
    """Copies made before the split have twins within it too, so they must be told from coincidence another way."""
    inputs, target = common_columns(later, earlier, "input", "group"), common_columns(later, earlier, "target")
    shuffled = fingerprints(earlier, inputs, np.random.default_rng(study.seed))
    patterns, outcomes = (renumbered(fingerprints(earlier, columns)) for columns in (inputs, target))
    return bool(target) and are_copies(patterns, outcomes, len(shuffled) - len(np.unique(shuffled)))
