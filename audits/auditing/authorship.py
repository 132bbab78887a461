"""Whose work in a draft audit a person may change. Those who are audited cannot overwrite those who audit them."""

from functools import cached_property

from django.core.exceptions import PermissionDenied

from audits.models import Answer, Audit, Evidence, Pin
from tenure_core.access import can
from tenure_core.models import Actor, Grant, User
from tenure_core.roles import Role


class Authorship:
    def __init__(self, actor: Actor, audit: Audit) -> None:
        self.actor = actor
        self.audit = audit

    @cached_property
    def _protected(self) -> set[int]:
        """The people whose work is closed to the actor. A validator's stays so after they lose the role."""
        owners = self.audit.authors()
        actor_id = self.actor.pk if isinstance(self.actor, User) else None
        if can(self.actor, "validate", self.audit) and actor_id not in owners:
            return set()
        grants = Grant.objects.filter(role=Role.VALIDATOR).values_list("user", "team")
        team_id = self.audit.version.model.team_id
        return {user for user, team in grants if team in (None, team_id)} - owners - {actor_id}

    def validator_of(self, answer: Answer) -> User | None:
        """The one whose answer or note closes this question to the actor."""
        return self._first_protected(answer.answered_by, answer.note_writer)

    def may_remove_question(self, answer: Answer) -> bool:
        if not answer.is_added or self.validator_of(answer) or self._first_protected(answer.added_by):
            return False
        # One that comes from the last audit has been signed for.
        return (answer.added_by == self.actor and not answer.previous_id) or self._is_validator

    def may_remove(self, evidence: Evidence | Pin) -> bool:
        return self._keeper_of(evidence) is None

    def require_answer(self, answer: Answer) -> None:
        _refuse(self.validator_of(answer), f"has judged “{answer}”")

    def require_evidence(self, evidence: Evidence | Pin) -> None:
        _refuse(self._keeper_of(evidence), "relies on this evidence")

    def require_conclusion(self) -> None:
        _refuse(self._first_protected(self.audit.concluded_by), "wrote the conclusion")

    def require_whole_draft(self) -> None:
        self.require_conclusion()
        for answer in self.audit.in_full():
            self.require_answer(answer)

    @cached_property
    def _is_validator(self) -> bool:
        return can(self.actor, "validate", self.audit)

    def _keeper_of(self, evidence: Evidence | Pin) -> User | None:
        if evidence.added_by == self.actor:
            return None
        return self._first_protected(evidence.added_by) or self.validator_of(evidence.answer)

    def _first_protected(self, *people: User | None) -> User | None:
        return next((each for each in people if each and each.pk in self._protected), None)


def _refuse(validator: User | None, deed: str) -> None:
    if validator:
        raise PermissionDenied(f"{validator} {deed}, so only a validator who does not own the model can change that.")
