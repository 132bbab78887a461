"""Which role may do what."""

from typing import Literal

from django.db import models


class Role(models.TextChoices):
    ADMINISTRATOR = "administrator"
    OWNER = "owner"
    VALIDATOR = "validator"
    APPROVER = "approver"
    VIEWER = "viewer"


Action = Literal[
    "view", "edit", "assess", "propose", "comment", "validate", "approve", "review", "download_rows", "administer"
]

ROLES_FOR: dict[Action, tuple[Role, ...]] = {
    "view": tuple(Role),
    # Register models, send data, set up checks.
    "edit": (Role.OWNER, Role.ADMINISTRATOR),
    # Fill in audits and worksheets.
    "assess": (Role.OWNER, Role.VALIDATOR, Role.ADMINISTRATOR),
    # Draft agreements and retirements.
    "propose": (Role.OWNER, Role.APPROVER, Role.ADMINISTRATOR),
    "comment": (Role.OWNER, Role.VALIDATOR, Role.APPROVER, Role.ADMINISTRATOR),
    "validate": (Role.VALIDATOR,),
    "approve": (Role.APPROVER,),
    # Close findings.
    "review": (Role.VALIDATOR, Role.APPROVER),
    "download_rows": (Role.OWNER, Role.VALIDATOR),
    "administer": (Role.ADMINISTRATOR,),
}
