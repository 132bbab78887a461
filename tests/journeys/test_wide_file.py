"""An owner registers a file with many columns, and leaves a family of them out in one step."""

from playwright.sync_api import expect

from tests.support.installation import Installation
from tests.support.portfolio import loans
from tests.support.visitor import Visitor

LEFT_OUT = """
from monitoring.models import Feed
print(*(column.name for column in Feed.objects.get().schema.having("ignore")))
"""


def test_columns_are_found_and_set_together(tmp_path, page, picture):
    tenure = Installation(tmp_path)
    me = Visitor(page, picture, tmp_path)
    tenure.python("from tests.support.cast import new_cast; new_cast()")
    rows = loans("2024-12", 200)
    extra = {f"{family}_{number}": rows.income + number for family in ("bureau", "legacy") for number in range(20)}
    rows.assign(**extra)[[*extra, "risk", "defaulted"]].to_csv(file := tmp_path / "wide.csv", index=False)
    with tenure.running():
        me.sign_in(f"{tenure.address}/register/", "owner")
        page.get_by_label("File", exact=True).set_input_files(file)
        me.press("Continue")
        shown = page.locator("#columns tbody tr:visible b")
        expect(shown.first).to_have_text("risk")
        page.get_by_label("Find columns").fill("LEGACY_1")
        me.sees("11 of 42 columns")
        page.get_by_label("Role for those shown").select_option("Leave out")
        me.press("Set for those shown")
        page.get_by_label("Find columns").fill("")
        page.get_by_label("Show only one role").select_option("Outcome")
        expect(shown).to_have_text(["defaulted"])
        picture("narrowed")
        page.locator("[name=name]").fill("Wide")
        page.locator("[name=origin]").select_option("vendor")
        page.locator("[name=outcome_days]").fill("0")
        page.locator("[name=influence]").first.check()
        page.locator("main .t-primary").last.click()
        me.sees("The model is registered")
    assert tenure.python(LEFT_OUT).split() == [name for name in extra if name.startswith("legacy_1")]
