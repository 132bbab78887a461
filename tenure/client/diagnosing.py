"""Giving Tenure the model where it can load it, and otherwise the results of diagnostics run here."""

import tempfile
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from tenure.client.record import architecture, environment
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure.diagnostics.suite import SuiteReport, diagnose
from tenure.diagnostics.supplied import SuppliedReport
from tenure.errors import Refused
from tenure.formats import quoted_list
from tenure.schema import Schema

if TYPE_CHECKING:
    from tenure.client.version import ModelVersion

AS_SET_UP = ("split", "threshold", "bands", "answers", "earlier_uses")


def attach(version: "ModelVersion", model: Any) -> str:
    """Why it cannot be, or "" once the server has a model for this version."""
    plan = version.client.get("diagnostic-setups/plan", version=version.name)
    if plan["can_call_model"]:
        return ""
    if not type(model).__module__.startswith("sklearn."):
        return "Tenure loads only scikit-learn’s own estimators."
    if (ours := metadata.version("scikit-learn")) != plan["scikit_learn"]:
        return f"it was fitted with scikit-learn {ours}, and the server runs {plan['scikit_learn']}."
    import skops.io

    from tenure.models.skops_file import ALLOWED

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"{version.key}-v{version.number}.skops"
        try:
            skops.io.dump(model, path)
            foreign = sorted(set(skops.io.get_untrusted_types(file=path)) - set(ALLOWED))
        except (TypeError, ValueError, AttributeError, RecursionError) as error:
            return f"skops cannot save it ({type(error).__name__})."
        if foreign:
            return f"it holds {quoted_list(foreign)}, which Tenure does not load."
        version.client.upload("diagnostic-setups/model-file", path, repeatable=True, version=version.name)
    return ""


def diagnose_and_upload(
    version: "ModelVersion", model: Any, dataset: int | None, options: Mapping[str, Any]
) -> SuiteReport:
    """It judges the rows as the server holds them, so that the report is about the file that it cites."""
    plan = version.client.get("diagnostic-setups/plan", version=version.name, dataset=dataset)
    if unknown := sorted(plan["parameters"].keys() - DIAGNOSTICS.keys()):
        raise Refused(
            f"The server has diagnostics that this client lacks: {quoted_list(unknown)}. "
            "Upgrade the client, or install the server’s plugins beside it."
        )
    settings: dict[str, Any] = {name: plan[name] for name in AS_SET_UP} | {
        "schema": Schema.model_validate(plan["layout"]),
        "diagnostics": [DIAGNOSTICS[key].model_validate(given) for key, given in plan["parameters"].items()],
    }
    with tempfile.TemporaryDirectory() as folder:
        for split, other in (("training", plan["training"]), ("validation", plan["reference"])):
            if other not in (None, plan["dataset"]) and split not in options:
                settings[split] = _fetched(version, other, Path(folder))
        report = diagnose(_fetched(version, plan["dataset"], Path(folder)), model=model, **settings | dict(options))
    upload_report(version, report, model, plan["dataset"])
    return report


def upload_report(version: "ModelVersion", report: SuiteReport, model: Any, dataset: int | None) -> dict[str, Any]:
    supplied = SuppliedReport.of(report, "" if model is None else architecture(model), environment(model))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "diagnostics.json"
        path.write_bytes(supplied.to_stored_json())
        return version.client.upload("assessments/supply", path, repeatable=True, version=version.name, dataset=dataset)


def _fetched(version: "ModelVersion", dataset: int, scratch: Path) -> pd.DataFrame | Path:
    """Parquet comes back as a DataFrame, whose types show how the model expects its categories."""
    folder = scratch / str(dataset)
    folder.mkdir()
    path = version.client.download(f"datasets/{dataset}/file", folder)
    return pd.read_parquet(path) if path.suffix == ".parquet" else path
