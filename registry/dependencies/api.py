"""What a model depends on, and who depends on it."""

from functools import cached_property
from typing import Any

from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from registry.api.fields import ModelField
from registry.models import Dependency, ListedUser
from tenure_core.api.serializers import RecordSerializer
from tenure_core.api.viewsets import Creates

from . import services
from .graph import HIDDEN, Graph


class UpstreamField(ModelField):
    @cached_property
    def visible(self) -> set[int]:
        shown: Any = self.root.instance
        upstreams = [each.upstream_id for each in (shown if isinstance(shown, list) else [shown])]
        return set(self.get_queryset().filter(pk__in=upstreams).values_list("pk", flat=True))

    def to_representation(self, model: Any) -> str:
        return model.key if model.pk in self.visible else HIDDEN


class DependencySerializer(RecordSerializer):
    model = ModelField()
    upstream = UpstreamField(required=False, allow_null=True)

    class Meta:
        model = Dependency
        fields = ["id", "model", *model.editable_fields]


class ListedUserSerializer(RecordSerializer):
    model = ModelField()

    class Meta:
        model = ListedUser
        fields = ["id", "model", *model.editable_fields]


class GraphNodeSerializer(serializers.Serializer):
    name = serializers.CharField()
    depth = serializers.IntegerField(help_text="Steps downstream of this model. Upstream is negative.")
    link = serializers.CharField()
    state = serializers.CharField()
    trouble = serializers.CharField()


class GraphSerializer(serializers.Serializer):
    nodes = GraphNodeSerializer(many=True)
    edges = serializers.SerializerMethodField(help_text="Positions in `nodes`: what is depended on, then what depends.")

    def get_edges(self, graph: Graph) -> list[list[int]]:
        position = {node.key: number for number, node in enumerate(graph.nodes)}
        return [[position[upstream], position[downstream]] for upstream, downstream in graph.edges]


class RemovableRelations(Creates):
    def destroy(self, request: Request, pk: str) -> Response:
        """It stays in the model's history."""
        services.remove(self.user, self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)


class Dependencies(RemovableRelations):
    queryset = Dependency.objects.filter(removed=False).select_related("model", "upstream")
    serializer_class = DependencySerializer
    filter_by = ("source",)

    def add(self, values: dict[str, Any]) -> Dependency:
        return services.add_dependency(self.user, values.pop("model"), values)


class ListedUsers(RemovableRelations):
    queryset = ListedUser.objects.filter(removed=False).select_related("model")
    serializer_class = ListedUserSerializer

    def add(self, values: dict[str, Any]) -> ListedUser:
        return services.list_user(self.user, values.pop("model"), values)


ROUTES = {"dependencies": Dependencies, "listed-users": ListedUsers}
