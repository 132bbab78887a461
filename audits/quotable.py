"""The typed words that pinned evidence and the audit's gate quote. A key is stored, so it outlasts its field's name."""

from monitoring.models import Dataset
from registry.models import Dependency, PredictiveModel, Version
from tenure_core.quoting import Quotable

from .models import Audit

QUOTABLE = {
    "audit.conditions": Quotable(Audit, "conditions"),
    "dataset.name": Quotable(Dataset, "name"),
    "dependency.source": Quotable(Dependency, "source"),
    "model.approved_uses": Quotable(PredictiveModel, "approved_uses"),
    "model.approver": Quotable(PredictiveModel, "approver"),
    "model.developer": Quotable(PredictiveModel, "developer"),
    "model.fallback": Quotable(PredictiveModel, "fallback"),
    "model.limitations": Quotable(PredictiveModel, "limitations"),
    "model.operating_limits": Quotable(PredictiveModel, "operating_limits"),
    "model.population": Quotable(PredictiveModel, "population"),
    "model.problem": Quotable(PredictiveModel, "problem"),
    "model.purpose": Quotable(PredictiveModel, "purpose"),
    "model.reviewer": Quotable(PredictiveModel, "reviewer"),
    "model.tier_reason": Quotable(PredictiveModel, "tier_reason"),
    "model.vendor": Quotable(PredictiveModel, "vendor"),
    "version.architecture": Quotable(Version, "architecture"),
    "version.code_revision": Quotable(Version, "code_revision"),
    "version.environment": Quotable(Version, "environment"),
    "version.preprocessing": Quotable(Version, "preprocessing"),
    "version.seeds": Quotable(Version, "seeds"),
    "version.settings": Quotable(Version, "settings"),
    "version.training_data": Quotable(Version, "training_data"),
}
