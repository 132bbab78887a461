import pytest
from sklearn.preprocessing import FunctionTransformer

from tenure.client.record import training_record, without_secrets


@pytest.mark.parametrize(
    "name",
    [
        "db.password",
        "openai.api_key",
        "api-key",
        "secret_key",
        "AWS_SECRET_KEY",
        "private_key",
        "dbPassword",
        "cfg/token",
    ],
)
def test_a_secret_is_withheld_however_its_name_is_spelled(name):
    assert without_secrets(name, "hunter2") == "(withheld)"


@pytest.mark.parametrize("name", ["token_pattern", "max_tokens", "tokenizer", "passes", "primary_key"])
def test_an_ordinary_setting_is_kept(name):
    assert without_secrets(name, "3") == "3"


def test_a_secret_inside_a_setting_is_withheld():
    step = FunctionTransformer(kw_args={"login": {"password": "hunter2"}, "url": "postgres://me:hunter2@db/x"})
    settings = training_record(step)["settings"]
    assert "hunter2" not in settings and "@db/x" in settings
