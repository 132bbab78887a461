"""Settings are read exactly as they were given."""

import runpy
from pathlib import Path

import pytest

from tenure.errors import Refused
from tenure_site import environment

AWKWARD = ["$HOME", "$$x", " spaced\t", "a\\$b", "two\nlines", "pässword#1"]
SECRETS = {
    "TENURE_SECRET_KEY": lambda read: read["SECRET_KEY"],
    "TENURE_BACKUP_PASSPHRASE": lambda read: read["TENURE_BACKUP_PASSPHRASE"],
    "TENURE_SIGNING_PASSPHRASE": lambda read: read["TENURE_SIGNING_PASSPHRASE"],
    "TENURE_METRICS_TOKEN": lambda read: read["TENURE_METRICS_TOKEN"],
    "TENURE_BUCKET_ACCESS_KEY": lambda read: read["TENURE_BUCKET"]["access_key"],
    "TENURE_BUCKET_SECRET_KEY": lambda read: read["TENURE_BUCKET"]["secret_key"],
    "TENURE_OIDC_CLIENT_ID": lambda read: read["TENURE_OIDC"]["client_id"],
    "TENURE_OIDC_CLIENT_SECRET": lambda read: read["TENURE_OIDC"]["client_secret"],
}


@pytest.fixture(params=["variable", "file", "file with a line feed", "file from Windows"])
def settings_from(request, tmp_path, monkeypatch):
    ending = {"file with a line feed": "\n", "file from Windows": "\r\n"}.get(request.param, "")

    def read(**given):
        for name, value in given.items():
            if request.param == "variable":
                monkeypatch.setenv(name, value)
            else:
                (tmp_path / name).write_bytes((value + ending).encode())
                monkeypatch.setenv(f"{name}_FILE", str(tmp_path / name))
        return runpy.run_path(str(Path(environment.__file__).with_name("settings.py")))

    return read


@pytest.mark.parametrize("secret", AWKWARD)
def test_a_secret_is_read_exactly_as_given(settings_from, secret):
    places = {"TENURE_BUCKET_URL": "https://s3.example.org/bucket", "TENURE_OIDC_ISSUER": "https://id.example.org"}
    read = settings_from(**places, **dict.fromkeys(SECRETS, secret))
    assert {name: find(read) for name, find in SECRETS.items()} == dict.fromkeys(SECRETS, secret)


def test_a_password_in_an_address_is_read_exactly_as_given(settings_from):
    read = settings_from(
        DATABASE_URL="postgres://tenure:$a+b%40%20@database.example.org/tenure",
        EMAIL_URL="smtp+tls://tenure:$a+b%40%20@mail.example.org:587",
        CELERY_BROKER_URL="redis://:$a@redis.example.org/0",
    )
    database = read["DATABASES"]["default"]
    assert (database["PASSWORD"], database["NAME"]) == ("$a+b@ ", "tenure")
    assert (read["EMAIL_HOST_PASSWORD"], read["EMAIL_PORT"]) == ("$a+b@ ", 587)
    assert read["CELERY_BROKER_URL"] == "redis://:$a@redis.example.org/0"


def test_a_file_loses_only_its_last_line_break(tmp_path, monkeypatch):
    (tmp_path / "secret").write_bytes(b"word \n\n")
    monkeypatch.setenv("SOME_SECRET_FILE", str(tmp_path / "secret"))
    assert environment.text("SOME_SECRET") == "word \n"


def test_a_setting_that_cannot_be_read_is_refused_by_name(tmp_path, monkeypatch):
    (tmp_path / "binary").write_bytes(b"\xff\xfe")
    for file, cause in (("absent", "Cannot read"), ("binary", "must be text in UTF-8")):
        monkeypatch.setenv("SOME_SECRET_FILE", str(tmp_path / file))
        with pytest.raises(Refused, match=cause) as refusal:
            environment.text("SOME_SECRET")
        assert "SOME_SECRET_FILE" in str(refusal.value)
    monkeypatch.setenv("SOME_SECONDS", "soon")
    with pytest.raises(Refused, match="SOME_SECONDS must be a number"):
        environment.number("SOME_SECONDS", float, 5)
    with pytest.raises(Refused, match="missing: SOME_ID"):
        environment.required("SOME_ID")
