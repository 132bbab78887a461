"""Every shape of JSON that the library stores: how it is declared, and samples of it."""

from datetime import date

import numpy as np
import pandas as pd
from pydantic.json_schema import GenerateJsonSchema
from sklearn.linear_model import LogisticRegression

from tenure import Baseline, Guard
from tenure.checks.catalogue import CHECKS
from tenure.checks.typed_metric import TypedMetric
from tenure.checks.withheld import InForce, Withheld
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure.diagnostics.stored_report import StoredReport, by_key
from tenure.diagnostics.suite import diagnose
from tenure.diagnostics.supplied import SuppliedReport
from tenure.drills.batches import Supply
from tenure.drills.drill import Driller
from tenure.drills.faults import Shift
from tenure.drills.report import DrillReport
from tenure.drills.series import Exercise
from tenure.guard.spec import Spec
from tenure.guard.trade import Trades, recorded_trades
from tenure.results import Result
from tenure.schema import Schema
from tenure.tables import read_table

ROLES = {"target": "y", "prediction": "p", "time": "at", "id": "id", "group": ["site"]}
SHAPES = {
    "result": Result,
    "report": StoredReport,
    "supplied report": SuppliedReport,
    "drill": DrillReport,
    "columns": Schema,
    "guard": Spec,
    "trades": Trades,
    **{f"check {kind.key}": kind for kind in (*CHECKS.values(), TypedMetric)},
    **{f"diagnostic {key}": kind for key, kind in DIAGNOSTICS.items()},
}
WORDS_AND_DEFAULTS = {"title", "description", "default", "discriminator", "$defs"}


class WithVersions(GenerateJsonSchema):
    def model_schema(self, schema):
        return super().model_schema(schema) | {"version": 1 + len(schema["cls"].upgrades)}


def declared(shape):
    """Its JSON Schema with each part in place and no class named, so that only what is stored counts."""
    whole = shape.model_json_schema(schema_generator=WithVersions)

    def bare(node):
        if isinstance(node, list):
            return [bare(each) for each in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            return bare(whole["$defs"][node["$ref"].rpartition("/")[2]])
        kept = {key: bare(part) for key, part in node.items() if key not in {*WORDS_AND_DEFAULTS, "properties"}}
        if "properties" in node:
            kept.pop("additionalProperties", None)
            kept["properties"] = {name: bare(part) for name, part in node["properties"].items()}
        return kept

    return bare(whole)


def unannounced_changes(then, now, place):
    """Where two declarations differ, although the part that holds the difference has the same version."""
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for pair in zip(then, now, strict=True):
            yield from unannounced_changes(*pair, place)
    elif not (isinstance(then, dict) and isinstance(now, dict)):
        if then != now:
            yield place
    elif isinstance(then.get("version"), int) and now.get("version", 0) > then["version"]:
        # Its own steps are tried on the samples. The parts inside it still answer for themselves.
        for name in then["properties"].keys() & now["properties"].keys():
            parts = zip(_parts(then["properties"][name]), _parts(now["properties"][name]), strict=False)
            for pair in parts:
                yield from unannounced_changes(*pair, f"{place}.{name}")
    else:
        for key in sorted(then.keys() | now.keys()):
            inner = place if key == "properties" else f"{place}.{key}"
            yield from unannounced_changes(then.get(key), now.get(key), inner)


def _parts(node):
    if isinstance(node, dict) and "version" in node:
        yield node
    elif isinstance(node, dict | list):
        for each in node.values() if isinstance(node, dict) else node:
            yield from _parts(each)


def _cases(start, rows, shift=0.0):
    random = np.random.default_rng(rows)
    x = random.normal(shift, size=rows)
    risk = 1 / (1 + np.exp(1 - 1.5 * x))
    return pd.DataFrame(
        {
            "id": [f"{start}-{number}" for number in range(rows)],
            "at": pd.Timestamp(start) + pd.to_timedelta(np.linspace(0, 83, rows), unit="D").round("s"),
            "x": x,
            "z": 50 + 8 * x + 4 * random.normal(size=rows),
            "site": random.choice(list("abc"), rows),
            "p": risk,
            "y": (random.random(rows) < risk).astype(int),
        }
    )


def samples():
    """By the keys of `SHAPES`, from really running each method."""
    reference, later = _cases("2024-01-01", 1200), _cases("2024-04-01", 1500, shift=1)
    baseline, guards = Baseline.fit(reference, **ROLES), _guards(reference)
    typed = TypedMetric(metric="AUC", least=0.7)
    checks = [kind() for kind in CHECKS.values() if kind is not Withheld]
    checks.append(Withheld().under(InForce(guards[0], "", [])))
    results = [baseline.check(later, checks=checks).results, [typed.judge(0.6, date(2024, 5, 1))]]
    model = LogisticRegression().fit(reference[["x", "z"]], reference.y)
    report = diagnose(later[:400], model=model, threshold=0.3, training=reference[:400], **ROLES)
    made = {
        "result": [each for some in results for each in some],
        "report": [StoredReport(results=report.results, notes=report.notes, skipped=by_key(report.not_run))],
        "supplied report": [SuppliedReport.of(report, "A logistic regression")],
        "drill": [_drill(baseline)],
        "columns": [baseline.schema],
        "guard": [guard.spec for guard in guards],
        "trades": [recorded_trades(guards[1].spec)],
        **{f"check {each.key}": [each] for each in (*checks, typed)},
        **{f"diagnostic {key}": [kind()] for key, kind in DIAGNOSTICS.items()},
    }
    return {name: [each.to_stored() for each in some] for name, some in made.items()}


def _guards(cases):
    plain = cases[["x", "z", "site"]]
    events = Guard.fit(plain.assign(p=cases.p, y=cases.y), target="y", prediction="p", threshold=0.3)
    amounts = plain.assign(first=8 * cases.x, second=7 * cases.x, y=cases.z - 50).drop(columns="z")
    grades = plain.assign(low=0.5 * (1 - cases.p), mid=0.5 * (1 - cases.p), high=cases.p)
    grades["y"] = np.where(cases.y, "high", np.where(cases.index % 2, "low", "mid"))
    return [
        events.adjusted(ranges={"z": (35, None)}).reworded(names={"z": "the pulse"}),
        Guard.fit(amounts, target="y", prediction=["first", "second"]),
        Guard.fit(grades, target="y", class_probability=["low", "mid", "high"]),
    ]


def _drill(baseline):
    production = read_table(_cases("2024-04-01", 3600), baseline.schema)
    every = np.ones(production.rows, bool)
    supply = Supply(baseline.reference, production, every, every, [300] * 12, [7] * 12, every_days=7)
    return Driller(supply).run(Exercise(Shift(2, "x"), [], period="week", trials=20))
