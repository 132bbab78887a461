from playwright.sync_api import expect


def fill_in_the_audit(me):
    me.tab("Audits")
    me.press("Start the audit")
    questions = me.page.locator(".t-question")
    expect(questions).to_have_count(24)
    for question in questions.all():
        question.get_by_label("Met", exact=True).check()
    first = questions.first
    first.get_by_label("Partly met").check()
    first.get_by_label("Notes").fill("The sponsor has not signed the brief.")
    (me.folder / "brief.txt").write_text("The brief")
    first.locator("[type=file]").set_input_files(me.folder / "brief.txt")
    assert me.download(first.get_by_role("link", name="brief.txt").click) == b"The brief"
    me.sees("24 of 24 answered")
    me.page.get_by_label("Conclusion").fill("Fit for pricing.")
    me.follow("Sign the audit")
    me.sign("sign-audit")
    me.sees("The sponsor has not signed the brief.")


def export_the_dossier(me):
    return me.download(lambda: me.press("Export audit PDF"))
