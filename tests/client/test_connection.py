import hashlib
import tracemalloc

import pytest

from monitoring.models import Dataset
from registry.models import Finding, PredictiveModel
from tenure import Client, Refused
from tenure.client import Unreachable
from tenure.transport.forms import Form
from tests.support.governance import raise_finding
from tests.support.portfolio import loans, start_monitoring
from tests.support.served import serving
from tests.support.servers import HOST, spare_port


def test_an_upload_whose_answers_are_lost_is_stored_once(version, owner, server):
    start_monitoring(version)
    ours = owner.version("loan-default")
    server.faults = ["cut", "502 Bad Gateway", "503 Service Unavailable"]
    assert ours.send(loans("2025-01"))["rows"] == 400
    assert (server.requests.count("POST /api/v1/datasets/"), Dataset.objects.filter(kind="batch").count()) == (4, 1)


def test_a_repeatable_post_makes_one_record(owner, server):
    server.faults = ["cut", "504 Gateway Timeout"]
    assert owner.post("models", repeatable=True, name="Churn")["key"] == "churn"
    assert (len(server.requests), PredictiveModel.objects.count()) == (3, 1)


def test_any_other_post_is_not_sent_again_once_it_may_have_arrived(owner, server):
    server.faults = ["cut"]
    with pytest.raises(Unreachable, match="may have carried out the request"):
        owner.post("models", name="Churn")
    assert len(server.requests) == 1


def test_a_post_that_found_nobody_listening_is_sent_again(cast, owner, server, monkeypatch):
    port = spare_port()
    late, starting = Client(f"http://{HOST}:{port}", owner.connection.token), serving(server, port)
    monkeypatch.setattr("tenure.transport.connection.time.sleep", lambda seconds: starting.__enter__())
    try:
        assert late.post("models", name="Churn")["key"] == "churn"
    finally:
        starting.__exit__(None, None, None)


def test_patience_ends_and_a_server_error_is_not_tried_again(owner, server):
    owner.connection.patience, server.faults = 0.05, ["503 Service Unavailable"] * 50
    with pytest.raises(Unreachable, match="503"):
        owner.get("models")
    assert 2 <= len(server.requests) <= 5
    server.requests, server.faults = [], ["500 Internal Server Error"]
    with pytest.raises(Unreachable, match="log has the cause"):
        owner.get("models")
    assert len(server.requests) == 1


def test_a_list_is_read_to_its_last_page(cast, version, owner, monkeypatch):
    for number in range(5):
        raise_finding(cast, version, title=f"Gap {number}")
    monkeypatch.setattr("tenure.transport.connection.PAGE_SIZE", 2)
    assert [each["id"] for each in owner.each("findings", status="open")] == [each.pk for each in Finding.objects.all()]


def test_a_download_appears_whole_or_not_at_all(version, owner, server, tmp_path):
    start_monitoring(version)
    dataset, folder = Dataset.objects.get(), tmp_path / "downloads"
    folder.mkdir()
    with pytest.raises(Refused):
        owner.download("datasets/999999/file", folder)
    assert list(folder.iterdir()) == []
    server.faults = ["cut"]
    path = owner.download(f"datasets/{dataset.pk}/file", folder)
    assert list(folder.iterdir()) == [folder / "reference.csv"]
    assert hashlib.sha256(path.read_bytes()).hexdigest() == dataset.original


def test_a_large_file_shows_progress_and_is_never_held_in_memory(tmp_path, capsys):
    small, large = tmp_path / "small.csv", tmp_path / "large.csv"
    small.write_bytes(b"a\n1\n")
    large.write_bytes(bytes(40 * 2**20))
    list(Form({}, small))
    assert capsys.readouterr().err == ""
    form = Form({"kind": "batch"}, large)
    tracemalloc.start()
    sent = sum(map(len, form))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sent == len(form) and peak < 8 * 2**20
    assert "large.csv: 100%" in capsys.readouterr().err


def test_a_token_goes_neither_over_plain_http_nor_after_a_redirect(monkeypatch):
    monkeypatch.setenv("NO_PROXY", HOST)
    monkeypatch.delenv("TENURE_ALLOW_HTTP", raising=False)
    with pytest.raises(Refused, match="unencrypted"):
        Client("http://tenure.example.org", "secret")
    asked = []

    def redirecting(environ, start_response):
        asked.append(environ["PATH_INFO"])
        start_response("302 Found", [("Location", "/login")])
        return []

    with serving(redirecting) as url, pytest.raises(Unreachable, match="redirects to /login"):
        Client(url, "secret").get("models")
    assert asked == ["/api/v1/models/"]
    assert "secret" not in repr(Client(url, "secret"))
