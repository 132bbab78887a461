"""The typed words that evidence, gates and notices quote."""

from tenure_core.quoting import Quotable

from .models import Decision, Finding, OutsideEvent, PredictiveModel, Retirement, StageChange, Version, Waiver

QUOTABLE = {
    "decision.fallback": Quotable(Decision, "fallback"),
    "decision.reason": Quotable(Decision, "reason"),
    "decision.restrictions": Quotable(Decision, "restrictions"),
    "event.description": Quotable(OutsideEvent, "description"),
    "event.title": Quotable(OutsideEvent, "title"),
    "finding.title": Quotable(Finding, "title"),
    "model.void_reason": Quotable(PredictiveModel, "void_reason"),
    "move.fallback": Quotable(StageChange, "fallback"),
    "move.reason": Quotable(StageChange, "reason"),
    "retirement.reason": Quotable(Retirement, "reason"),
    "retirement.replacement": Quotable(Retirement, "replacement"),
    "version.restrictions": Quotable(Version, "restrictions"),
    "waiver.reason": Quotable(Waiver, "reason"),
}
