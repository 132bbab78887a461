import pytest

from tests.support.provider import oidc_provider


@pytest.fixture
def provider(settings, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with oidc_provider() as provider:
        settings.TENURE_OIDC = settings.TENURE_OIDC | provider.register(settings.TENURE_URL)
        yield provider
