import json
import os
import pickle
import signal
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pytest
import sklearn
import skops.io
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures

from tenure.errors import Refused
from tenure.models import loading, skops_file
from tenure.models.estimator import Estimator
from tenure.models.frames import inputs_of
from tenure.models.isolated import ENVIRONMENT, open_model
from tenure.models.loading import Limits, vet_model_file
from tenure.tables import propose_schema, read_table
from tests.support.loans import encoding, loans

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="The kernel's part of the isolation is Linux's.")
DATA = loans([" a", " b", " c"], ("good", "bad"))
INPUTS = DATA[["size", "grade"]]
SCHEMA = propose_schema(DATA, target="y", positive="bad")
ROWS = inputs_of(read_table(DATA, SCHEMA), INPUTS)
OUTCOMES = (DATA.y == "bad").to_numpy(int)


@contextmanager
def opened(estimator, folder, **limits):
    skops.io.dump(estimator, folder / "model.skops")
    with open_model(folder / "model.skops", SCHEMA, limits=Limits(**limits)) as model:
        yield model


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    fitted = encoding(last=LogisticRegression(verbose=1)).fit(INPUTS, DATA.y)
    with pytest.MonkeyPatch.context() as patch, opened(fitted, tmp_path_factory.mktemp("model")) as model:
        patch.setenv("TENURE_SECRET_KEY", "made-up")
        assert model.process.child is None
        assert model.inputs == ["size", "grade"]
        yield model, fitted.predict_proba(INPUTS)[:, 0]


def in_this_process(estimator, folder):
    skops.io.dump(estimator, folder / "model.skops")
    with (folder / "model.skops").open("rb") as file, joblib.parallel_config():
        return skops_file.load(file, SCHEMA)


def as_onnx(estimator, example, **options):
    pytest.importorskip("onnxruntime")
    return pytest.importorskip("skl2onnx").to_onnx(estimator, example[:1], options=options or None).SerializeToString()


