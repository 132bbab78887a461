from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from tenure_core import services
from tenure_core.accounts.bearer import token_of, visible_tokens
from tenure_core.api.viewsets import ActorViewSet
from tenure_core.models import Token


class TokenSerializer(serializers.ModelSerializer):
    user = serializers.CharField(source="user.username")
    model = serializers.CharField(source="model_key", allow_blank=True, help_text="Empty for every model.")
    state = serializers.ChoiceField(["active", "paused", "expired", "revoked"])

    class Meta:
        model = Token
        fields = ["id", "user", "name", "model", "sends_only", "state", "created_at", "expires_at", "last_used_at"]


class NewTokenSerializer(TokenSerializer):
    secret = serializers.CharField(help_text="Only its hash is kept, so this is the one time that it is given.")

    class Meta(TokenSerializer.Meta):
        fields = [*TokenSerializer.Meta.fields, "secret"]


class TokenTermsSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=100)
    days = serializers.IntegerField(required=False, min_value=1, max_value=services.MOST_TOKEN_DAYS)
    model = serializers.CharField(required=False, max_length=80, help_text="The key of the one model that it reaches.")
    sends_only = serializers.BooleanField(default=False)


class Tokens(mixins.ListModelMixin, ActorViewSet):
    """Your own, or everyone's if you are an administrator. A token that is limited to a model sees only itself."""

    queryset = Token.objects.none()
    serializer_class = TokenSerializer
    open_to_regulators = ("destroy",)

    def visible(self) -> QuerySet[Token]:
        return visible_tokens(self.user)

    @extend_schema(request=TokenTermsSerializer, responses={201: NewTokenSerializer})
    def create(self, request: Request) -> Response:
        """Needs a signed-in session. A token cannot issue another."""
        secret = services.issue_token(self.user, self.user, **self.given(TokenTermsSerializer))
        return Response({**TokenSerializer(token_of(secret)).data, "secret": secret}, status.HTTP_201_CREATED)

    def destroy(self, request: Request, pk: str) -> Response:
        """Revoke it. It stays in the list."""
        services.revoke_token(self.user, self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)


ROUTES = {"tokens": Tokens}
