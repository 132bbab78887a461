"""The API's routes for people and their inbox."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import mixins, serializers, viewsets

from tenure_core import notices
from tenure_core.access import colleagues, teams_where
from tenure_core.models import Notice, Reminder, Team, User
from tenure_core.pages import signed_in


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = "knox.auth.TokenAuthentication"
    name = "token"
    priority = 1

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class ReminderSerializer(serializers.ModelSerializer):
    class Meta:
        model = Reminder
        fields = ["what", "due_on", "link", "why"]


class NoticeSerializer(serializers.ModelSerializer):
    reminders = ReminderSerializer(source="lines", many=True, help_text="Empty unless it is a digest.")

    class Meta:
        model = Notice
        fields = ["id", "title", "body", "link", "reminders", "created_at", "read_at"]


class TeamSerializer(serializers.ModelSerializer):
    class Meta:
        model = Team
        fields = ["name", "description"]


class PersonSerializer(serializers.ModelSerializer):
    class Meta:
        model = User
        fields = ["username", "name"]


class OwnList(mixins.ListModelMixin, viewsets.GenericViewSet):
    filter_backends = []


class InboxViewSet(OwnList):
    queryset = Notice.objects.none()
    serializer_class = NoticeSerializer

    def get_queryset(self) -> QuerySet[Notice]:
        return notices.inbox(signed_in(self.request))


class TeamViewSet(OwnList):
    queryset = Team.objects.none()
    serializer_class = TeamSerializer

    def get_queryset(self) -> QuerySet[Team]:
        return teams_where(signed_in(self.request), "view")


class PersonViewSet(OwnList):
    queryset = User.objects.none()
    serializer_class = PersonSerializer

    def get_queryset(self) -> QuerySet[User]:
        return colleagues(signed_in(self.request))


ROUTES = {"inbox": InboxViewSet, "teams": TeamViewSet, "people": PersonViewSet}
