from tenure_core import files, services
from tests.support.portfolio import loans, send, start_monitoring


def test_a_session_stays_ended_when_its_person_comes_back(cast, browse):
    client = browse(cast.owner)
    assert client.get("/inbox/").status_code == 200
    for is_active in (False, True):
        services.administer(cast.admin, cast.owner, {"is_active": is_active})
    assert client.get("/inbox/").status_code == 302


def test_an_administrators_token_for_one_model_cannot_erase_its_rows(cast, version, api):
    start_monitoring(version)
    batch = send(version, loans("2025-01"))
    response = api(cast.admin, model="loan-default").post(f"/api/v1/datasets/{batch.pk}/erase/", {"reason": "Why"})
    assert response.status_code == 403 and files.exists(batch.table)
