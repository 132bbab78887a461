"""Time-based one-time codes (RFC 6238), and recovery codes for when the phone is lost."""

import base64
import secrets
import textwrap

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.core.exceptions import ValidationError
from django.utils.crypto import constant_time_compare, salted_hmac

from tenure_core import clock
from tenure_core.access import require_session
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM, Actor, Installation, User

from . import one_time, throttle, trail
from .confirmation import confirm_identity
from .one_time import Purpose

# Six digits, 30 seconds and SHA-1 are all that some authenticator apps can do.
DIGITS = 6
STEP_SECONDS = 30
RECOVERY_CODES = 10
WRONG_CODE = "That code is wrong, or has been used. Enter the one that your app shows now."


def new_seed() -> str:
    return secrets.token_hex(16)


def key_to_type(seed: str) -> str:
    return " ".join(textwrap.wrap(base64.b32encode(_key(seed)).decode(), 4))


def key_to_scan(user: User, seed: str) -> str:
    # A colon parts the issuer from the account.
    issuer = f"Tenure at {Installation.get()}".replace(":", " ")[:60]
    return _generator(seed).get_provisioning_uri(user.username, issuer)


def enrol(user: User, seed: str, code: str, password: str) -> list[str]:
    """Returns the recovery codes, which cannot be shown again."""
    confirm_identity(user, password)
    if (step := _step_of(seed, _tidied(code))) is None:
        raise ValidationError({"code": WRONG_CODE})
    with writing(SYSTEM, "administer", user):
        if not User.objects.filter(pk=user.pk, totp_seed="").update(totp_seed=seed, totp_step=step):
            raise ValidationError("You already have a second factor.")
        trail.note(user, user, "second_factor_set_up")
        return _new_recovery_codes(user)


def accepts(user: User, code: str) -> str | None:
    """Spends a code of either kind, and says which kind it was."""

    def check() -> str | None:
        step = _step_of(user.totp_seed, _tidied(code)) if user.has_second_factor else None
        if step is not None and User.objects.filter(pk=user.pk, totp_step__lt=step).update(totp_step=step):
            return "code"
        return "recovery code" if one_time.spend(user, Purpose.RECOVERY_CODE, _tidied(code)) else None

    if not (kind := throttle.attempt(throttle.CODE, user.username, user.address, check)):
        trail.record(user, "refusal", "Wrong second-factor code")
    return kind


def recovery_codes_left(user: User) -> int:
    return one_time.valid(Purpose.RECOVERY_CODE).filter(user=user).count()


def renew_recovery_codes(user: User, code: str, password: str) -> list[str]:
    _confirm_both(user, code, password)
    with writing(SYSTEM, "administer"):
        trail.note(user, user, "recovery_codes_renewed")
        return _new_recovery_codes(user)


def remove_own(user: User, code: str, password: str) -> None:
    _confirm_both(user, code, password)
    with writing(SYSTEM, "administer"):
        _remove(user, user)


def reset(actor: Actor, user: User) -> None:
    """For someone who has lost both their phone and their recovery codes."""
    require_session(actor, "reset a second factor")
    with writing(actor, "administer"):
        user.refresh_from_db()
        if actor == user:
            raise ValidationError("Remove your own second factor from the account menu.")
        if not user.has_second_factor:
            raise ValidationError(f"{user} has no second factor.")
        _remove(actor, user)


def _confirm_both(user: User, code: str, password: str) -> None:
    confirm_identity(user, password)
    if not accepts(user, code):
        raise ValidationError({"code": WRONG_CODE})


def _remove(actor: Actor, user: User) -> None:
    User.objects.filter(pk=user.pk).update(totp_seed="")
    one_time.withdraw(user, Purpose.RECOVERY_CODE)
    throttle.forgive(user.username, throttle.CODE)
    trail.note(actor, user, "second_factor_removed")


def _new_recovery_codes(user: User) -> list[str]:
    one_time.withdraw(user, Purpose.RECOVERY_CODE)
    codes = [one_time.keep(user, Purpose.RECOVERY_CODE, secrets.token_hex(10)) for _ in range(RECOVERY_CODES)]
    return ["-".join(textwrap.wrap(code, 5)) for code in codes]


def _step_of(seed: str, code: str) -> int | None:
    """A step either side is allowed, for slow typing and a phone's clock."""
    generator = _generator(seed)
    now = int(clock.now().timestamp()) // STEP_SECONDS
    steps = (now + 1, now, now - 1)
    return next((step for step in steps if constant_time_compare(generator.generate(step * STEP_SECONDS), code)), None)


def _tidied(code: str) -> str:
    return "".join(code.replace("-", "").split()).lower()


def _key(seed: str) -> bytes:
    return salted_hmac("authenticator", seed, algorithm="sha256").digest()[:20]


def _generator(seed: str) -> TOTP:
    return TOTP(_key(seed), DIGITS, SHA1(), STEP_SECONDS)
