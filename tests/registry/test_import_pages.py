import csv
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from registry.models import PredictiveModel
from tests.support.installation import Installation
from tests.support.sheets import rows_of


@pytest.fixture
def federal(shared):
    return next((shared / "data" / "inventory").glob("*.csv"))


def assert_intact(source, models):
    """Each model is its name, purpose and custom fields."""
    with source.open(encoding="cp1252", newline="") as file:
        headers, *rows = csv.reader(file)
    interpreted = [at for at, text in enumerate(headers) if text.startswith(("Stage of", "Date Impl", "Was the AI"))]
    assert len(models) == len(rows) == 107
    for row, (name, purpose, custom) in zip(rows, models, strict=True):
        cells = [cell.replace("\r\n", "\n").strip() for at, cell in enumerate(row) if at not in interpreted]
        assert (name, purpose) == (cells[0], cells[7])
        assert sorted(filter(None, [name, purpose, *custom.values()])) == sorted(filter(None, cells))


def choose(client, content, name="models.csv"):
    return client.post(reverse("registry:import"), {"file": SimpleUploadedFile(name, content)})


def test_the_federal_inventory_imports_by_page_with_its_text_intact(cast, browse, federal):
    client = browse(cast.admin)
    address = choose(client, federal.read_bytes()).url
    preview = client.get(address).context["preview"]
    assert not PredictiveModel.objects.exists()
    assert "107 models added" in client.post(address, {"import": preview.digest}, follow=True).text
    assert_intact(federal, PredictiveModel.objects.order_by("pk").values_list("name", "purpose", "custom"))
    assert "already taken in" in client.get(address).text


@pytest.mark.slow
def test_the_federal_inventory_imports_by_command_into_an_empty_home_and_exports(tmp_path, federal):
    site = Installation(tmp_path)
    assert "no Tenure installation" in site.run("export", "models", "--out", "m.csv", expect=2).stderr
    assert "107 models added" in site.run("import", "models", federal).stdout
    site.run("export", "models", "--out", "m.xlsx")
    assert "0 models added, 0 changed and 107 unchanged" in site.run("import", "models", "m.xlsx").stdout
    link, models = site.python(
        "import json; from registry.models import PredictiveModel as M; from tenure_core.services import setup_link\n"
        "rows = M.objects.order_by('pk').values_list('name', 'purpose', 'custom')\n"
        "print(setup_link()); print(json.dumps(list(rows)))"
    ).splitlines()
    assert "/setup/" in link
    assert_intact(federal, json.loads(models))


def test_a_changed_mapping_is_previewed_before_it_is_imported(cast, browse):
    client = browse(cast.admin)
    address = choose(client, b"Thing,Band\n<script>x,1\n").url
    assert "Say which column holds" in client.get(address).text
    mapping = {"column:0": "name", "column:1": "tier"}
    assert "means: high, medium, low" in client.post(address, mapping).text
    seen = client.post(address, mapping | {"value:tier:1": "low"})
    assert "<script>x" not in seen.text
    changed = client.post(address, mapping | {"value:tier:1": "high", "import": seen.context["preview"].digest})
    assert "the preview has changed" in changed.text and not PredictiveModel.objects.exists()
    client.post(address, mapping | {"value:tier:1": "high", "import": changed.context["preview"].digest})
    assert PredictiveModel.objects.get().tier == "high"


def test_two_columns_cannot_fill_one_field(cast, browse):
    client = browse(cast.admin)
    address = choose(client, b"A,B\nOne,Two\n").url
    assert "cannot fill the same field" in client.post(address, {"column:0": "name", "column:1": "name"}).text


def test_a_held_file_is_for_its_sender_alone(cast, browse):
    address = choose(browse(cast.owner), b"name\nA\n").url
    assert browse(cast.teammate).get(address).status_code == 404
    assert browse(cast.viewer).get(address).status_code == 403


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("m.pdf", b"x", "neither CSV nor Excel"), ("m.csv", b"name\n" + b"A\n" * 10_001, "one import takes 10,000")],
    ids=["kind", "length"],
)
def test_an_unfit_file_is_refused_at_once(cast, browse, name, content, cause):
    assert cause in choose(browse(cast.owner), content, name).text


def test_the_api_previews_reports_rows_and_imports(cast, api):
    def send(**fields):
        file = SimpleUploadedFile("m.csv", b"Thing,tier\nA,1\n")
        return api(cast.admin).post(
            "/api/v1/inventory/import/", {"file": file, "map": "name=Thing", **fields}, "multipart"
        )

    refused = send()
    assert refused.status_code == 400
    assert (refused.json()["rows"][0]["place"], len(refused.json()["rows"][0]["problems"])) == ("line 2", 1)
    assert send(value="tier:1=low", dry_run=True).json()["counts"]["add"] == 1
    assert not PredictiveModel.objects.exists()
    assert send(value="tier:1=low").json()["rows"][0]["key"] == "a"
    assert rows_of(api(cast.viewer).get("/api/v1/inventory/export/").content)[0]["tier"] == "low"


def test_a_workbook_with_odd_zip_times_is_imported(cast, browse, shared):
    client = browse(cast.admin)
    address = choose(client, (shared / "data/awkward/inventory_zip_times.xlsx").read_bytes(), "models.xlsx").url
    preview = client.get(address).context["preview"]
    client.post(address, {"import": preview.digest})
    assert PredictiveModel.objects.count() == len(preview.sheet.rows) > 0


def test_sixty_two_faulty_rows_are_three_problems(cast, api, shared):
    with (shared / "data/awkward/inventory_stages.csv").open("rb") as file:
        answer = api(cast.admin).post("/api/v1/inventory/import/", {"file": file}, "multipart").json()
    assert [text.partition(" (")[0] for text in answer["problems"]] == ["In 60 rows", "In 1 row", "In 1 row"]
    assert "--value stage:Pilot=" in answer["problems"][1]
