"""A person at a browser, who finds things by the words on the page."""

import re
from pathlib import Path

from playwright.sync_api import expect

from tests.support.cast import PASSWORD
from tests.support.servers import wait_until


class Visitor:
    def __init__(self, page, picture, folder):
        self.page, self.picture, self.folder = page, picture, folder

    def press(self, name):
        self.page.locator("main").get_by_role("button", name=name, exact=True).click()

    def follow(self, name):
        self.page.get_by_role("link", name=name).first.click()

    def tab(self, name):
        self.page.locator(".t-tabs").get_by_role("link", name=name).click()

    def fill(self, **by_label):
        for label, value in by_label.items():
            self.page.get_by_label(re.compile(f"^{label.replace('_', ' ')}", re.IGNORECASE)).first.fill(value)

    def sees(self, text, picture=None):
        expect(self.page.locator("#main, main").first).to_contain_text(text)
        if picture:
            self.picture(picture)

    def sign(self, picture=None):
        self.sees("self-approved", picture)
        self.fill(your_password=PASSWORD)
        self.press("Sign")
        self.sees("(self-approved)")

    def download(self, click):
        with self.page.expect_download() as download:
            click()
        return Path(download.value.path()).read_bytes()

    def reloads_until(self, text):
        wait_until(lambda: self.page.reload() and text in self.page.inner_text("main"), text)

    def sign_in(self, address, username):
        self.page.context.clear_cookies()
        self.page.goto(address)
        self.fill(username=username, password=PASSWORD)
        self.page.get_by_role("button", name="Sign in").click()
        self.page.wait_for_url(address)

    def sign_with(self, button, picture=None, **by_label):
        self.fill(**by_label, your_password=PASSWORD)
        if picture:
            self.picture(picture)
        self.press(button)
