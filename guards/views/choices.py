"""The pages on which people change a guard's limits and words."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from guards import services
from guards.forms import LimitsForm, WordingForm
from guards.models import GuardRevision
from guards.trials import trial_table, tried_trades
from registry.pages import VersionFormPage
from tenure.guard import describing
from tenure.guard.trade import UNKNOWN
from tenure_core.access import require

from .revisions import TAB


class Adjusting(VersionFormPage):
    tab = TAB
    record_type = GuardRevision
    done = "The draft is saved. It takes effect once an approver has signed it."

    def form_options(self) -> dict[str, Any]:
        return {"spec": self.record.guard.spec, "revision": self.record.revision}

    def back(self) -> str:
        return self.record.get_absolute_url()

    def save(self, form: Any, **choices: Any) -> Any:
        reason = form.cleaned_data["reason"]
        seen = form.cleaned_data["revision"]
        return services.adjust_guard(self.user, self.record, reason=reason, seen_revision=seen, **choices)


class AdjustLimits(Adjusting):
    """Anyone may try other limits. Only saving them needs a role."""

    template_name = "guards/limits.html"
    title = "Limits of the guard"
    form_class = LimitsForm

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if "try" in request.POST:
            return self.show(self.make_form(request.POST.copy()))
        require(self.user, "edit", self.record)
        return super().post(request, *args, **kwargs)

    def submit(self, form: LimitsForm) -> Any:
        return self.save(form, limits=form.limits)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        form = kwargs["form"]
        saved = self.record.guard
        is_sound = form.is_bound and not form.errors.keys() - {"reason", "__all__"}
        guard = saved.adjusted(**form.limits) if is_sound else saved
        spec = guard.spec
        form.spec = guard.spec
        tried = tried_trades(self.user, self.record, guard)
        as_saved = self.record.trades
        known = tried or as_saved
        trades = (
            ("These limits", tried.at_limits if tried else UNKNOWN),
            ("As saved", as_saved.at_limits if as_saved else UNKNOWN),
            ("Loosest", known.loosest if known else UNKNOWN),
        )
        return super().get_context_data(**kwargs) | {
            "unsound": form.is_bound and not is_sound,
            "error_name": spec.error_name,
            "trades": [
                (name, describing.written_share(each), describing.written_error(spec, each.error))
                for name, each in trades
            ],
            "chart": tried and describing.trade_chart(spec, tried),
            "trial": trial_table(self.user, self.record, guard),
            "regions": describing.regions_table(spec),
            "steps": describing.trade_tables(spec, tried) if tried else [],
            "is_newest": self.record == GuardRevision.newest(self.version),
        }


class Reword(Adjusting):
    title = "What the guard says"
    intro = (
        "People read these in place of a score. {input} stands for the inputs concerned, and a “has” or “is” straight "
        "after it becomes plural when there are several. {region} and {fallback} are filled in too."
    )
    action = "edit"
    form_class = WordingForm
    button = "Save as a draft"

    def form_options(self) -> dict[str, Any]:
        return super().form_options() | {"revises": self.record.frozen}

    def submit(self, form: WordingForm) -> Any:
        return self.save(form, wording=form.wording)
