from typing import Any, cast

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from monitoring.locations.passing import REASONS
from monitoring.models import METHODS, Baseline, Check, Dataset, Feed, Run, Source
from monitoring.placements import Placements
from monitoring.placing import Basis
from monitoring.pulling.spans import SourceSpan, span_of
from registry.api.fields import OneVersionSerializer, VersionField
from registry.models import Health, Stage, Version
from tenure.roles import KEYWORDS, Keyword
from tenure.stored import Stored
from tenure_core.api.serializers import PersonField, RecordSerializer, TeamField, VisibleRecordField


def _role_field(keyword: Keyword) -> serializers.Field:
    """An empty value says that there is none, where the version before had one."""
    options: dict[str, Any] = {"required": False, "help_text": keyword.help}
    if keyword.repeatable:
        return serializers.ListField(child=serializers.CharField(allow_blank=True), **options)
    if keyword.shape == "flag":
        # Without null, a form that leaves it out would say no.
        return serializers.BooleanField(allow_null=True, **options)
    if keyword.shape == "choice":
        return serializers.ChoiceField(list(keyword.choices), allow_blank=True, **options)
    if keyword.shape == "number":
        return serializers.FloatField(**options)
    return serializers.CharField(allow_blank=True, **options)


@extend_schema_field(str)
class JsonTextField(serializers.JSONField):
    """An object, which a form carries as JSON text."""

    def to_internal_value(self, data: Any) -> Any:
        try:
            value = super().to_internal_value(data)
        except RecursionError:
            value = None
        if not isinstance(value, dict):
            raise serializers.ValidationError("Give one JSON object.")
        return value


# What a result hands to the next period, and no reader needs.
WORKINGS = {"carried", "blocks"}


class PresentField(serializers.DictField):
    """Stored JSON in today's shape, as the record's attribute of this name gives it."""

    def __init__(self, attribute: str, without: Any = None, **options: Any) -> None:
        super().__init__(**options)
        self.attribute = attribute
        self.without = without

    def get_attribute(self, record: Any) -> Any:
        value = getattr(record, self.attribute)
        return value.model_dump(mode="json", exclude=self.without) if isinstance(value, Stored) else value


class KeywordsSerializer(serializers.Serializer):
    def get_fields(self) -> dict[str, serializers.Field]:
        return {name: _role_field(keyword) for name, keyword in KEYWORDS.items()} | super().get_fields()


class RolesSerializer(KeywordsSerializer):
    layout = JsonTextField(required=False, help_text="In place of all the other roles. See datasets/columns/.")


class FileWithRolesSerializer(RolesSerializer):
    file = serializers.FileField()


class FileToReadSerializer(FileWithRolesSerializer):
    version = VersionField(required=False, help_text="The version that it is for, which takes over earlier roles.")


class FollowerSerializer(serializers.Serializer):
    """A version, or the name or key under which one is about to be registered."""

    version = VersionField(required=False)
    name = serializers.CharField(default="")
    key = serializers.CharField(default="")


class EarlierLayoutSerializer(serializers.Serializer):
    layout = serializers.DictField(allow_null=True, help_text="Null if there is nothing to take over.")


class BoundsSerializer(serializers.Serializer):
    seed = serializers.IntegerField()
    bounds = serializers.DictField(
        child=serializers.ListField(child=serializers.FloatField()),
        help_text="A column’s number is in range if it is above the first, and up to the second.",
    )


class LayoutSerializer(serializers.Serializer):
    layout = serializers.DictField(help_text="Each column’s kind and role, and how cells are read.")


class NewColumnsSerializer(KeywordsSerializer):
    layout = serializers.DictField(required=False, help_text="All the columns, in place of the roles that change.")
    reason = serializers.CharField()


class ColumnsSerializer(FileWithRolesSerializer):
    """What the columns of a first reference are, and how later data will arrive."""

    threshold = serializers.FloatField(required=False, help_text="The prediction at or above which people act.")
    batch_days = serializers.ChoiceField(Feed.Interval.choices, required=False)
    outcome_days = serializers.IntegerField(
        required=False, help_text="Days until an outcome is known. Left out, they are the last version’s, or unstated."
    )
    influence = serializers.ChoiceField(Feed.Influence.choices, required=False)


class ReferenceSerializer(ColumnsSerializer):
    version = VersionField()
    reason = serializers.CharField(required=False, help_text="Needed to replace a reference.")


class RegistrationSerializer(ColumnsSerializer):
    name = serializers.CharField()
    key = serializers.CharField(required=False)
    purpose = serializers.CharField(required=False)
    team = TeamField(required=False)
    owner = PersonField(required=False)
    stage = serializers.ChoiceField(Stage.at_registration(), required=False)


