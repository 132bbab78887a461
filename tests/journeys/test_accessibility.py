"""Every page at 1280 px, in light and dark, by axe and by keyboard. ROUTES_ONLY narrows it to some routes."""

import os
import re
from pathlib import Path

import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import resolve, reverse
from playwright.sync_api import expect

from registry.inventory import services as inventory
from tenure_core import services
from tenure_core.accounts import passwords
from tenure_core.mail.digests import add_to_digest
from tenure_core.models import Notice, Reminder, User
from tests.support import audits
from tests.support.accounts import log_in
from tests.support.furnished import furnish
from tests.support.governance import in_days
from tests.support.portfolio import loans
from tests.support.routes import ELSEWHERE, PUBLIC, TABLE, address_of, all_routes, record_type_of
from tests.support.served import served

AXE = Path(__file__).parents[2] / ".venv" / "axe" / "axe.min.js"
FIND_FAULTS = Path(__file__).with_name("accessibility.js").read_text()
# These redirect, take only a button's press, or answer a program. The page of core:setup has its own test below.
NO_PAGE = {
    *("schema", "registry:calendar", "core:revoke-token", "core:sso", "core:sso-return", "core:setup"),
    *("admin:login", "admin:view_on_site", "admin:app_list", "admin:search", "admin:autocomplete"),
}

pytestmark = pytest.mark.skipif(not AXE.exists(), reason="axe is absent: run scripts/install-axe, which needs npm")


def faults_of(page):
    page.wait_for_function("!document.querySelector('html[x-cloak], #viewer:not(:has(.opblock-tag))')")
    page.evaluate(AXE.read_text())
    # A script's focus() then counts as the keyboard's.
    page.keyboard.press("Shift")
    return page.evaluate(FIND_FAULTS)


def signed_in(person):
    client = Client()
    client.force_login(person)
    return client


def open_as(client, page, site, address):
    page.context.clear_cookies()
    page.context.add_cookies(
        [{"name": name, "value": each.value, "url": site} for name, each in client.cookies.items()]
    )
    page.goto(site + address)


def page_of_route(client, name, pattern):
    """Many pages show only in some state, so this tries each version or record. None for a download."""
    parts, tries = pattern.pattern.regex.groupindex, [{}]
    if "number" in parts:
        tries.append({"number": 2})
    elif "pk" in parts:
        tries += [{"pk": pk} for pk in record_type_of(pattern).objects.values_list("pk", flat=True)[:8]]
    for chosen in tries:
        response = client.get(address := address_of(name, pattern, **chosen))
        if response.status_code == 200:
            return address if response["Content-Type"].startswith("text/html") else None
    assert response.status_code in (302, 400), name
    return response.get("Location", address)


def pages_with_a_secret(client, cast, model, bare):
    def confirming(address, content):
        return client.post(address, {"file": SimpleUploadedFile("sheet.csv", content.encode())}).url

    rows = loans("2025-01", 50).to_csv(index=False)
    yield confirming(reverse("monitoring:register"), rows)
    yield confirming(bare.leading.url("monitoring:reference"), rows)
    yield confirming(reverse("registry:import"), "name,status,owner,desk\nFraud,Unheard of,Nobody,A\n,,,B\n")
    yield confirming(bare.leading.url("fmea:import"), "failure mode,severity,occurrence,detection\nDrift,8,4,5\n")
    yield passwords.issue_link(cast.admin, cast.viewer).link.removeprefix(settings.TENURE_URL)
    line = {"step": in_days(0), "due_on": in_days(-1), "subject_id": model.pk, "what": "A review", "link": "/"}
    add_to_digest(cast.admin, [Reminder(item=item, **line) for item in "ab"])
    yield reverse("core:notice", args=[Notice.objects.filter(user=cast.admin, subject_id=None).first().pk])


@pytest.fixture
def site(home):
    with served() as application:
        yield application.url


@pytest.fixture
def visits(cast, model, monkeypatch):
    """The client that opens each address. It asks for no browser, whose event loop would stop Django's queries."""
    bare = inventory.register_model(cast.owner, {"name": "Bare"})
    audits.skip_typesetting(monkeypatch)
    furnish(cast, model)
    for role in ("owner", "validator", "approver"):
        services.grant_role(cast.admin, {"user": cast.admin, "role": role})
    User.objects.filter(pk=cast.teammate.pk).update(totp_seed="seed")
    client, halfway, routes = signed_in(cast.admin), Client(), dict(all_routes())
    log_in(halfway, "teammate")

    visits = {"/login/": Client(), "/password/": Client(), "/login/code/": halfway}
    visits |= dict.fromkeys(pages_with_a_secret(client, cast, model, bare), client)
    apart = {name for name in PUBLIC | ELSEWHERE if not name.startswith("api:")}
    assert apart - NO_PAGE == {resolve(address).view_name for address in visits}
    tabs = re.search(r'class="t-tabs".*?</nav>', client.get(bare.leading.get_absolute_url()).text, re.DOTALL)[0]
    visits |= dict.fromkeys([*re.findall(r'href="(.*?)"', tabs), bare.leading.url("registry:release")], client)
    wanted = re.compile(os.environ.get("ROUTES_ONLY", ""))
    visits = {address: who for address, who in visits.items() if wanted.search(resolve(address).view_name)}
    for name, row in TABLE.items():
        if "get" in row and wanted.search(name) and name not in NO_PAGE and not re.search("^api:|pdf$", name):
            visits[page_of_route(client, name, routes[name])] = client
    return {address: who for address, who in visits.items() if address} | {"/nowhere/": client}


