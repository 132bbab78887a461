"""The API's routes for people, their access and their inbox."""

from django.db.models import QuerySet
from rest_framework import mixins, serializers

from tenure_core import notices
from tenure_core.access import colleagues
from tenure_core.accounts.api import installation, people, tokens
from tenure_core.models import Notice, Reminder, User
from tenure_core.quoting import body_of, title_of

from .actions import get, post
from .viewsets import ActorViewSet


class ReminderSerializer(serializers.ModelSerializer):
    class Meta:
        model = Reminder
        fields = ["what", "due_on", "link", "why"]


class NoticeSerializer(serializers.ModelSerializer):
    title = serializers.SerializerMethodField()
    body = serializers.SerializerMethodField()
    reminders = ReminderSerializer(source="lines", many=True, help_text="The first few of a digest’s.")
    reminder_count = serializers.IntegerField(source="line_count")

    class Meta:
        model = Notice
        fields = ["id", "title", "body", "link", "reminders", "reminder_count", "created_at", "read_at"]

    def get_title(self, notice: Notice) -> str:
        return title_of(notice)

    def get_body(self, notice: Notice) -> str:
        return body_of(notice)


class PersonSerializer(serializers.ModelSerializer):
    class Meta:
        model = User
        fields = ["username", "name"]


class InboxViewSet(mixins.ListModelMixin, ActorViewSet):
    """It is empty for a token that is limited to a model, since a notice may speak of others."""

    queryset = Notice.objects.none()
    serializer_class = NoticeSerializer
    open_to_regulators = True

    def visible(self) -> QuerySet[Notice]:
        if self.user.token and self.user.token.is_limited:
            return self.queryset
        return notices.inbox(self.user)

    @get(gives=ReminderSerializer(many=True))
    def reminders(self, notice: Notice) -> object:
        return notices.visible_reminders(self.user).filter(digest=notice)

    @post(status=204)
    def read(self, notice: Notice) -> None:
        notices.mark_read(self.get_queryset().filter(pk=notice.pk))

    @post(status=204, detail=False)
    def read_all(self) -> None:
        notices.mark_read(self.get_queryset())


class PersonViewSet(mixins.ListModelMixin, ActorViewSet):
    """The people whom you may name, for instance as an owner."""

    queryset = User.objects.none()
    serializer_class = PersonSerializer

    def get_queryset(self) -> QuerySet[User]:
        return colleagues(self.user).order_by("name", "pk")


ROUTES = {"inbox": InboxViewSet, "people": PersonViewSet, **people.ROUTES, **tokens.ROUTES, **installation.ROUTES}
