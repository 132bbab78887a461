import pytest
from django.core.exceptions import ValidationError
from django.test import Client
from django.urls import reverse

from retraining import services as agreements
from tenure_core import services
from tenure_core.accounts import throttle
from tenure_core.models import AccessEvent, Attempt
from tests.support.accounts import is_signed_in, log_in, logged
from tests.support.cast import PASSWORD
from tests.support.governance import draft_agreement


def guess(username, times, address):
    return [log_in(Client(), username, "a guess", address).status_code for _ in range(times)]


def test_signing_in_leads_on_only_to_a_page_of_tenure(cast):
    for wanted, reached in [("/inbox/?page=2", "/inbox/?page=2"), ("//example.org/", "/"), ("/\\example.org", "/")]:
        assert log_in(Client(), "owner", query_params={"next": wanted}).url == reached


def test_ten_wrong_passwords_stop_that_address_for_a_quarter_of_an_hour(cast, client, clock):
    assert guess("owner", 5, "192.0.2.1") + guess("OWNER", 6, "192.0.2.1") == [200] * 10 + [429]
    clock(minutes=14)
    refusal = log_in(client, "owner", address="192.0.2.1", HTTP_X_FORWARDED_FOR="192.0.2.99")
    assert "Wait 1 minute," in refusal.text and not is_signed_in(client)

    assert log_in(Client(), "owner", address="192.0.2.2").status_code == 302
    assert log_in(Client(), "viewer", address="192.0.2.1").status_code == 302
    clock(minutes=1, seconds=1)
    assert log_in(client, "owner", address="192.0.2.1").status_code == 302
    assert not Attempt.objects.exists()


def test_an_unknown_username_is_answered_alike_and_never_kept(cast, client):
    assert guess("my-secret-password", 11, "192.0.2.1") == guess("owner", 11, "192.0.2.1")
    assert "secret" not in str([*Attempt.objects.values(), *AccessEvent.objects.values()])


def test_guessing_from_many_addresses_or_at_many_people_is_stopped_too(cast):
    def fail(username, address):
        throttle.attempt(throttle.SIGN_IN, username, address, lambda: False)

    for number in range(30):
        fail("owner", f"192.0.2.{number}")
    for number in range(100):
        fail(f"person-{number}", f"2001:db8::{number}")
    assert log_in(Client(), "owner", address="198.51.100.1").status_code == 429
    assert log_in(Client(), "viewer", address="2001:db8::ffff").status_code == 429
    assert log_in(Client(), "viewer", address="2001:db8:0:1::1").status_code == 302


def test_guesses_that_are_still_being_checked_count(db):
    checked = []

    def guess_while_checking():
        checked.append(True)
        return throttle.attempt(throttle.SIGN_IN, "owner", "192.0.2.1", guess_while_checking)

    with pytest.raises(throttle.Throttled):
        guess_while_checking()
    assert len(checked) == 1 + throttle.SIGN_IN.per_person_and_network


def test_wrong_signing_passwords_are_throttled_wherever_they_are_typed(cast, model, browse, session_api, clock):
    agreement = draft_agreement(cast, model)
    for _ in range(5):
        browse(cast.owner).post(reverse("retraining:sign-agreement", args=[agreement.pk]), {"password": "a guess"})
        session_api(cast.owner).post(f"/api/v1/agreements/{agreement.pk}/sign/", {"password": "a guess"})
    with pytest.raises(ValidationError, match="too many tries"):
        agreements.sign_agreement(cast.owner, agreement, PASSWORD)
    assert len(logged("refusal")) == 10

    clock(minutes=16)
    assert agreements.sign_agreement(cast.owner, agreement, PASSWORD).signature


def test_an_idle_session_ends_for_pages_and_api_alike(cast, client, clock):
    for address, refused in (("/inbox/", 302), ("/api/v1/models/", 401)):
        log_in(client, "owner")
        for _ in range(2):
            clock(minutes=59)
            assert client.get(address).status_code == 200
        clock(minutes=61)
        assert client.get(address).status_code == refused
        assert "Your session has ended" in client.get("/login/").text


def test_the_time_of_the_last_request_cannot_be_borrowed_from_another_session(cast, client, clock, settings):
    log_in(client, "owner")
    clock(minutes=61)
    other, name = Client(), f"{settings.SESSION_COOKIE_NAME}_seen"
    log_in(other, "viewer")
    client.cookies[name] = other.cookies[name].value
    assert not is_signed_in(client)


def test_even_a_busy_session_ends_and_a_new_policy_applies_at_once(cast, client, clock):
    log_in(client, "owner")
    services.change_sign_in_policy(cast.admin, {"session_hours": 2})
    alive = []
    for _ in range(3):
        clock(minutes=45)
        alive.append(is_signed_in(client))
    assert alive == [True, True, False]


def test_every_response_carries_the_content_security_policy(cast, client, browse):
    for response in (client.get("/login/"), client.get("/nowhere/"), browse(cast.owner).get("/")):
        policy = dict(part.strip().split(" ", 1) for part in response["Content-Security-Policy"].split(";"))
        assert (policy["default-src"], policy["script-src"]) == ("'self'", "'self' 'unsafe-eval'")
