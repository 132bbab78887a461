from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse

from monitoring.models import Baseline, Dataset, Feed
from registry.models import Version
from tenure.diagnostics.base import Diagnosis, Diagnostic, Question
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure.diagnostics.stored_report import StoredReport
from tenure.formats import listed
from tenure.methods import Discontinued, Method
from tenure.results import WORST_FIRST, Listing
from tenure_core import files
from tenure_core.models import Governed, StoredFileField, User

PRODUCTION = "Recent production cases"


def kind_of(key: str) -> type[Method]:
    """For a key that is on record, which may be of a diagnostic that this release no longer has."""
    return DIAGNOSTICS.get(key, Discontinued)


def present_parameters(stored: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Of diagnostics, by their keys."""
    return {key: kind_of(key).upgraded(parameters) for key, parameters in stored.items()}


class Setup(Governed):
    """How a version is diagnosed. It starts as that of the version before, or else with the defaults."""

    class Schedule(models.IntegerChoices):
        NEVER = 0, "Only on demand"
        WEEK = 7, "Every week"
        MONTH = 30, "Every 30 days"
        QUARTER = 91, "Every quarter"
        YEAR = 365, "Every year"

    record_name = "diagnostics.setup"
    code_fields = ("rivals", "endpoint", "parameters", "left_out")
    subject_path = "version__model"
    working_fields = frozenset({"due_at"})
    editable_fields = ("bands", "rivals", "every_days", "production_days", "endpoint")
    # Not `left_out`, whose reason was given for one version.
    taken_over_fields = ("parameters", "bands", "every_days", "production_days")

    version = models.OneToOneField(Version, models.PROTECT, related_name="+")
    bands = models.JSONField("risk bands start at", default=list, blank=True)
    # Numbers of other versions of the same model.
    rivals = models.JSONField("compare with versions", default=list, blank=True)
    every_days = models.PositiveSmallIntegerField(
        "run",
        choices=Schedule,
        default=Schedule.NEVER,
        help_text="A scheduled run judges recent production cases, or the reference while there are none.",
    )
    production_days = models.PositiveSmallIntegerField(
        "days of production cases",
        default=91,
        validators=[MinValueValidator(1), MaxValueValidator(3660)],
        help_text="Counted back from the newest case that is old enough to have its outcome.",
    )
    model_file = StoredFileField(blank=True)
    model_name = models.CharField("model file", max_length=255, blank=True)
    endpoint = models.CharField("scoring endpoint", max_length=200, blank=True)
    # By the diagnostic's key, as they were stored. One that is absent has its defaults.
    parameters = models.JSONField(default=dict, blank=True)
    left_out = models.JSONField(default=list, blank=True)
    due_at = models.DateTimeField(null=True, db_index=True)

    class Meta(Governed.Meta):
        verbose_name = "diagnostic set-up"
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Version {self.version.number}"

    @classmethod
    def of(cls, version: Version) -> "Setup":
        """Unsaved, if the version has none."""
        return cls.objects.filter(version=version).first() or cls(version=version, **cls.taken_over_by(version))

    @classmethod
    def taken_over_by(cls, version: Version) -> dict[str, Any]:
        if version.number == 1 or (before := Feed.before(version)) is None:
            return {}
        if (feed := Feed.of(version)) and not feed.schema.predicts_as(before.schema):
            return {}
        earlier = cls.objects.filter(version__model=version.model_id, version__number__lte=before.version.number)
        return dict(earlier.order_by("-version__number").values(*cls.taken_over_fields).first() or {})

    @classmethod
    def with_threshold(cls) -> models.QuerySet["Setup"]:
        """Lets a list show `threshold` without a query for each."""
        feed = Feed.objects.filter(version=models.OuterRef("version"))
        return cls.objects.annotate(listed_threshold=models.Subquery(feed.values("threshold")))

    @property
    def threshold(self) -> float | None:
        """The feed's, which the checks use too."""
        if hasattr(self, "listed_threshold"):
            return self.listed_threshold
        feed = Feed.of(self.version)
        return feed.threshold if feed else None

    @property
    def can_call_model(self) -> bool:
        return bool(self.model_file or self.endpoint)

    @property
    def present_parameters(self) -> dict[str, dict[str, Any]]:
        return present_parameters(self.parameters)

    @property
    def discontinued(self) -> list[str]:
        """The keys of diagnostics that were given limits or have run for the version, and are no longer installed."""
        ran = Assessment.objects.filter(version=self.version, supplied=False)
        keys = set(self.parameters).union(*filter(None, ran.values_list("inputs__method_versions", flat=True)))
        return sorted(keys - DIAGNOSTICS.keys())

    def chosen_diagnostics(self) -> list[Diagnostic]:
        given = self.present_parameters
        return [
            kind.model_validate(given.get(key, {})) for key, kind in DIAGNOSTICS.items() if key not in self.left_out
        ]

    def has_other_limits_for(self, parameters: Mapping[str, Any]) -> list[str]:
        """The keys of the diagnostics that ran with these stored parameters, and would now have others."""
        agreed = {each.key: each.model_dump(mode="json") for each in self.chosen_diagnostics()}
        return [key for key, given in present_parameters(parameters).items() if given != agreed.get(key, given)]


class Assessment(Governed):
    """One run of the suite on one set of cases, with all that is needed to repeat it."""

    class State(models.TextChoices):
        PENDING = "pending"
        DONE = "done"
        CANCELLED = "cancelled"
        VOID = "void"

    record_name = "diagnostics.assessment"
    text_files = ("report_file",)
    subject_path = "version__model"
    working_fields = frozenset({"progress", "step", "pdf"})

    version = models.ForeignKey(Version, models.PROTECT, related_name="+")
    # None stands for recent production cases.
    dataset = models.ForeignKey(Dataset, models.PROTECT, null=True, blank=True, related_name="+")
    # None if it ran on schedule.
    requested_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    # It ran in the owner's process, and Tenure has only its report.
    supplied = models.BooleanField("supplied by the owner", default=False)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING, db_index=True)
    progress = models.FloatField(default=0)
    # What the worker is doing. Empty while it waits its turn.
    step = models.CharField(max_length=200, blank=True)

    finished_at = models.DateTimeField(null=True, blank=True)
    verdict = models.CharField(max_length=15, blank=True, choices=[(each, each.capitalize()) for each in WORST_FIRST])
    summary = models.TextField(blank=True)
    rows = models.PositiveBigIntegerField(default=0)
    inputs = models.JSONField(default=dict, blank=True)
    model_file = StoredFileField(blank=True)
    # The same for the same cases, whichever model scored them. It shows a test set being used again.
    cases_digest = models.CharField(max_length=64, blank=True)
    report_file = StoredFileField(blank=True)
    pdf = StoredFileField(blank=True)

    class Meta(Governed.Meta):
        ordering = ["-pk"]

    def __str__(self) -> str:
        cases = self.dataset.kind_and_name if self.dataset else PRODUCTION
        return f"{cases} (supplied by the owner)" if self.supplied else cases

    def get_absolute_url(self) -> str:
        return reverse("diagnostics:assessment", args=[self.pk])

    @property
    def heading(self) -> str:
        return "Diagnostics supplied by the owner" if self.supplied else "Diagnostics"

    @property
    def title(self) -> str:
        cases = f"{self.dataset} ({self.dataset.get_kind_display().lower()})" if self.dataset else PRODUCTION.lower()
        return f"{self.heading} on {cases}"

    @classmethod
    def pending(cls, version: Version) -> models.QuerySet["Assessment"]:
        return cls.objects.filter(version=version, state=cls.State.PENDING)

    @staticmethod
    def of_replaced_reference(version: Version) -> models.Q:
        present = Baseline.objects.filter(version=version).order_by("-pk").values("dataset")[:1]
        references = Dataset.objects.filter(version=version, kind=Dataset.Kind.REFERENCE)
        return models.Q(dataset__in=references.exclude(pk=models.Subquery(present)))

    @classmethod
    def latest_of_each(cls, version: Version) -> list["Assessment"]:
        """The newest finished one for each set of cases in use, newest first. A supplied one never hides Tenure's."""
        done = cls.objects.filter(version=version, state=cls.State.DONE).exclude(cls.of_replaced_reference(version))
        newest = done.order_by().values("dataset", "supplied").annotate(newest=models.Max("pk")).values("newest")
        return list(done.filter(pk__in=newest).select_related("dataset"))

    @cached_property
    def is_of_another_file(self) -> bool:
        """Whether the model file has been attached or replaced since Tenure ran it."""
        return not self.supplied and self.model_file != Setup.of(self.version).model_file

    @cached_property
    def changed_since(self) -> str:
        """What its verdict no longer answers to, if anything."""
        if self.supplied or "parameters" not in self.inputs:
            return ""
        setup = Setup.of(self.version)
        if (self.inputs["threshold"], self.inputs["bands"]) != (setup.threshold, setup.bands):
            return "The decision threshold or the risk bands have changed since this ran."
        titles = "; ".join(DIAGNOSTICS[key].title for key in setup.has_other_limits_for(self.inputs["parameters"]))
        return titles and f"Limits have changed since this ran: {titles}."

    @property
    def dated_passes(self) -> dict[str, str]:
        """The titles, by key, of the diagnostics that passed by a method which has since changed."""
        ran = self.inputs.get("method_versions", {})
        changed = {key for key, kind in DIAGNOSTICS.items() if ran.get(key, kind.method_version) < kind.method_version}
        results = self.report.results if changed else []
        return {each.check: each.title for each in results if each.check in changed and each.verdict == "pass"}

    @property
    def method_caveat(self) -> str:
        if not (titles := list(self.dated_passes.values())):
            return ""
        return f"An earlier method passed {listed(titles)}, and today’s may not. Run the diagnostics again."

    @cached_property
    def report(self) -> StoredReport:
        if not self.report_file:
            return StoredReport()
        return StoredReport.from_stored(files.path(self.report_file).read_bytes())

    @cached_property
    def answers(self) -> dict[str, str]:
        """Those that it weighed, by the question's key. A supplied one, or an old one, holds the words itself."""
        replies = Reply.objects.filter(pk__in=self.inputs.get("replies", []))
        return self.inputs.get("answers", {}) | {reply.key: reply.answer for reply in replies}

    @cached_property
    def present_inputs(self) -> dict[str, Any]:
        if "parameters" not in self.inputs:
            return self.inputs
        return self.inputs | {"parameters": present_parameters(self.inputs["parameters"]), "answers": self.answers}

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter(result.verdict for result in self.report.results)
        return {verdict: counts[verdict] for verdict in WORST_FIRST if counts[verdict]}

    @property
    def by_subgroup(self) -> Diagnosis | None:
        return next((each for each in self.report.results if each.check == "subgroups" and each.tables), None)

    @property
    def subgroup_summaries(self) -> list[Listing]:
        return self.subgroup_tables("subgroups")

    def subgroup_tables(self, *kinds: str) -> list[Listing]:
        """Those whose keys begin with one of these, whatever their columns."""
        tables = self.by_subgroup.tables if self.by_subgroup else []
        return [table for table in tables if table.key.partition(":")[0] in kinds]

    @property
    def questions(self) -> list[Question]:
        return list({each.key: each for result in self.report.results for each in result.questions}.values())

    @property
    def open_questions(self) -> list[Question]:
        answered = Reply.in_force(self.version)
        return [question for question in self.questions if question.key not in answered]

    def settings_of(self, key: str) -> list[tuple[str, str]]:
        return kind_of(key).labelled(self.present_inputs.get("parameters", {}).get(key, {}))

    @cached_property
    def successor(self) -> "Assessment | None":
        """The newest that has been run since on the same cases."""
        alike = Assessment.objects.filter(version=self.version, dataset=self.dataset, supplied=self.supplied)
        return alike.filter(state=self.State.DONE, pk__gt=self.pk).first()

    def used(self, dataset_id: int) -> bool:
        return dataset_id in (self.dataset_id, *(each["id"] for each in self.inputs.get("datasets", [])))


