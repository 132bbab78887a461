from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby
from operator import attrgetter

from django.db import models
from django.urls import reverse

from registry.models import Tier, Version
from tenure.formats import counted, listed
from tenure.upgrades import Added
from tenure_core.models import Entry, Governed, Signed, User

from .exhibits import Evidence, Pin
from .outcomes import AuditOutcome

LISTED_OPEN = 6


class Audit(Signed):
    record_name = "audits.audit"
    upgrades = (Added("outcome", ""), Added("conditions", ""))
    code_fields = ("checklist_id",)
    subject_path = "version__model"
    signing_action = "validate"
    meaning = "Audited"
    editable_fields = ("conclusion",)

    version = models.ForeignKey(Version, models.PROTECT, related_name="+")
    checklist_id = models.CharField("checklist", max_length=34)
    checklist_edition = models.PositiveIntegerField()
    title = models.CharField(max_length=200)
    tier = models.CharField("depth", max_length=10, choices=Tier)
    # How many of the checklist's questions each tier is asked, from which a later change of tier is judged.
    depths = models.JSONField()
    # The signed audit that this one repeats.
    previous = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="+")
    # Each part of the version that differed from then, when this one began.
    version_changes = models.JSONField(default=list, blank=True)
    conclusion = models.TextField(blank=True)
    concluded_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    # Chosen in the act of signing. Read `counts_as`, since an audit that was signed before outcomes has none.
    outcome = models.CharField(max_length=25, choices=AuditOutcome, blank=True)
    conditions = models.TextField(blank=True)
    abandoned = models.BooleanField(default=False)

    class Meta(Signed.Meta):
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("audits:audit", args=[self.pk])

    @property
    def snapshot_key(self) -> str:
        return f"audit:{self.checklist_id}"

    @property
    def is_open(self) -> bool:
        return not (self.frozen or self.abandoned)

    @property
    def counts_as(self) -> AuditOutcome | None:
        """None until it is signed. Signers in release 0.1.0 chose no outcome, so theirs is counted and never stored."""
        if not self.frozen:
            return None
        return AuditOutcome(self.outcome) if self.outcome else AuditOutcome.by_answers(self.tally())

    @property
    def has_failed(self) -> bool:
        return self.counts_as == AuditOutcome.FAILED

    @property
    def verdict(self) -> str:
        """The outcome in words, which never pass off what Tenure counted as the signer's choice."""
        if (outcome := self.counts_as) is None:
            return ""
        return outcome.label if self.outcome else f"Counts as {outcome.label.lower()}"

    def unstated_outcome(self) -> str:
        if self.outcome or not self.frozen:
            return ""
        most = "most" if self.has_failed else "no more than half"
        return f"Its signer was not asked for an outcome, and {most} of the questions that apply are not met."

    def is_too_shallow_for(self, tier: str) -> bool:
        return self.depths[tier or Tier.HIGH] > self.depths[self.tier]

    def asked(self) -> list["Answer"]:
        return [answer for answer in self.answers.all() if not answer.removed]

    def in_full(self) -> list["Answer"]:
        """With everything that a page or a dossier shows of them."""
        answers = self.answers.filter(removed=False).select_related("previous", "added_by", "answered_by", "noted_by")
        beside = ("evidence__added_by", "pins__added_by", "previous__pins", "contradictions", "raised__finding")
        found = list(answers.prefetch_related(*beside))
        Answer.read_ahead(found)
        return found

    def phases(self) -> list[tuple[str, list["Answer"]]]:
        return [(phase, list(answers)) for phase, answers in groupby(self.in_full(), attrgetter("phase"))]

    def tally(self) -> dict[str, int]:
        """How many questions have each answer, how many have any, and how many there are."""
        counts = Counter(answer.given for answer in self.asked())
        return {value: counts[value] for value in Answer.Value.values} | {
            "answered": counts.total() - counts[""],
            "total": counts.total(),
        }

    def score(self) -> str:
        return "{met} of {total} questions were met, {partly} partly and {not_met} not.".format_map(self.tally())

    def answerers(self) -> str:
        """Who gave how many of the answers."""
        given = self.answers.filter(removed=False, carried=False).exclude(answer="").select_related("answered_by")
        counts = Counter(each.answered_by for each in given).most_common()
        return ", ".join(f"{person or 'Tenure'} ({count})" for person, count in counts)

    def is_shared_work(self) -> bool:
        """Whether "answered by" for the whole audit would leave a reader to guess whose some words are."""
        answers = self.asked()
        people = {person for each in answers for person in (each.answered_by_id, each.noted_by_id)}
        people |= {writer.pk for writer in _writers_in_ledger(answers).values()}
        return len(people - {None}) > 1 or self.previous_id is not None

    def weaknesses(self) -> list[str]:
        """What makes it less of an independent review than its signature suggests."""
        answers = [
            each for each in self.answers.filter(removed=False).prefetch_related("evidence", "pins") if each.given
        ]
        # Where the owner signed it too, the signature says that it is self-approved.
        owners = self.authors() - {self.signature.signer_id if self.signature else None}
        own = sum(each.answered_by_id in owners for each in answers)
        bare = sum(each.is_bare for each in answers)
        found = [f"The model’s owner gave {own} of its {counted(len(answers), 'answer')}."] if own else []
        if answers and all(each.given == Answer.Value.NOT_APPLICABLE for each in answers):
            found.append("No question was found to apply.")
        return [*found, f"Met with no note or evidence: {counted(bare, 'question')}."] if bare else found

    def parts(self) -> Iterable[Governed]:
        kept = {"answer__audit": self, "answer__removed": False, "removed": False}
        answers = self.answers.filter(removed=False)
        return [*answers, *Evidence.objects.filter(**kept), *Pin.objects.filter(**kept)]

    def unfinished(self) -> list[str]:
        return self.left_to_do() or ([] if self.outcome else ["Choose an outcome."])

    def left_to_do(self) -> list[str]:
        """Before a validator can choose the outcome and sign."""
        if self.abandoned:
            return ["This audit was abandoned."]
        return self.left_to_answer() + ([] if self.conclusion.strip() else ["Write a conclusion."])

    def left_to_answer(self) -> list[str]:
        answers = list(self.answers.filter(removed=False))
        reasons = [
            f"{demand}: {listed([str(each) for each in left], LISTED_OPEN + 1)}."
            for demand, left in (
                ("Answer every question. Still open", [each for each in answers if not each.answer]),
                ("Confirm or change the answers from the last audit", [each for each in answers if each.carried]),
            )
            if left
        ]
        for each in answers:
            if each.given not in ("", Answer.Value.MET) and not each.notes.strip():
                reasons.append(f"Add a note to “{each}” that says why it is {each.get_answer_display().lower()}.")
            if each.needs_name and each.given in (Answer.Value.MET, Answer.Value.PARTLY) and not each.judged_by.strip():
                reasons.append(f"Name the person who judged “{each}”.")
        return reasons


