from collections.abc import Iterator
from copy import copy
from typing import Any, ClassVar

from django.contrib.admin.options import IncorrectLookupParameters
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.text import capfirst, slugify
from unfold.admin import ModelAdmin
from unfold.views import ChangeList

from tenure.errors import Refused
from tenure_core import clock
from tenure_core.access import can, restrict, visible_or_404
from tenure_core.exports import Export, export_of
from tenure_core.pages import FormPage, explanation, signed_in


class FilteredList(ChangeList):
    def active_filters(self) -> Iterator[tuple[str, str]]:
        """What each is called, and the address of the list without it."""
        offered = {name for spec in self.filter_specs for name in spec.expected_parameters()}
        # Such as the ages of findings behind one of the dashboard's bars.
        if others := list(self.get_filters_params().keys() - offered):
            yield "Narrowed by the link that led here", self.get_query_string(remove=others)
        for spec in self.filter_specs:
            unfiltered, *choices = spec.choices(self)
            for choice in (each for each in choices if each["selected"]):
                yield f"{capfirst(spec.title)}: {choice['display']}", unfiltered["query_string"]


class GovernedAdmin(ModelAdmin):
    """The admin's list, search, filters and export under Tenure's visibility rule.

    Adding and changing are pages that call a service. The stock views, which would save directly, are not routed.
    """

    add_page: ClassVar[type[FormPage] | None] = None
    # Without one, a row leads to the record's own page.
    change_page: ClassVar[type[FormPage] | None] = None
    empty_title = ""
    empty_text = ""
    # A dotted attribute for each header. Without it, an export has those columns of the list that are fields.
    export_columns: ClassVar[dict[str, str]] = {}

    actions: Any = None
    show_full_result_count = False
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

    def links(self, request: HttpRequest) -> list[tuple[str, str]]:
        """The same for lesser things, which stand beside the exports."""
        return []

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return FilteredList

    def as_filtered(self, request: HttpRequest) -> QuerySet[Any]:
        """Every page of the list that the request's search, filters and order describe."""
        if not self.has_view_permission(request):
            raise PermissionDenied
        unpaged: Any = copy(request)
        unpaged.GET = request.GET.copy()
        for name in ("export", "p"):
            unpaged.GET.pop(name, None)
        try:
            return self.get_changelist_instance(unpaged).queryset
        except IncorrectLookupParameters:
            raise Refused("The address has a filter that this list does not know.") from None

    def export(self, request: HttpRequest, records: QuerySet[Any]) -> Export:
        fields = {field.name for field in self.opts.concrete_fields}
        return export_of(records, self.export_columns or {name: name for name in self.list_display if name in fields})

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        title = str(self.opts.verbose_name_plural).capitalize()
        if kind := request.GET.get("export"):
            try:
                export = self.export(request, self.as_filtered(request))
                return export.download(f"{slugify(title)}-{clock.today()}", kind)
            except Refused as refusal:
                return explanation(request, "Tenure cannot export this", str(refusal), 400)
        context = {"title": title, "buttons": self.buttons(request), "links": self.links(request)}
        return super().changelist_view(request, context)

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
