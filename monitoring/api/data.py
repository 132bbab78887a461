"""Files of rows, what their columns are, and where they come from."""

from typing import Any

import django_filters
from django.http import FileResponse, Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring.models import Baseline, Dataset, Feed, Source
from monitoring.pulling.memory import other_holders
from monitoring.pulling.spans import for_listing
from monitoring.references import reference_of
from monitoring.services import datasets, periods, registration, sources
from monitoring.services.columns import as_uploaded, change_columns, reference_to_read_again
from monitoring.services.oversight import require_may_change
from registry.api.fields import OneVersionSerializer
from registry.inventory.api import ModelSerializer, VersionSerializer
from registry.models import Version
from tenure.checks.columns.references import reference_bounds
from tenure.roles import KEYWORDS
from tenure.schema import Schema
from tenure.succession import schema_after, without_blanks
from tenure.tables import amend_schema
from tenure_core import files, uploads
from tenure_core.access import require, restrict
from tenure_core.api.actions import get, post
from tenure_core.api.filters import YesOrNoFilter
from tenure_core.api.parsing import refuse_unknown, taken
from tenure_core.api.receipts import IDEMPOTENCY_KEY
from tenure_core.api.serializers import ReasonSerializer
from tenure_core.api.viewsets import A_FILE, UNPAGED, Changes, Creates, RecordViewSet

from . import serializers as shapes

ROLES = tuple(shapes.RolesSerializer().fields)


def _schema(upload: uploads.Upload, roles: dict[str, Any], before: Feed | None = None) -> Schema:
    if "layout" in roles:
        return _laid_out(roles)
    return schema_after(before.schema if before else None, upload.path, upload.name, **roles)


def _amended(upload: uploads.Upload, roles: dict[str, Any], present: Schema) -> Schema:
    if "layout" in roles:
        return _laid_out(roles)
    emptied: dict[str, Any] = {name: [] for name in roles if KEYWORDS[name].shape == "column"}
    return amend_schema(upload.path, present, upload.name, **emptied | without_blanks(roles))


def _laid_out(roles: dict[str, Any]) -> Schema:
    if len(without_blanks(roles)) > 1:
        raise serializers.ValidationError({"layout": ["Give either this or the columns’ roles."]})
    refuse_unknown(roles["layout"], Schema.model_fields)
    return Schema.checked(**roles["layout"])


class Datasets(RecordViewSet):
    queryset = Dataset.objects.select_related("version__model", "sent_by")
    serializer_class = shapes.DatasetSerializer
    filter_by = ("kind", "name", "sha256=original")
    sending_actions = ("create", "list", "retrieve")

    def more_filters(self) -> dict[str, django_filters.Filter]:
        return {"in_use": YesOrNoFilter("withdrawn_at", "isnull")}

    @extend_schema(responses={200: shapes.DatasetSerializer, 201: shapes.DatasetSerializer})
    def create(self, request: Request) -> Response:
        """Send any kind of file but a reference. Sending the same rows again changes nothing and gives 200."""
        given = self.given()
        upload = uploads.received(given["file"])
        said = taken(given, ("covers", "replaces"))
        dataset, is_new = datasets.add_data(self.user, given["version"], given["kind"], upload, **said)
        return self.answer(dataset, status.HTTP_201_CREATED if is_new else status.HTTP_200_OK)

    @post(shapes.FileToReadSerializer, gives=shapes.LayoutSerializer, detail=False)
    def columns(self) -> Response:
        """How Tenure would read a reference file. Correct it, and send it back as `layout`. Nothing is stored."""
        if not restrict(Version.objects.all(), self.user, "edit").exists():
            registration.require_registrar(self.user)
        given = self.given()
        before = Feed.known_for(given["version"]) if "version" in given else None
        schema = _schema(uploads.received(given["file"]), taken(given, ROLES), before)
        return Response({"layout": schema.model_dump(mode="json")})

    @post(shapes.ReferenceSerializer, gives=shapes.DatasetSerializer, status=201, detail=False)
    def reference(self) -> Dataset:
        """Set a version's reference. The first says what the columns are. Sending the same again changes nothing."""
        given = self.given()
        version = given["version"]
        upload = uploads.received(given["file"])
        roles = taken(given, ROLES)
        require_may_change(self.user, version)
        is_described = roles or not datasets.columns_are_settled(version)
        schema = _schema(upload, roles, Feed.known_for(version)) if is_described else None
        feed = taken(given, Feed.editable_fields)
        return datasets.set_reference(self.user, version, upload, schema, feed, given.get("reason", ""))

    @post(shapes.RegistrationSerializer, gives=ModelSerializer, status=201, detail=False, parameters=[IDEMPOTENCY_KEY])
    def register(self) -> object:
        """Register a new model from its reference data, with a first version and the proposed checks."""
        given = self.given()
        registration.require_registrar(self.user)
        upload = uploads.received(given.pop("file"))
        schema = _schema(upload, taken(given, ROLES))
        feed = taken(given, Feed.editable_fields)
        naming = taken(given, ("key", "stage"))
        return self.once(lambda: registration.register_from_file(self.user, given, upload, schema, feed, **naming))

    @post(shapes.VersionRegistrationSerializer, gives={200: VersionSerializer, 201: VersionSerializer}, detail=False)
    def register_version(self) -> Response:
        """Add a version, with its reference data and the proposed checks, to the model that has this key or name.

        A model that does not exist is registered, and only then are `purpose`, `team` and `owner` used. If the newest
        version has this training record and this reference, nothing changes and the status is 200.
        """
        given = self.given()
        registration.require_may_register(self.user, given["name"], given.get("key", ""))
        upload = uploads.received(given.pop("file"))
        before = registration.feed_to_follow(self.user, given["name"], given.get("key", ""))
        schema = _schema(upload, taken(given, ROLES), before)
        feed = taken(given, Feed.editable_fields)
        record = taken(given, Version.editable_fields)
        naming = taken(given, ("key", "stage"))
        version, is_new = registration.register_version(self.user, given, record, upload, schema, feed, **naming)
        return Response(VersionSerializer(version).data, status.HTTP_201_CREATED if is_new else status.HTTP_200_OK)

    @post(ReasonSerializer)
    def withdraw(self, dataset: Dataset) -> Dataset:
        """Results that used the file become void, and their periods are judged again without it."""
        return datasets.withdraw_dataset(self.user, dataset, **self.given())

    @post(shapes.PeriodSerializer)
    def period(self, batch: Dataset) -> Dataset:
        """Correct the period of a batch without times, or which one it replaces. What is left out stays."""
        given: dict[str, Any] = {"covers": batch.covers, "replaces": batch.replaces} | self.given()
        return periods.correct_period(self.user, batch, **given)

    @post(ReasonSerializer, gives=shapes.ErasureSerializer)
    def erase(self, dataset: Dataset) -> Response:
        """Withdraw the file and destroy its rows. Its name and hash stay on record."""
        require(self.user, "administer", dataset)
        also_in = [each.pk for each in other_holders(dataset)]
        destroyed = datasets.erase_dataset(self.user, dataset, **self.given())
        return Response({"destroyed": destroyed, "also_in": also_in})

    @get(gives=A_FILE)
    def file(self, dataset: Dataset) -> FileResponse:
        require(self.user, "download_rows", dataset)
        if dataset.erased_at:
            raise Http404
        return files.download(dataset.original, dataset.name)


