"""An organisation's own checklists. Each save is a new edition, so no audit's questions ever change."""

from collections.abc import Mapping
from itertools import count
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files import File
from django.utils.text import slugify

from audits.catalogue import ListedChecklist, catalogue
from audits.datafiles import checked, read_upload
from audits.evidence import require_topics
from audits.models import ChecklistEdition, ChecklistUse
from audits.questions import Checklist
from tenure_core.access import require
from tenure_core.errors import Conflict, FieldDifference
from tenure_core.ledger.write import Write, typed_in, writing
from tenure_core.models import Actor

LONGEST_SLUG = 24
# None of Tenure's ids starts like this, so a later release cannot take an organisation's.
OWN = "own-"
ONLY_COPIES = "This checklist is one of Tenure’s. Copy it, and change the copy."


def listed_as(key: str, field: str = "checklist") -> ListedChecklist:
    known = catalogue()
    if key not in known:
        raise ValidationError({field: f"The checklists are {', '.join(known)}."})
    return known[key]


def copy_checklist(actor: Actor, key: str, title: str) -> ChecklistEdition:
    with writing(actor, "administer") as write:
        source = listed_as(key, "copy_of").checklist
        known = catalogue()
        stem = f"{OWN}{slugify(title).replace('_', '-')[:LONGEST_SLUG].strip('-') or 'checklist'}"
        key = next(name for n in count(1) if (name := stem if n == 1 else f"{stem}-{n}") not in known)
        content = source.model_dump() | {"id": key, "edition": 1, "title": title}
        return _add_edition(write, content, f"{source.title}, edition {source.edition}")


def import_checklist(actor: Actor, file: File) -> ChecklistEdition:
    """A file with the id of an earlier one makes the next edition."""
    require(actor, "administer")
    given = _checked(read_upload(file) | {"edition": 1})
    name = str(file.name)[-255:]
    if len(slug := given.id.removeprefix(OWN)) > LONGEST_SLUG:
        raise ValidationError(f"id: It may have at most {LONGEST_SLUG} characters.")
    with writing(actor, "administer") as write:
        if (key := OWN + slug) in catalogue():
            return revise_checklist(actor, key, given.model_dump(), reason=f"From {name}.")
        return _add_edition(write, given.model_dump() | {"id": key}, name)


def revise_checklist(
    actor: Actor, key: str, values: Mapping[str, Any], seen_edition: int | None = None, reason: str = ""
) -> ChecklistEdition:
    with writing(actor, "administer") as write:
        listed = listed_as(key)
        if listed.own is None:
            raise ValidationError(ONLY_COPIES)
        saved = listed.checklist
        wanted = _checked(saved.model_dump() | dict(values) | {"id": key, "edition": saved.edition})
        if wanted == saved:
            return listed.own
        if seen_edition not in (None, saved.edition):
            raise Conflict(saved.edition, _differences(saved, wanted))
        return _add_edition(write, wanted.model_dump() | {"edition": saved.edition + 1}, listed.own.copied_from, reason)


def set_use(actor: Actor, key: str, values: Mapping[str, Any], seen_revision: int | None = None) -> ChecklistUse:
    with writing(actor, "administer") as write:
        use = listed_as(key).use
        values = typed_in(ChecklistUse, values)
        if use.pk:
            return write.change(use, values, seen_revision=seen_revision)
        for name, value in values.items():
            setattr(use, name, value)
        return write.add(use, "set")


def _add_edition(write: Write, content: dict[str, Any], copied_from: str, reason: str = "") -> ChecklistEdition:
    checklist = _checked(content)
    if any(each.checklist.title == checklist.title for key, each in catalogue().items() if key != checklist.id):
        raise ValidationError({"title": "Another checklist has that title."})
    edition = ChecklistEdition(
        key=checklist.id,
        edition=checklist.edition,
        content=checklist.model_dump(exclude={"id", "edition"}),
        copied_from=copied_from,
        saved_by=write.user,
    )
    return write.add(edition, "saved", reason)


def _checked(content: dict[str, Any]) -> Checklist:
    checklist = checked(Checklist, content)
    require_topics(topic for each in checklist.questions.values() for topic in each.evidence)
    return checklist


def _differences(saved: Checklist, wanted: Checklist) -> list[FieldDifference]:
    def texts(checklist: Checklist) -> dict[str, tuple[str, str]]:
        asked = {key: (each.task, f"{each.question}\n{each.guidance}") for key, each in checklist.questions.items()}
        return {"(title)": ("Title", checklist.title), "(about)": ("About", checklist.about), **asked}

    theirs = texts(saved)
    yours = texts(wanted)
    return [
        FieldDifference(key, label, theirs.get(key, ("", ""))[1], yours.get(key, ("", ""))[1])
        for key, (label, _) in (yours | theirs).items()
        if theirs.get(key) != yours.get(key)
    ] or [FieldDifference("phases", "Order, depth or evidence", f"As in edition {saved.edition}", "")]
