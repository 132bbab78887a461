"""Where a backup keeps the keys and credentials, and what a restore makes of having all, some or none of them."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from tenure.sealing import keys
from tenure_core.backups.encryption import Encrypting
from tests.support.cast import PASSWORD
from tests.support.certificates import certified
from tests.support.installation import Installation
from tests.support.servers import HOST, new_bucket
from tests.support.stored import FULL, SMALL, empty_installation

SECRET_KEY = "$the secret key "
LOCK = "$the lock on the signing key"
SOURCES = '[warehouse]\nkind = "sql"\nurl = "postgresql://reader:hunter2@warehouse.example.org/db"\nmodels = ["real"]\n'
SET_UP = f"""
import json
from django.test import override_settings
from registry.inventory.services import register_model
from tenure_core.accounts import passwords, second_factor
from tenure_core.models import Channel, Outbox
from tenure_core.services import add_person, set_up
from tests.support.accounts import code_for

me = set_up("Test bank", dict(username="me", name="Me"), "{PASSWORD}", alone=True)
register_model(me, dict(name="Real"))
Channel.objects.create(name="since removed")
newcomer = add_person(me, dict(username="new", name="New", email="new@example.org"), "{PASSWORD}", "viewer", None)
with override_settings(TENURE_SENDS_MAIL=True):
    passwords.issue_link(me, newcomer)
seed = second_factor.new_seed()
app_key = second_factor.key_to_type(seed)
second_factor.enrol(me, seed, code_for(app_key, -1), "{PASSWORD}")
[link] = [word for word in Outbox.objects.get(address="new@example.org").body.split() if word.startswith("http")]
print(json.dumps([app_key, link]))
"""
SIGN_IN = """
from django.test import Client
from tenure_core.models import Outbox
from tests.support.accounts import code_for, is_signed_in, log_in

client = Client(headers={"host": "localhost"})
next_page = log_in(client, USERNAME).url
asks_for_code = not is_signed_in(client)
if asks_for_code:
    client.post(next_page, {"code": code_for(APP_KEY, 1)})
