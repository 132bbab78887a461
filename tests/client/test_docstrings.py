"""The public Python API documents its parameters and results as scikit-learn does, and its examples run."""

import dataclasses
import doctest
import inspect
import re

import pytest

import tenure
from tenure.client import ModelVersion
from tenure.client.clearance import Clearance
from tenure.client.results import CheckResults
from tenure.diagnostics.suite import SuiteReport
from tenure.diagnostics.what_if import counterfactuals, predict_case
from tenure.roles import KEYWORDS
from tenure.tables import propose_schema, read_table
from tenure_core.services import issue_token
from tests.support.portfolio import loans

LOCAL = [tenure.Baseline, tenure.diagnose, tenure.Guard, propose_schema, counterfactuals]
REMOTE = [tenure.Client, ModelVersion]
RESULTS = [tenure.Report, SuiteReport, CheckResults, Clearance]
# Only the library's other parts call these.
INTERNAL = {"Guard.answers", "ModelVersion.take_notes", "ModelVersion.attach_if_loadable"}


def functions_of(public):
    if not inspect.isclass(public):
        return [public]
    members = (getattr(public, name) for name in vars(public) if not name.startswith("_"))
    return [each for each in members if callable(each) and each.__qualname__ not in INTERNAL]


FUNCTIONS = [each for public in (*LOCAL, *REMOTE, tenure.Report) for each in functions_of(public)]
CALLED = [*FUNCTIONS, tenure.Client, read_table, predict_case]


def name_of(public):
    return public.__qualname__


def section(public, heading):
    found = re.search(rf"^{heading}\n-+\n(.*?)(\n\n|\Z)", inspect.getdoc(public) or "", re.MULTILINE | re.DOTALL)
    return found[1] if found else ""


def described(public, heading):
    """What each name is said to be, if a description follows that."""
    entries = re.findall(r"^(\S.*?)(?: : (.+))?\n    \S", section(public, heading), re.MULTILINE)
    return {name.lstrip("*"): kind for names, kind in entries for name in names.split(", ")}


def test_every_name_that_the_package_exports_is_held_to_this():
    assert {getattr(tenure, name) for name in tenure.__all__} - {*LOCAL, *REMOTE, *RESULTS} == {tenure.Refused}


@pytest.mark.parametrize("public", CALLED, ids=name_of)
def test_every_parameter_is_described_with_its_default_and_so_is_the_result(public):
    signature = inspect.signature(public)
    parameters = [each for each in signature.parameters.values() if each.name != "self"]
    said = described(public, "Parameters")

    assert inspect.getdoc(public)
    assert list(said) == [each.name for each in parameters]
    for each in parameters:
        stated = re.search(r"(optional|default=.*)$|$", said[each.name])[0].replace('"', "'")
        if each.default is each.empty:
            assert stated == ""
        else:
            assert stated == ("optional" if each.default in (None, {}) else f"default={each.default!r}")
    assert bool(section(public, "Returns")) == (signature.return_annotation is not None)


@pytest.mark.parametrize("result", RESULTS, ids=name_of)
def test_every_attribute_of_a_result_is_described(result):
    properties = [name for name, _ in inspect.getmembers(result, lambda member: isinstance(member, property))]
    said = {name for kind in result.__mro__ for name in described(kind, "Attributes")}
    assert said == {*(field.name for field in dataclasses.fields(result)), *properties}


def test_every_role_is_named():
    assert set(re.findall(r"`(\w+)`", section(propose_schema, "Parameters"))) == KEYWORDS.keys()


def run_example(public):
    example = doctest.DocTestParser().get_doctest(section(public, "Examples"), {}, name_of(public), None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    assert attempted and not failed


@pytest.mark.parametrize("public", LOCAL, ids=name_of)
def test_an_example_runs_as_it_is_written(public):
    run_example(public)


@pytest.mark.parametrize("public", REMOTE, ids=name_of)
def test_a_clients_example_runs_against_a_server(public, cast, server, run_jobs_while_waiting, tmp_path, monkeypatch):
    monkeypatch.setenv("TENURE_URL", server.url)
    monkeypatch.setenv("TENURE_TOKEN", issue_token(cast.owner, cast.owner))
    monkeypatch.chdir(tmp_path)
    loans("2024-12", 600).to_csv("validation.csv", index=False)
    loans("2025-01").to_csv("january.csv", index=False)
    run_example(public)
