"""Checklists and frameworks that an installation adds, as the manual says."""

import re
from pathlib import Path

import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile

from audits.auditing import services
from audits.checklists.services import import_checklist
from audits.frameworks import framework_named, import_framework
from audits.models import ChecklistEdition, OwnFramework


def example_in(page):
    [example] = re.findall(r"```toml\n(.*?)```", (Path(__file__).parents[2] / page).read_text("utf-8"), re.S)
    return example


CHECKLIST, FRAMEWORK = example_in("docs/features/audits.md"), example_in("docs/features/dossier.md")


def saved(text, encoding="utf-8"):
    return SimpleUploadedFile("ours.toml", text.encode(encoding))


def test_the_manuals_checklist_is_uploaded_and_audited_against(cast, version, browse):
    page = browse(cast.admin).post("/checklists/add/", {"file": saved(CHECKLIST)}, follow=True)
    assert "Privacy audit" in page.text and "Lawful basis" in page.text
    audit = services.start_audit(cast.validator, version, "own-privacy")
    assert [(each.question_id, each.topics, each.needs_name) for each in audit.asked()] == [
        ("lawful-basis", ["dependencies", "record:purpose"], False),
        ("objections", [], True),
    ]


def test_a_file_saved_by_notepad_is_the_same_edition_and_a_changed_one_is_the_next(cast, api):
    def upload(file):
        return api(cast.admin).post("/api/v1/checklists/import/", {"file": file}, format="multipart").json()["edition"]

    from_notepad = saved(CHECKLIST.replace("\n", "\r\n"), "utf-8-sig")
    assert [upload(each) for each in (saved(CHECKLIST), from_notepad, saved(CHECKLIST.replace("each", "any")))] == [
        1,
        1,
        2,
    ]


def test_the_manuals_framework_is_uploaded_and_gives_a_crosswalk(cast, model, version, browse, composed):
    client = browse(cast.admin)
    client.post("/dossier-settings/framework/", {"file": saved(FRAMEWORK)})
    assert "Our model policy" in client.get(version.url("audits:dossier-issue")).text
    dossier = composed(cast.viewer, model, framework="model-policy")
    assert dossier.standings == {"1": "partial", "2": "gap"} and "The records of training." in dossier.text


def test_an_uploaded_framework_takes_the_place_of_an_earlier_one_and_of_tenures(cast, api):
    for title in ("First", "Second"):
        file = saved(FRAMEWORK.replace("model-policy", "e-23").replace("Our model policy", title))
        api(cast.admin).post("/api/v1/dossier-settings/framework/", {"file": file}, format="multipart")
    assert framework_named("e-23").title == "Second"


def test_a_faulty_file_is_refused_with_the_place_and_the_cause(cast):
    for add, file, complaint in (
        (
            import_checklist,
            saved(CHECKLIST.replace('task = "Objections"', "")),
            "phases 1, questions 2, task: Field req",
        ),
        (import_checklist, saved(CHECKLIST.replace('"Privacy audit"', "“Privacy audit”")), "not TOML.*line 2"),
        (import_checklist, saved(CHECKLIST, "utf-16"), "as UTF-8"),
        (import_checklist, saved(CHECKLIST + "#" * 2**20), "at most 1 MB"),
        (import_checklist, saved(CHECKLIST.replace('"privacy"', f'"{"p" * 25}"')), "at most 24"),
        (import_framework, saved(FRAMEWORK.replace('"tier"', '"teir"')), "no evidence called “teir”"),
        (import_framework, saved(FRAMEWORK.replace('"2"', '"1"')), "clause “1” appears twice"),
        (import_framework, saved(FRAMEWORK.replace('evidence = ["roles", "tier"]', "")), "clauses 1: Give its"),
    ):
        with pytest.raises(ValidationError, match=complaint):
            add(cast.admin, file)
    assert not ChecklistEdition.objects.exists() and not OwnFramework.objects.exists()
