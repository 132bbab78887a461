"""Asking for a strike, signing it, and erasing the files that it cannot reach."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from registry.models import Dependency, PredictiveModel, Strike
from registry.work.recipients import overseers
from tenure.errors import Refused
from tenure_core import clock, files
from tenure_core.access import can, require, restrict
from tenure_core.erasing import erase_files
from tenure_core.jobs.kinds import Due, JobKind
from tenure_core.jobs.lease import Lease
from tenure_core.ledger.write import writing
from tenure_core.models import Governed, User
from tenure_core.models.governed import governed_models
from tenure_core.notices import notify
from tenure_core.signing import SigningWrite, is_self_approval, signing
from tenure_core.striking.redactions import StrikeWords
from tenure_core.striking.results import drop_drawn_files, redacted_files
from tenure_core.striking.rewriting import LedgerRewriting
from tenure_core.striking.scrubbing import scrub_database
from tenure_core.striking.search import fields_left, places_of, subjects_that_hold
from tenure_core.striking.words import Words

# Words that more models than this hold are a part of the language, and no name.
MOST_MODELS = 50


def request_strike(actor: User, model: PredictiveModel, words: str) -> Strike:
    """Also for a retired model. It takes no reason, which could repeat the words."""
    require(actor, "comment", model)
    sought = Words(words)
    if not places_of(sought, model.pk):
        raise ValidationError({"words": "No record of this model holds these words, or ever did."})
    others = _others_that_hold(sought, model.pk)
    if len(others) > MOST_MODELS:
        raise ValidationError({"words": "These words are too common to strike. Give the whole name."})
    with writing(actor, "comment", model) as write:
        strike = Strike(model=model, requested_by=actor, words="\n".join(sought.names), also_in=others)
        return _waiting_like(strike) or _ask_to_sign(write.add(strike, "requested"))


def _waiting_like(strike: Strike) -> Strike | None:
    return strike.model.strikes.filter(signature=None, declined=False, words=strike.words).first()


def _others_that_hold(words: Words, model_id: int) -> list[int]:
    return sorted(filter(None, subjects_that_hold(words) - {model_id}))


def decline_strike(actor: User, strike: Strike) -> Strike:
    """Whoever asked for it may take it back."""
    with writing(actor, "comment" if actor == strike.requested_by else "review", strike) as write:
        write.change(strike, {"declined": True}, "declined")
        _forget_words(strike)
    return strike


def others_to_sign(signer: User, strike: Strike) -> list[PredictiveModel]:
    """Those of the other models with the words for which the same signature will do."""
    models = restrict(PredictiveModel.objects.filter(pk__in=strike.also_in), signer, "review")
    return [model for model in models if may_sign(signer, Strike(model=model, requested_by=strike.requested_by))]


def sign_strike(actor: User, strike: Strike, password: str) -> Strike:
    require(actor, "review", strike)
    _refuse_unless_waiting(strike)
    words = Words(strike.words)
    signable = [strike.model, *others_to_sign(actor, strike)]
    new_files = {model.pk: redacted_files(StrikeWords(words), model.pk) for model in signable}
    # The words may have spread while it waited. The signer has read no passage of those models, so they are asked.
    holders = _others_that_hold(words, strike.model_id)
    try:
        with signing(actor, "review", strike, password) as write:
            _refuse_unless_waiting(strike)
            others = list(PredictiveModel.objects.filter(pk__in=holders))
            outdated = _carry_out(write, strike, words, new_files[strike.model_id])
            for model in others:
                other = Strike(model=model, requested_by=strike.requested_by, words="\n".join(words.names))
                if model in signable:
                    outdated |= _carry_out(write, write.add(other, "requested"), words, new_files[model.pk])
                else:
                    _ask_to_sign(_waiting_like(other) or write.add(other, "requested"))
            strike.also_in = [model.pk for model in others if model not in signable]
            strike.save(update_fields=["also_in"])
    except IntegrityError:
        raise Refused("Two records differ only in these words, and would become the same. Nothing is struck.") from None
    erase_files(*outdated)
    transaction.on_commit(scrub)
    return strike


def _carry_out(write: SigningWrite, strike: Strike, words: Words, new_files: dict[str, str]) -> set[str]:
    """Gives the stored files that are now to be erased."""
    is_self_approval(write.user, strike, strike.authors())
    dependants = Dependency.objects.filter(upstream=strike.model).values_list("model", flat=True)
    rewriting = LedgerRewriting(strike.model_id, list(dependants))
    rewriting.strike(words, new_files)
    outcome = {
        "records": [[kind.record_name, pk] for kind, pk in rewriting.records],
        "fields_left": [each for each in fields_left(words, strike.model_id) if each[0] != Strike.record_name],
    }
    write.rebind(strike, outcome, rewriting.rebinds)
    write.sign(strike)
    rewriting.outdate_open_forms()
    _forget_words(strike)
    for waiting in strike.model.strikes.filter(signature=None, declined=False):
        _forget_struck_names(write, waiting, words)
    outdated = new_files.keys() | drop_drawn_files(strike.model_id)
    files.watch(*outdated)
    return outdated


def _forget_struck_names(write: SigningWrite, waiting: Strike, struck: Words) -> None:
    """Another request would keep them for as long as it waited."""
    names = waiting.words.splitlines()
    left = [name for name in names if not struck.are_in(name) or places_of(Words(name), waiting.model_id)]
    if not left:
        _forget_words(write.change(waiting, {"declined": True}, "superseded"))
    elif left != names:
        waiting.words = "\n".join(left)
        waiting.save(update_fields=["words"])


def files_out_of_reach(strike: Strike) -> list[Governed]:
    """The uploads and dossiers that are older than the strike. Tenure cannot change their content, only erase it."""
    found: list[Governed] = []
    kinds: list[Any] = [kind for kind in governed_models() if kind.is_erasable_after_strike]
    for kind in kinds:
        records = kind.objects.filter(**{str(kind.subject_path): strike.model}).exclude(file="")
        found += records.filter(created_at__lte=strike.signature.created_at) if strike.signature else records
    return found


def erase_file(actor: User, strike: Strike, record_type: str, record_id: int) -> bool:
    """False if the same bytes stay for another record."""
    with writing(actor, "review", strike) as write:
        listed = {(each.record_name, each.pk): each for each in files_out_of_reach(strike)}
        record = listed.get((record_type, record_id))
        if strike.signature is None or record is None:
            raise ValidationError("Only a file that a signed strike lists can be erased here.")
        is_self_approval(actor, strike, strike.model.owners_of(None))
        digests = record.kept_files()
        write.erase(record, f"After {str(strike).lower()}.")
        files.watch(*digests)
    return erase_files(*digests)


def may_sign(signer: User, strike: Strike) -> bool:
    return can(signer, "review", strike) and not (signer.pk in strike.authors() and strike.model.needs_second_person)


def _refuse_unless_waiting(strike: Strike) -> None:
    if not strike.is_waiting:
        raise ValidationError("This strike was declined." if strike.declined else "This is already signed.")


def _forget_words(strike: Strike) -> None:
    strike.words, strike.also_in = "", []
    strike.save(update_fields=["words", "also_in"])


def _ask_to_sign(strike: Strike) -> Strike:
    notify(
        [person for person in overseers(strike.model) if person != strike.requested_by and may_sign(person, strike)],
        strike,
        key=f"strike:{strike.pk}",
        title=f"{strike.model}: please sign a strike",
        body=f"{strike.requested_by} asks for words, such as a person’s name, to be struck from the record.",
        link=strike.get_absolute_url(),
    )
    return strike


def _unscrubbed() -> list[int]:
    return list(Strike.objects.filter(scrubbed_at=None).exclude(signature=None).values_list("pk", flat=True))


def scrub() -> None:
    strikes = _unscrubbed()
    if strikes and scrub_database():
        Strike.objects.filter(pk__in=strikes).update(scrubbed_at=clock.now())


class ScrubAfterStrikes(JobKind):
    """For when the database was too busy at the time."""

    name = "scrub"
    queue = "heavy"

    def due(self, now: datetime) -> Iterable[Due]:
        return [Due(0, f"{now:%Y-%m-%dT%H}")] if _unscrubbed() else []

    def run(self, target: int, lease: Lease) -> None:
        scrub()
