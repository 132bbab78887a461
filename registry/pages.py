"""Base classes for pages. Those about one version of a model share its heading and tabs."""

from collections.abc import Callable
from typing import Any, ClassVar, Literal

from django.core.exceptions import PermissionDenied, ValidationError

from tenure.errors import Refused
from tenure_core.access import allowed_actions, require, teams_where, visible_or_404
from tenure_core.forms import SignForm
from tenure_core.models import Governed
from tenure_core.pages import ButtonPage, Crumb, FormPage, Page
from tenure_core.roles import Action
from tenure_core.signing import is_self_approval, sign_record

from .hooks import SECTIONS
from .inventory.queries import models_address
from .lifecycle.services import MOVES
from .models import Stage, Version


class VersionPage(Page):
    """The address holds either a model's key and version number, or the id of a `record_type`."""

    tab = "registry:overview"
    action: ClassVar[Action] = "view"
    record_type: ClassVar[type[Governed] | None] = None
    # What must not be retired. The service would refuse the form, so it is not offered.
    needs_in_use: ClassVar[Literal["model", "version", ""]] = ""

    def load(self, **kwargs: Any) -> None:
        self.record: Any = None
        if self.record_type and "pk" in kwargs:
            self.record = visible_or_404(self.record_type.objects.all(), self.user, pk=kwargs["pk"])
            self.version: Version = getattr(self.record, "version", None) or self.record.subject.leading
        else:
            versions = Version.objects.select_related("model__owner", "model__team", "model__leading_version")
            self.version = visible_or_404(versions, self.user, model__key=kwargs["key"], number=kwargs["number"])
        self.model = self.version.model
        self.may = allowed_actions(self.user, self.model.team_id, self.model.key)
        if self.action not in self.may:
            require(self.user, self.action, self.version)
        if self.needs_in_use:
            try:
                (self.model if self.needs_in_use == "model" else self.version).refuse_if_retired()
            except ValidationError as refusal:
                raise Refused(refusal.message) from None

    def crumbs(self) -> list[Crumb]:
        return [("Models", models_address()), (self.model.name, self.version.url(self.tab))]

    def shell(self) -> dict[str, Any]:
        version, parts = self.version, SECTIONS
        return super().shell() | {
            "model": self.model,
            "version": version,
            "record": self.record,
            "may": self.may,
            "can_edit": "edit" in self.may and not version.is_retired,
            "can_assess": "assess" in self.may and not version.is_retired,
            "tabs": [
                (part.label_for(version), version.url(part.url_name), part.url_name == self.tab) for part in parts
            ],
            "can_suspend": "propose" in self.may and version.stage == Stage.LIVE,
            "can_go_live": Stage.LIVE in MOVES[version.stage] and self.may != {"view"},
            "heading_buttons": [button for part in parts for button in part.buttons(version)],
            "last_strike": self.model.strikes.exclude(signature=None).select_related("signature").first(),
            "versions": [(each, each.url(self.tab)) for each in self.model.versions.all()],
        }


class VersionFormPage(VersionPage, FormPage):
    pass


class VersionButton(VersionPage, ButtonPage):
    pass


class SeenContentPage(VersionFormPage):
    """Binds a signature to exactly what the page showed, through the form's hidden `content`."""

    def shown_digest(self) -> str:
        raise NotImplementedError

    def show(self, form: Any, differences: Any = ()) -> Any:
        # After a refusal the page shows the present content, so that is what a second try signs.
        (form.data if form.is_bound else form.initial)["content"] = self.shown_digest()
        return super().show(form, differences)


class SignPage(SeenContentPage):
    template_name = "registry/sign.html"
    form_class: type[Any] = SignForm
    summary_template: ClassVar[str]
    button = "Sign"
    done = "Signed."
    # Takes the actor, the record, the password and the digest of what was shown.
    sign_service: ClassVar[Callable[..., Any]] = sign_record

    def shown_digest(self) -> str:
        return self.record.seen_digest()

    def unfinished(self) -> list[str]:
        """What must be done before this page's form is of any use."""
        return self.record.unfinished()

    def context(self) -> dict[str, Any]:
        obstacles, own_work = self.unfinished(), False
        if self.record.signature:
            obstacles = [f"This is already signed: {self.record.signature}."]
        try:
            own_work = is_self_approval(self.user, self.record, self.record.authors())
        except ValidationError as refusal:
            obstacles += refusal.messages
        return {"obstacles": obstacles, "own_work": own_work, "meaning": self.record.meaning}

    def submit(self, form: Any) -> Any:
        given = form.cleaned_data
        return type(self).sign_service(self.user, self.record, given["password"], given["content"])


class InventoryPage(Page):
    parent = ("Models", "admin:registry_predictivemodel_changelist")
    # What the person must be allowed in some team, and what they are told otherwise.
    needs: ClassVar[tuple[Action, str] | None] = None

    def load(self, **kwargs: Any) -> None:
        if self.needs and not teams_where(self.user, self.needs[0]).exists():
            raise PermissionDenied(self.needs[1])
