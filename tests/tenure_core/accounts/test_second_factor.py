from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
from django.core.management import call_command
from django.test import Client
from django.urls import reverse

from tenure_core import services
from tenure_core.accounts import passwords, second_factor
from tenure_core.models import Entry, OneTimeSecret, User
from tests.support.accounts import code_for, is_signed_in, log_in, logged
from tests.support.cast import PASSWORD


@pytest.fixture(autouse=True)
def still_time():
    """A code that is tried at the edge of its window must not meet the next step halfway through a test."""
    import time_machine
    from django.utils import timezone

    with time_machine.travel(timezone.now(), tick=False) as traveller:
        yield traveller


@pytest.fixture
def phone(cast, still_time):
    pages = Client()
    log_in(pages, "owner")
    key = pages.get("/second-factor/").context["key"]
    codes = pages.post("/second-factor/", {"code": code_for(key), "password": PASSWORD}).context["codes"]
    still_time.shift(120)
    cast.owner.refresh_from_db()
    return SimpleNamespace(key=key, codes=codes, pages=pages)


def gets_in_with(code, password=PASSWORD):
    client = Client()
    assert log_in(client, "owner", password).url == "/login/code/" and not is_signed_in(client)
    client.post("/login/code/", {"code": code})
    return is_signed_in(client)


def test_setting_up_needs_a_right_code_and_the_password_and_ends_other_sessions(cast, client):
    elsewhere = Client()
    log_in(elsewhere, "owner")
    log_in(client, "owner")
    key = client.get("/second-factor/").context["key"]
    for code, password in ((code_for(key, 5), PASSWORD), (code_for(key), "a guess")):
        assert client.post("/second-factor/", {"code": code, "password": password}).context["key"] == key
    assert len(client.post("/second-factor/", {"code": code_for(key), "password": PASSWORD}).context["codes"]) == 10
    assert is_signed_in(client) and not is_signed_in(elsewhere)


def test_the_qr_code_holds_the_key_and_the_database_holds_no_secret(cast, phone):
    [scanned] = parse_qs(urlsplit(second_factor.key_to_scan(cast.owner, cast.owner.totp_seed)).query)["secret"]
    assert scanned == phone.key.replace(" ", "")
    stored = str([*User.objects.values(), *OneTimeSecret.objects.values(), *Entry.objects.values()])
    assert scanned not in stored and phone.codes[0].replace("-", "") not in stored
    assert cast.owner.totp_seed not in str(list(Entry.objects.values()))


def test_a_code_works_once_and_within_one_step_of_now(phone):
    assert not gets_in_with(code_for(phone.key, -2)) and not gets_in_with(code_for(phone.key, 2))
    for step in (-1, 0, 1):
        code = code_for(phone.key, step)
        assert gets_in_with(f"{code[:3]} {code[3:]}") and not gets_in_with(code)


def test_a_recovery_code_works_once_until_new_ones_are_made(phone):
    assert gets_in_with(phone.codes[0].upper()) and not gets_in_with(phone.codes[0])
    assert logged("sign_in")[-1] == ("owner", "With a password and a recovery code")
    renewed = phone.pages.post(reverse("core:recovery-codes"), {"code": phone.codes[1], "password": PASSWORD})
    assert not gets_in_with(phone.codes[2]) and gets_in_with(renewed.context["codes"][0])


def test_knowing_the_password_buys_only_five_guesses_at_the_code(phone, still_time):
    assert not any(gets_in_with("no code") for _ in range(5))
    assert not gets_in_with(code_for(phone.key))
    still_time.shift(15 * 60)
    assert gets_in_with(code_for(phone.key))


def test_the_code_must_follow_the_password_soon(phone, client, still_time):
    assert client.post("/login/code/", {"code": code_for(phone.key)}).url == "/login/"
    log_in(client, "owner")
    still_time.shift(11 * 60)
    client.post("/login/code/", {"code": code_for(phone.key)})
    assert not is_signed_in(client)


def test_a_password_link_does_not_get_round_it(cast, phone, client):
    new = "a new long password"
    client.post(passwords.issue_link(cast.admin, cast.owner).link, {"password": new, "repeated": new})
    assert not is_signed_in(client) and gets_in_with(code_for(phone.key), new)


def test_removing_ones_own_needs_both_factors(phone):
    for code, is_removed in (("no code", False), (code_for(phone.key), True)):
        phone.pages.post(reverse("core:remove-second-factor"), {"code": code, "password": PASSWORD})
        assert (log_in(Client(), "owner").url == "/") == is_removed


@pytest.mark.parametrize("by_command", [False, True])
def test_an_administrator_resets_it(cast, phone, browse, by_command):
    if by_command:
        call_command("resetsecondfactor", "owner")
    else:
        browse(cast.admin).post(reverse("core:reset-second-factor", args=[cast.owner.pk]))
    assert not is_signed_in(phone.pages) and not OneTimeSecret.objects.exists()
    assert log_in(Client(), "owner").url == "/"
    assert logged("account")[-1] == ("Tenure" if by_command else "admin", "Removed the second factor of owner")


def test_once_it_is_required_a_session_can_do_nothing_else_but_tokens_go_on(cast, browse, api):
    pages, script = browse(cast.viewer), api(cast.viewer)
    services.change_sign_in_policy(cast.admin, {"requires_second_factor": True})
    assert pages.get("/").url == pages.post("/tokens/").url == "/second-factor/"
    assert pages.get("/api/v1/models/").status_code == 403
    assert script.get("/api/v1/models/").status_code == 200

    pages.post("/second-factor/", {"code": code_for(pages.get("/second-factor/").context["key"]), "password": PASSWORD})
    assert pages.get("/").status_code == 200
