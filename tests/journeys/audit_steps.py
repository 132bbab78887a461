from playwright.sync_api import expect


def fill_in_the_audit(me):
    me.tab("Audits")
    me.press("Start: CRISP-DM audit")
    questions = me.page.locator(".t-question")
    expect(questions).to_have_count(24)
    me.sees("0 of 24 answered")
    first = questions.first
    first.get_by_label("Partly met").check()
    first.get_by_label("Notes").fill("The sponsor has not signed the brief.")
    (me.folder / "brief.txt").write_text("The brief")
    first.locator("[type=file]").set_input_files(me.folder / "brief.txt")
    assert me.download(first.get_by_role("link", name="brief.txt").click) == b"The brief"
    first.get_by_label("Partly met").focus()
    for _ in range(23):
        me.page.keyboard.type("j1")
    me.sees("24 of 24 answered")
    me.follow("Next")
    me.page.get_by_role("textbox", name="Conclusion").fill("Fit for pricing.")
    me.follow("Sign the audit")
    me.page.get_by_label("Passed: ").check()
    me.sign("sign-audit")
    me.sees("The sponsor has not signed the brief.")


def export_the_dossier(me):
    me.follow("Issue a dossier")
    me.press("Issue it")
    link = me.page.get_by_role("link", name="Download the PDF")
    expect(link).to_be_visible()
    return me.download(link.click)


def first_phase(me):
    """The form turns a moment after the click, and until then the old phase's buttons would be found."""
    link = me.page.locator(".t-phases a").first
    link.click()
    expect(link).to_have_attribute("aria-current", "step")
