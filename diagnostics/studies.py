"""Gathers a version's stored data, model and settings into the study that the library diagnoses."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from importlib.metadata import version as installed_version
from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings

from monitoring.cohorts.intake import take_in_new_files
from monitoring.models import Cohort, Dataset, Feed
from monitoring.tables import table_of
from registry.models import PredictiveModel, Version
from tenure.errors import Refused
from tenure.evaluation.study import Challenger, Study
from tenure.models.base import Model
from tenure.models.endpoint import Endpoint, load_endpoints
from tenure.models.loading import Limits
from tenure.schema import Schema
from tenure_core import files

from .cases import (
    SPLITS,
    AssessedCases,
    cases_in,
    digest_of_cases,
    feed_with_outcomes,
    file_cases,
    production_cases,
    whole_file,
    whole_files,
)
from .models import Assessment, Reply, Setup


@dataclass(frozen=True)
class Gathered:
    study: Study
    cases_digest: str
    # What `Assessment.inputs` records of it.
    inputs: dict[str, Any]
    is_sampled: bool


def endpoints_for(model: PredictiveModel) -> dict[str, Endpoint]:
    """Read afresh each time, so that taking a model off an endpoint's list stops its calls at once."""
    return {name: each for name, each in load_endpoints(settings.TENURE_ENDPOINTS).items() if model.key in each.models}


@contextmanager
def callable_model(setup: Setup, schema: Schema, limits: Limits | None = None) -> Iterator[Model | None]:
    # They bring in pandas, which the server starts without.
    from tenure.models.isolated import open_model
    from tenure.models.served import Served

    if setup.model_file:
        with open_model(files.path(setup.model_file), schema, setup.model_name, limits) as model:
            yield model
    elif setup.endpoint:
        endpoint = endpoints_for(setup.version.model).get(setup.endpoint)
        if endpoint is None:
            raise Refused(f"The endpoint {setup.endpoint} is no longer open to this model. Tell an administrator.")
        yield Served(endpoint, schema)
    else:
        yield None


@contextmanager
def gathered(setup: Setup, dataset: Dataset | None) -> Iterator[Gathered]:
    """`dataset` None stands for recent production cases. Model processes end with the block."""
    version = setup.version
    feed = feed_with_outcomes(version)
    cases = file_cases(dataset, feed) if dataset else production_cases(feed, setup.production_days)
    others = _other_splits(version, cases)
    used = [*cases.datasets, *others.values()]
    replies = Reply.in_force(version)
    digest = digest_of_cases(cases.table)
    with ExitStack() as opened:
        study = Study(
            cases.table,
            cases.split,
            threshold=feed.threshold,
            bands=tuple(setup.bands),
            model=opened.enter_context(callable_model(setup, feed.schema)),
            earlier_uses=earlier_uses(setup, digest),
            answers={key: reply.answer for key, reply in replies.items()},
        )
        challengers = {}
        challenger_models = {}
        for challenger in version.model.versions.filter(number__in=setup.rivals):
            name = f"Version {challenger.number}"
            theirs = _same_cases(challenger, cases)
            their_setup = Setup.of(challenger)
            model = opened.enter_context(callable_model(their_setup, feed.schema))
            challengers[name] = Challenger(theirs.table if theirs else None, model)
            challenger_models[name] = their_setup.model_file or their_setup.endpoint
            used += theirs.datasets if theirs else []
        tables: dict[str, Any] = {split: table_of([each], feed.schema) for split, each in others.items()}
        inputs = {
            "datasets": [each.citation for each in used],
            "span": [edge.astimezone(ZoneInfo(feed.schema.zone)).isoformat() for edge in cases.table.span() or ()],
            "model_name": setup.model_name,
            "endpoint": setup.endpoint,
            "rivals": challenger_models,
            **{name: getattr(study, name) for name in ("split", "threshold", "earlier_uses", "seed")},
            "replies": [reply.pk for reply in replies.values()],
            "bands": setup.bands,
        }
        is_sampled = any(each.census for each in cases.datasets)
        yield Gathered(replace(study, challengers=challengers, **tables), digest, inputs, is_sampled)


def plan_for(version: Version, dataset: Dataset | None = None) -> dict[str, Any]:
    """What an owner needs in order to run the suite in their own process as Tenure would. None is the reference."""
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


def _other_splits(version: Version, cases: AssessedCases) -> dict[str, Dataset]:
    """The validation data and the newest training data, unless they are the cases themselves."""
    newest = {SPLITS[each.kind]: each for each in reversed(whole_files(version))}
    return {split: newest[split] for split in ("training", "validation") if split in newest and split != cases.split}


def _same_cases(challenger: Version, cases: AssessedCases) -> AssessedCases | None:
    """The challenger's own file that shares most ids with these cases, or its production cases for ours."""
    feed = Feed.of(challenger)
    if feed is None or not feed.schema.named("id") or not cases.table.schema.named("id"):
        return None
    if cases.split == "production":
        batches = list(Dataset.in_use(challenger).filter(kind=Dataset.Kind.BATCH).order_by("pk"))
        shared = [each for each in batches if table_of([each], feed.schema).sharing_ids(cases.table).rows]
        take_in_new_files(feed)
        return cases_in(feed, Cohort.current(feed.version_id).filter(batch__in=shared)) if shared else None
    # Each file may number its cases from one, so an id means the same case only in a file of the same kind.
    alike = [file_cases(each, feed) for each in whole_files(challenger) if SPLITS[each.kind] == cases.split]
    return max(alike, key=lambda theirs: theirs.table.sharing_ids(cases.table).rows, default=None)


def earlier_uses(setup: Setup, digest: str) -> int:
    """Attaching a file to a version that was judged without one does not make it another model."""
    if not digest:
        return 0
    judged = Assessment.objects.filter(version__model=setup.version.model, cases_digest=digest)
    tried = set(judged.values_list("version", "model_file")) | {(setup.version.pk, setup.model_file)}
    with_files = {version for version, model_file in tried if model_file}
    return sum(bool(model_file) or version not in with_files for version, model_file in tried) - 1
