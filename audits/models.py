from collections import Counter
from collections.abc import Iterable

from django.db import models
from django.urls import reverse

from registry.models import PredictiveModel, Version
from registry.observed import take_snapshot
from tenure_core.models import Governed, Signed, StoredFileField, User

from .checklists import Checklist, Phase, Question, checklists


class Audit(Signed):
    subject_path = "version__model"
    signing_action = "validate"
    meaning = "Audited"
    editable_fields = ("conclusion",)

    version = models.ForeignKey(Version, models.PROTECT, related_name="+")
    checklist_id = models.CharField("checklist", max_length=60)
    checklist_edition = models.PositiveIntegerField()
    conclusion = models.TextField(blank=True)

    class Meta(Signed.Meta):
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.checklist.title

    def get_absolute_url(self) -> str:
        return reverse("audits:audit", args=[self.pk])

    @property
    def checklist(self) -> Checklist:
        return checklists()[self.checklist_id, self.checklist_edition]

    def phases(self) -> list[tuple[Phase, list["Answer"]]]:
        answers = {answer.question_id: answer for answer in self.answers.prefetch_related("evidence")}
        return [(phase, [answers[question.id] for question in phase.questions]) for phase in self.checklist.phases]

    def tally(self) -> dict[str, int]:
        """How many questions have each answer, how many have any, and how many there are."""
        counts = Counter(answer.answer for answer in self.answers.all())
        return {value: counts[value] for value in Answer.Value.values} | {
            "answered": counts.total() - counts[""],
            "total": counts.total(),
        }

    def parts(self) -> Iterable[Governed]:
        return [*self.answers.all(), *Evidence.objects.filter(answer__audit=self, removed=False)]

    def signed(self) -> None:
        take_snapshot(self.version, "audit")

    def unfinished(self) -> list[str]:
        answers = list(self.answers.all())
        left = [answer.question.task for answer in answers if not answer.answer]
        reasons = [f"Answer every question. Still open: {', '.join(left)}."] if left else []
        reasons += [
            f"Add a note to “{answer}” that says why it is {answer.get_answer_display().lower()}."
            for answer in answers
            if answer.answer not in ("", Answer.Value.MET) and not answer.notes.strip()
        ]
        return reasons if self.conclusion.strip() else [*reasons, "Write a conclusion."]


class Answer(Governed):
    class Value(models.TextChoices):
        MET = "met", "Met"
        PARTLY = "partly", "Partly met"
        NOT_MET = "not_met", "Not met"
        NOT_APPLICABLE = "not_applicable", "Not applicable"

    subject_path = "audit__version__model"
    editable_fields = ("answer", "notes")

    audit = models.ForeignKey(Audit, models.PROTECT, related_name="answers")
    question_id = models.CharField("question", max_length=60)
    answer = models.CharField(max_length=15, choices=Value, blank=True)
    notes = models.TextField(blank=True)

    class Meta(Governed.Meta):
        verbose_name = "audit answer"
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["audit", "question_id"], name="one_answer_per_question")]

    def __str__(self) -> str:
        return self.question.task

    @property
    def question(self) -> Question:
        return self.audit.checklist.questions[self.question_id]

    @property
    def frozen(self) -> bool:
        return self.audit.frozen

    @property
    def attached(self) -> list["Evidence"]:
        return [evidence for evidence in self.evidence.all() if not evidence.removed]


class Evidence(Governed):
    subject_path = "answer__audit__version__model"
    editable_fields = ("removed",)

    answer = models.ForeignKey(Answer, models.PROTECT, related_name="evidence")
    name = models.CharField(max_length=255)
    file = StoredFileField()
    size = models.PositiveBigIntegerField()
    removed = models.BooleanField(default=False)

    class Meta(Governed.Meta):
        verbose_name = "evidence file"
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def frozen(self) -> bool:
        return self.answer.frozen

    @property
    def version(self) -> Version:
        return self.answer.audit.version


class Dossier(Governed):
    """An audit PDF as it was issued. Its bytes are kept and never drawn again."""

    subject_path = "model"

    model = models.ForeignKey(PredictiveModel, models.PROTECT, related_name="+")
    file = StoredFileField()
    checkpoint = models.CharField(max_length=100)
    issued_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")

    class Meta(Governed.Meta):
        verbose_name = "audit PDF"
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.model.key}-audit-{self.created_at:%Y-%m-%d}.pdf"