class VersionRegistrationSerializer(RegistrationSerializer):
    name = serializers.CharField(help_text="The model’s name, or the key of one that exists.")

    def get_fields(self) -> dict[str, serializers.Field]:
        return super().get_fields() | {name: serializers.CharField(required=False) for name in Version.editable_fields}


class PlacementSerializer(serializers.Serializer):
    when = serializers.CharField(source="place.when")
    first_day = serializers.DateField(source="place.span.first_day", allow_null=True, help_text="Null by arrival.")
    last_day = serializers.DateField(source="place.span.last_day", allow_null=True)
    basis = serializers.ChoiceField([each.value for each in Basis], source="place.basis")
    replaces = serializers.IntegerField(
        source="place.replacement.old.pk", allow_null=True, help_text="As its sender said, or as Tenure recognised."
    )
    why = serializers.CharField()


class TallySerializer(serializers.Serializer):
    new = serializers.IntegerField(help_text="Cases, or in a file of outcomes their outcomes.")
    repeated = serializers.IntegerField()
    changed = serializers.IntegerField(help_text="Cases whose other values it corrects.")
    changed_outcomes = serializers.IntegerField()
    unmatched = serializers.IntegerField(help_text="Ids that name no case, or rows that lie among purged ones.")
    in_words = serializers.CharField()


class PeriodSerializer(serializers.Serializer):
    covers = serializers.CharField(max_length=100, allow_blank=True, required=False)
    replaces = VisibleRecordField(queryset=Dataset.objects.all(), allow_null=True, required=False)
    reason = serializers.CharField()


class DatasetSerializer(RecordSerializer):
    version = VersionField()
    kind = serializers.ChoiceField(Dataset.Kind.choices, default=Dataset.Kind.BATCH)
    file = serializers.FileField(write_only=True)
    sha256 = serializers.CharField(source="original", read_only=True)
    replaces = VisibleRecordField(
        queryset=Dataset.objects.all(), allow_null=True, required=False, help_text="The batch whose place it takes."
    )
    tally = TallySerializer(read_only=True, allow_null=True, help_text="Null until the worker has read the file.")
    place = serializers.SerializerMethodField(help_text="Of a batch whose rows have no times.")
    rows_counted = serializers.IntegerField(
        read_only=True, allow_null=True, help_text="Of an extract from a warehouse: the rows that it stands for."
    )

    class Meta:
        model = Dataset
        fields = ["id", "version", "kind", "file", "name", "covers", "sha256", "rows", "first_at", "last_at"]
        fields += [
            "sent_by",
            "created_at",
            "withdrawn_at",
            "withdrawal_reason",
            "erased_at",
            "replaces",
            "place",
            "tally",
            "rows_counted",
        ]
        given_once = ["covers", "replaces"]

    @extend_schema_field(PlacementSerializer(allow_null=True))
    def get_place(self, dataset: Dataset) -> Any:
        by_version = cast(dict[str, Any], self.context).setdefault("placements", {})
        placement = by_version.setdefault(dataset.version_id, Placements(dataset.version_id)).of(dataset)
        return placement and PlacementSerializer(placement).data


class ErasureSerializer(serializers.Serializer):
    destroyed = serializers.BooleanField(help_text="False if rows stay because another file holds them.")
    also_in = serializers.ListField(child=serializers.IntegerField(), help_text="The ids of pulled files that do.")


class BaselineSerializer(RecordSerializer):
    version = VersionField(read_only=True)

    class Meta:
        model = Baseline
        fields = ["id", "version", "dataset", "seed", "reason", "set_by", "created_at"]


class PlaceSerializer(serializers.Serializer):
    name = serializers.CharField()
    description = serializers.CharField()


class LocationSerializer(PlaceSerializer):
    starts_at = serializers.DateTimeField(allow_null=True, help_text="The default for batches. Null takes all rows.")


class FeedSerializer(RecordSerializer):
    version = VersionField(read_only=True)
    layout = PresentField("schema", read_only=True)
    outcome_days_confirmed = serializers.BooleanField(
        source="has_stated_days", read_only=True, help_text="False until someone gives outcome_days, which may be 0."
    )

    class Meta:
        model = Feed
        fields = ["id", "version", "layout", *model.editable_fields, "outcome_days_confirmed", "revision"]


class SpanSerializer(serializers.Serializer):
    starts_at = serializers.DateTimeField(allow_null=True)
    ends_at = serializers.DateTimeField(allow_null=True)
    successor = VersionField(read_only=True, allow_null=True)
    strays = serializers.SerializerMethodField(
        help_text="Its files with rows from outside. Send `starts_at` to move them."
    )

    def get_strays(self, span: SourceSpan) -> list[int]:
        return list(span.strays().values_list("pk", flat=True))


