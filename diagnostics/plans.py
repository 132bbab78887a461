"""What an owner needs in order to run the suite in their own process as Tenure would."""

from importlib.metadata import version as installed_version
from typing import Any

from monitoring.models import Dataset
from registry.models import Version

from .cases import SPLITS, digest_of_cases, feed_with_outcomes, file_cases, whole_file, whole_files
from .models import Reply, Setup
from .studies import earlier_uses


def plan_for(version: Version, dataset: Dataset | None = None) -> dict[str, Any]:
    """`dataset` None stands for the reference."""
    feed = feed_with_outcomes(version)
    setup = Setup.of(version)
    in_use = whole_files(version)
    dataset = whole_file(version, dataset)
    return {
        "dataset": dataset.pk,
        "split": SPLITS[dataset.kind],
        "reference": in_use[0].pk,
        "training": next((each.pk for each in in_use if each.kind == Dataset.Kind.TRAINING), None),
        "layout": feed.schema.model_dump(mode="json"),
        "threshold": feed.threshold,
        "bands": setup.bands,
        "parameters": {each.key: each.model_dump(mode="json") for each in setup.chosen_diagnostics()},
        "answers": {key: reply.answer for key, reply in Reply.in_force(version).items()},
        "earlier_uses": earlier_uses(setup, digest_of_cases(file_cases(dataset, feed).table)),
        "can_call_model": setup.can_call_model,
        "scikit_learn": installed_version("scikit-learn"),
    }
