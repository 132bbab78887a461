from dataclasses import dataclass
from typing import Any, ClassVar

from django.http import FileResponse, Http404, HttpRequest

from audits.catalogue import catalogue
from audits.dossier.services import visible_dossiers
from audits.evidence import EvidenceItem, VersionEvidence, contradiction
from audits.models import Answer, Audit, Evidence, Pin
from audits.schedule import repeat_dates
from audits.status import lacks, signed_audits
from registry.findings.views import RaiseFinding
from registry.models import Finding, PredictiveModel
from registry.pages import SignPage, VersionButton, VersionFormPage, VersionPage
from tenure_core import files
from tenure_core.access import require
from tenure_core.forms import ReasonForm
from tenure_core.models import User

from . import services, signing
from .authorship import Authorship
from .forms import SignAuditForm

TAB = "audits:tab"


class AuditsTab(VersionPage):
    template_name = "audits/tab.html"
    title = "Audits"
    tab = TAB

    def context(self) -> dict[str, Any]:
        audits = list(
            Audit.objects.filter(version=self.version).select_related("signature").prefetch_related("answers")
        )
        signed = signed_audits(self.version)
        lacking = {lack.checklist: lack for lack in lacks(self.version, signed)}
        due = dict(repeat_dates(PredictiveModel.objects.filter(pk=self.model.pk))).get(self.version, {})
        earlier = Audit.objects.filter(version__model=self.model, version__number__lte=self.version.number)
        repeatable = set(earlier.exclude(signature=None).values_list("checklist_id", flat=True))
        checklists = [
            {
                "checklist": listed.checklist,
                "questions": listed.checklist.depths[self.model.tier or "high"],
                "required": listed.use.binds(self.model),
                "signed": signed.get(key),
                "lack": lacking.get(key),
                "due_on": due.get(key),
                "draft": next((each for each in audits if each.checklist_id == key and each.is_open), None),
                "is_repeat": key in repeatable,
            }
            for key, listed in catalogue().items()
            if listed.use.offered
        ]
        return {
            "audits": audits,
            "checklists": sorted(checklists, key=lambda row: not row["required"]),
            "dossiers": self.paged(visible_dossiers(self.user).filter(model=self.model), 10),
        }


class StartAudit(VersionButton):
    tab = TAB
    action = "assess"
    done = ""

    def submit(self, form: Any) -> Any:
        return services.start_audit(self.user, self.version, self.kwargs["checklist"])


@dataclass(frozen=True)
class Asked:
    """A question with all that stands beside it."""

    answer: Answer
    evidence: list[EvidenceItem]
    authorship: Authorship

    @property
    def closed_by(self) -> User | None:
        return self.authorship.validator_of(self.answer)

    @property
    def may_be_removed(self) -> bool:
        return self.authorship.may_remove_question(self.answer)

    @property
    def fixed(self) -> list[Evidence | Pin]:
        """What the viewer may not take away."""
        exhibits: list[Evidence | Pin] = [*self.answer.attached, *self.answer.pinned]
        return [each for each in exhibits if not self.authorship.may_remove(each)]

    @property
    def offered(self) -> list[tuple[EvidenceItem, Pin | None, Pin | None]]:
        """Each item, its pin if it has one, and what the last audit pinned on that topic if that was different."""
        pins = {pin.offer: pin for pin in self.answer.pinned}
        current = {item.id for item in self.evidence}
        earlier = self.answer.previous.pinned if self.answer.previous else []
        then = {pin.topic: pin for pin in earlier if pin.offer not in current}
        return [(item, pins.get(item.id), then.pop(item.topic, None)) for item in self.evidence]

    @property
    def outdated_pins(self) -> list[Pin]:
        return [pin for pin in self.answer.pinned if pin.offer not in {item.id for item in self.evidence}]

    @property
    def warnings(self) -> dict[str, str]:
        """What each answer would be warned of."""
        said = {value: contradiction(value, self.evidence, self.answer.pinned) for value in Answer.Value.values}
        return {value: text for value, text in said.items() if text}

    @property
    def warning(self) -> str:
        if self.answer.frozen:
            return " ".join(each.text for each in self.answer.contradictions.all())
        return self.warnings.get(self.answer.given, "")


def phases_of(audit: Audit, viewer: User) -> list[tuple[str, list[Asked]]]:
    evidence = VersionEvidence(audit.version)
    authorship = Authorship(viewer, audit)
    return [
        (phase, [Asked(answer, evidence.on(answer.topics) if audit.is_open else [], authorship) for answer in answers])
        for phase, answers in audit.phases()
    ]


class ShowAudit(VersionPage):
    template_name = "audits/audit.html"
    tab = TAB
    record_type = Audit

    def context(self) -> dict[str, Any]:
        return {
            "title": str(self.record),
            "phases": phases_of(self.record, self.user),
            "choices": Answer.Value.choices,
            "editable": "assess" in self.may and self.record.is_open and not self.version.is_retired,
        }


class SignAudit(SignPage):
    title = "Sign the audit"
    tab = TAB
    action = "validate"
    record_type = Audit
    summary_template = "audits/summary.html"
    form_class = SignAuditForm

    def form_options(self) -> dict[str, Any]:
        return {"why_it_cannot_pass": signing.why_it_cannot_pass(self.record)}

    def unfinished(self) -> list[str]:
        return self.record.left_to_do()

    def submit(self, form: Any) -> Any:
        given = form.cleaned_data
        return signing.sign_audit(
            self.user, self.record, given["outcome"], given["password"], given["conditions"], given["content"]
        )

    def context(self) -> dict[str, Any]:
        return super().context() | {"phases": phases_of(self.record, self.user)}


class AbandonAudit(VersionFormPage):
    title = button = "Abandon the audit"
    intro = "It stays on record as it is, and can no longer be changed or signed."
    tab = TAB
    action = "validate"
    record_type = Audit
    form_class = ReasonForm
    dangerous = True
    done = "The audit is abandoned."

    def submit(self, form: ReasonForm) -> Any:
        services.abandon_audit(self.user, self.record, form.cleaned_data["reason"])


class RaiseFromAnswer(RaiseFinding):
    tab = TAB
    record_type: ClassVar[Any] = Answer
    intro = "The finding’s page will show the question, its answer and its note."

    def form_options(self) -> dict[str, Any]:
        options = super().form_options()
        options["initial"] |= {"title": f"Audit: {self.record}", "severity": Finding.Severity.MEDIUM}
        return options

    def submit(self, form: Any) -> Any:
        services.raise_finding(self.user, self.record, form.values)
        return self.record


def download_evidence(user: User, evidence: Evidence) -> FileResponse:
    require(user, "download_files", evidence)
    if evidence.removed:
        raise Http404
    evidence.refuse_if_erased()
    return files.download(evidence.file, evidence.name)


class DownloadAuditEvidence(VersionPage):
    record_type = Evidence

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return download_evidence(self.user, self.record)
