from collections.abc import Mapping

from django.db import models


def is_mostly_not_met(tally: Mapping[str, int]) -> bool:
    """Of the questions that apply."""
    return tally["not_met"] > tally["met"] + tally["partly"]


class AuditOutcome(models.TextChoices):
    """What the signer of an audit found."""

    PASSED = "passed", "Passed"
    CONDITIONAL = "passed_with_conditions", "Passed with conditions"
    FAILED = "failed", "Failed"

    @classmethod
    def by_answers(cls, tally: Mapping[str, int]) -> "AuditOutcome":
        """What an audit counts as if it was signed before audits had outcomes."""
        return cls.FAILED if is_mostly_not_met(tally) else cls.PASSED

    @property
    def tone(self) -> str:
        """The status whose badge it takes."""
        return {"passed": "pass", "passed_with_conditions": "warn", "failed": "fail"}[self]
