"""What the People, Teams, Roles and Group rules pages do."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from tenure_core import services
from tenure_core.access import teams_where
from tenure_core.accounts import leaving, passwords, second_factor
from tenure_core.api.actions import post
from tenure_core.api.serializers import PersonField, RecordSerializer, TeamField
from tenure_core.api.viewsets import Changes, Creates, ForAdministrators
from tenure_core.models import Grant, GroupRule, Team, User


class Administered(ForAdministrators, Creates, Changes):
    change_service = services.administer


class AccountSerializer(RecordSerializer):
    signs_in_with = serializers.CharField(read_only=True)

    class Meta:
        model = User
        fields = [*model.editable_fields, "signs_in_with", "last_login", "revision"]


class DutySerializer(serializers.Serializer):
    what = serializers.CharField()
    link = serializers.CharField()


class AccountDetailSerializer(AccountSerializer):
    left_behind = serializers.SerializerMethodField(help_text="What rests with them and is now beyond their access.")

    class Meta(AccountSerializer.Meta):
        fields = [*AccountSerializer.Meta.fields, "left_behind"]

    @extend_schema_field(DutySerializer(many=True))
    def get_left_behind(self, person: User) -> Any:
        return DutySerializer(leaving.left_behind(person), many=True).data


class LinkRequestSerializer(serializers.Serializer):
    by_mail = serializers.BooleanField(default=True, help_text="If it cannot be mailed, it is returned all the same.")


class PasswordLinkSerializer(serializers.Serializer):
    link = serializers.CharField(allow_null=True, help_text="Null if it was mailed.")
    expires_at = serializers.DateTimeField()


class Accounts(Administered):
    """Everyone, for administrators. A token can deactivate people. Adding one needs a signed-in session."""

    queryset = User.objects.order_by("name", "pk")
    lookup_field = "username"
    lookup_value_regex = "[^/]+"
    filter_by = ("is_active", "single_sign_on")
    add_service = services.add_person

    def get_serializer_class(self) -> Any:
        return AccountSerializer if self.action == "list" else AccountDetailSerializer

    @post(LinkRequestSerializer, gives=PasswordLinkSerializer)
    def password_link(self, user: User) -> object:
        """Needs a signed-in session."""
        return passwords.issue_link(self.user, user, **self.given())

    @post()
    def reset_second_factor(self, person: User) -> User:
        """Needs a signed-in session."""
        second_factor.reset(self.user, person)
        return person


class TeamSerializer(RecordSerializer):
    class Meta:
        model = Team
        fields = ["id", *model.editable_fields, "revision"]


class Teams(Administered):
    """Those in which you have a role. Administrators add and change them."""

    queryset = Team.objects.none()
    serializer_class = TeamSerializer
    open_actions = ("list",)
    add_service = services.add_team

    def visible(self) -> QuerySet[Team]:
        return teams_where(self.user, "view")


class AnyPersonField(PersonField):
    """Also one who has no role yet."""

    def get_queryset(self) -> QuerySet[User]:
        return User.objects.all()


class RoleSerializer(RecordSerializer):
    user = AnyPersonField()
    team = TeamField(required=False, allow_null=True, help_text="Null for every team.")
    model_keys = serializers.ListField(
        child=serializers.CharField(max_length=80), required=False, help_text="The models that a regulator may read."
    )

    class Meta:
        model = Grant
        fields = ["id", *model.editable_fields, "rule", "revision"]


class Roles(Administered):
    """A regulator's has `model_keys` and `expires_on`. A token can only set `is_active` to false."""

    queryset = Grant.objects.select_related("user", "team")
    serializer_class = RoleSerializer
    filter_by = ("user=user__username", "role", "is_active")
    add_service = services.grant_role


class GroupRuleSerializer(RecordSerializer):
    team = TeamField(required=False, allow_null=True, help_text="Null for every team.")

    class Meta:
        model = GroupRule
        fields = ["id", *model.editable_fields, "revision"]


class GroupRules(Administered):
    """Which role each group of the single sign-on provider gives."""

    queryset = GroupRule.objects.select_related("team")
    serializer_class = GroupRuleSerializer
    add_service = services.add_group_rule


ROUTES = {"accounts": Accounts, "teams": Teams, "roles": Roles, "group-rules": GroupRules}
