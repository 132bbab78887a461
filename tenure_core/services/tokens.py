import secrets
from datetime import timedelta

from django.core.exceptions import ValidationError

from tenure.sealing.chain import sha256
from tenure_core import clock
from tenure_core.access import require, require_session, visible_subjects
from tenure_core.accounts import trail
from tenure_core.ledger.write import Write, writing
from tenure_core.models import SYSTEM, Actor, Token, User

MOST_TOKEN_DAYS = 365
# It lets a scanner for leaked secrets recognise one.
TOKEN_PREFIX = "tenure_"


def issue_token(
    actor: Actor, user: User, name: str = "", days: int = MOST_TOKEN_DAYS, model: str = "", sends_only: bool = False
) -> str:
    """Returns the secret, of which only the hash is stored. `model` is a key."""
    require_session(actor, "issue another token")
    if actor != user:
        require(actor, "administer")
    if not 1 <= days <= MOST_TOKEN_DAYS:
        raise ValidationError({"days": f"A token lasts between 1 and {MOST_TOKEN_DAYS} days."})
    secret = TOKEN_PREFIX + secrets.token_hex(32)
    token = Token(user=user, digest=sha256(secret), model_key=model, sends_only=sends_only)
    token.name = " ".join(name.split()) or "Unnamed"
    token.expires_at = token.created_at + timedelta(days)
    with writing(SYSTEM, "administer", user):
        if not user.is_active:
            raise ValidationError(f"{user.username} is deactivated.")
        if model and not visible_subjects(user).filter(key=model).exists():
            raise ValidationError({"model": f"{user.username} can see no model with the key {model}."})
        token.full_clean(exclude=["last_used_at", "revoked_at"])
        token.save()
        Write(actor).note(user, "token_issued")
        limits = f", limited to {token.limits}" if token.is_limited else ""
        trail.record(actor, "token", f"Issued “{token}” for {user.username}{limits}")
    return secret


def revoke_token(actor: Actor, token: Token) -> Token:
    if actor != token.user:
        require(actor, "administer")
    with writing(SYSTEM, "administer"):
        if Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=clock.now()):
            Write(actor).note(token.user, "token_revoked")
            trail.record(actor, "token", f"Revoked “{token}” of {token.user.username}")
    token.refresh_from_db()
    return token
