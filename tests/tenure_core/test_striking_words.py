import json
import unicodedata

import pytest
from django.core.exceptions import ValidationError

from tenure_core.striking.words import Words


@pytest.mark.parametrize(
    ("name", "text", "left"),
    [
        ("Zed O'Neil", "ZED O’NEIL, zed oneil, Zed  O`Neil’s", "#, #, #’s"),
        ("ONeil", "O’Neil and O'neil", "# and #"),
        ("Zed O'Neil", "O'Neil, Zed", "#"),
        ("Zed O'Neil", "zed_o_neil_2026.txt or ZedONeil.pdf", "#_2026.txt or #.pdf"),
        ("Zed O'Neil", "Zed\nO'Neil and Zed\N{NO-BREAK SPACE}O'Neil", "# and #"),
        ("Zed O'Neil", "Zed O'Neill, and Fazed O'Neil", "Zed O'Neill, and Fazed O'Neil"),
        ("José Núñez", f"Jose Nunez; {unicodedata.normalize('NFD', 'Núñez, José')}!", "#; #!"),
        ("Strauß", "STRAUSS, Strauß.", "#, #."),
        ("Søren", "Soren", "#"),
        ("王小明", "患者王小明没有", "患者#没有"),
        ("김민수", "환자 김민수가", "환자 #가"),
        ("4711", "Case 4711, not 47110 or A4711", "Case #, not 47110 or A4711"),
        ("Ada", f"Ada, {'3ada4' * 8}", f"#, {'3ada4' * 8}"),
        ("Ann Lee\nLee", "Ann Lee, or Mrs Lee, sleeps", "#, or Mrs #, sleeps"),
        ("a.*b (x", "a.*b (x, but not aaab x", "#, but not aaab x"),
    ],
)
def test_a_name_is_found_however_it_was_typed_and_only_as_whole_words(name, text, left):
    words = Words(name)
    assert words.struck_from(text) == left.replace("#", "[struck out]")
    assert words.may_be_in(json.dumps({"text": text}))


def test_a_field_with_no_room_gets_a_shorter_mark_and_loses_nothing_else():
    assert Words("Ann").struck_from("Ann fell", room=10) == "█ fell"


@pytest.mark.parametrize("lines", ["", " \n ", "x", "--", "struck", "a b\n" * 21])
def test_what_is_no_name_is_refused(lines):
    with pytest.raises(ValidationError):
        Words(lines)
