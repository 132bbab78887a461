"""A model's life through the Python client. Each row includes the server's time, and that of the jobs waited for."""

from unittest.mock import patch

from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.features import inputs
from benchmarks.features.meter import Meter, Wait
from benchmarks.features.world import World
from guards.models import GuardRevision
from tenure import Client, Guard
from tests.support.guards import approve

ROLES = inputs.ROLES | {"prediction": "prediction"}
CASES_ASKED = 5_000


def time_client(world: World, meter: Meter) -> None:
    rows = inputs.SCALES[meter.size].rows
    reference, batch = (inputs.claims(rows, month).drop(columns="score") for month in ("2025-01", "2025-02"))
    features = ["line", "amount", "days_to_report", "signal_0", "signal_1", "signal_2"]
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    encoding = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["line"]), remainder=numbers)
    model = make_pipeline(encoding, LogisticRegression()).fit(reference[features], reference.fraud)
    scored = reference[[*features, "fraud"]].assign(prediction=model.predict_proba(reference[features])[:, 1])

    # The workers do their part where the client would wait for them.
    with Client(world.address, world.token, progress=False) as client, patch("time.sleep", lambda _: world.work()):
        with meter.timed("Client: register", Wait.STEP):
            version = client.register(f"Fraud {meter.size}", reference, model=model, outcome_days=0, **ROLES)
        with meter.timed("Job: the first diagnostics, with the model", Wait.JOB):
            world.work()
        with meter.timed("Client: send a batch", Wait.STEP):
            version.send(batch.drop(columns="fraud"))
        with meter.timed("Client: send its outcomes", Wait.STEP):
            version.send_outcomes(batch[["claim", "fraud"]])
        with meter.timed("Client: wait for the checks", Wait.JOB):
            assert version.wait().runs
        with meter.timed("Client: a result's PDF", Wait.STEP):
            version.result_pdf("Calibration", destination=world.folder)
        with meter.timed("Client: a month's PDF", Wait.STEP):
            version.monthly_pdf("2025-02", world.folder)
        with meter.timed("Client: fit a guard", Wait.STEP):
            guard = Guard.fit(scored, target="fraud", prediction="prediction")
        with meter.timed("Client: upload the guard", Wait.STEP):
            version.upload_guard(guard)
        approve(world.cast, GuardRevision.objects.latest("pk"))
        with meter.timed("Client: ask the guard on the server", Wait.STEP):
            assert len(version.assess(scored[:CASES_ASKED]))
        with meter.timed("Client: clearance", Wait.LOOK):
            version.clearance()
        with meter.timed("Client: list every model", Wait.STEP):
            assert list(client.each("models"))
        with meter.timed("Client: a dossier", Wait.JOB):
            version.dossier(world.folder)
