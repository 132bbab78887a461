import numpy as np
import pandas as pd
import pytest

from tenure.errors import Refused
from tenure.models import endpoint as module
from tenure.models.endpoint import Endpoint, load_endpoints
from tenure.models.frames import inputs_of
from tenure.models.served import Served
from tenure.tables import propose_schema, read_table
from tests.support.scorer import scoring_server

DATA = pd.DataFrame(
    {"size": [1.0, 2.5, np.nan], "grade": [1, 2, 2], "branch": ["01", "02", "10"], "y": ["no", "yes", "no"]}
)


@pytest.fixture
def server():
    with scoring_server(lambda rows: {"predictions": [row[1] / 10 for row in rows]}) as server:
        yield server


def scored(server, data=DATA, positive=None, **settings):
    settings = {"url": f"http://127.0.0.1:{server.server_port}/invocations", "token": "made-up"} | settings
    settings = {"numbers": ["grade"], "text": ["branch"]} | settings
    schema = propose_schema(data, target="y", positive=positive, categorical=["grade"])
    model = Served(Endpoint(name="scorer", models=["loans"], **settings), schema)
    return model.predict(inputs_of(read_table(data, schema), model.inputs))


def test_rows_go_in_batches_in_mlflows_form(server):
    assert scored(server, batch_rows=2, params={"mode": "fast"}) == pytest.approx([0.1, 0.2, 0.2])
    split = {"columns": ["size", "grade", "branch"], "data": [[1, 1, "01"], [2.5, 2, "02"]]}
    assert server.seen[0] == ("/invocations", "Bearer made-up", {"dataframe_split": split, "params": {"mode": "fast"}})
    assert server.seen[1][2]["dataframe_split"]["data"] == [[None, 2, "10"]]


def test_an_administrator_can_choose_the_columns_and_send_digits_as_text(server):
    server.answer = lambda rows: [0.5] * 3
    scored(server, inputs=["grade"], text=["grade"])
    assert server.seen[0][2]["dataframe_split"]["data"] == [["1"], ["2"], ["2"]]
    with pytest.raises(Refused, match="levels of grade as numbers or as text"):
        scored(server, numbers=[])


@pytest.mark.parametrize(
    ("each", "settings", "expected"),
    [
        ([0.7, 0.3], {}, 0.3),
        ([0.7, 0.3], {"classes": ["yes", "no"]}, 0.7),
        ([0.3], {}, 0.3),
        ({"yes": 0.3, "no": 0.7}, {}, 0.3),
        ({"risk": 0.3, "band": "low"}, {"output": "risk"}, 0.3),
        ("yes", {}, 1),
        (False, {}, 0),
        (640, {}, 640),
    ],
)
def test_each_form_of_answer_is_read(server, each, settings, expected):
    server.answer = lambda rows: {"predictions": [each] * len(rows)}
    assert scored(server, **settings) == pytest.approx([expected] * 3)


def test_classes_are_matched_by_name_or_refused(server):
    data = DATA.assign(y=["a", "b", "c"])
    server.answer = lambda rows: {"predictions": [[0.5, 0.3, 0.2]] * 3}
    assert scored(server, data, classes=["c", "a", "b"])[0] == pytest.approx([0.3, 0.2, 0.5])
    with pytest.raises(Refused, match="list its classes"):
        scored(server, data)
    server.answer = lambda rows: {"predictions": [1, 2, 2]}
    assert scored(server, DATA.assign(y=[1, 2, 1]), positive=1).tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [
        ({"status": 307}, "redirect"),
        ({"status": 401}, "credential"),
        ({"status": 400}, "HTTP 400"),
        ({"pause": 0.1}, "within 0.5 seconds"),
        ({"answer": lambda rows: {"predictions": [0.5]}}, "one for each row"),
        ({"answer": lambda rows: {"predictions": [0.5, None, 0.5]}}, "missing"),
        ({"answer": lambda rows: {"predictions": ["maybe"] * 3}}, "neither a number"),
        ({"answer": lambda rows: {"predictions": [{"a": 1}, 2, 3]}}, "one form"),
        ({"answer": lambda rows: {"predictions": [0.123456789] * 30}}, "too long"),
    ],
)
def test_a_fault_is_named_without_the_address_or_token(server, monkeypatch, behaviour, cause):
    monkeypatch.setattr(module, "MAX_RESPONSE_BYTES", 100)
    vars(server).update(behaviour)
    with pytest.raises(Refused, match=cause) as refusal:
        scored(server, seconds=0.5 if "pause" in behaviour else 30)
    assert len(server.seen) == 1
    assert "127.0" not in str(refusal.value) and "made-up" not in str(refusal.value)


def test_a_token_is_not_sent_in_the_clear_beyond_this_machine(server, monkeypatch):
    monkeypatch.setattr("tenure.posting.LOOPBACK", ())
    with pytest.raises(Refused, match="https"):
        scored(server)
    assert not server.seen


def test_a_connection_that_breaks_is_refused(server):
    server.RequestHandlerClass = lambda *connection: None
    with pytest.raises(Refused, match="The endpoint scorer could not be reached"):
        scored(server)


def test_the_administrators_file_is_read_and_its_faults_are_named(tmp_path):
    path = tmp_path / "endpoints.toml"
    assert load_endpoints(path) == {}
    path.write_text('[scorer]\nurl = { env = "SCORER" }\ntoken = "made-up"\nmodels = ["loans"]\ndescription = "Live"')
    (found,) = load_endpoints(path).values()
    assert (found.name, found.description, found.models) == ("scorer", "Live", ["loans"])
    assert "made-up" not in repr(found)
    path.write_text('[scorer]\nurl = 5\ntokn = "made-up"')
    with pytest.raises(Refused, match=r"\[scorer\]: models is missing. url must be text.* tokn is not a setting"):
        load_endpoints(path)