print(is_signed_in(client), asks_for_code, Outbox.objects.filter(body__contains="Choose your password").count())
"""


def as_deployed(folder, **environment):
    """The places that `deploy/tenure.env.example` gives the keys and lists, under this folder."""
    example = (Path(__file__).parents[2] / "deploy" / "tenure.env.example").read_text()
    named = dict(line.split("=", 1) for line in example.splitlines() if "=/" in line and not line.startswith("#"))
    folder.mkdir(exist_ok=True)
    places = {name: f"{folder}{path}" for name, path in named.items()}
    return Installation(folder, no_proxy=HOST, PYTHONPATH=str(Path(__file__).parents[2]), **places | environment)


def place(tenure, setting):
    return Path(tenure.environment[setting])


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """With a locked key, a list that holds a password, a second factor, a waiting password link and a dossier."""
    folder = tmp_path_factory.mktemp("source")
    tenure = as_deployed(folder, TENURE_SECRET_KEY=SECRET_KEY, TENURE_SIGNING_PASSPHRASE=LOCK)
    place(tenure, "TENURE_SOURCES").parent.mkdir(parents=True)
    place(tenure, "TENURE_SOURCES").write_text(SOURCES)
    place(tenure, "TENURE_WEBHOOKS").write_text("")
    tenure.app_key, tenure.link = json.loads(tenure.python(SET_UP))
    tenure.run("report", "real", "--out", "old.pdf")
    tenure.certificate = tenure.run("certificate").stdout
    tenure.said = tenure.run("backup", "clear.zip").stderr
    return tenure


def signing_in(tenure, app_key="", username="me"):
    """Whether it worked, whether a code was asked for, and how many password links wait in the outbox."""
    return tenure.python(f"USERNAME, APP_KEY = {username!r}, {app_key!r}\n{SIGN_IN}")


def assert_it_works(tenure, key="real"):
    """Returns the certificate that it now signs under."""
    tenure.run("resume")
    tenure.run("tick")
    tenure.run("report", key, "--out", "new.pdf")
    certificate = tenure.run("certificate").stdout
    (tenure.folder / "new.pem").write_text(certificate)
    tenure.run("verify", "new.pdf", "--trust", "new.pem")
    return certificate


def everything_in(file):
    with zipfile.ZipFile(file) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def test_without_a_passphrase_keys_and_credentials_are_only_in_the_second_file(source):
    backup, second = source.folder / "clear.zip", source.folder / "clear.zip.keys"
    assert "clear.zip.keys. Keep that file apart" in source.said and second.stat().st_mode & 0o077 == 0
    for secret in (SECRET_KEY, "PRIVATE KEY", "hunter2", source.link):
        assert secret.encode() not in everything_in(backup) and secret.encode() in everything_in(second), secret
    assert b"BEGIN ENCRYPTED PRIVATE KEY" in everything_in(second) and LOCK.encode() not in everything_in(second)


def test_both_files_restore_everything_onto_a_bare_machine(source, tmp_path):
    backup = shutil.copy(source.folder / "clear.zip", tmp_path)
    second = source.folder / "clear.zip.keys"
    target = as_deployed(tmp_path)
    assert "Set TENURE_SIGNING_PASSPHRASE" in target.run("restore", backup, second, expect=2).stderr
    target = as_deployed(tmp_path, TENURE_SIGNING_PASSPHRASE=LOCK, TENURE_SECRET_KEY="another")
    assert "TENURE_SECRET_KEY holds another key" in target.run("restore", backup, second, expect=2).stderr
    assert "is not a backup" in target.run("restore", second, backup, expect=2).stderr

    target = as_deployed(tmp_path, TENURE_SIGNING_PASSPHRASE=LOCK)
    assert "set up again" not in target.run("restore", backup, second).stdout
    assert signing_in(target, source.app_key) == "True True 1"
    assert place(target, "TENURE_SOURCES").read_text() == SOURCES
    assert assert_it_works(target) == source.certificate


def test_with_a_passphrase_one_file_holds_every_key_wherever_it_was_configured(source, tmp_path, postgres, s3):
    encrypting = Installation(tmp_path, **source.environment | {"TENURE_BACKUP_PASSPHRASE": "$passphrase"})
    encrypting.run("backup", "sealed")
    assert [file.name for file in tmp_path.iterdir()] == ["sealed"]
    assert (tmp_path / "sealed").read_bytes().startswith(b"Tenure backup, encrypted")

    (tmp_path / "passphrase").write_text("$passphrase\n")
    bucket = {f"TENURE_BUCKET_{name.upper()}": value for name, value in new_bucket(s3).items()}
    given = {"DATABASE_URL": postgres.new_database(), "TENURE_BACKUP_PASSPHRASE_FILE": str(tmp_path / "passphrase")}
    target = as_deployed(tmp_path, **given, **bucket)
    said = target.run("restore", "sealed").stdout
    assert "Give it to every process as TENURE_SECRET_KEY" in said and "set up again" not in said
    assert (target.home / "secret-key").read_text() == SECRET_KEY
    assert signing_in(target, source.app_key) == "True True 1"
    assert place(target, "TENURE_SOURCES").read_text() == SOURCES
    assert assert_it_works(target) == source.certificate


def test_without_the_second_file_a_restore_makes_new_keys_and_says_what_is_to_be_done(source, tmp_path):
    target = as_deployed(tmp_path, TENURE_SIGNING_PASSPHRASE="a new lock")
    said = target.run("restore", shutil.copy(source.folder / "clear.zip", tmp_path)).stdout
    for task in ("second factor again: me.", "calendar address", "sources.toml again", "password links", "new certif"):
        assert task in said.partition("To be set up again:")[2], task
    assert signing_in(target) == "True False 0"
    assert assert_it_works(target) != source.certificate

    [kept] = target.home.glob("earlier-certificate-*.pem")
    assert kept.read_text() == source.certificate == target.run("certificate", "--dossier", 1).stdout
    target.run("verify", source.folder / "old.pdf", "--trust", kept)
    target.run("verify", "--ledger")
    target.run("backup", "next.zip")
    assert source.certificate.encode() in everything_in(tmp_path / "next.zip")


def test_the_keys_go_neither_over_another_file_nor_beside_an_encrypted_backup(source):
    for second, cause in (("more.zip", "their own"), ("more.zip.part", "their own"), ("old.pdf", "exists already")):
        assert cause in source.run("backup", "more.zip", second, expect=2).stderr
    encrypting = Installation(source.folder, **source.environment | {"TENURE_BACKUP_PASSPHRASE": "words"})
    assert "only one file" in encrypting.run("backup", "more.zip", "more.keys", expect=2).stderr
    assert list(source.folder.glob("more*")) == []


def test_an_empty_passphrase_file_never_gives_a_backup_in_the_clear(source, tmp_path):
    (tmp_path / "empty").write_text("\n")
    tenure = Installation(tmp_path, **source.environment | {"TENURE_BACKUP_PASSPHRASE_FILE": "empty"})
    assert "names an empty file" in tenure.run("backup", "a.zip", expect=2).stderr


def test_keys_that_the_administrator_still_has_are_used_although_the_second_file_is_lost(source, tmp_path):
    target = as_deployed(tmp_path, TENURE_SECRET_KEY=SECRET_KEY, TENURE_SIGNING_PASSPHRASE=LOCK)
    place(target, "TENURE_SIGNING_KEY").parent.mkdir(parents=True)
    key = keys.key_in(place(source, "TENURE_SIGNING_KEY").read_bytes(), "the source", LOCK)
    place(target, "TENURE_SIGNING_KEY").write_bytes(keys.pem_of_key(key, LOCK))
    said = target.run("restore", shutil.copy(source.folder / "clear.zip", tmp_path)).stdout
    assert "missing from the backup" not in said and "sources.toml again" in said
    assert signing_in(target, source.app_key) == "True True 0"
    assert target.run("certificate").stdout == source.certificate


def test_an_earlier_keys_file_gives_the_keys_that_still_fit_and_is_never_overwritten_by_others(source, tmp_path):
    copy = as_deployed(tmp_path / "copy", TENURE_SIGNING_PASSPHRASE=LOCK)
    copy.run("restore", source.folder / "clear.zip")
    first = tmp_path / "vault.keys"
    for night in ("monday.zip", "tuesday.zip"):
        copy.run("backup", night, first)
    for setting in ("TENURE_SIGNING_KEY", "TENURE_SIGNING_CERTIFICATE"):
        place(copy, setting).unlink()
    keys.create_if_absent(place(copy, "TENURE_SIGNING_KEY"), place(copy, "TENURE_SIGNING_CERTIFICATE"), LOCK)
    copy.run("accept-keys")
    assert "does not hold the present keys" in copy.run("backup", "wednesday.zip", first, expect=2).stderr
    copy.run("backup", "wednesday.zip")

    target = as_deployed(tmp_path / "target", TENURE_SIGNING_PASSPHRASE=LOCK)
    assert "holds none of this backup’s keys" in target.run("restore", SMALL.backup, first, expect=2).stderr
    place(target, "TENURE_SOURCES").parent.mkdir(parents=True)
    place(target, "TENURE_SOURCES").write_text("")
    said = target.run("restore", copy.folder / "wednesday.zip", first).stdout
    assert "signing key is missing" in said and "secret key is missing" not in said
    assert place(target, "TENURE_SOURCES").read_text() == ""
    assert (target.home / "sources.toml.from-backup").read_text() == SOURCES
    assert signing_in(target, source.app_key) == "True True 0"


def test_a_backup_that_the_release_took_without_its_keys_ends_in_a_working_installation(tmp_path):
    target = as_deployed(tmp_path)
    assert "To be set up again" in target.run("restore", FULL.backup).stdout
    assert signing_in(target, username="owner") == "True False 0"
    assert_it_works(target, "churn")
    assert target.run("certificate", "--dossier", 2).stdout == FULL.notes["certificate"]


def test_an_organisations_chain_is_restored_and_only_the_signers_certificate_is_printed(tmp_path):
    root = certified(ec.generate_private_key(ec.SECP256R1()), "Root", is_authority=True)
    key, own = certified(ec.generate_private_key(ec.SECP256R1()), "Bank", root)
    (tmp_path / "both.pem").write_bytes(keys.pem_of_key(key) + keys.pem_of(own, root[1]))
    one_file = dict.fromkeys(["TENURE_SIGNING_KEY", "TENURE_SIGNING_CERTIFICATE"], str(tmp_path / "both.pem"))
    bank = Installation(tmp_path, **one_file)
    bank.run("manage", "migrate")
    assert bank.run("certificate").stdout.encode() == keys.pem_of(own)
    bank.run("backup", "bank.zip")
    assert b"PRIVATE KEY" not in everything_in(tmp_path / "bank.zip")

    copy = Installation(tmp_path, TENURE_HOME=str(tmp_path / "copy"))
    copy.run("restore", "bank.zip")
    assert keys.read_certificates(tmp_path / "copy" / "signing-certificate.pem") == [own, root[1]]


def test_a_backup_that_the_release_encrypted_opens_under_the_same_setting(tmp_path):
    with (tmp_path / "sealed").open("wb") as file, Encrypting(file, "trimmed by the release") as stream:
        stream.write(SMALL.backup.read_bytes())
    target = empty_installation(tmp_path, TENURE_BACKUP_PASSPHRASE=" trimmed by the release ")
    assert "agree" in target.run("restore", "sealed").stdout


def test_a_signing_key_that_is_lost_while_an_upgrade_waits_can_be_replaced(tmp_path):
    tenure = SMALL.as_released(tmp_path)
    earlier = (tenure.home / "signing-certificate.pem").read_text()
    (tenure.home / "signing-key.pem").unlink()
    assert "tenure accept-keys" in tenure.run("manage", "migrate", expect=2).stderr
    assert not (tenure.home / "signing-key.pem").exists()

    tenure.run("accept-keys")
    tenure.run("manage", "migrate")
    assert tenure.run("certificate").stdout != earlier
    assert earlier in [file.read_text() for file in tenure.home.glob("earlier-certificate-*.pem")]
