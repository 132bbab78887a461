from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import takewhile
from typing import Any

from django.db import models
from django.db.models import Q
from django.urls import reverse

from registry.models import HasHealth, Health, Version
from tenure.checks.catalogue import CHECKS
from tenure.checks.columns.wording import written_day
from tenure.checks.typed_metric import TypedMetric
from tenure.errors import Refused
from tenure.methods import Discontinued, Method
from tenure.results import WORST_FIRST, Metric, Result, Signal
from tenure.upgrades import Converted
from tenure_core import clock, files
from tenure_core.models import Governed, StoredFileField, User

from .data import Baseline, Dataset

METHODS: dict[str, type[Method]] = {**CHECKS, TypedMetric.key: TypedMetric}
SETTLED = ("pass", "warn", "fail")
JUDGED = (*SETTLED, "inconclusive")
# How far thin periods may run on past a pass before it no longer speaks for the model.
PASS_LASTS = timedelta(days=7)
SPELLS = {"fail": "Failing", "warn": "Has warned", "inconclusive": "Inconclusive"}


def _in_a_sentence(period_key: str, label: str) -> str:
    unit, _, first_day = period_key.partition(":")
    return f"the week of {written_day(date.fromisoformat(first_day))}" if unit == Check.Period.WEEK else label


def kind_of(key: str) -> type[Method]:
    """For a key that is on record, which may be of a kind that this release no longer has."""
    return METHODS.get(key, Discontinued)


class Check(HasHealth):
    class Period(models.TextChoices):
        BATCH = "batch", "Each batch"
        DAY = "day", "Each day"
        WEEK = "week", "Each week"
        MONTH = "month", "Each month"
        QUARTER = "quarter", "Each quarter"

    record_name = "monitoring.check"
    upgrades = (Converted(lambda state: {"key": state["name"]} | state),)
    # The name follows from the kind and the parameters.
    code_fields = ("kind", "parameters", "name", "key")
    subject_path = "version__model"
    working_fields = HasHealth.working_fields | {
        *("due_at", "waiting_for", "concluded_through"),
        *("told_health", "told_overdue_at", "told_of_silence"),
    }
    editable_fields = ("parameters", "period", "enabled")

    version = models.ForeignKey(Version, models.PROTECT, related_name="+")
    # A key of METHODS. It has no choices here, so that a new kind of check needs no migration.
    kind = models.CharField(max_length=40)
    name = models.CharField(max_length=300)
    # What agreements know it by, in every version of the model. It starts as the name, which is what the agreements
    # of release 0.1.0 were signed with, and outlasts any renaming once an agreement refers to it.
    key = models.CharField(max_length=300)
    # As they were stored, perhaps by an earlier release. Read them through `method` or `present_parameters`.
    parameters = models.JSONField(default=dict, blank=True)
    period = models.CharField("judges", max_length=10, choices=Period)
    # Rises when the parameters or the period change, so that a run says which settings it had.
    edition = models.PositiveIntegerField(default=1)
    enabled = models.BooleanField(default=True)

    due_at = models.DateTimeField(default=clock.real_now, db_index=True)
    waiting_for = models.TextField(blank=True)
    # The last ledger entry from which conclusions have been drawn.
    concluded_through = models.BigIntegerField(default=0)
    # What people last heard, so that they hear of each change once.
    told_health = models.CharField(max_length=15, default=Health.PASS)
    told_overdue_at = models.DateTimeField(null=True)
    told_of_silence = models.BooleanField(default=False)

    class Meta(HasHealth.Meta):
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("monitoring:check", args=[self.pk])

    @classmethod
    def enabled_for(cls, version: Version) -> list["Check"]:
        return list(cls.objects.filter(version=version, enabled=True))

    @property
    def method(self) -> Method:
        return kind_of(self.kind).from_stored(self.parameters)

    @property
    def present_parameters(self) -> dict[str, Any]:
        return kind_of(self.kind).upgraded(self.parameters)

    @property
    def is_discontinued(self) -> bool:
        return self.kind not in METHODS

    @property
    def unrunnable(self) -> str:
        """Why this release cannot run it, whatever the data."""
        try:
            kind_of(self.kind).upgraded(self.parameters)
        except Refused as refusal:
            return str(refusal)
        return f"{Discontinued.purpose} Switch the check off, and add another." if self.is_discontinued else ""

    @property
    def health_now(self) -> Health:
        """Its last pass must not stand until the scheduler has found that it cannot run."""
        return Health.ERROR if self.unrunnable else super().health_now

    @property
    def is_running(self) -> bool:
        return self.enabled and not self.version.is_retired

    @property
    def is_typed_in(self) -> bool:
        return self.kind == TypedMetric.key

    @property
    def judges_outcomes(self) -> bool:
        """Whether it holds the model's predictions against what then happened."""
        if self.unrunnable:
            return False
        method = self.method
        return method.of_outcomes if isinstance(method, TypedMetric) else getattr(method, "needs_outcomes", False)

    @property
    def frequency(self) -> str:
        return f"Every {self.every_days} days" if self.is_typed_in else self.get_period_display()

    @property
    def every_days(self) -> int:
        """Of a typed-in metric."""
        return TypedMetric.from_stored(self.parameters).every_days

    @property
    def settings(self) -> list[tuple[str, str]]:
        return kind_of(self.kind).labelled(self.present_parameters)

    @property
    def alarm_source(self) -> str:
        return f"check:{self.pk}"

    def watches_the_same_as(self, method: Method) -> bool:
        """Both names are worked out now, since the stored one may be in an earlier release's words."""
        if self.kind != method.key or self.unrunnable:
            return False
        return type(method).model_construct(**self.present_parameters).name == method.name

    def current_runs(self) -> models.QuerySet["Run"]:
        """Newest period first."""
        return self.runs.filter(state=Run.State.CURRENT)

    def health_run(self) -> "Run | None":
        """The result that sets its health: that of the newest period that could be judged."""
        newest = self.current_runs().first()
        return self.health_run_given(newest) if newest else None

    def health_run_given(self, newest: "Run") -> "Run":
        if newest.verdict != "insufficient":
            return newest
        runs = self.current_runs()
        judged = runs.exclude(verdict="insufficient").first()
        if judged and judged.verdict in ("fail", "error"):
            return judged
        later = runs.filter(starts_at__gt=judged.starts_at) if judged else runs
        if unconfirmed := later.filter(inputs__unconfirmed=True).first():
            return unconfirmed
        if judged is None:
            return newest
        has_lapsed = newest.starts_at - judged.starts_at > PASS_LASTS and later.count() > 1
        return newest if has_lapsed and judged.verdict != "warn" else judged

    def streak(self) -> list[tuple[str, str]]:
        """Verdict and label of the latest periods that ended alike, newest first. Unjudged ones are passed over."""
        runs = self.current_runs().filter(verdict__in=JUDGED)
        judged = list(runs.values_list("verdict", "period_key", "period_label"))
        alike = takewhile(lambda each: each[0] == judged[0][0], judged)
        return [(verdict, _in_a_sentence(key, label)) for verdict, key, label in alike]

    @property
    def failing_since(self) -> str:
        """The first period of its present run of failures."""
        return self.streak()[-1][1] if self.health == Health.FAIL else ""

    @property
    def spell(self) -> str:
        """Since when it has failed, warned or been inconclusive, if that is more than one period."""
        if failure := self.unrecovered:
            return f"Not shown to have recovered since it failed in {failure.period_in_a_sentence}"
        alike = self.streak()
        if len(alike) < 2 or alike[0][0] == "pass":
            return ""
        verdict, first = alike[-1]
        units = "values" if self.is_typed_in else "batches" if self.period == self.Period.BATCH else f"{self.period}s"
        return f"{SPELLS[verdict]} since {first} ({len(alike)} {units})"

    @property
    def unrecovered(self) -> "Run | None":
        """Its last failure, if it is inconclusive now and has settled nothing since."""
        if self.health != Health.INCONCLUSIVE:
            return None
        last = self.current_runs().filter(verdict__in=SETTLED).first()
        return last if last and last.verdict == "fail" else None


