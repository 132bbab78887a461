import secrets
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from tenure.drills.faults import FAULTS


class ControlInterval(models.IntegerChoices):
    DAY = 1, "Every day"
    WEEK = 7, "Every week"
    MONTH = 31, "Every month"
    QUARTER = 92, "Every quarter"
    HALF_YEAR = 183, "Every six months"
    YEAR = 366, "Every year"


def new_key() -> str:
    """The prefix keeps a spreadsheet from reading it as a number."""
    return f"k{secrets.token_hex(6)}"


def rating_field(most: int = 10) -> Any:
    message = f"A rating is a whole number from 1 to {most}."
    bounds = [MinValueValidator(1, message), MaxValueValidator(most, message)]
    return models.PositiveSmallIntegerField(null=True, blank=True, validators=bounds)


def check_fault(key: str, size: float | None) -> None:
    if key and key not in FAULTS:
        raise ValidationError({"drill_fault": f"The faults are {', '.join(FAULTS)}."})
    sizes = FAULTS[key].sizes if key else None
    if sizes and size is not None and not sizes.allows(size):
        raise ValidationError({"drill_size": f"The size of this fault must be {sizes.rule}."})
