from typing import Any

from django import template
from django.template.defaulttags import CsrfTokenNode
from django.utils.html import format_html

from tenure import formats
from tenure_core.ledger.history import struck_note_with_parts
from tenure_core.models import Governed
from tenure_core.pages import form_keys
from tenure_core.quoting import body_of, title_of

register = template.Library()
register.filter(title_of)
register.filter(body_of)

# A status is never told by colour alone: each tone has its own icon, and the badge says the word.
ICONS = {"good": "check_circle", "caution": "warning", "bad": "cancel", "unknown": "help", "info": "schedule"}
TONES = {
    "good": ("pass", "live", "signed", "met", "closed", "passed"),
    "caution": (
        "warn",
        "stale",
        "suspended",
        "partly",
        "medium",
        "M",
        "waived",
        "accepted",
        "restricted",
        "undesirable",
    ),
    "bad": (
        "fail",
        "error",
        "not_met",
        "overdue",
        "open",
        "high",
        "H",
        "blocked",
        "broken",
        "unacceptable",
        "incident",
    ),
    "unknown": ("inconclusive", "insufficient", "unmonitored"),
    "info": ("waiting", "draft", "validation", "approved", "answered"),
}
TONE_OF = {status: tone for tone, statuses in TONES.items() for status in statuses}


@register.simple_tag
def badge(status: str, label: str = "") -> str:
    tone = TONE_OF.get(status, "plain")
    return format_html(
        '<span class="t-badge t-{}">{}{}</span>', tone, tone_icon(tone), label or status.replace("_", " ").capitalize()
    )


@register.simple_tag
def tone_icon(tone: str) -> str:
    return icon(ICONS[tone]) if tone in ICONS else ""


@register.simple_tag
def status_link(status: str, label: str, address: str) -> str:
    """A badge too small for words, which go in its tooltip."""
    tone = TONE_OF[status]
    text = f"{label}: {status}"
    return format_html(
        '<a class="t-{0}" href="{1}" title="{2}" aria-label="{2}">{3}</a>', tone, address, text, icon(ICONS[tone])
    )


@register.simple_tag
def icon(name: str) -> str:
    return format_html('<span class="material-symbols-outlined" aria-hidden="true" data-icon="{}"></span>', name)


@register.simple_tag(takes_context=True)
def form_tokens(context: Any) -> str:
    """What every form that a `FormPage` takes must carry."""
    key = form_keys.form_key(context["request"])
    field = format_html('<input type="hidden" name="{}" value="{}">', form_keys.FIELD, key)
    return CsrfTokenNode().render(context) + field


@register.inclusion_tag("tenure_core/button.html", takes_context=True)
def post_button(context: Any, label: str, address: str, style: str = "") -> dict[str, Any]:
    return {"label": label, "address": address, "style": style, "request": context["request"]}


@register.inclusion_tag("tenure_core/pager.html", takes_context=True)
def pager(context: Any, page: Any, parameter: str = "page", back: str = "Newer", on: str = "Older") -> dict[str, Any]:
    def address(number: int) -> str:
        query = context["request"].GET.copy()
        query[parameter] = number
        return f"?{query.urlencode()}"

    return {"page": page, "newer": address(page.number - 1), "older": address(page.number + 1), "back": back, "on": on}


@register.filter
def chart_uri(chart: Any) -> str:
    from tenure import charts

    return charts.chart_uri(chart)


register.filter("described", formats.described)
register.filter("cell", formats.format_cell)
register.filter("value", formats.format_value)
register.filter("interval", formats.format_interval)
register.filter("metrics_table", formats.metrics_table)
register.filter("pooled_periods", formats.pooled_periods)
register.filter("numeric_columns", formats.numeric_columns)


@register.simple_tag(takes_context=True)
def struck(context: template.Context, record: Any) -> str:
    """On a model's page, which says whether the model has had a strike at all."""
    note = struck_note_with_parts(record) if context.get("last_strike") and isinstance(record, Governed) else ""
    return note and format_html('<div class="t-soft t-small">{}</div>', note)
