"""No way of leaving a piece of work loses it, and no file's settings spoil the next."""

import base64
import json
from urllib.parse import urlencode

import pytest
from driver import ONE_TRIAL, SKIP_PARTS, control, download, ready, skipped, upload, weights
from playwright.sync_api import expect

LARGE = b"Cues,Outcomes\n" + b"a_bb,x\n" * 30_000


def choose(page, example):
    page.locator("#example").select_option(example)


def leave_and_return(page):
    example = page.locator("#example").input_value()
    choose(page, "acquisition")
    choose(page, example)


def new_tab(page, address):
    tab = page.context.new_page()
    tab.add_init_script(SKIP_PARTS)
    tab.add_init_script(f"sessionStorage.skipped ??= {skipped(())!r}")
    tab.goto(address)
    return ready(tab)


@pytest.mark.parametrize(
    ("name", "own", "teachers"), [("design", "3 Q+", "5 T-"), ("words", "mine 3", "theirs 5")]
)
def test_a_teachers_link_never_takes_the_students_work(visit, address, name, own, teachers):
    page = ready(visit(address))
    choose(page, name)
    control(page, name).fill(own)
    link = f"{address}#{urlencode({'example': name, name: teachers})}"
    page.goto(link)
    expect(control(page, name)).to_have_value(teachers)
    ready(page).get_by_label("Trial, slider").fill("2")
    leave_and_return(page)
    expect(control(page, name)).to_have_value(own)

    # An edit makes the link the draft, and the student's own becomes earlier work.
    page.goto(link)
    expect(control(page, name)).to_have_value(teachers)
    control(page, "seed").fill("7")
    page = new_tab(page, address)
    expect(control(page, name)).to_have_value(teachers)
    page.get_by_text("Earlier work (1)").click()
    for wanted in (own, teachers):
        page.get_by_role("button", name=wanted).click()
        expect(control(page, name)).to_have_value(wanted)
    expect(control(page, "seed")).to_have_value("7")


def test_back_undoes_start_again_for_good(visit, address):
    page = ready(visit(address))
    control(page, "design").fill("3 Q+")
    page.get_by_text("Start again").click()
    expect(page.locator("#title")).to_have_text("Blocking")
    page.go_back()
    expect(control(page, "design")).to_have_value("3 Q+")
    leave_and_return(page)
    expect(control(page, "design")).to_have_value("3 Q+")
    expect(control(new_tab(page, address), "design")).to_have_value("3 Q+")


@pytest.mark.firefox
def test_a_large_file_comes_back_and_is_never_left_out_of_an_exercise(lab):
    page = lab({"example": "file"})
    upload(page, "large.csv", LARGE)
    expect(page.locator("#read")).to_contain_text("30,000 trials")
    page.get_by_text("Start again").click()
    upload(page, "large.csv", LARGE + b"c,y\n")
    expect(page.locator("#read")).to_contain_text("30,001 trials")
    page.go_back()
    expect(page.locator("#read")).to_contain_text("30,000 trials")
    leave_and_return(page)
    saved = json.loads(download(page, "Save").read_text(encoding="utf-8"))
    assert base64.b64decode(saved["state"]["file_data"]) == LARGE

    control(page, "sep").fill("+")
    page.reload()
    ready(page).get_by_role("button", name="Save").click()
    expect(page.locator("#notices")).to_contain_text("Not saved")
    upload(page, "large.csv", LARGE)  # The file that the page waits for keeps its settings.
    expect(page.locator("#read")).to_contain_text("1 cue ('a_bb')")


def test_each_tab_keeps_its_own_words(visit, address):
    first = ready(visit(address))
    choose(first, "words")
    control(first, "words").fill("first 1")
    choose(first, "blocking")
    second = new_tab(first, address)
    choose(second, "words")
    control(second, "words").fill("second 2")
    first.reload()
    choose(ready(first), "words")
    expect(control(first, "words")).to_have_value("first 1")
    first.goto(address)
    expect(control(first, "words")).to_have_value("first 1")

    # Whichever tab is edited last, the other's words outlast the closing of both.
    control(first, "words").fill("first 11")
    third = new_tab(first, address)
    expect(control(third, "words")).to_have_value("first 11")
    expect(third.locator("#earlier")).to_contain_text("second 2")


def test_two_tabs_edited_in_turn_crowd_out_no_earlier_work(visit, address):
    first = ready(visit(address))
    control(first, "design").fill("3 Q+")
    first.get_by_text("Start again").click()
    second = new_tab(first, address)
    for trials in (4, 5, 6):
        for tab, cue in ((first, "F"), (second, "S")):
            control(tab, "design").fill(f"{trials} {cue}+")
            ready(tab)
    expect(second.locator("#earlier button")).to_contain_text(["6 F+", "3 Q+"])
    assert second.locator("#earlier button").count() == 2


def test_a_draft_of_the_first_release_is_found_and_a_full_storage_is_told(visit, address):
    page = ready(visit(address))
    page.evaluate("localStorage.design = 'example=design&design=3+Q%2B'")
    choose(page, "design")
    expect(control(page, "design")).to_have_value("3 Q+")
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    control(page, "design").fill("4 Q+")
    expect(page.locator("#notices")).to_contain_text("Use Save")


def test_an_empty_box_of_a_released_link_stays_empty(lab):
    """Extinction opened with β2 empty, and so at β1. Its links said nothing of β2."""
    link = {"example": "extinction", "design": "1 A+ | 1 A-", "rule": "rw", "rw.alpha": "0.4"}
    link |= {"rw.beta1": "0.5", "rw.lambda_": "1", "order": "in-order", "epochs": "1"}
    page = lab(link | {"learners": "1", "seed": "1", "band": "no", "trial": "1"})
    expect(weights(page).nth(2)).to_have_text(f"{0.2 * 0.8:.4f}")
    expect(control(lab({"example": "extinction"}), "rw.beta2")).to_have_value("0.2")


def test_a_new_file_is_read_afresh(lab):
    page = lab({"example": "file"})
    upload(page, "a.csv", "Cues;Outcomes;Freq\nbär;x;2\n".encode("cp1252"))
    expect(page.locator("#problem")).to_contain_text("“Encoding”")
    control(page, "encoding").select_option("cp1252")
    control(page, "frequency_column").fill("Freq")
    expect(page.locator("#read")).to_contain_text("2 trials, 1 cue ('bär')")
    upload(page, "a.csv", "Cues;Outcomes\nbär;x\n".encode())
    expect(page.locator("#read")).to_contain_text("1 trial, 1 cue ('bär')")
    expect(page.locator("#notices")).to_contain_text("reset: “Encoding”, “Frequency column”")
    expect(control(page, "encoding")).to_have_value("utf-8")


def test_arrow_keys_only_choose_which_outcome_to_add(lab):
    page = lab(ONE_TRIAL | {"design": "A>(x) / B>(y) / C>(z)"})
    page.get_by_label("Outcome to add").select_option("x")
    page.get_by_label("Outcome to add").focus()
    for key in ("ArrowDown", "ArrowDown", "Tab", "Enter", "Enter"):
        page.keyboard.press(key)
    expect(control(page, "outcomes")).to_have_value("z")
