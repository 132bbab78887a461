import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from registry.findings import services as findings
from tenure_core import services
from tenure_core.models import AccessEvent, Entry
from tests.support.accounts import add_regulator, log_in, logged
from tests.support.governance import raise_finding

LOG = "/tenure_core/accessevent/"


def test_sign_ins_are_recorded_with_their_address_and_shown_to_administrators(cast, client, browse, api):
    log_in(client, "owner", "a guess", "192.0.2.1")
    log_in(client, "owner", address="192.0.2.2")
    client.post(reverse("admin:logout"), REMOTE_ADDR="192.0.2.3")

    listed = api(cast.admin).get("/api/v1/access-log/?user=owner").json()["results"]
    assert [(each["kind"], each["address"]) for each in listed] == [
        ("sign_out", "192.0.2.3"),
        ("sign_in", "192.0.2.2"),
        ("refusal", "192.0.2.1"),
    ]
    page = browse(cast.admin).get(LOG, {"user__id__exact": cast.owner.pk, "kind__exact": "refusal"}).text
    assert "Wrong password" in page and "192.0.2.2" not in page


def test_exports_are_recorded_from_pages_and_api_but_pages_and_refusals_are_not(cast, model, browse, api):
    browse(cast.viewer).get("/registry/predictivemodel/?q=loan")
    browse(cast.viewer).get(LOG, {"export": "csv"})
    assert logged("export") == []

    browse(cast.viewer).get("/registry/predictivemodel/?q=loan&export=xlsx")
    api(cast.owner, name="Nightly").get("/api/v1/inventory/export/")
    [(first, what), (second, _)] = logged("export")
    assert (first, second) == ("viewer", "owner, by the token “Nightly”")
    assert what.startswith("models-") and what.endswith(".xlsx from /registry/predictivemodel/?q=loan&export=xlsx")


def test_what_a_regulator_reads_is_recorded_and_what_others_read_is_not(cast, version, browse, api):
    regulator, page, route = add_regulator(cast, "loan-default"), version.get_absolute_url(), "/api/v1/models/"
    for person in (regulator, regulator, cast.viewer):
        browse(person).get(page)
        browse(person).get(LOG)
    api(regulator).get(route)
    assert [detail for _, detail in logged("reading")] == [page, route]


def test_a_change_of_role_is_in_the_log_and_in_the_ledger(cast, browse):
    grant = cast.viewer.grants.get()
    change = {"user": cast.viewer.pk, "role": "approver", "team": cast.team.pk, "is_active": "on"}
    browse(cast.admin).post(f"/tenure_core/grant/{grant.pk}/change/", change, REMOTE_ADDR="192.0.2.1")

    event = AccessEvent.objects.first()
    assert (event.who, event.address) == ("admin", "192.0.2.1")
    assert event.detail == "Was: Viewer, viewer in Modelling. Now: Viewer, approver in Modelling."
    assert Entry.objects.first().content["state"]["role"] == "approver"


def test_a_change_that_is_refused_leaves_no_line(cast):
    before = AccessEvent.objects.count()
    with pytest.raises(ValidationError):
        services.administer(cast.admin, cast.admin.grants.get(), {"is_active": False})
    assert AccessEvent.objects.count() == before


@pytest.mark.parametrize("name", ["page.html", "Prüfung; 1.svg", "report.pdf"])
def test_evidence_is_only_ever_a_download_and_only_for_those_who_see_the_model(name, cast, version, browse):
    finding = raise_finding(cast, version)
    findings.comment_on_finding(
        cast.owner, finding, "Seen", SimpleUploadedFile(name, b"<script>x</script>", "text/html")
    )
    address = reverse("registry:finding-evidence", args=[finding.notes.get().pk])

    assert browse(cast.outsider).get(address).status_code == 404
    response = browse(cast.viewer).get(address)
    assert response.getvalue() == b"<script>x</script>"
    assert response["Content-Disposition"].startswith("attachment") and response["X-Content-Type-Options"] == "nosniff"
    assert response["Content-Type"] in ("application/octet-stream", "application/pdf")
    assert logged("export") == [("viewer", f"{name} from {address}")]