class Download(Governed):
    """A table that a diagnostic made. One about single cases is row data, and is erased with its source."""

    record_name = "diagnostics.download"
    code_fields = ("diagnostic", "name")
    subject_path = "assessment__version__model"
    erasure_field = "erased_at"

    assessment = models.ForeignKey(Assessment, models.PROTECT, related_name="downloads")
    diagnostic = models.CharField(max_length=40)
    name = models.CharField(max_length=255)
    title = models.TextField()
    file = StoredFileField()
    about_cases = models.BooleanField()
    erased_at = models.DateTimeField("erased", null=True, blank=True)

    class Meta(Governed.Meta):
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def version(self) -> Version:
        return self.assessment.version


class Reply(Governed):
    """A person's answer to a diagnostic's question. It holds for the version until a newer one replaces it."""

    record_name = "diagnostics.reply"
    code_fields = ("key",)
    subject_path = "version__model"

    version = models.ForeignKey(Version, models.PROTECT, related_name="+")
    key = models.TextField()
    question = models.TextField()
    answer = models.TextField()
    given_by = models.ForeignKey(User, models.PROTECT, related_name="+")

    class Meta(Governed.Meta):
        verbose_name = "answer to a diagnostic"
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.question} {self.answer}"

    @classmethod
    def in_force(cls, version: Version) -> dict[str, "Reply"]:
        return {reply.key: reply for reply in cls.objects.filter(version=version).select_related("given_by")}
