"""What holds for every page's form: it is carried out once, and two people's edits are merged."""

import re
from pathlib import Path
from urllib.parse import urlencode

from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import QueryDict
from django.test import Client
from django.urls import reverse

from audits.catalogue import catalogue
from audits.checklists import services as checklists
from registry.inventory import services as inventory
from registry.models import Decision, Finding
from registry.policies import services as policies
from tenure_core import services
from tenure_core.models import Receipt
from tenure_core.pages import form_keys, merging
from tests.support.cast import PASSWORD
from tests.support.forms import form_on
from tests.support.furnished import furnish
from tests.support.governance import fresh, raise_finding
from tests.support.routes import TABLE, address_of, all_routes

REVIEW = {"problem": "exists", "outcome": "carry_on", "reason": "Fine", "password": PASSWORD}


def test_a_form_that_is_sent_twice_is_carried_out_once_and_leads_to_the_same_place(cast, version, browse):
    client, address = browse(cast.validator), version.url("registry:raise-finding")
    sent = form_on(client.get(address), title="Gap")
    first, second = client.post(address, sent), client.post(address, sent)
    assert first.url == second.url == Finding.objects.get().get_absolute_url()
    assert "nothing is done twice" in client.get(second.url).text


def test_a_form_fetched_afresh_may_say_the_same_again(cast, version, browse):
    client, address = browse(cast.validator), version.url("registry:raise-finding")
    for _ in range(2):
        client.post(address, form_on(client.get(address), title="Gap"))
    assert Finding.objects.count() == 2


def test_other_words_in_a_form_that_was_sent_are_kept_and_saved_only_on_purpose(cast, version, browse):
    client, address = browse(cast.validator), version.url("registry:raise-finding")
    sent = form_on(client.get(address), title="Gap")
    client.post(address, sent)
    asked = client.post(address, sent | {"title": "Another gap"})
    assert "You already sent this form" in asked.text and Finding.objects.count() == 1
    client.post(address, form_on(asked))
    assert [each.title for each in Finding.objects.all()] == ["Another gap", "Gap"]


def test_going_back_to_choose_another_file_leads_to_that_files_preview(cast, version, browse):
    client, address = browse(cast.owner), version.url("fmea:import")
    sent = form_on(client.get(address))
    for mode in ("Drift", "Leakage"):
        file = SimpleUploadedFile("f.csv", f"Failure mode,S,O,D\n{mode},8,2,3\n".encode())
        assert mode in client.post(address, sent | {"file": file}, follow=True).text


def test_a_refused_form_is_still_the_same_form(cast, version, browse):
    client, address = browse(cast.approver), version.url("registry:review")
    sent = form_on(client.get(address), **REVIEW)
    refused = client.post(address, sent | {"password": "wrong"})
    assert client.post(address, form_on(refused, password=PASSWORD)).status_code == 302
    client.post(address, sent)
    assert Decision.objects.count() == 1


def test_a_second_sending_waits_for_the_first(cast, version, browse, monkeypatch):
    client, address = browse(cast.validator), version.url("registry:raise-finding")
    sent = form_on(client.get(address), title="Gap")
    first = client.post(address, sent)
    Receipt.objects.update(address="")
    monkeypatch.setattr(form_keys.time, "sleep", lambda seconds: None)
    assert client.post(address, sent).status_code == 409
    monkeypatch.setattr(form_keys.time, "sleep", lambda seconds: Receipt.objects.update(address=first.url))
    assert client.post(address, sent).url == first.url and Finding.objects.count() == 1


def test_every_form_that_saves_carries_a_key():
    # These sign in or out, pass another form on, or save nothing.
    spared = {"sidebar.html", "from_provider.html", "what_if.html"}
    root = Path(__file__).parents[2]
    templates = [path for app in settings.INSTALLED_APPS for path in (root / app / "templates").rglob("*.html")]
    bare = re.compile(r'<form[^>]*method="post"[^>]*>\s*{% csrf_token %}')
    assert {path.name for path in templates if bare.search(path.read_text())} == spared


