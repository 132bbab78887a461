from playwright.sync_api import expect

CHANGE_ELSEWHERE = """async ([id, values]) => {
    const { send } = await import("/static/tenure/autosave.js");
    await send("PATCH", `/api/v1/failure-modes/${id}/`, values);
}"""
COPY = "text => navigator.clipboard.writeText(text)"


def cell(me, field, row=0):
    return me.page.locator("#grid tbody").nth(row).locator(f"td[data-field={field}]")


def type_in(me, field, text, row=0):
    cell(me, field, row).click()
    me.page.keyboard.type(text)
    me.page.keyboard.press("Tab")


def wait_until_saved(me):
    expect(me.page.locator("#saving")).to_have_text("All saved")


def start(me, tenure, key, way="Severity, occurrence", noun="FMEA"):
    me.page.goto(f"{tenure.address}/models/{key}/")
    me.tab("FMEA")
    me.page.get_by_label(way).check()
    me.press(f"Start the {noun}")
    expect(cell(me, "failure_mode")).to_be_focused()


def press(me, *keys):
    for key in keys:
        me.page.keyboard.press(key)


def type_across(me, first, *others):
    me.page.keyboard.type(first)
    for text in others:
        press(me, "Tab")
        me.page.keyboard.type(text)


def paste(me, text):
    me.page.evaluate(COPY, text)
    press(me, "ControlOrMeta+v")


def saved(tenure, key, *fields):
    rows = tenure.api.all(f"failure-modes/?model={key}&removed=false")
    return [tuple(row[field] for field in fields) for row in rows]


def fill_in_the_fmea(me):
    me.tab("FMEA")
    me.press("Start the FMEA")
    for field, text in {
        "failure_mode": "Risk is understated",
        "severity": "8",
        "occurrence": "6",
        "detection": "1",
    }.items():
        type_in(me, field, text)
    expect(cell(me, "risk")).to_have_text("48Medium")
    type_in(me, "detection", "11")
    me.sees("A rating is a whole number from 1 to 10.")
    type_in(me, "detection", "3")
    expect(cell(me, "risk")).to_have_text("144HighNeeds an action")
    me.press("Actions")
    type_in(me, "action", "Recalibrate every quarter")

    me.follow("Control plan")
    me.follow("Add a control")
    me.page.get_by_label("Check").select_option(label="Calibration")
    me.fill(agreed_reaction="Stop automatic pricing.")
    me.picture("control")
    me.press("Save")
    me.follow("Approve the FMEA")
    me.sign("sign-fmea")
