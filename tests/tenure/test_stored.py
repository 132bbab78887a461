"""What each release stored still opens whole. `scripts/store-shapes` keeps a release's samples."""

import gzip
import json
from functools import cache
from pathlib import Path

import pytest
from pydantic import Field, create_model

from tenure import Guard, Refused
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure.diagnostics.stored_report import StoredReport
from tenure.diagnostics.supplied import SuppliedReport
from tenure.methods import Discontinued, Method
from tenure.results import Metric, Result
from tenure.stored import Stored
from tenure.upgrades import Added, Converted, Renamed
from tests.support.shapes import SHAPES, declared, samples, unannounced_changes

FOLDER = Path(__file__).parent / "stored"
RELEASES = sorted(path.name.removesuffix(".json.gz") for path in FOLDER.iterdir())
ADVICE = "Add a step to the `upgrades` of the class that changed: see tenure/stored.py."


@cache
def stored_by(release):
    return json.loads(gzip.decompress((FOLDER / f"{release}.json.gz").read_bytes()))


def filled_by_default(value):
    """The fields that neither the stored JSON nor an upgrade gave."""
    if isinstance(value, Stored):
        saved = {name for name, field in type(value).model_fields.items() if not field.exclude}
        yield from (f"{type(value).__name__}.{name}" for name in saved - value.model_fields_set)
        value = dict(value)
    if isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from filled_by_default(part)


@pytest.mark.parametrize(("release", "name"), [(each, name) for each in RELEASES for name in stored_by(each)])
def test_what_a_release_stored_opens_with_nothing_dropped_or_made_up(release, name):
    kept = stored_by(release)[name]
    if name not in SHAPES:
        assert name.startswith(("check ", "diagnostic "))
        assert [Discontinued.from_stored(each).model_dump().keys() for each in kept["samples"]]
        return
    shape = SHAPES[name]
    assert list(unannounced_changes(kept["declared"], declared(shape), name)) == [], ADVICE
    for sample in kept["samples"]:
        opened = shape.from_stored(json.dumps(sample))
        assert sorted(set(filled_by_default(opened))) == [], ADVICE
        assert shape.from_stored(opened.to_stored()) == opened == shape.from_stored(sample)
        if kept["declared"] == declared(shape):
            assert opened.to_stored() == sample


@pytest.mark.slow
def test_the_next_release_will_keep_a_sample_of_every_shape():
    made = samples()
    for name, shape in SHAPES.items():
        assert made[name] and [shape.from_stored(each).to_stored() for each in made[name]] == made[name]


def test_a_guard_that_the_first_release_saved_still_answers():
    guard = Guard.from_json(json.dumps(stored_by("0.1.0")["guard"]["samples"][0]))
    case = {"x": 0, "z": 50, "site": "a", "p": 0.27}
    assert guard.assess_one(case)["use"]
    assert "the pulse" in guard.assess_one(case | {"z": 34})["reason"]


class Later(Method):
    """The typed-in metric, as a later release might have it."""

    upgrades = (Renamed("least", "floor"), Added("patience", 1))

    metric: str
    floor: float | None = Field(None, title="Floor")
    most: float | None = None
    every_days: int = 31
    patience: int = 3
    marks: list[float] = Field([], title="Marks", exclude=True)


def test_a_renamed_parameter_keeps_its_value_and_a_new_one_keeps_the_old_behaviour():
    [old] = stored_by("0.1.0")["check typed_metric"]["samples"]
    later = Later.from_stored(old)
    assert (later.floor, later.patience) == (0.7, 1)
    assert ("Floor", "0.7") in Later.labelled(Later.upgraded(old))
    assert Later.from_stored(Later(metric="AUC").to_stored()).patience == 3


def test_a_change_with_no_step_is_caught():
    def changes(**fields):
        return list(unannounced_changes(declared(Result), declared(create_model("R", __base__=Result, **fields)), "r"))

    class Keyed(Metric):
        key: str = ""

    assert changes() == []
    assert changes(novel=(int, 0)) == ["r.novel"]
    assert changes(leading=(int, 0)) == ["r.leading.type"]
    assert changes(metrics=(dict[str, Keyed], {})) == ["r.metrics.additionalProperties.key"]
    assert list(filled_by_default(Keyed.from_stored(Metric(label="AUC", value=1).to_stored()))) == ["Keyed.key"]
    Keyed.upgrades = (*Metric.upgrades, Added("key", ""))
    assert changes(metrics=(dict[str, Keyed], {})) == []


def test_what_the_first_release_did_not_run_is_found_by_key_after_a_rewording(monkeypatch):
    monkeypatch.setattr(DIAGNOSTICS["stress"], "title", "Robustness")
    [old] = stored_by("0.1.0")["report"]["samples"]
    report = StoredReport.from_stored(old | {"not_run": {"Stress tests": "No model.", "A house rule": "No data."}})
    assert report.skipped == {"stress": "No model.", "A house rule": "No data."}
    assert report.not_run == {"Robustness": "No model.", "A house rule": "No data."}
    assert StoredReport.from_stored(old).skipped.keys() <= DIAGNOSTICS.keys()


def test_the_first_releases_tables_of_subgroups_get_their_keys():
    [old] = stored_by("0.1.0")["report"]["samples"]
    [subgroups] = [each for each in StoredReport.from_stored(old).results if each.check == "subgroups"]
    assert {"subgroups:site", "decisions:site"} <= {table.key for table in subgroups.tables}


def test_a_part_is_upgraded_wherever_it_lies_and_only_once(monkeypatch):
    shout = Converted(lambda metric: metric | {"label": f"{metric['label']}!"})
    monkeypatch.setattr(Metric, "upgrades", (*Metric.upgrades, shout))
    [old] = stored_by("0.1.0")["report"]["samples"]
    report = StoredReport.from_stored(old)
    assert report.results[0].metrics["auc"].label == "AUC!"
    assert StoredReport.from_stored(report.to_stored_json()) == report
    assert Metric(label="Brier score", value=0.1).label == "Brier score"


@pytest.mark.parametrize(("name", "read"), [("guard", Guard.from_json), ("supplied report", SuppliedReport.read)])
def test_what_a_newer_release_wrote_is_refused_in_plain_words(monkeypatch, name, read):
    shape = SHAPES[name]
    opened = shape.from_stored(stored_by("0.1.0")[name]["samples"][0])
    with monkeypatch.context() as newer:
        newer.setattr(Metric, "upgrades", (*Metric.upgrades, Converted(dict)))
        content = opened.to_stored_json()
    with pytest.raises(Refused, match=r"^This was stored by a newer release"):
        read(content)


@pytest.mark.parametrize("version", [0, "2", None, True, 1.5])
def test_a_version_that_is_no_version_is_refused(version):
    with pytest.raises(Refused, match="whole number"):
        Metric.from_stored({"_version": version, "label": "AUC", "value": 1})


def test_a_list_of_numbers_is_labelled():
    assert Later.labelled({"marks": [0.25, 1.0], "most": None}) == [("Marks", "0.25; 1")]
