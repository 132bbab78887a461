from typing import ClassVar, Final

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower

from tenure_core.roles import Role

from .governed import Governed, GovernedQuerySet


class UserManager(BaseUserManager["User"]):
    def get_queryset(self) -> GovernedQuerySet["User"]:
        return GovernedQuerySet(self.model, using=self._db)


class User(Governed, AbstractBaseUser):
    USERNAME_FIELD = "username"
    working_fields = frozenset({"password", "last_login"})
    editable_fields = ("username", "name", "email", "is_active")

    username = models.CharField(max_length=150, unique=True, validators=[UnicodeUsernameValidator()])
    name = models.CharField("full name", max_length=200, help_text="Shown on signatures and in reports.")
    email = models.EmailField("email address", blank=True, help_text="Reminders and alarms go here.")
    is_active = models.BooleanField("active", default=True, help_text="Untick when someone leaves. Their work stays.")

    objects: ClassVar[UserManager] = UserManager()

    class Meta(Governed.Meta):
        verbose_name = "person"
        verbose_name_plural = "people"
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                Lower("username"), name="one_spelling_per_username", violation_error_message="That username is taken."
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_full_name(self) -> str:
        return self.name

    @property
    def is_staff(self) -> bool:
        """Django's admin lets in staff only. Here everyone works in the admin, and roles decide the rest."""
        return self.is_active


class System:
    """Tenure itself as an actor: the worker, or a command run by whoever holds the server."""

    def __str__(self) -> str:
        return "Tenure"


SYSTEM: Final = System()
Actor = User | System


class Team(Governed):
    editable_fields = ("name", "description")

    name = models.CharField(max_length=200, unique=True)
    description = models.TextField(blank=True)

    class Meta(Governed.Meta):
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Grant(Governed):
    editable_fields = ("user", "role", "team", "is_active")

    user = models.ForeignKey(User, models.PROTECT, related_name="grants", verbose_name="person")
    role = models.CharField(max_length=20, choices=Role)
    team = models.ForeignKey(
        Team, models.PROTECT, null=True, blank=True, related_name="+", help_text="Leave empty for every team."
    )
    is_active = models.BooleanField("active", default=True, help_text="Untick to take the role away.")

    class Meta(Governed.Meta):
        verbose_name = "role"
        ordering = ["user__name", "role"]
        constraints = [
            models.CheckConstraint(
                condition=~Q(role=Role.ADMINISTRATOR) | Q(team=None),
                name="administrators_have_no_team",
                violation_error_message="An administrator looks after every team, so leave the team empty.",
            )
        ]

    def __str__(self) -> str:
        return f"{self.user}, {self.role} in {self.team or 'every team'}"

    def clean(self) -> None:
        same = Grant.objects.filter(user=self.user_id, role=self.role, team=self.team_id, is_active=True)
        if self.is_active and same.exclude(pk=self.pk).exists():
            raise ValidationError("This person already holds that role.")
