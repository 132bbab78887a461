"""The verdict on a model in a new population."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from tenure.diagnostics.assurance import Assurance
from tenure.diagnostics.base import Diagnosis, Diagnostic
from tenure.diagnostics.concerns import Concern, conclude, format_p_value, too_little
from tenure.diagnostics.exhibits import Figures, Row, bar_chart, interval_series
from tenure.diagnostics.population.differences import Account, Difference, Populations
from tenure.evaluation.cases import Cases
from tenure.evaluation.metrics import METRICS, MetricKind, main_metric, rate_among
from tenure.evaluation.rows import has_predictions
from tenure.evaluation.study import Study, cases_of, measured, unscored
from tenure.evaluation.wording import metric, sentence
from tenure.formats import format_interval, format_share, format_value
from tenure.results import Chart, Listing, Metric, Verdict
from tenure.stats import influence
from tenure.stats.estimates import Estimate, tail

# Of a loss this large arising by sampling alone, for a warning and for a failure.
WARN_ALPHA, FAIL_ALPHA = 0.005, 0.001
# The part of the limit from which a real loss is worth a warning.
WORTH_A_WARNING = 0.4
# The part of the loss that a difference must account for to be named as a cause.
WORTH_NAMING = 0.2
EXPLAINED_ROWS = 30_000
MOST_DIFFERENCES = 10


class Population(Diagnostic):
    key: ClassVar[str] = "population"
    title: ClassVar[str] = "New population"
    purpose: ClassVar[str] = "Whether the model does worse here than where it was validated, and what explains that."
    method_version = 2

    most_drop: float = Field(
        default=0.05,
        gt=0,
        le=1,
        title="Greatest drop",
        description="How far the AUC, concordance or balanced accuracy may fall below that on the validation data.",
    )
    most_rise: float = Field(
        default=0.25,
        gt=0,
        le=100,
        title="Greatest rise in error",
        description="How far a regression's error may exceed that on the validation data, as a share of it.",
    )

    def unsuited(self, study: Study) -> str | None:
        if study.split == "training":
            return "The training data is no new population. Performance gives its gap to the validation data."
        if study.validation is None:
            return "It needs cases from a new population, and the validation data to compare them with."
        if not study.validation.has(study.schema.named("target")) or not has_predictions(study.validation):
            return "It needs predictions and outcomes in the validation data."
        return unscored(study)

    def run(self, study: Study) -> Diagnosis:
        assert study.validation is not None
        old, new = cases_of(study, study.validation), cases_of(study)
        notes, kind = new.full_notes, main_metric(old, new)
        notes += [f"In the validation data: {note}" for note in old.notes if note not in new.notes]
        estimates = []
        for name, cases in (("The validation data", old), ("The new population", new)):
            estimate, lack = measured(study, cases, kind), cases.shortfall
            if lack or estimate is None:
                concern = too_little(lack or "no two cases that can be compared", name)
                return conclude(self.key, [concern], "", rows_used=len(new), notes=notes)
            estimates.append(estimate)
        before, now = estimates
        loss = kind.loss(before, now)
        p_value = tail(loss.value, loss.error, loss.size)
        limit = self.most_rise * before.value if kind.is_error else self.most_drop

        figures = Figures({"population_loss": kind.metric(loss, "Loss in {}")})
        figures.metrics["population_p"] = Metric(label="p-value of the loss", value=p_value)
        figures.tables.append(_side_by_side(study, kind, old, new))
        points = interval_series(kind.label, ["Validation", "These cases"], estimates)
        figures.charts.append(
            Chart(
                key="populations",
                title="By population",
                x_label="",
                y_label=kind.label,
                x_kind="category",
                series=[points],
            )
        )
        samples = [cases.at_most(EXPLAINED_ROWS, study.seed) for cases in (old, new)]
        if max(len(old), len(new)) > EXPLAINED_ROWS:
            notes.append(f"Differences were sought in samples of up to {EXPLAINED_ROWS:,} cases of each population.")
        populations = Populations(study, [study.validation, study.table], samples, kind)
        causes, explanation = _explain(populations, loss, figures)

        stated = f"{kind.name} is {kind.told(now)} here against {kind.write(before.value)} in validation"
        concerns = []
        if p_value < WARN_ALPHA and loss.value > WORTH_A_WARNING * limit:
            verdict: Verdict = "fail" if p_value < FAIL_ALPHA and loss.value > limit else "warn"
            message = sentence(f"{stated}, a loss beyond sampling variation ({format_p_value(p_value)}); {explanation}")
            advice = (
                "Check that each column is recorded and coded here as it was in validation. If so, refit the model "
                "for this population, or keep it to cases like those that it was validated on."
            )
            concerns.append(
                Concern(
                    verdict,
                    message,
                    advice,
                    causes,
                    key=kind.key,
                    figure=now,
                    limit=before.value + (limit if kind.is_error else -limit),
                    reference=before.value,
                )
            )
        if loss.value <= 0:
            reading = "so nothing is lost"
        elif p_value < WARN_ALPHA:
            reading = "a loss that is real but small"
        else:
            reading = f"a loss not clearly beyond sampling variation ({format_p_value(p_value)})"
        assurance = Assurance("population_loss", loss, limit, "a loss of {}", style=kind.style, alpha=FAIL_ALPHA)
        return conclude(
            self.key,
            concerns,
            sentence(f"{stated}, {reading}"),
            assurance=assurance,
            rows_used=len(new),
            notes=notes,
            **vars(figures),
        )


def _explain(populations: Populations, loss: Estimate, figures: Figures) -> tuple[list[str], str]:
    """Add the account of the loss to the figures. Returns the columns to blame, and a clause that names them."""
    differences = populations.differences()[:MOST_DIFFERENCES]
    if not differences:
        return [], "no recorded column differs, so look to the outcomes or to something unrecorded"
    accounts: list[tuple[Difference, Account | None]] = []
    for difference in differences:
        populations.study.progress((1 + len(accounts) / len(differences)) / 2)
        accounts.append((difference, populations.account([difference])))
    accounts.sort(key=lambda pair: -pair[1].explained.value if pair[1] else np.inf)
    together = populations.account([difference for difference, account in accounts if account] or differences)
    _show(accounts, together, populations.kind, figures)

    causes = [
        difference.column
        for difference, account in accounts
        if account and account.explained.low > 0 and account.explained.value > WORTH_NAMING * loss.value
    ]
    disjoint = [difference.column for difference, account in accounts if account is None]
    clauses = []
    if together and together.explained.low > 0 and loss.value > 0:
        part = together.explained.value / loss.value
        amount = "all" if part >= 0.95 else f"about {format_share(round(part, 2))}"
        chiefly = f", chiefly in {' and '.join(causes[:3])}," if causes else ""
        clauses.append(f"differences in the mix of cases{chiefly} account for {amount} of it")
    elif causes:
        clauses.append(f"the difference in {' and '.join(causes[:3])} accounts for part of it")
    elif len(disjoint) < len(accounts):
        clauses.append("the mix of cases does not clearly account for it")
    if disjoint:
        clauses.append(f"the populations hardly overlap in {' and '.join(disjoint[:3])}, which may be a cause")
    return [*causes, *disjoint], ", and ".join(clauses)


def _show(
    accounts: list[tuple[Difference, Account | None]],
    together: Account | None,
    kind: MetricKind,
    figures: Figures,
) -> None:
    no_overlap = "The populations hardly overlap."
    for key, label in (("explained", "Loss that the mix of cases explains"), ("left", "Loss among like cases")):
        part = getattr(together, key, None)
        figures.metrics[f"population_{key}"] = metric(label, part, no_overlap, kind.style)
    parts = [kind.metric(account.explained if account else None) for _, account in accounts]
    rows: list[Row] = [
        [
            each.column,
            each.change,
            each.psi,
            format_value(part) if account else "Too little overlap",
            format_interval(part),
        ]
        for (each, account), part in zip(accounts, parts, strict=True)
    ]
    headers = ["Column", "From validation to here", "PSI", "Loss that it explains alone", "95% interval"]
    figures.tables.append(Listing(key="differences", title="How the populations differ", headers=headers, rows=rows))
    if any(account for _, account in accounts):
        names = [each.column for each, _ in accounts]
        figures.charts.append(
            bar_chart("What explains the loss", f"Loss in {kind.name}", names, parts, key="differences")
        )


def _side_by_side(study: Study, kind: MetricKind, old: Cases, new: Cases) -> Listing:
    columns = [_profile(study, kind, cases) for cases in (old, new)]
    rows: list[Row] = [
        [first.label, *(write(figure) for figure in (first, second) for write in (format_value, format_interval))]
        for first, second in zip(*columns, strict=True)
        if first.value is not None or second.value is not None
    ]
    headers = ["Measure", "Validation", "95% interval", "These cases", "95% interval"]
    return Listing(key="side_by_side", title="Side by side", headers=headers, rows=rows)


def _profile(study: Study, kind: MetricKind, cases: Cases) -> list[Metric]:
    schema = study.schema

    def average(label: str, values: np.ndarray) -> Metric:
        return metric(label, influence.skewed(influence.mean_score(values, cases.weights), cases.subjects))

    figures = [
        Metric(label="Cases", value=len(cases), style="count"),
        kind.metric(measured(study, cases, kind)),
    ]
    if schema.task == "regression":
        return [*figures, average("Mean outcome", cases.outcomes), average("Mean prediction", cases.predictions)]
    figures.append(METRICS["brier"].measured(cases))
    if schema.task == "multiclass":
        return figures
    events, weights = cases.events, cases.event_weights
    rate = rate_among(events, cases.mass if weights is None else weights, cases)
    known = cases.reaches_horizon
    return [
        *figures,
        metric("Event rate", rate if known else None, style="share"),
        average("Mean prediction", cases.predictions),
    ]