def test_every_page_passes(visits, site, page, keep):
    page.emulate_media(reduced_motion="reduce")
    faults = []
    for address, client in visits.items():
        open_as(client, page, site, address)
        faults += [f"{address}: {fault}" for fault in faults_of(page)]
        keep(f"dark{address.replace('/', '-')[:80]}.png", page.screenshot)
    assert not faults, "\n".join(faults)


@pytest.fixture
def first_link(home):
    return reverse("core:setup", args=[services.setup_code()])


def test_the_first_pages_pass(first_link, site, page, keep):
    page.goto(site + first_link)
    page.get_by_label("A team").check()
    assert faults_of(page) == []
    keep("set-up.png", lambda: page.screenshot(full_page=True))
    for name in ("organisation", "name", "username", "password", "repeated"):
        page.fill(f"[name={name}]", "short")
    page.get_by_role("button", name="Create the account").click()
    expect(page.get_by_role("alert")).to_contain_text("too short")
    assert faults_of(page) == []
    for name in ("password", "repeated"):
        page.fill(f"[name={name}]", "a long test password")
    page.get_by_role("button", name="Create the account").click()
    page.wait_for_url(f"{site}/")
    assert faults_of(page) == []


@pytest.fixture
def admin(cast, model):
    return signed_in(cast.admin)


def test_the_keyboard_skips_the_sidebar_and_opens_the_menus(admin, site, page, keep):
    page.emulate_media(reduced_motion="reduce")
    open_as(admin, page, site, reverse("admin:registry_predictivemodel_changelist"))
    expect(page.locator(".t-sidebar [aria-current]")).to_have_text("Models")
    assert page.locator(".t-sidebar > .t-links").first.evaluate("links => links.scrollHeight <= links.clientHeight")
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(page.locator("main :focus")).to_be_visible()

    for menu in ("filters", "account"):
        page.locator(f"[popovertarget={menu}]").press("Enter")
        page.keyboard.press("Tab")
        expect(page.locator(f"#{menu} :focus")).to_be_visible()
        assert faults_of(page) == []
        keep(f"{menu}.png", page.screenshot)
        page.keyboard.press("Escape")
        expect(page.locator(f"#{menu}")).to_be_hidden()
    page.locator(".action-select").press("Space")
    assert faults_of(page) == []


@pytest.fixture
def many_models(cast):
    for number in range(1, 13):
        inventory.register_model(cast.owner, {"name": f"Pricing {number}"})


def test_a_regulators_models_are_narrowed_and_ticked_and_the_link_is_copied(admin, many_models, site, page, keep):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    open_as(admin, page, site, "/tenure_core/user/add/?role=regulator")
    page.get_by_label("Narrow the list").fill("pricing 1")
    page.get_by_role("button", name="Tick those shown").press("Enter")
    expect(page.locator("[name=model_keys]:checked")).to_have_count(4)
    expect(page.locator("[name=model_keys]:visible")).to_have_count(4)
    assert faults_of(page) == []
    keep("narrowed.png", lambda: page.screenshot(full_page=True))
    for name in ("username", "name"):
        page.fill(f"[name={name}]", "inspector")
    page.get_by_role("button", name="Invite").click()
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == page.inner_text(".t-secret")
    assert faults_of(page) == []


def test_a_page_that_waits_follows_the_server_and_reloads_unless_someone_has_typed(site, page):
    def answer_with(body):
        content = f'<script src="/static/tenure/shell.js"></script><input aria-label="Note">{body}'
        page.route("**/waiting/", lambda route: route.fulfill(body=content, content_type="text/html"))

    for has_typed, in_the_end in ((False, "The result"), (True, "It has finished.")):
        answer_with("<p data-poll>Two to go</p>")
        page.goto(f"{site}/waiting/")
        if has_typed:
            page.get_by_label("Note").fill("Half a sentence")
        answer_with("<p data-poll>One to go</p>")
        expect(page.get_by_role("status")).to_have_text("One to go")
        answer_with("<p>The result</p>")
        expect(page.locator("p")).to_contain_text(in_the_end)
    expect(page.get_by_label("Note")).to_have_value("Half a sentence")


def test_each_kind_of_fault_is_found(site, page):
    spoilt = {
        "image-alt, light": '<img src="/static/tenure/icon.svg">',
        "color-contrast, dark": '<p style="color: #222">Readable only on white</p>',
        "scrolls sideways": '<p style="width: 2000px">Wide</p>',
        "cannot reach": '<span style="cursor: pointer">Only for a mouse</span>',
        "focus is invisible": '<button style="outline: none">No ring</button>',
    }
    page.goto(f"{site}/login/")
    assert faults_of(page) == []
    page.locator("main").evaluate(
        "(main, markup) => main.insertAdjacentHTML('beforeend', markup)", "".join(spoilt.values())
    )
    faults = "\n".join(faults_of(page))
    assert [kind for kind in spoilt if kind not in faults] == []
