from datetime import timedelta
from typing import Any, ClassVar, Final

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.utils.crypto import salted_hmac

from tenure_core import clock
from tenure_core.dates import show_day
from tenure_core.roles import STAFF_ROLES, Role

from .governed import Governed, GovernedQuerySet

# The provider does not say when someone leaves, so only their signing in shows that they are still there.
LONGEST_ABSENCE = timedelta(days=30)


class UserManager(BaseUserManager["User"]):
    def get_queryset(self) -> GovernedQuerySet["User"]:
        return GovernedQuerySet(self.model, using=self._db)


class User(Governed, AbstractBaseUser):
    USERNAME_FIELD = "username"
    record_name = "tenure_core.user"
    names_people = True
    code_fields = ("username", "name", "email", "identity")
    working_fields = frozenset({"password", "last_login", "totp_seed", "totp_step", "session_era"})
    editable_fields = ("username", "name", "email", "single_sign_on", "is_active")

    # How the request in hand came. They are set on the request's own object, and are not stored.
    token: "Token | None" = None
    address = ""
    reaches: Any = None

    username = models.CharField(max_length=150, unique=True, validators=[UnicodeUsernameValidator()])
    name = models.CharField("full name", max_length=200, help_text="Shown on signatures and in reports.")
    email = models.EmailField("email address", blank=True, help_text="Password links, reminders and alarms go here.")
    is_active = models.BooleanField("active", default=True, help_text="Untick when someone leaves. Their work stays.")
    single_sign_on = models.BooleanField(
        "uses single sign-on",
        default=False,
        help_text="They then have no password here. Their username must be the one that your provider gives.",
    )
    # The provider's issuer and subject, from their first sign-in on.
    identity = models.CharField("identity at the provider", max_length=800, blank=True)
    # With the installation's key this gives the authenticator's, which a copy of the database alone does not.
    totp_seed = models.CharField(max_length=32, blank=True)
    # The time step of the last code accepted, so that none is accepted twice.
    totp_step = models.BigIntegerField(default=0)
    # Raising it ends every session.
    session_era = models.PositiveIntegerField(default=0)

    objects: ClassVar[UserManager] = UserManager()

    class Meta(Governed.Meta):
        verbose_name = "person"
        verbose_name_plural = "people"
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                Lower("username"), name="one_spelling_per_username", violation_error_message="That username is taken."
            ),
            models.UniqueConstraint(fields=["identity"], condition=~Q(identity=""), name="one_person_per_identity"),
        ]

    def __str__(self) -> str:
        return self.name

    def get_full_name(self) -> str:
        return self.name

    def get_session_auth_hash(self) -> str:
        """A change of second factor ends other sessions, as a change of password does."""
        return salted_hmac(
            "session", f"{super().get_session_auth_hash()} {self.totp_seed} {self.session_era}", algorithm="sha256"
        ).hexdigest()

    @property
    def has_second_factor(self) -> bool:
        return bool(self.totp_seed)

    @property
    def signs_in_with(self) -> str:
        if self.single_sign_on:
            return "Single sign-on"
        if not self.has_usable_password():
            return "No password yet"
        return "Password and code" if self.has_second_factor else "Password"

    @property
    def is_staff(self) -> bool:
        """Django's admin lets in staff only. Here everyone works in the admin, and roles decide the rest."""
        return self.is_active


class Token(models.Model):
    """For the API. Only its hash is kept, and it stays out of the ledger.

    Django REST framework's own has no name, limits or last use, and cannot stay listed once revoked.
    """

    user = models.ForeignKey(User, models.PROTECT, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    model_key = models.CharField(max_length=80, blank=True)
    sends_only = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=clock.real_now)
    expires_at = models.DateTimeField()
    last_used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def state(self) -> str:
        if self.revoked_at:
            return "revoked"
        if self.expires_at <= clock.now():
            return "expired"
        # One for sending data is spared: it reads no rows, and a guard in production must outlast someone's leave.
        if self.user.single_sign_on and not self.sends_only:
            last_seen = max(self.created_at, self.user.last_login or self.created_at)
            if clock.now() - last_seen > LONGEST_ABSENCE:
                return "paused"
        return "active"

    @property
    def refusal(self) -> str:
        """For what lies beyond its limits."""
        way_out = "untick “Only for sending data”" if self.sends_only else "choose every model"
        return f"This token may not do that. It is limited to {self.limits}. Create another, and {way_out}."

    @property
    def is_limited(self) -> bool:
        return bool(self.model_key or self.sends_only)

    @property
    def limits(self) -> str:
        limits = [self.model_key and f"the model {self.model_key}", "sending data" if self.sends_only else ""]
        return " and ".join(filter(None, limits))


