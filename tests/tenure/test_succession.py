import numpy as np
import pandas as pd
import pytest

from tenure.errors import Refused
from tenure.succession import guess_after, schema_after
from tenure.tables import preview, propose_schema, settle_schema

RNG = np.random.default_rng(0)
RISK = RNG.random(600).round(3)
ROWS = pd.DataFrame({"x": RNG.normal(size=600), "p": RISK, "y": (RNG.random(600) < RISK).astype(int)})
ROLES = {"target": "y", "prediction": "p"}
CLASSES = np.array(["a", "b", "c"])[np.arange(600) % 3]
SHAPES = {
    "grades": (ROWS.assign(y=np.arange(600) % 4), {"positive": [2, 3]}),
    "bands": (ROWS.assign(p=np.where(RISK > 0.5, "two", "one")), {"band_order": ["one", "two"]}),
    "percentages": (ROWS.assign(p=100 * RISK), {"scale": "percentage", "favourable": "below"}),
    "survival": (ROWS.assign(t=1 + 9 * RISK), {"duration": "t", "horizon": 5, "duration_unit": "years"}),
    "classes": (
        ROWS.assign(y=CLASSES, p=CLASSES, u=0.5, v=0.3, w=0.2),
        {"class_probability": {"u": "c", "v": "a", "w": "b"}},
    ),
    "dates": (
        ROWS.assign(at="01/09/2018", who=np.arange(600) // 3),
        {"time": "at", "day_first": True, "subject": "who"},
    ),
    "commas": (ROWS.assign(x="1,234"), {"decimal": ","}),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_setting_is_taken_over(shape, tmp_path):
    rows, said = SHAPES[shape]
    rows.to_csv(path := tmp_path / "rows.csv", index=False)
    before = propose_schema(path, **ROLES, **said)
    assert schema_after(before, path) == before
    assert schema_after(before, path, **ROLES) == before
    assert settle_schema(path, guess_after(before, preview(path), path)) == before


def test_a_setting_does_not_outlast_the_column_that_it_describes():
    before = propose_schema(ROWS.assign(p=900 - 500 * RISK), **ROLES, higher_is_safer=True, favourable="above")
    after = schema_after(before, ROWS.assign(pd=RISK), prediction="pd")
    assert (after.higher_is_safer, after.favourable, after.column("p").role) == (None, None, "aside")
    renamed = ROWS.rename(columns={"p": "prediction"})
    assert guess_after(before, preview(renamed), renamed).named("prediction") == "prediction"

    banded = propose_schema(ROWS.assign(x=np.where(ROWS.x > 0, "high", "low")), **ROLES)
    assert schema_after(banded, ROWS).column("x").kind == "number"
    assert schema_after(banded, ROWS.assign(y=np.where(ROWS.y, "yes", "no"))).positive == "yes"


def test_a_reading_that_the_new_reference_contradicts_must_be_stated():
    before = propose_schema(ROWS.assign(p=900 - 500 * RISK), **ROLES, higher_is_safer=True, favourable="above")
    with pytest.raises(Refused, match=r"shows the opposite.*taken over"):
        schema_after(before, ROWS)
    assert schema_after(before, ROWS, higher_is_safer=False).favourable is None

    before = propose_schema(ROWS.assign(p=100 * RISK), **ROLES, scale="percentage")
    with pytest.raises(Refused, match="never exceeds 1"):
        schema_after(before, ROWS)
    assert schema_after(before, ROWS, scale="").scale is None