class PassedOverSerializer(serializers.Serializer):
    reason = serializers.ChoiceField(list(REASONS))
    count = serializers.IntegerField()
    names = serializers.ListField(child=serializers.CharField(), help_text="The first few.")


class SourceSerializer(RecordSerializer):
    version = VersionField()
    refused = serializers.ListField(child=serializers.CharField(), read_only=True, help_text="The names of the files.")
    passed_over = PassedOverSerializer(many=True, read_only=True, help_text="What the last pull did not read.")
    span = serializers.SerializerMethodField(help_text="The rows that it takes, given the other versions’ sources.")

    @extend_schema_field(SpanSerializer)
    def get_span(self, source: Source) -> dict[str, Any]:
        return SpanSerializer(span_of(source)).data

    class Meta:
        model = Source
        fields = ["id", "version", "location", *model.editable_fields, "pulled_at", "problem", "refused", "revision"]
        fields += ["span", "rows_left_out", "passed_over"]
        given_once = ["location"]


class CheckSerializer(RecordSerializer):
    version = VersionField()
    kind = serializers.ChoiceField(list(METHODS))
    parameters = PresentField(
        "present_parameters", required=False, help_text="See check-kinds/. Those left out keep their values."
    )
    period = serializers.ChoiceField(Check.Period.choices, required=False)
    health = serializers.ChoiceField(Health.choices, source="health_now", read_only=True)
    reason = serializers.CharField(write_only=True, required=False, help_text="Why it is changed.")

    class Meta:
        model = Check
        fields = ["id", "version", "kind", "key", "name", *model.editable_fields, "health", "waiting_for"]
        fields += ["reason", "revision"]


class ValueSerializer(serializers.Serializer):
    value = serializers.FloatField()
    day = serializers.DateField()
    note = serializers.CharField(required=False, max_length=500)


class CheckKindSerializer(serializers.Serializer):
    key = serializers.CharField()
    title = serializers.CharField()
    purpose = serializers.CharField()
    parameters = serializers.DictField(help_text="A JSON Schema.")


class RunSerializer(RecordSerializer):
    version = VersionField(read_only=True)
    check = serializers.IntegerField(source="of_check_id", read_only=True)
    kind = serializers.CharField(source="of_check.kind", read_only=True)
    headline = PresentField("headline_metric", read_only=True, allow_null=True)
    changed_outcomes = serializers.IntegerField(read_only=True, help_text="How many a later file changed.")

    class Meta:
        model = Run
        fields = ["id", "version", "check", "kind", "period_label", "starts_at", "created_at", "state", "verdict"]
        fields += ["summary", "headline", "rows_read", "rows_used", "changed_outcomes"]


class RunDetailSerializer(RunSerializer):
    parameters = PresentField("present_parameters", read_only=True)
    result = PresentField("result", WORKINGS, read_only=True)

    class Meta(RunSerializer.Meta):
        fields = [*RunSerializer.Meta.fields, "parameters", "method_version", "inputs", "result"]


class StandingFilters(OneVersionSerializer):
    dataset = serializers.ListField(
        child=VisibleRecordField(queryset=Dataset.objects.all()),
        required=False,
        max_length=200,
        help_text="Give the results for the periods that these files touch, in place of each check’s latest.",
    )


class CheckStandingSerializer(serializers.Serializer):
    check = serializers.IntegerField(source="check.pk")
    name = serializers.CharField(source="check.name")
    verdict = serializers.ChoiceField(Health.choices)
    waiting_for = serializers.CharField(source="check.waiting_for")
    runs = RunDetailSerializer(many=True)
    later_periods = serializers.CharField(help_text="Says so if periods after its latest result could not be judged.")


class GapSerializer(serializers.Serializer):
    key = serializers.CharField()
    text = serializers.CharField()
    link = serializers.CharField()


class UnmatchedSerializer(serializers.Serializer):
    dataset = serializers.IntegerField(source="dataset.pk")
    ids = serializers.IntegerField(help_text="How many match no case.")
    is_whole = serializers.BooleanField(help_text="If so, and it was asked about, the verdict is at best insufficient.")
    text = serializers.CharField()


class StandingSerializer(serializers.Serializer):
    working = serializers.BooleanField(help_text="While a check is due or running, `checks` is empty.")
    verdict = serializers.ChoiceField(
        Health.choices, help_text="The worst of the checks’, and at best inconclusive where none judges outcomes."
    )
    checks = CheckStandingSerializer(many=True)
    unchecked = GapSerializer(many=True, help_text="What is not being checked, and why.")
    unmatched = UnmatchedSerializer(many=True, help_text="Files of outcomes or trusted values that name unknown cases.")