class Answer(Governed):
    """It holds its question's wording, so that the signature and the ledger cover what was asked."""

    class Value(models.TextChoices):
        MET = "met", "Met"
        PARTLY = "partly", "Partly met"
        NOT_MET = "not_met", "Not met"
        NOT_APPLICABLE = "not_applicable", "Not applicable"

    record_name = "audits.answer"
    upgrades = (Added("noted_by", None),)
    code_fields = ("question_id", "topics")
    subject_path = "audit__version__model"
    editable_fields = ("answer", "notes", "judged_by", "removed")

    audit = models.ForeignKey(Audit, models.PROTECT, related_name="answers")
    # An added question shares that of the one which it follows up.
    position = models.PositiveIntegerField()
    phase = models.CharField(max_length=200)
    question_id = models.CharField(max_length=60)
    task = models.CharField(max_length=200)
    question = models.TextField()
    guidance = models.TextField(blank=True)
    topics = models.JSONField(default=list, blank=True)
    needs_name = models.BooleanField(default=False)
    is_added = models.BooleanField("added by the auditor", default=False)
    added_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    previous = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="+")

    answer = models.CharField(max_length=15, choices=Value, blank=True)
    answered_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    # Copied from the last audit, and not yet given by a person in this one.
    carried = models.BooleanField("awaits confirmation", default=False)
    notes = models.TextField(blank=True)
    # Read `note_writer`. This is nobody for a note that is carried over or was written before Tenure kept it.
    noted_by = models.ForeignKey(
        User, models.PROTECT, null=True, blank=True, related_name="+", verbose_name="note edited by"
    )
    judged_by = models.CharField(max_length=300, blank=True)
    removed = models.BooleanField(default=False)

    class Meta(Governed.Meta):
        verbose_name = "audit answer"
        ordering = ["audit_id", "position", "pk"]
        constraints = [models.UniqueConstraint(fields=["audit", "question_id"], name="one_answer_per_question")]

    def __str__(self) -> str:
        return self.task

    def get_absolute_url(self) -> str:
        return f"{self.audit.get_absolute_url()}#answer-{self.pk}"

    @property
    def version(self) -> Version:
        return self.audit.version

    @property
    def frozen(self) -> bool:
        return self.audit.frozen

    @property
    def given(self) -> str:
        return "" if self.carried else self.answer

    @property
    def given_label(self) -> str:
        return self.get_answer_display() if self.given else "Unanswered"

    @property
    def credit(self) -> str:
        """Who gave the answer, and whose the note is if it is not theirs."""
        said = [f"Answered by {self.answered_by}."] if self.given and self.answered_by else []
        if self.notes.strip() and self.note_writer not in (None, self.answered_by):
            said.append(f"Note last edited by {self.note_writer}.")
        elif self.has_carried_note:
            said.append("The note is from the last audit.")
        return " ".join(said)

    @property
    def has_carried_note(self) -> bool:
        return bool(self.notes.strip() and not self.noted_by_id and self.previous and self.notes == self.previous.notes)

    @property
    def note_writer(self) -> User | None:
        """Who last edited the notes in this audit."""
        return self.noted_by or self._writer_in_ledger

    @cached_property
    def _writer_in_ledger(self) -> User | None:
        return _writers_in_ledger([self]).get(self.pk)

    @staticmethod
    def read_ahead(answers: Sequence["Answer"]) -> None:
        """So that a list does not ask the ledger about each one in turn."""
        Pin.read_ahead([pin for answer in answers for pin in answer.pinned])
        writers = _writers_in_ledger(answers)
        for answer in answers:
            answer._writer_in_ledger = writers.get(answer.pk)

    @property
    def is_bare(self) -> bool:
        return self.given == self.Value.MET and not (self.notes.strip() or self.attached or self.pinned)

    @property
    def change(self) -> str:
        """How it differs from the last audit."""
        if self.previous is None:
            return "New question" if self.audit.previous_id else ""
        if self.given and self.given != self.previous.answer:
            return f"Was {self.previous.get_answer_display().lower()}"
        return "Reworded" if self.question != self.previous.question else ""

    @property
    def attached(self) -> list["Evidence"]:
        return [evidence for evidence in self.evidence.all() if not evidence.removed]

    @property
    def pinned(self) -> list["Pin"]:
        return [pin for pin in self.pins.all() if not pin.removed]


def _writers_in_ledger(answers: Iterable[Answer]) -> dict[int, User]:
    """By each answer's id, for notes from release 0.1.0, which kept their writer nowhere else."""
    wanted = [each.pk for each in answers if each.notes.strip() and not (each.noted_by_id or each.has_carried_note)]
    notes: dict[int, str] = {}
    writers = {}
    for entry in Entry.objects.filter(record_type=Answer.record_name, record_id__in=wanted).order_by("sequence"):
        if entry.state["notes"] != notes.get(entry.record_id):
            notes[entry.record_id] = entry.state["notes"]
            writers[entry.record_id] = entry.actor_id
    people = User.objects.in_bulk(set(filter(None, writers.values())))
    return {pk: people[writer] for pk, writer in writers.items() if writer in people}
