"""Pages and routes that take a file: a reference of many columns with its batch, and spreadsheets of records."""

from typing import Any

from django.urls import reverse

from benchmarks.features import inputs
from benchmarks.features.meter import Meter, Wait
from benchmarks.features.world import World
from monitoring.models import Run
from registry.inventory.services import register_model
from registry.models import PredictiveModel
from tests.support.portfolio import as_shown

WIDE_ROWS = 2_000


def time_columns(world: World, meter: Meter) -> None:
    browser = world.browser(world.cast.owner)
    columns = inputs.SCALES[meter.size].columns
    reference = inputs.claims(WIDE_ROWS, "2025-01", columns).rename(columns={"fraud": "outcome"})
    batch = inputs.claims(WIDE_ROWS, "2025-02", columns).rename(columns={"fraud": "outcome"})

    def sent(address: str, rows: Any, label: str, **fields: str) -> Any:
        with inputs.saved(rows, world.folder / "claims.csv").open("rb") as file, meter.timed(label, Wait.STEP):
            return browser.post(address, fields | {"file": file})

    address = sent(reverse("monitoring:register"), reference, "Page: upload a wide reference")["Location"]
    with meter.timed("Page: its columns, first view", Wait.STEP):
        browser.get(address)
    with meter.timed("Page: its columns, a later view", Wait.LOOK):
        page = browser.get(address)
    answers = {"name": f"Wide {meter.size}", "origin": "vendor", "outcome_days": 0, "influence": "none"}
    with meter.timed("Page: save its columns", Wait.STEP):
        assert browser.post(address, as_shown(page.context_data["form"]) | answers).status_code == 302
    version = PredictiveModel.objects.get(name=answers["name"]).leading
    with meter.timed("Job: diagnose a wide reference", Wait.JOB):
        world.work()
    assert sent(version.url("monitoring:upload"), batch, "Page: upload a wide batch", kind="batch").status_code == 302
    with meter.timed("Job: check a wide batch", Wait.JOB):
        world.work()
    run = Run.objects.filter(of_check__version=version, of_check__kind="drift").latest("pk")
    for label, address in {
        "its result": run.get_absolute_url(),
        "its check": run.of_check.get_absolute_url(),
        "its data": version.url("monitoring:data"),
        "its diagnostics": version.url("diagnostics:tab"),
        "its version": version.get_absolute_url(),
    }.items():
        for _ in range(2):
            with meter.timed(f"Page: a wide model, {label}", Wait.LOOK):
                assert browser.get(address, follow=True).status_code == 200


def time_sheets(world: World, meter: Meter) -> None:
    browser = world.browser(world.cast.admin)
    scale = inputs.SCALES[meter.size]
    models = inputs.saved(inputs.inventory(scale.models, f"Imported {meter.size}"), world.folder / "models.csv")
    rows = inputs.saved(inputs.failure_modes(scale.failure_modes), world.folder / "fmea.csv")
    version = register_model(world.cast.owner, {"name": f"Sheet {meter.size}"}).leading

    with models.open("rb") as file, meter.timed("Page: preview an import of models", Wait.STEP):
        assert browser.post(reverse("registry:import"), {"file": file}, follow=True).status_code == 200
    for label, route, path, fields in [
        ("models", "inventory", models, {}),
        ("an FMEA", "worksheets", rows, {"version": f"{version.model.key}/1"}),
    ]:
        with path.open("rb") as file, meter.timed(f"API: import {label}", Wait.STEP):
            answer = browser.post(f"/api/v1/{route}/import/", fields | {"file": file})
        assert answer.status_code < 300, answer.json()
    keys = PredictiveModel.objects.filter(name__startswith=f"Imported {meter.size}").values_list("key", flat=True)
    change = {"models": list(keys), "owner": "teammate", "reason": "A new desk."}
    with meter.timed("API: reassign those models", Wait.STEP):
        assert browser.post("/api/v1/inventory/reassign/", change, format="json").status_code == 200
    with meter.timed("Job: follow up those changes", Wait.JOB):
        world.work()