class System:
    """Tenure itself as an actor: the worker, or a command run by whoever holds the server."""

    def __str__(self) -> str:
        return "Tenure"


SYSTEM: Final = System()
Actor = User | System


class Team(Governed):
    record_name = "tenure_core.team"
    names_people = True
    code_fields = ("name", "description")
    editable_fields = ("name", "description")

    name = models.CharField(max_length=200, unique=True)
    description = models.TextField(blank=True)

    class Meta(Governed.Meta):
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


def _administrators_have_no_team(name: str) -> models.CheckConstraint:
    return models.CheckConstraint(
        condition=~Q(role=Role.ADMINISTRATOR) | Q(team=None),
        name=name,
        violation_error_message="An administrator looks after every team, so leave the team empty.",
    )


class GroupRule(Governed):
    """Gives a role to whoever signs in through the provider as a member of a group."""

    record_name = "tenure_core.grouprule"
    names_people = True
    code_fields = ("group",)
    editable_fields = ("group", "role", "team", "is_active")

    group = models.CharField(max_length=300, help_text="Exactly as your provider spells it in the groups claim.")
    role = models.CharField(max_length=20, choices=[(role.value, role.label) for role in STAFF_ROLES])
    team = models.ForeignKey(
        Team, models.PROTECT, null=True, blank=True, related_name="+", help_text="Leave empty for every team."
    )
    is_active = models.BooleanField("active", default=True, help_text="Untick to take the role from its members.")

    class Meta(Governed.Meta):
        ordering = ["group", "pk"]
        constraints = [_administrators_have_no_team("administrator_groups_have_no_team")]

    def __str__(self) -> str:
        return f"Members of {self.group}, {self.role} in {self.team or 'every team'}"


class Grant(Governed):
    record_name = "tenure_core.grant"
    names_people = True
    code_fields = ("model_keys",)
    editable_fields = ("user", "role", "team", "model_keys", "expires_on", "is_active")

    user = models.ForeignKey(User, models.PROTECT, related_name="grants", verbose_name="person")
    role = models.CharField(max_length=20, choices=Role)
    team = models.ForeignKey(
        Team, models.PROTECT, null=True, blank=True, related_name="+", help_text="Leave empty for every team."
    )
    # A regulator's, and nobody else's.
    model_keys = models.JSONField("models", default=list, blank=True)
    expires_on = models.DateField("last day", null=True, blank=True)
    rule = models.ForeignKey(GroupRule, models.PROTECT, null=True, blank=True, related_name="grants")
    is_active = models.BooleanField("active", default=True, help_text="Untick to take the role away.")

    class Meta(Governed.Meta):
        verbose_name = "role"
        ordering = ["user__name", "role", "pk"]
        constraints = [_administrators_have_no_team("administrators_have_no_team")]

    def __str__(self) -> str:
        return f"{self.user}, {self.role} {'of' if self.model_keys else 'in'} {self.extent}"

    @property
    def extent(self) -> str:
        if self.expires_on:
            return f"{', '.join(self.model_keys)} until {show_day(self.expires_on)}"
        return str(self.team or "every team")

    def clean(self) -> None:
        is_regulator = self.role == Role.REGULATOR
        if is_regulator:
            self._clean_regulator()
        elif self.model_keys or self.expires_on:
            raise ValidationError("Only a regulator’s role has named models and a last day.")
        if not self.is_active:
            return
        others = Grant.objects.filter(user=self.user_id, is_active=True).exclude(pk=self.pk)
        if others.filter(role__in=STAFF_ROLES if is_regulator else [Role.REGULATOR]).exists():
            raise ValidationError("A regulator holds no other role. Take the other one away first.")
        # One given by hand outlasts one that comes from a group, so a person may have both.
        if not is_regulator and others.filter(role=self.role, team=self.team_id, rule=self.rule_id).exists():
            raise ValidationError("This person already holds that role.")

    def _clean_regulator(self) -> None:
        problems = {}
        if self.team_id:
            problems["team"] = "A regulator is given models, so leave the team empty."
        if not self.model_keys:
            problems["model_keys"] = "Name the models that the regulator may read."
        if not self.expires_on:
            problems["expires_on"] = "A regulator’s access needs a last day."
        if problems:
            raise ValidationError(problems)
