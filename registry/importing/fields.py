"""The fields that an inventory can fill, and the words that spreadsheets use for them."""

from registry.models import PredictiveModel, Stage, Tier, Version
from tenure_core.importing.mapping import Target


def _on(event: str) -> str:
    return f"(date (of )?)?({event})( date| on)?"


def _target(name: str, label: str, usual: str = "") -> Target:
    return Target(name, label, f"(model |ai |use case )?({usual or name.replace('_', ' ')})")


# A bare "ID" is not taken for the key: two spreadsheets that both count from 1 would overwrite each other's models.
TARGETS = {
    target.name: target
    for target in (
        Target("name", "Name", "((ai |ml )?(model|use case|system|algorithm|tool)( name| title)?)|title|name of model"),
        Target("key", "Key", "(model|use case|inventory) (id|key|ref|reference|code|identifier|number|no)"),
        _target("purpose", "Purpose", "description|purpose( and \\w+)?|summary|objective|.*intended purpose.*"),
        _target("problem", "Problem that it solves", "(business )?problem( statement| solved)?"),
        _target("tags", "Tags", "tags?|labels|keywords"),
        _target("stage", "Stage", "((life ?cycle|development|current) )?(stage|status|state|phase)( of development)?"),
        _target("tier", "Risk tier", "(risk )?(tier|tiering|rating)|risk( level| class| category)?|materiality"),
        _target("tier_reason", "Reason for the tier", "(tier|tiering|rating) (reason|rationale|justification)"),
        _target("team", "Team", "(owning )?team"),
        _target("owner", "Owner", "(business )?owner( name| email)?"),
        _target("reviewer", "Reviewer", "reviewer|validator|(validated|reviewed) by"),
        _target("approver", "Approver", "approver|approved by|approval (body|authority)"),
        _target("origin", "Origin", "origin|build or buy|in house or vendor|.*under contract.* or in house"),
        _target("developer", "Developer", "developers?|(developed|built) by"),
        _target("vendor", "Vendor", "(vendor|supplier)( name)?"),
        _target("approved_uses", "Approved uses", "((approved|intended|permitted) )?uses?"),
        _target("population", "Intended population", "((intended|target) )?population"),
        _target("operating_limits", "Operating limits", "operating (limits|range|boundaries)"),
        _target("limitations", "Limitations", "(known )?(limitations|weaknesses)"),
        _target("fallback", "Fallback", "fall ?back( plan)?|contingency( plan)?"),
        _target("deployed_on", "First deployed", _on("deployed|deployment|implemented|implementation|go live")),
        _target("approved_on", "Date of approval", "date (of approval|approved)|(last )?(approval date|approved on)"),
        _target("approved_before_tenure", "Approved before Tenure", "approved"),
        _target("restrictions", "Restrictions on use", "(use )?restrictions"),
        _target("last_review_on", "Last review", _on("last (review|reviewed|validation|validated)")),
        _target("next_review_on", "Next review", _on("next (review|validation)( due)?|(review|validation) due")),
        _target("depends_on", "Models that it depends on", "depends on|dependencies|(upstream|feeder) models?"),
        _target("data_sources", "Data sources", "data (sources?|feeds?)|source systems?"),
        _target("version_description", "About this version", "version notes"),
        _target("architecture", "Architecture", "architecture|methodology|technique"),
        _target("settings", "Settings", "hyper ?parameters"),
        _target("preprocessing", "Preprocessing"),
        _target("seeds", "Seeds"),
        _target("training_data", "Training data"),
        _target("code_revision", "Code revision"),
        _target("environment", "Environment", "software environment"),
    )
}
USUAL_HEADERS = (*TARGETS, "model", "model name", "model id", "model owner", "description", "status", "risk rating")

MODEL_TEXTS = tuple(
    name for name in PredictiveModel.editable_fields if name not in ("team", "owner", "origin", "custom")
)
# The version's field for each column.
VERSION_TEXTS = {"version_description": "description"} | {name: name for name in Version.TRAINING_RECORD}
PAST_DATES = ("deployed_on", "approved_on", "last_review_on")
DATES = (*PAST_DATES, "next_review_on")
# Columns of an export that Tenure works out for itself.
DERIVED = ("version", "health", "open_findings", "void_reason")
NOT_RATED = "none"

OPTIONS: dict[str, dict[str, str]] = {
    "stage": {value: str(label) for value, label in Stage.choices},
    "tier": {value: str(label) for value, label in Tier.choices} | {NOT_RATED: "Not rated"},
    "origin": {value: str(label) for value, label in PredictiveModel.Origin.choices},
    "approved_before_tenure": {"yes": "Yes", "no": "No"},
}
# Numbered tiers are not here, because organisations count in both directions.
VOCABULARY: dict[str, dict[str, str]] = {
    "stage": {
        "proposed": "proposed|planned|planning|initiated|idea|concept",
        "development": "(in |under )?(development|dev|build)|acquisition and or development",
        "validation": "(in |under |pending )?(validation|test|testing)|uat|implementation and assessment",
        "approved": "approved",
        "live": "live|(in )?(production|prod|use|service|operation|mission)|active|deployed|operational"
        "|operations? and maintenance",
        "suspended": "suspended|paused",
        "retired": "retired|decommissioned|archived|discontinued",
    },
    "tier": {
        "high": "(tier \\d |\\d )?(very high|high|h|critical)( risk)?",
        "medium": "(tier \\d |\\d )?(medium|med|m|moderate)( risk)?",
        "low": "(tier \\d |\\d )?(very low|low|l|minimal|negligible)( risk)?",
        NOT_RATED: "not rated|unrated",
    },
    "origin": {
        "in_house": "((built|developed) )?(in ?house|internal|internally)|no contract.*",
        "vendor": "(from a )?vendor|(third|3rd) party|external|bought|purchased|developed with contracting resources",
        "joint": "joint|hybrid|both|built with a vendor|developed with (both|a combination).*",
        "open_source": "open ?source",
    },
    "approved_before_tenure": {"yes": "yes|y|true|1|approved", "no": "no|n|false|0|not approved|pending"},
}