class BaselineHistory(RecordViewSet):
    """A version's newest is the one that its checks compare with."""

    queryset = Baseline.objects.select_related("version__model", "set_by")
    serializer_class = shapes.BaselineSerializer


class Feeds(Changes):
    """What a version's data looks like and how it arrives."""

    queryset = Feed.objects.select_related("version__model").order_by("pk")
    serializer_class = shapes.FeedSerializer
    sending_actions = ("list", "retrieve", "bounds")

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> Feed:
        # Whoever sends a whole record back as it was read has not chosen its 0.
        if "layout" in self.request.data and values.get("outcome_days") == record.outcome_days:
            values.pop("outcome_days", None)
        return datasets.change_feed(self.user, record, values, seen_revision)

    @get(shapes.FollowerSerializer, gives=shapes.EarlierLayoutSerializer, detail=False, **UNPAGED)
    def earlier(self) -> Response:
        """The columns whose roles and settings a version takes over, unless its reference comes with others."""
        asked = self.asked()
        if "version" in asked:
            feed = Feed.known_for(asked["version"])
        else:
            feed = registration.feed_to_follow(self.user, asked["name"], asked["key"])
        return Response({"layout": feed.schema.model_dump(mode="json") if feed else None})

    @get(gives=shapes.BoundsSerializer)
    def bounds(self, feed: Feed) -> Response:
        """What a client needs of the reference to have a table counted and sampled in its own engine."""
        require(self.user, "edit", feed)
        if (baseline := Baseline.of(feed.version)) is None:
            raise Http404
        return Response({"seed": baseline.seed, "bounds": reference_bounds(reference_of(feed, baseline))})

    @post(shapes.NewColumnsSerializer)
    def columns(self, feed: Feed) -> Feed:
        """Give the roles that change, or the whole layout. The results so far become void, and are judged again."""
        given = self.given()
        reference = reference_to_read_again(self.user, feed.version)
        schema = _amended(as_uploaded(reference), taken(given, ROLES), feed.schema)
        return change_columns(self.user, feed.version, schema, given["reason"])


class Sources(Creates, Changes):
    """Scheduled pulls from the locations that an administrator has listed.

    Without `starts_at`, a source takes all rows, or takes over from now on if another version has the location.
    """

    queryset = for_listing(Source.objects.select_related("version__model"))
    serializer_class = shapes.SourceSerializer
    filter_by = ("enabled",)
    change_service = sources.change_source

    def add(self, values: dict[str, Any]) -> Source:
        return sources.add_source(self.user, values.pop("version"), values.pop("location"), values)

    @get(OneVersionSerializer, gives=shapes.LocationSerializer(many=True), detail=False, **UNPAGED)
    def locations(self) -> object:
        """Those that are open to the version's model."""
        version = self.asked()["version"]
        require(self.user, "edit", version)
        return [
            {"name": name, "description": place.description, "starts_at": sources.default_start(version, name)}
            for name, place in sources.locations_for(version.model).items()
        ]


ROUTES = {"datasets": Datasets, "baselines": BaselineHistory, "feeds": Feeds, "sources": Sources}