@pytest.mark.parametrize("how", [0, 2, 5, "zlib", "gzip", "bz2", "xz", "lzma", "zip"])
def test_a_pickle_is_refused_under_any_name_with_how_to_convert_it(tmp_path, how):
    path = tmp_path / "model.skops"
    if how == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("model/data.pkl", pickle.dumps(LogisticRegression()))
    elif isinstance(how, int):
        path.write_bytes(pickle.dumps(LogisticRegression(), how))
    else:
        joblib.dump(LogisticRegression(), path, compress=(how, 3))
    with pytest.raises(Refused, match=r"looks like a pickle.*skops\.io\.dump"):
        vet_model_file(path, "model.skops")


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", skops.io.dumps(LogisticRegression())[:-30], b"\x08\x08:\x7f"])
def test_other_files_are_refused(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(Refused, match="not a whole skops or ONNX file"):
        vet_model_file(tmp_path / "file", "model.onnx")


@pytest.mark.parametrize("limit", ["MAX_MODEL_BYTES", "MAX_UNPACKED_BYTES", "MAX_LISTING_BYTES"])
def test_a_file_beyond_a_size_limit_is_refused(tmp_path, monkeypatch, limit):
    skops.io.dump(encoding().fit(INPUTS, DATA.y), tmp_path / "file")
    assert vet_model_file(tmp_path / "file", "model.pkl") == "skops"
    monkeypatch.setattr(loading, limit, 100)
    with pytest.raises(Refused, match=r"the limit|too many parts"):
        vet_model_file(tmp_path / "file", "model")


def test_a_skops_file_scores_and_refits_as_the_estimator_does(running):
    model, expected = running
    assert model.predict(ROWS) == pytest.approx(expected)
    assert model.predict(ROWS[:0]).shape == (0,)
    assert model.not_refittable is None
    assert model.refit(ROWS, OUTCOMES, 0).predict(ROWS) == pytest.approx(expected)
    assert model.refit(ROWS, 1 - OUTCOMES, 0).parameters()["size"] == pytest.approx(-model.parameters()["size"])
    with pytest.raises(Refused, match="NaN"):
        model.predict(ROWS.assign(size=np.nan))


def test_refitted_copies_are_freed(running):
    model, _ = running
    copies = [model.refit(ROWS, OUTCOMES, seed) for seed in range(3)]
    assert model.process.ask("parameters", model=0)[0].held == 4
    copies.clear()
    assert model.process.ask("parameters", model=0)[0].held == 1


@linux_only
def test_the_process_inherits_no_environment_and_has_an_empty_folder(running):
    process = Path("/proc", str(running[0].process.child.pid))
    names = {entry.partition("=")[0] for entry in (process / "environ").read_text().split("\0") if entry}
    assert names == set(ENVIRONMENT)
    assert not list((process / "cwd").iterdir())


@linux_only
def test_a_confined_process_cannot_read_or_write_files_or_make_a_socket(tmp_path):
    (tmp_path / "key").write_text("made-up")
    program = """
import json, socket, sys
from tenure.models.confinement import confine
closed, refused = confine(), []
attempts = {"read": lambda: open(sys.argv[1]), "write": lambda: open(sys.argv[1] + "2", "w"), "socket": socket.socket}
for name, attempt in attempts.items():
    try:
        attempt()
    except PermissionError:
        refused.append(name)
print(json.dumps([closed, refused]))
"""
    closed, refused = json.loads(subprocess.check_output([sys.executable, "-c", program, tmp_path / "key"]))
    if not closed:
        pytest.skip("This kernel has neither Landlock nor seccomp.")
    assert refused == ["read", "write"] * ("files" in closed) + ["socket"] * ("network" in closed)


@pytest.mark.slow
def test_a_crash_is_named_and_the_next_call_starts_afresh(running):
    model, expected = running
    copy = model.refit(ROWS, OUTCOMES, 0)
    os.kill(model.process.child.pid, signal.SIGSEGV)
    with pytest.raises(Refused, match=r"crashed \(Segmentation fault"):
        model.predict(ROWS)
    assert model.predict(ROWS) == pytest.approx(expected)
    with pytest.raises(Refused, match="was lost"):
        copy.predict(ROWS)


@pytest.mark.slow
def test_a_model_that_does_not_answer_is_stopped(running, monkeypatch):
    model, _ = running
    model.predict(ROWS)
    child = model.process.child
    monkeypatch.setattr(model.process, "limits", replace(model.process.limits, seconds=0.2))
    os.kill(child.pid, signal.SIGSTOP)
    with pytest.raises(Refused, match=r"longer than the limit of 0\.2 seconds"):
        model.predict(ROWS)
    assert child.returncode == -signal.SIGKILL


@linux_only
@pytest.mark.slow
def test_running_out_of_memory_is_named(tmp_path):
    wide = make_pipeline(PolynomialFeatures(1000), LinearRegression()).fit(ROWS[["size"]][:5] / 9, OUTCOMES[:5])
    with (
        opened(wide, tmp_path, memory_bytes=100 * 2**20) as model,
        pytest.raises(Refused, match="more memory than the"),
    ):
        model.predict(ROWS.iloc[np.zeros(20_000, int)])


@pytest.mark.slow
def test_a_version_mismatch_is_named_when_the_model_is_first_used(tmp_path, monkeypatch):
    monkeypatch.setattr("sklearn.base.__version__", "1.2.2")
    with opened(encoding().fit(INPUTS, DATA.y), tmp_path) as model:
        assert model.not_refittable is None
        with pytest.raises(Refused, match=f"saved with scikit-learn 1.2.2, and Tenure runs {sklearn.__version__}"):
            model.predict(ROWS)
        assert model.process.starts == 1


def test_a_function_outside_the_allowlist_is_named(tmp_path):
    with pytest.raises(Refused, match=r"numpy\.cumsum"):
        in_this_process(make_pipeline(FunctionTransformer(np.cumsum), LogisticRegression()), tmp_path)


@pytest.mark.parametrize(
    "estimator",
    [
        encoding(last=RandomForestClassifier(2)),
        HistGradientBoostingClassifier(max_iter=2, categorical_features=["grade"]),
        GridSearchCV(encoding(last=CalibratedClassifierCV(cv=2)), {}, scoring="roc_auc", cv=2),
    ],
)
def test_the_allowlist_admits_ordinary_models(tmp_path, estimator):
    loaded = in_this_process(estimator.fit(INPUTS, DATA.y), tmp_path)
    assert Estimator(loaded, SCHEMA).predict(ROWS) == pytest.approx(estimator.predict_proba(INPUTS)[:, 0])


def test_an_onnx_file_scores_with_respelled_columns_and_its_own_levels(tmp_path):
    data = DATA.rename(columns={"size": "Loan size"}).astype({"Loan size": "float32"})
    fitted = encoding().fit(data[["Loan size", "grade"]], data.y)
    (tmp_path / "file").write_bytes(as_onnx(fitted, data[["Loan size", "grade"]]))
    schema = propose_schema(data, target="y", positive="bad")
    assert vet_model_file(tmp_path / "file", "file") == "onnx"
    with open_model(tmp_path / "file", schema) as model:
        predictions = model.predict(inputs_of(read_table(data, schema), model.inputs))
        assert model.not_refittable
        child = model.process.child
    assert predictions == pytest.approx(fitted.predict_proba(data[["Loan size", "grade"]])[:, 0], abs=1e-5)
    assert child.returncode is not None


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_onnx_graphs_of_bare_arrays_keep_their_classes_apart(task):
    outcomes = {"binary": 2 * OUTCOMES - 1, "multiclass": loans([1, 2, 10]).grade, "regression": 2 * DATA["size"]}[task]
    data, cells = DATA[["size"]].assign(y=outcomes), DATA[["size"]].to_numpy("float32")
    schema = propose_schema(data, target="y")
    if task == "regression":
        content, expected = as_onnx(LinearRegression().fit(cells, outcomes), cells), outcomes.to_numpy()
    else:
        fitted = LogisticRegression().fit(cells, outcomes)
        content = as_onnx(fitted, cells, zipmap=False)
        expected = fitted.predict_proba(cells)[:, 1 if task == "binary" else [0, 2, 1]]
    from tenure.models.onnx_file import Graph

    assert Estimator(Graph(content, schema), schema).predict(ROWS) == pytest.approx(expected, abs=1e-5)
