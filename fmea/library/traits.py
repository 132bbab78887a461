"""What is known of a model that makes a failure mode likely to matter."""

from diagnostics.models import Setup
from monitoring.models import Feed
from registry.models import PredictiveModel, Version

# Each completes "This model …".
TRAITS = {
    "data": "has a data feed",
    "time": "has dated rows",
    "numbers": "takes numbers",
    "categories": "takes categories",
    "several": "takes several numbers",
    "outcomes": "is judged by outcomes",
    "probabilities": "gives probabilities",
    "regression": "predicts an amount",
    "groups": "serves named groups",
    "subjects": "sees one subject many times",
    "delay": "may learn its outcomes late",
    "hides": "hides outcomes by its decisions",
    "alters": "alters outcomes by its decisions",
    "threshold": "has a decision threshold",
    "endpoint": "is served from an endpoint",
    "vendor": "comes from a vendor",
    "own": "is not recorded as a vendor’s",
    "upstream": "depends on another model",
    "retrained": "replaces an earlier version",
}


def traits_of(version: Version) -> set[str]:
    model = version.model
    feed = Feed.of(version)
    setup = Setup.of(version)
    origins = PredictiveModel.Origin
    held = {
        "vendor": bool(model.vendor) or model.origin in (origins.VENDOR, origins.JOINT),
        "own": model.origin != origins.VENDOR,
        "upstream": model.dependencies.filter(removed=False).exclude(upstream=None).exists(),
        "retrained": version.number > 1,
        "endpoint": bool(setup.endpoint),
    }
    if feed:
        schema = feed.schema
        kinds = [column.kind for column in schema.having("input", "group")]
        scores = any(column.kind == "number" for column in schema.having("prediction"))
        held |= {
            "data": True,
            "threshold": feed.threshold is not None,
            "time": bool(schema.named("time")),
            "numbers": "number" in kinds,
            "categories": "category" in kinds,
            "several": kinds.count("number") > 1,
            "outcomes": schema.task is not None,
            "probabilities": schema.task == "binary" and scores and not schema.band_order,
            "regression": schema.task == "regression",
            "groups": bool(schema.having("group")),
            "subjects": bool(schema.named("subject")),
            "delay": feed.awaits_delay or bool(feed.outcome_days),
            "hides": feed.influence == Feed.Influence.HIDES,
            "alters": feed.influence == Feed.Influence.ALTERS,
        }
    return {trait for trait, holds in held.items() if holds}
