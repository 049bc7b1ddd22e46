"""What the page says can be seen and read, wherever it is scrolled and however small it is."""

import pandas as pd
import pytest
from driver import ONE_TRIAL, control, download, settled
from matplotlib.image import imread
from playwright.sync_api import expect

# At 150% zoom, windows of 1280 × 720 and 1024 × 768 have the last two sizes.
SIZES = [(1024, 768), (853, 480), (683, 512)]
OVERFLOWING = "boxes => boxes.filter(box => box.scrollWidth > box.clientWidth).length"


@pytest.mark.parametrize("size", SIZES)
def test_no_number_is_cut_off(lab, size):
    for state in ({"example": "blocking"}, {"example": "peak-shift", "rival": "ph"}):
        page = settled(lab(state, size=size))
        expect(page.locator("#tests td.number").first).to_be_visible()
        assert page.locator("html, #tests > div, #final > div").evaluate_all(OVERFLOWING) == 0
    controls = page.locator("aside").bounding_box()
    results = page.locator("main").bounding_box()
    is_stacked = controls["y"] + controls["height"] <= results["y"] + 1
    assert is_stacked == (size[0] < 800)


@pytest.mark.parametrize("size", [(1280, 720), (683, 512)])
def test_a_problem_is_in_view_wherever_the_page_is_scrolled(lab, size):
    page = settled(lab({"example": "blocking"}, size=size))
    page.locator("#downloads").scroll_into_view_if_needed()
    expect(control(page, "design")).not_to_be_in_viewport()
    control(page, "rw.alpha").fill("x")
    expect(page.locator("#problem")).to_be_in_viewport(ratio=1)


def test_a_note_on_a_download_is_beside_its_button(lab):
    page = lab(ONE_TRIAL | {"design": "2 A+", "trial": "9"})
    download(page, "Figure with the trial marked")
    note = page.locator("#download-notes li")
    expect(note).to_contain_text("the run ends at 2")
    expect(note).to_be_in_viewport(ratio=1)


def test_downloads_name_the_example_and_the_rule(lab):
    page = lab({"example": "backward-blocking", "rival": "kalman"})
    both = download(page, "Both figures in one")
    assert both.name == "backward-blocking-rescorla-wagner-and-kalman.png"
    alone = download(page, "Figure")
    assert alone.name == "backward-blocking-rescorla-wagner.png"
    assert imread(both).size > 1.5 * imread(alone).size
    script = download(page, "Python script").read_text(encoding="utf-8")
    assert "suptitle('Backward blocking: Rescorla-Wagner')" in script


def test_the_page_gives_the_schedule_and_the_sd_of_the_tests(lab):
    state = {"design": "3 A+ / 2 A- | #A", "order": "shuffled", "epochs": "4", "learners": "9"}
    page = lab(ONE_TRIAL | state)
    expect(page.locator("#run")).to_have_text(
        "The run has 20 trials, in 4 passes, shuffled, for 9 learners."
    )
    run = pd.read_csv(download(page, "Every trial")).query("trial == 20")["weights"].dropna()
    expect(page.locator("#tests td")).to_have_text(["A", f"{run.mean():.4f}", f"{run.std():.4f}"])
