from django.contrib import admin
from django.urls import URLPattern
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.html import format_html

from tenure_core.models import AccessEvent
from tenure_core.templatetags.tenure import badge

from .base import GovernedAdmin


@admin.register(AccessEvent)
class AccessLogAdmin(GovernedAdmin):
    list_display = ["when", "who", "what", "detail", "address"]
    list_display_links = None
    list_filter = ["kind", "at"]
    search_fields = ["who", "detail", "address"]
    export_columns = {name: name for name in ("at", "who", "kind", "detail", "address")}
    empty_title = "Nothing yet"
    empty_text = "Sign-ins, refusals, exports, and changes to roles, accounts and tokens are listed here."

    def get_urls(self) -> list[URLPattern]:
        return [url for url in super().get_urls() if str(url.name).endswith("changelist")]

    @admin.display(ordering="at")
    def when(self, event: AccessEvent) -> str:
        return format_html(
            '<span class="t-nowrap">{}</span>', date_format(timezone.localtime(event.at), "j M Y, H:i:s")
        )

    @admin.display(ordering="kind")
    def what(self, event: AccessEvent) -> str:
        return badge("blocked" if event.kind == AccessEvent.Kind.REFUSAL else event.kind, event.get_kind_display())
