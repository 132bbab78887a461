from playwright.sync_api import expect


def fill_in_the_fmea(me):
    me.tab("FMEA")
    me.press("Start the FMEA")
    row = me.page.locator("#grid tbody").first
    for label, value in {
        "Failure mode": "Risk is understated",
        "Severity": "8",
        "Occurrence": "6",
        "Detection": "1",
    }.items():
        row.get_by_label(label, exact=True).fill(value)
    expect(row.get_by_label("RPN")).to_have_text("48")
    expect(row.get_by_label("Action Priority")).to_have_text("Medium")
    row.get_by_label("Detection", exact=True).fill("11")
    expect(row).to_contain_text("A rating is a whole number from 1 to 10.")
    row.get_by_label("Detection", exact=True).fill("3")
    expect(row.get_by_label("RPN")).to_have_text("144")
    expect(row.get_by_label("Action Priority")).to_have_text("High")

    me.follow("Add a control")
    me.page.get_by_label("Check").select_option(label="Calibration")
    me.fill(agreed_reaction="Stop automatic pricing.")
    me.picture("control")
    me.press("Save")
    keep_both_texts_in_a_conflict(me)
    me.follow("Approve the FMEA")
    me.sign("sign-fmea")


def keep_both_texts_in_a_conflict(me):
    row = me.page.locator("#grid tbody").first
    expect(row.get_by_label("Severity")).to_have_value("8")
    me.page.evaluate(
        """async () => {
            const { send } = await import("/static/tenure/autosave.js");
            const { rows } = JSON.parse(document.querySelector("#grid-data").textContent);
            await send("PATCH", `/api/v1/failure-modes/${rows[0].id}/`, { effect: "Theirs", cause: "A recession" });
        }"""
    )
    row.get_by_label("Effect").fill("Loans are priced too low")
    me.sees("Effect: Theirs", "conflict")
    me.press("Save mine over it")
    expect(row.get_by_label("Cause")).to_have_value("A recession")
