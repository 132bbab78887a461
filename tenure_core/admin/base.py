from typing import Any, ClassVar

from django.contrib.admin import RelatedOnlyFieldListFilter
from django.db.models import QuerySet
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import URLPattern, path
from unfold.admin import ModelAdmin

from tenure_core.access import can, restrict, visible_or_404
from tenure_core.pages import FormPage, signed_in

# Django's default filter would list every team or person, also those behind models that the user may not see.
VisibleChoices = RelatedOnlyFieldListFilter


class GovernedAdmin(ModelAdmin):
    """The admin's list, search and filters under Tenure's visibility rule.

    Adding and changing are pages that call a service. The stock views, which would save directly, are not routed.
    """

    add_page: ClassVar[type[FormPage] | None] = None
    # Without one, a row leads to the record's own page.
    change_page: ClassVar[type[FormPage] | None] = None
    empty_title = ""
    empty_text = ""

    actions = None
    show_add_link = False
    list_per_page = 50
    list_before_template = "tenure_core/list_heading.html"

    def get_urls(self) -> list[URLPattern]:
        name = f"{self.opts.app_label}_{self.opts.model_name}"
        guarded = self.admin_site.admin_view
        urls = [
            path("", guarded(self.changelist_view), name=f"{name}_changelist"),
            path("<int:object_id>/change/", guarded(self.open_record), name=f"{name}_change"),
        ]
        if self.add_page:
            urls.append(path("add/", self.add_page.as_view(), name=f"{name}_add"))
        return urls

    def open_record(self, request: HttpRequest, object_id: int) -> HttpResponseBase:
        if self.change_page:
            return self.change_page.as_view()(request, pk=object_id)
        return redirect(visible_or_404(self.model.objects.all(), signed_in(request), pk=object_id))

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return restrict(super().get_queryset(request), signed_in(request))

    def buttons(self, request: HttpRequest) -> list[tuple[str, str]]:
        """Label and address of what the person can start from this list."""
        return [(f"Add a {self.opts.verbose_name}", "add/")] if self.add_page else []

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        title = str(self.opts.verbose_name_plural).capitalize()
        return super().changelist_view(request, {"title": title, "buttons": self.buttons(request)})

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        if not request.user.is_authenticated:
            return False
        return self.model.subject_path is not None or can(signed_in(request), "administer")

    def has_module_permission(self, request: HttpRequest) -> bool:
        # Tenure has its own navigation, so the admin's index of apps stays empty.
        return False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
