"""Messages name the true cause, and give only advice that can be followed on the page."""

from urllib.parse import urlencode

import matplotlib as mpl
import pytest
from driver import ONE_TRIAL, Server, control, ready, settled, upload, weights
from playwright.sync_api import expect
from rare_font import RARE_LETTERS, install_rare_font


def test_a_missing_frequency_is_blamed_on_its_own_line(lab):
    page = lab({"example": "words", "words": "hand 10\nfoot\narm 3"})
    expect(page.locator("#problem")).to_contain_text("line 2: 'foot' has no frequency")


def test_a_wide_comma_divides_a_word_from_its_frequency(lab):
    page = lab({"example": "words", "words": "学生,450\n老师,30"})
    expected = weights(page).all_inner_texts()
    assert expected
    page = lab({"example": "words", "words": "学生，450\n老师，３０"})
    expect(weights(page)).to_have_text(expected)


def test_a_pdf_is_told_what_it_is(lab):
    page = lab({"example": "file"})
    upload(page, "notes.pdf", b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n")
    expect(page.locator("#problem")).to_contain_text("notes.pdf is a PDF, not plain text")
    expect(page.locator("#problem")).not_to_contain_text("ncoding")


def test_a_design_takes_a_decimal_comma(lab):
    page = lab(ONE_TRIAL | {"design": "AB+0,5", "rule": "wh", "wh.eta": 0.25})
    numbers = page.locator("#final td.number").all_inner_texts()
    assert list(map(float, numbers)) == [0.125, 0.25] * 2  # Each weight, and its equilibrium.


def test_advice_on_a_blow_up_names_only_a_control(lab):
    page = lab(ONE_TRIAL | {"design": "100 AB+", "rule": "wh", "wh.eta": 2})
    expect(page.locator("#problem")).to_contain_text("Set “η” to 0.5 or less.")
    expect(page.locator("#problem")).not_to_contain_text("scale")


@pytest.fixture
def lab_with_own_fonts(tmp_path, monkeypatch):
    """The address of a lab that also looks for fonts under `tmp_path`."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    server = Server()
    yield server.address
    server.process.kill()
    server.process.wait()


@pytest.mark.skipif(mpl.__version_info__ < (3, 11), reason="matplotlib warns of each box itself")
def test_missing_letters_get_one_note_until_a_font_is_installed(
    lab_with_own_fonts, visit, tmp_path
):
    state = urlencode(ONE_TRIAL | {"design": f"({RARE_LETTERS})+"})
    page = visit(f"{lab_with_own_fonts}#{state}", parts=["figure"])
    notes = settled(ready(page)).locator("#notes")
    expect(notes).to_contain_text("No installed font has")
    assert notes.inner_text().count("Install a font") == 1
    assert "Glyph" not in notes.inner_text()

    install_rare_font(tmp_path / "fonts")
    control(page, "design").fill(f"2 ({RARE_LETTERS})+")
    expect(page.locator("#source")).to_contain_text("2 trials")
    assert "font" not in settled(page).locator("#notes").text_content()