class Run(Governed):
    """One check's result for one period, with all that is needed to repeat it."""

    class State(models.TextChoices):
        CURRENT = "current"
        SUPERSEDED = "superseded"
        VOID = "void"

    record_name = "monitoring.run"
    text_files = ("result_file",)
    code_fields = ("parameters", "period_key")
    subject_path = "of_check__version__model"
    # The PDF is drawn afterwards: an alarm's by the worker, and any other when it is first asked for.
    working_fields = frozenset({"pdf", "seal"})
    # Set by `health_runs`, where it is known to be the newest of its check.
    is_newest = False

    # Not `check`, which is a method of every Django model.
    of_check = models.ForeignKey(Check, models.PROTECT, related_name="runs", verbose_name="check")
    edition = models.PositiveIntegerField()
    parameters = models.JSONField(blank=True)
    method_version = models.PositiveIntegerField()
    baseline = models.ForeignKey(Baseline, models.PROTECT, null=True, blank=True, related_name="+")
    period_key = models.CharField(max_length=40)
    period_label = models.CharField(max_length=300)
    # The data's time. The clock's is `created_at`.
    starts_at = models.DateTimeField()
    inputs = models.JSONField(default=dict, blank=True)
    # Of the period's own data; and of that together with the method's version and the earlier results consulted.
    data_digest = models.CharField(max_length=64, blank=True)
    inputs_digest = models.CharField(max_length=64, blank=True)
    # See `evaluation.seals`. It moves on while new inputs give this same result.
    seal = models.CharField(max_length=100, blank=True)
    entered_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")

    state = models.CharField(max_length=12, choices=State, default=State.CURRENT)
    verdict = models.CharField(max_length=15, choices=[(verdict, verdict.capitalize()) for verdict in WORST_FIRST])
    summary = models.TextField()
    rows_read = models.PositiveBigIntegerField(default=0)
    rows_used = models.PositiveBigIntegerField(default=0)
    # The result's first metric, kept here for lists and trends.
    headline = models.JSONField(null=True, blank=True)
    # A file, named by its hash, since the data of its charts would swell the ledger and the database.
    result_file = StoredFileField()
    pdf = StoredFileField(blank=True)

    class Meta(Governed.Meta):
        ordering = ["-starts_at", "-pk"]
        indexes = [
            models.Index(fields=["of_check", "state", "-starts_at"]),
            models.Index(fields=["of_check", "period_key"]),
            models.Index(fields=["verdict", "state", "pdf"], name="alarms_without_pdf"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["of_check", "edition", "baseline", "period_key", "inputs_digest"],
                condition=~Q(state="void") & ~Q(verdict="error"),
                name="one_run_per_input",
            ),
            models.UniqueConstraint(
                fields=["of_check", "period_key"], condition=Q(state="current"), name="one_current_run_per_period"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.of_check}, {self.period_label}"

    def get_absolute_url(self) -> str:
        return reverse("monitoring:run", args=[self.pk])

    @property
    def version(self) -> Version:
        return self.of_check.version

    @cached_property
    def result(self) -> Result:
        return Result.from_stored(files.path(self.result_file).read_bytes())

    @property
    def headline_metric(self) -> Metric | None:
        return Metric.from_stored(self.headline) if self.headline else None

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """Empty if its file is lost, which must not stop the pages that list it."""
        try:
            return self.result.metrics
        except FileNotFoundError:
            return {}

    def signals(self, verdict: str) -> list[Signal]:
        """None if its file is lost."""
        try:
            return [signal for signal in self.result.signals if signal.verdict == verdict]
        except FileNotFoundError:
            return []

    @property
    def changed_outcomes(self) -> int:
        """The cases of its own period whose outcome a later file changed."""
        return self.inputs.get("changed_outcomes", 0)

    @property
    def occasion(self) -> str:
        """How a retraining task names its check and period."""
        return f"{self.of_check.alarm_source}:{self.period_key}"

    @property
    def period_in_a_sentence(self) -> str:
        return _in_a_sentence(self.period_key, self.period_label)

    @property
    def later_periods(self) -> str:
        """Of the run that sets its check's health: a sentence on the periods after it, which could not be judged."""
        if self.is_newest:
            return ""
        later = Run.objects.filter(of_check=self.of_check_id, state=self.State.CURRENT, starts_at__gt=self.starts_at)
        periods = list(later.values_list("period_key", "period_label"))
        if not periods:
            return ""
        newest = _in_a_sentence(*periods[0])
        if len(periods) == 1:
            return f"A later period, {newest}, waits for outcomes or more data."
        return f"{len(periods)} later periods, up to {newest}, wait for outcomes or more data."

    @property
    def leading(self) -> str:
        """The key of the metric that crossed its limit, if one did."""
        return self.result.leading if self.verdict in ("warn", "fail") and self.metrics else ""

    @property
    def telling_metric(self) -> Metric | None:
        return self.metrics.get(self.leading) if self.leading else self.headline_metric

    @property
    def present_parameters(self) -> dict[str, Any]:
        return kind_of(self.of_check.kind).upgraded(self.parameters)

    @property
    def settings(self) -> list[tuple[str, str]]:
        return kind_of(self.of_check.kind).labelled(self.present_parameters)

    def used(self, dataset_id: int) -> bool:
        """For its own period, or for one that its verdict or a subgroup's pools."""
        pooled = self.inputs.get("pooled", {}).get("datasets", [])
        return dataset_id in pooled or any(each["id"] == dataset_id for each in self.inputs.get("datasets", []))

    @property
    def rests_on_since(self) -> datetime:
        """The start of the first period that its verdict rests on."""
        return datetime.fromisoformat(self.inputs["pooled"]["since"]) if "pooled" in self.inputs else self.starts_at

    @cached_property
    def signals_since(self) -> datetime:
        """The same for all that it failed or warned for, since a subgroup may pool further back than the whole."""
        if not any(signal.group for signal in self.signals(self.verdict)):
            return self.rests_on_since
        earlier = self.of_check.current_runs().filter(starts_at__lt=self.starts_at).values_list("starts_at", flat=True)
        return min([self.rests_on_since, *earlier[: self.result.periods_used - 1]])

    def pooled_runs(self) -> models.QuerySet["Run"]:
        """The current results of the earlier periods that its verdict rests on, oldest first."""
        earlier = self.of_check.current_runs().filter(starts_at__gte=self.rests_on_since, starts_at__lt=self.starts_at)
        return earlier.exclude(verdict="error").reverse()

    @classmethod
    def resting_on(cls, dataset: Dataset) -> list["Run"]:
        """Those that used the file and are not void."""
        runs = cls.objects.filter(of_check__version=dataset.version, created_at__gte=dataset.created_at)
        return [run for run in runs.exclude(state=cls.State.VOID).iterator() if run.used(dataset.pk)]
