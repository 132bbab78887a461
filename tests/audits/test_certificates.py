"""Pages and API give out the signer's certificate alone, and for each dossier the one that signed it."""

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from audits.dossier import seal
from audits.dossier.services import issue_dossier
from tenure.sealing import keys
from tenure_core import files
from tests.support.certificates import certified


@pytest.fixture
def change_to_the_banks_key(settings, tmp_path):
    def change():
        root = certified(ec.generate_private_key(ec.SECP256R1()), "Root", is_authority=True)
        key, own = certified(ec.generate_private_key(ec.SECP256R1()), "Bank", root)
        (tmp_path / "bank.pem").write_bytes(keys.pem_of_key(key) + keys.pem_of(own, root[1]))
        settings.TENURE_SIGNING_KEY = settings.TENURE_SIGNING_CERTIFICATE = str(tmp_path / "bank.pem")
        return keys.pem_of(own)

    return change


def test_the_certificate_comes_without_its_authorities(cast, browse, api, change_to_the_banks_key):
    own = change_to_the_banks_key()
    assert browse(cast.viewer).get("/dossiers/certificate/").content == own
    assert api(cast.viewer).get("/api/v1/dossier-settings/").json()["certificate"].encode() == own


def test_after_a_change_of_key_a_dossier_offers_the_certificate_that_signed_it(
    cast, model, browse, api, change_to_the_banks_key
):
    dossier = issue_dossier(cast.viewer, scope="inventory")
    old = keys.pem_of(seal.certificate())
    change_to_the_banks_key()
    client, address = browse(cast.viewer), f"/dossiers/{dossier.pk}/certificate/"
    assert address in client.get(dossier.get_absolute_url()).text and client.get(address).content == old
    expected = {"certificate": old.decode(), "fingerprint": dossier.fingerprint}
    assert api(cast.viewer).get(f"/api/v1{address}").json() == expected

    files.path(dossier.file).write_bytes(b"%PDF, and nothing more")
    assert "missing or altered" in client.get(address).text
    assert api(cast.viewer).get(f"/api/v1{address}").status_code == 400
