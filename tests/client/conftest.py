from time import monotonic
from types import SimpleNamespace

import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from tenure import Client
from tenure_core.services import issue_token
from tests.support.cast import work
from tests.support.portfolio import loans
from tests.support.served import served


@pytest.fixture
def server(cast, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr("tenure.transport.connection.FIRST_PAUSE", 0.01)
    with served() as application:
        yield application


@pytest.fixture
def client_of(server):
    return lambda person, **terms: Client(server.url, issue_token(person, person, **terms))


@pytest.fixture
def owner(cast, client_of):
    return client_of(cast.owner)


@pytest.fixture
def pipeline():
    rows = loans("2024-11", 3000)
    encoding = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["region"]), remainder="passthrough")
    unfitted = make_pipeline(encoding, LogisticRegression(C=0.5, random_state=7))
    return unfitted.fit(rows[["income", "region"]], rows["defaulted"])


@pytest.fixture
def run_jobs_while_waiting(monkeypatch):
    """There is no worker here, so the client's pauses do its work."""
    monkeypatch.setattr("tenure.client.version.time", SimpleNamespace(monotonic=monotonic, sleep=lambda _: work()))
