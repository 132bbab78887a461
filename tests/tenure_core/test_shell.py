import re

from django.test import Client
from django.urls import reverse

from fmea.worksheets.services import start_worksheet


def test_one_link_of_the_sidebar_is_current(cast, version, browse):
    client = browse(cast.admin)
    worksheet = start_worksheet(cast.owner, version)
    for address, link in {
        "/": "Dashboard",
        "/inbox/": "Inbox",
        "/tenure_core/user/add/": "People",
        reverse("fmea:library"): "Failure modes",
        reverse("fmea:pick", args=[worksheet.pk]): "Models",
    }.items():
        assert re.findall(r'aria-current="true">.*?</span>(.*)', client.get(address).text) == [link]


def test_a_form_without_its_token_gets_a_page_that_says_what_to_do(cast):
    response = Client(enforce_csrf_checks=True).post("/login/")
    assert response.status_code == 403 and "Load its page again" in response.text
