"""Announcements in each receiver's format. Whatever people typed goes where no markup is read."""

import json
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from django.conf import settings
from django.utils.text import Truncator

from tenure_core.models import Announcement
from tenure_core.quoting import body_of, title_of

# Slack takes 50 blocks, and each announcement needs two.
MOST_IN_A_MESSAGE = 20
# Teams takes 28 KB. Slack states no limit for blocks, but is reported to refuse about 13,000 characters.
MOST_BYTES = 12_000
# Even if every character needs escaping, the two stay within Slack's 3,000 for one text.
TITLE_LENGTH = 200
BODY_LENGTH = 390
OPEN = "Open in Tenure"


def payload(kind: str, news: Sequence[Announcement], models: Mapping[int, Any]) -> bytes:
    content = _slack(news) if kind == "slack" else _teams(news) if kind == "teams" else _plain(news, models)
    return json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode()


def as_many_as_fit(kind: str, news: Sequence[Announcement], models: Mapping[int, Any]) -> Sequence[Announcement]:
    news = news[:MOST_IN_A_MESSAGE]
    while len(news) > 1 and len(payload(kind, news, models)) > MOST_BYTES:
        news = news[:-1]
    return news


def _address(each: Announcement) -> str:
    return settings.TENURE_URL + each.link


def _shortened(each: Announcement) -> tuple[str, str]:
    return Truncator(title_of(each)).chars(TITLE_LENGTH), Truncator(body_of(each)).chars(BODY_LENGTH)


def _slack(news: Sequence[Announcement]) -> dict[str, Any]:
    blocks: list[dict[str, Any]] = []
    for each in news:
        text = escape("\n".join(_shortened(each)).strip(), quote=False)
        link = {"type": "mrkdwn", "text": f"<{_address(each)}|{OPEN}>", "verbatim": True}
        blocks += [
            {"type": "section", "text": {"type": "plain_text", "text": text, "emoji": False}},
            {"type": "context", "elements": [link]},
        ]
    more = f" (and {len(news) - 1} more)" if len(news) > 1 else ""
    # With blocks, `text` is only what a notification shows.
    preview = escape(_shortened(news[0])[0], quote=False) + more
    return {"text": preview, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False, "blocks": blocks}


def _teams(news: Sequence[Announcement]) -> dict[str, Any]:
    lines = []
    for each in news:
        title, body = _shortened(each)
        lines.append(_teams_line(title, weight="Bolder") | {"separator": True})
        lines += [_teams_line(body)] if body else []
        lines.append(_teams_line(OPEN, color="Accent", selectAction={"type": "Action.OpenUrl", "url": _address(each)}))
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": lines,
    }
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None, "content": card}
    return {"type": "message", "attachments": [attachment]}


def _teams_line(text: str, **style: Any) -> dict[str, Any]:
    # A TextBlock would read Markdown. A TextRun reads only {{DATE(…)}}, which an invisible space breaks.
    run = {"type": "TextRun", "text": text.replace("{", "{\N{ZERO WIDTH SPACE}"), **style}
    return {"type": "RichTextBlock", "inlines": [run]}


def _plain(news: Sequence[Announcement], models: Mapping[int, Any]) -> dict[str, Any]:
    events = [
        {
            "topic": each.topic,
            "model": models[each.subject_id].key,
            "title": title_of(each),
            "body": body_of(each),
            "url": _address(each),
            "due_on": each.due_on.isoformat() if each.due_on else None,
            "at": each.created_at.isoformat(),
        }
        for each in news
    ]
    return {"type": "tenure.events", "events": events}