def test_changes_to_different_fields_both_stand(cast, model, version, browse):
    client, address = browse(cast.owner), version.url("registry:edit")
    mine = form_on(client.get(address), purpose="Mine")
    inventory.change_model(cast.teammate, model, {"limitations": "Theirs", "owner": cast.teammate})
    assert "Their changes and yours both stand" in client.post(address, mine, follow=True).text
    assert (fresh(model).purpose, fresh(model).limitations, fresh(model).owner) == ("Mine", "Theirs", cast.teammate)


def test_only_a_field_that_both_changed_is_put_to_the_second_person(cast, model, version, browse):
    client, address = browse(cast.owner), version.url("registry:edit")
    mine = form_on(client.get(address), purpose="Mine")
    inventory.change_model(cast.teammate, model, {"purpose": "Theirs", "limitations": "Students"})
    asked = client.post(address, mine)
    assert [(each.label, each.saved) for each in asked.context["differences"]] == [("Purpose", "Theirs")]
    inventory.change_model(cast.teammate, model, {"vendor": "Later still"})
    client.post(address, form_on(asked))
    assert (fresh(model).purpose, fresh(model).limitations, fresh(model).vendor) == ("Mine", "Students", "Later still")


def test_an_edit_does_not_bring_back_someone_who_was_deactivated_meanwhile(cast, browse):
    client, address = browse(cast.admin), reverse("admin:tenure_core_user_change", args=[cast.viewer.pk])
    mine = form_on(client.get(address), name="Renamed")
    services.administer(cast.admin, cast.viewer, {"is_active": False})
    client.post(address, mine)
    assert (fresh(cast.viewer).name, fresh(cast.viewer).is_active) == ("Renamed", False)


def test_custom_fields_are_merged_one_by_one(cast, model, version, browse):
    desk, _ = (policies.add_custom_field(cast.admin, name) for name in ("Desk", "Region"))
    client, address = browse(cast.owner), version.url("registry:edit-custom")
    mine = form_on(client.get(address)) | {f"custom_{desk.pk}": "Retail"}
    inventory.change_model(cast.teammate, model, {"custom": {"Region": "North"}})
    client.post(address, mine)
    assert fresh(model).custom == {"Desk": "Retail", "Region": "North"}


def test_a_checklist_is_merged_question_by_question(cast, browse):
    key = checklists.copy_checklist(cast.admin, "vendor", "Ours").key
    client, address = browse(cast.admin), reverse("audits:checklist-edit", args=[key])
    page = client.get(address)
    theirs, mine = form_on(page), form_on(page)
    ids = [row["id"].value() for row in page.context["form"].rows]
    added = {"n-phase": theirs["q0-phase"], "n-task": "New", "n-from_tier": "low", "n-question": "Added?"}
    rows = [row for row in theirs["row"] if row != "q2"]
    client.post(address, theirs | added | {"q0-question": "Theirs?", "row": [rows[0], "n", *rows[1:]]})
    client.post(address, mine | {"q1-question": "Mine?", "row": [row for row in mine["row"] if row != "q3"]})
    questions = catalogue()[key].checklist.questions
    assert [each.question for each in questions.values()][:3] == ["Theirs?", "Added?", "Mine?"]
    assert set(ids) - set(questions) == set(ids[2:4])


def test_no_form_takes_an_untouched_field_for_a_change(cast, model):
    furnish(cast, model)
    raise_finding(cast, model.leading)
    client, edits = Client(), []
    for name, pattern in all_routes():
        if name.startswith("api:") or not {"get", "post"} <= TABLE.get(name, {}).keys():
            continue
        roles = TABLE[name]["post"]
        client.force_login(cast.admin if "A" in roles or "*" in roles else cast.validator)
        page = client.get(address_of(name, pattern))
        if page.status_code == 200 and 'name="shown"' in page.text:
            form = page.context["form"]
            form.data, form.is_bound = QueryDict(urlencode(form_on(page), doseq=True)), True
            assert merging.sent(form) == merging.saved(form), name
            edits.append(name)
    assert len(edits) > 15, edits
