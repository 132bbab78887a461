from typing import Any

from monitoring.hooks import failing_checks
from registry import facts
from registry.inventory.configuration import valid_change_review
from registry.models import Agreement, Countersignature, RetrainingTask, Stage
from registry.pages import SeenContentPage, SignPage, VersionFormPage, VersionPage

from . import ageing, services
from .adherence import clauses_of, summed_up
from .change_review import compare
from .forms import AgreementForm, ChangeReviewForm

TAB = "retraining:tab"
BEFORE_RELEASE = (Stage.DEVELOPMENT, Stage.VALIDATION, Stage.APPROVED)


class RetrainingTab(VersionPage):
    template_name = "retraining/tab.html"
    title = "Retraining"
    tab = TAB

    def context(self) -> dict[str, Any]:
        version = self.version
        in_force = self.model.agreement
        live = self.model.in_service
        review = valid_change_review(version)
        newest = self.model.agreements.first()
        is_candidate = in_force and version.stage in BEFORE_RELEASE and not review and version.predecessor()
        clauses = clauses_of(self.model)
        tasks = list(RetrainingTask.objects.filter(version__model=self.model).select_related("version__model"))
        open_task = next((task for task in tasks if not task.closed_at), None)
        return {
            "agreements": [(each, facts.agreement_facts(each)) for each in self.model.agreements.all()],
            "can_sign": newest and not services.why_not_theirs_to_sign(self.user, newest),
            "clauses": clauses,
            "keeping": summed_up(clauses),
            "failing": failing_checks(open_task.version) if open_task else [],
            "tasks": tasks,
            "open_task": open_task,
            "successor": open_task and open_task.successor(),
            "estimate": in_force and live and ageing.experts_estimate(in_force, live),
            "outlooks": ageing.outlooks(in_force, live) if in_force and live else [],
            "comparison": compare(version) if is_candidate else None,
            "review": review,
            "outdated_review": not review and version.change_reviews.exists(),
        }


class DraftAgreement(VersionFormPage):
    title = "Retraining agreement"
    intro = "Reminders of the review start at once. The rest takes effect when the owner and the users have signed."
    tab = TAB
    action = "propose"
    needs_in_use = "model"
    form_class = AgreementForm
    record_type = Agreement
    done = "The agreement is saved, and waits for its signatures."

    def form_options(self) -> dict[str, Any]:
        if self.record:
            return {"version": self.version, "record": self.record}
        initial: dict[str, Any] = {"allowed_changes": ["training_data", "seeds", "code_revision"]}
        if last := self.model.agreements.first():
            initial = {name: getattr(last, name) for name in Agreement.editable_fields}
            initial["first_review_on"] = self.model.next_review_on
        return {"version": self.version, "initial": initial}

    def submit(self, form: AgreementForm) -> Any:
        if self.record:
            services.change_agreement(self.user, self.record, form.values, form.seen_revision)
        else:
            services.draft_agreement(self.user, self.model, form.values)


class SignAgreement(SignPage):
    title = "Sign the retraining agreement"
    tab = TAB
    record_type = Agreement
    summary_template = "tenure_core/facts.html"
    sign_service = services.sign_agreement

    def context(self) -> dict[str, Any]:
        shown = {"facts": facts.agreement_facts(self.record)}
        if reason := services.why_not_theirs_to_sign(self.user, self.record):
            return shown | {"obstacles": [reason]}
        if self.record.signature:
            return shown | {"meaning": Countersignature.meaning}
        return shown | ({"obstacles": self.record.unfinished()} if self.record.unfinished() else super().context())


class ReviewChange(SeenContentPage):
    template_name = "retraining/change_review.html"
    title = "Review the change"
    tab = TAB
    action = "review"
    form_class = ChangeReviewForm
    button = "Sign the change review"
    done = "The change review is signed, and this version inherits the audit and the FMEA."

    def shown_digest(self) -> str:
        self.comparison = compare(self.version)
        return self.comparison.digest

    def submit(self, form: ChangeReviewForm) -> Any:
        given = form.cleaned_data
        services.review_change(self.user, self.version, given["conclusion"], given["password"], given["content"])
        return self.version.url("registry:release")
