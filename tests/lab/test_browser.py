"""The lab and the animation's player in headless Chromium, which may reach only the lab."""

import http.client
import json
import re
import runpy
import signal
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import numpy as np
import pandas as pd
import pytest
from driver import (
    COSTLY,
    ONE_TRIAL,
    USUAL_LOCALE,
    Window,
    control,
    download,
    ready,
    responses,
    settled,
    slowed,
    upload,
    weights,
)
from places import FIXTURES
from playwright.sync_api import Error, expect

import discrim_learn as dl
from discrim_learn.rules import RULES

RELEASE = FIXTURES / "release_7e27055"


@pytest.mark.firefox
def test_a_students_first_visit(visit, address):
    page = ready(visit(address, parts=COSTLY))
    expect(responses(page).first).to_have_text(f"{0.8**20 * (1 - 0.6**20) / 2:.4f}")
    expect(page.locator("#diagnosis")).to_contain_text("Largest safe rate")

    # At α · β = 0.05, A leaves 0.95²⁰ of the error, and B takes half of what the pair learns.
    control(page, "rw.alpha").fill("0.125")
    by_hand = 0.95**20 * (1 - 0.9**20) / 2
    expect(responses(page).first).to_have_text(f"{by_hand:.4f}")
    settled(page)
    network = page.locator("#network img").get_attribute("src")
    control(page, "trial").fill("1")
    mark = page.locator(".mark").first
    places = [mark.bounding_box()["x"]]
    for trial in ("40", "21"):
        control(page, "trial").fill(trial)
        places.append(mark.bounding_box()["x"])
    assert (places[2] - places[0]) / (places[1] - places[0]) == pytest.approx(20 / 39, abs=0.01)
    expect(page.locator("#step")).to_contain_text(f"B: 0.0000 → {0.05 * 0.95**20:.4f}")
    assert settled(page).locator("#network img").get_attribute("src") != network

    figure, table, script = (download(page, x) for x in ("Figure", "Every trial", "Python script"))
    runpy.run_path(str(script))
    assert Path(table.name).read_bytes() == table.read_bytes()
    assert Path(figure.name).read_bytes() == figure.read_bytes()
    marked = download(page, "Figure with the trial marked")
    assert marked.name == "blocking-rescorla-wagner-trial.png"
    final = pd.read_csv(download(page, "Final weights")).set_index(["group", "cue"])
    assert final.loc[("Experimental", "B"), "weight"] == pytest.approx(by_hand)


@pytest.mark.firefox
def test_work_outlives_a_reload_a_link_another_example_and_a_file(lab, visit, address):
    def is_the_work(page):
        expect(control(page, "design")).to_have_value("2 (bär & 猫)+ | #(bär & 猫)")
        expect(control(page, "rw.beta1")).to_have_value("0,25")
        expect(responses(page)).to_have_text([f"{1 - 0.875**2:.4f}"])

    page = ready(visit(address))
    expect(page.locator("#explanation")).to_contain_text("already predicts")
    control(page, "design").fill("2 (bär & 猫)+ | #(bär & 猫)")
    control(page, "rw.beta1").fill("0,25")
    expect(page.locator("#explanation")).to_be_empty()
    page.reload()
    is_the_work(page)
    is_the_work(visit(page.url))
    page.goto(address)
    is_the_work(page)

    page.locator("#example").select_option("extinction")
    expect(control(page, "rw.beta1")).to_have_value("0.4")
    page.locator("#example").select_option("blocking")
    is_the_work(page)
    saved = download(page, "Save")
    page.get_by_text("Start again").click()
    expect(page.locator("#explanation")).to_contain_text("already predicts")
    page.go_back()
    is_the_work(page)

    student = lab(ONE_TRIAL)
    Path("other.json").write_text('{"state": [1]}')
    student.locator("#opened").set_input_files("other.json")
    expect(student.locator("#notices")).to_contain_text("other.json was not opened")
    student.locator("#opened").set_input_files(saved)
    is_the_work(student)


@pytest.mark.parametrize("name", ["design", "words", "file"])
def test_the_links_and_files_of_a_release_still_open(name, lab):
    then = json.loads((RELEASE / "lab.json").read_text(encoding="utf-8"))["work"][name]
    linked = lab(then["link"])
    expect(weights(linked)).to_have_text(then["weights"])
    opened = lab(ONE_TRIAL)
    opened.locator("#opened").set_input_files(RELEASE / f"{name}.lab.json")
    expect(weights(opened)).to_have_text(then["weights"])


def test_no_key_is_lost_on_a_slow_computer(lab):
    page = lab(ONE_TRIAL | {"design": "1 AB+"})
    box = control(page, "rw.alpha.by")
    box.click()
    typed = ["A=", "0.", "9,", " B", "=0", ".", "3"]
    # The pauses fall on both sides of the moments at which a run starts and its answer comes.
    with slowed(page):
        for keys, pause in zip(typed, [500, 190, 210, 480, 520, 300, 0], strict=True):
            page.keyboard.type(keys)
            page.wait_for_timeout(pause)
    expect(weights(page)).to_have_text(
        ["A", "US", "0.4500", "0.7500", "B", "US", "0.1500", "0.2500"]
    )
    assert box.input_value() == "A=0.9, B=0.3"
    expect(page.locator("#notes")).to_contain_text("“α” has no effect")


@pytest.mark.parametrize("locale", ["de-DE", "en-US"])
def test_numbers_are_taken_as_typed(lab, visit, address, locale):
    if locale == USUAL_LOCALE:
        page = lab(ONE_TRIAL)
    else:
        page = ready(visit(f"{address}#{urlencode(ONE_TRIAL)}", locale=locale))
    for name, text, weight in [
        ("rw.lambda_", "100", "50.0000"),
        ("rw.beta1", "0.001", "0.1000"),
        ("rw.beta1", "0.02", "2.0000"),
        ("rw.beta1", "0,3", "30.0000"),
    ]:
        control(page, name).select_text()
        page.keyboard.type(text)
        page.keyboard.press("Tab")
        expect(weights(page).nth(2)).to_have_text(weight)
        assert control(page, name).input_value() == text
    page.keyboard.press("ArrowRight")  # The slider follows the box, and the box the slider.
    expect(weights(page).nth(2)).to_have_text("31.0000")
    control(page, "epochs").fill("")
    expect(page.locator("#problem")).to_contain_text("“Passes” needs a whole number")
    expect(page.get_by_role("button", name="Final weights")).to_be_disabled()


@pytest.mark.firefox
def test_an_event_file_shows_its_warnings_and_what_was_read(lab):
    page = lab({"example": "file"})
    content = "Cues;Outcomes;Freq\nbär;x, y;2\nb;z;1\n".encode("cp1252")
    upload(page, "file-rescorla-wagner-run.csv", content)
    expect(page.locator("#problem")).to_contain_text("“Encoding”")
    control(page, "encoding").select_option("cp1252")
    expect(page.locator("#notes")).to_contain_text(re.compile("wagner-run.csv.*'Freq'"))
    expect(page.locator("#read")).to_contain_text("2 trials, 2 cues ('bär', 'b')")
    control(page, "frequency_column").fill("Freq")
    expect(page.locator("#read")).to_contain_text("3 trials")
    expect(page.locator("#notes li")).to_have_count(0)
    page.get_by_label("Outcome to add").select_option("x, y")
    page.get_by_role("button", name="Add").click()
    page.reload()
    expect(weights(page).nth(2)).to_have_text(f"{1 - 0.96**2:.4f}")
    expect(weights(page).filter(has_text="x, y")).to_have_count(2)
    assert download(page, "Every trial").name == "file-rescorla-wagner-result-run.csv"

    upload(page, "large.csv", b"Cues;Outcomes;Freq\n" + b"a;x, y;1\n" * 30_000)
    expect(page.locator("#notes")).to_contain_text("too large for the address")
    expect(page.locator("#read")).to_contain_text("30,000 trials")
    assert len(page.url) < 1000


def test_a_word_list_is_shown_as_understood(visit, address):
    page = ready(visit(f"{address}#example=ten_words&band=no"))
    expect(page.locator("#words li").last).to_have_text("lass 134")
    page.locator("#example").select_option("words")
    control(page, "words").fill("Word;Frequency\nHaus;120\nMaus;12,5")
    expect(page.locator("#words li")).to_have_text(["Haus 120", "Maus 12.5"])
    control(page, "words").fill("der\t1.200")
    expect(page.locator("#problem")).to_contain_text(re.compile("line 1.*“Decimal mark”"))
    control(page, "decimal").select_option(",")
    expect(page.locator("#words li")).to_have_text(["der 1200"])


@pytest.mark.firefox
def test_a_stale_result_is_dimmed_and_an_edit_cancels_its_successor(lab):
    page = lab(ONE_TRIAL | {"design": "1 A+ | #A", "rule": "kalman"})
    # Many minutes of work. If it were not cancelled, the next answer would wait for it.
    cues = "".join(f"(c{number})" for number in range(600))
    with page.expect_request("**/result"):
        control(page, "design").fill(f"9000000 {cues}+")
    expect(page.locator("#tests")).to_have_css("opacity", "0.3")
    expect(page.get_by_role("button", name="Figure", exact=True)).to_be_disabled()
    page.wait_for_timeout(500)  # Usually it has begun by then. It must go, begun or not.
    control(page, "design").fill("1 B+ | #B")
    expect(weights(page).first).to_have_text("B")
    expect(page.locator("#tests")).to_have_css("opacity", "1")


def test_every_test_is_shown_and_a_high_rate_is_explained(lab):
    page = lab(ONE_TRIAL | {"design": "2 A+ | #A | 1 A- | #A / #Z"})
    expect(responses(page)).to_have_text(["0.7500", "0.3750", "0.0000"])
    expect(page.locator("#notes")).to_contain_text("Z")
    control(page, "rw.beta1").fill("1.5")
    expect(page.locator("#notes")).to_contain_text("That stops with “β1” at 1 or less")
    expect(page.locator("#notes")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("size", [(1280, 720), (1024, 768)])
def test_the_design_curves_and_tests_are_in_view_together(lab, size):
    page = lab({"example": "negative-patterning"}, size=size, parts=["figure"])
    for part in ("#control-design", "#figures img", "#tests table", "#control-trial"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    for box in (control(page, "design"), page.locator("#tests > div"), page.locator("html")):
        assert box.evaluate("box => box.scrollWidth <= box.clientWidth")
    assert control(page, "design").evaluate("box => box.scrollHeight <= box.clientHeight")


@pytest.mark.firefox
def test_two_rules_side_by_side(lab):
    notation = dl.datasets.phenomenon("latent-inhibition").notation
    state = {"example": "design", "design": notation, "learners": 1, "band": "no"}
    page = lab(state, size=(1024, 768), parts=["figure"])
    titles = control(page, "rule").locator("option").all_text_contents()
    assert [title.split(" (")[0] for title in titles] == [rule.title for rule in RULES.values()]
    assert "Mackintosh (linear form)" in titles
    control(page, "rival").select_option("ph")
    control(page, "rival.ph.gamma").fill("0,5")
    design = dl.datasets.phenomenon("latent-inhibition").design
    wanted = []
    for rule in (dl.RescorlaWagner(0.4, 0.5), dl.PearceHall(alpha=0.4, beta1=0.5, gamma=0.5)):
        wanted.extend(dl.probe_table(dl.simulate(design, rule))["response"])
    expect(responses(page)).to_have_text([f"{response:.4f}" for response in wanted])
    expect(page.locator("#step:not(.stale)")).to_contain_text("A: 0.4000 → 0.2000")  # Its α.
    left, right = (figure.bounding_box() for figure in page.locator("#figures img").all())
    assert left["x"] + left["width"] <= right["x"]
    expect(page.locator("#tests")).to_be_in_viewport(ratio=1)
    weight, _, rivals_weight, associability, *_ = (
        mark.bounding_box() for mark in page.locator(".mark").all()
    )
    assert weight["height"] == pytest.approx(rivals_weight["height"], abs=1)
    assert weight["y"] == pytest.approx(rivals_weight["y"], abs=1)
    assert associability["y"] > rivals_weight["y"] + rivals_weight["height"]

    # Six panels abreast could not be read.
    control(page, "design").fill("a: 1 A+\nb: 1 A+\nc: 1 A+")
    upper, lower = (image.bounding_box() for image in settled(page).locator("#figures img").all())
    assert upper["y"] + upper["height"] <= lower["y"] and upper["width"] > 2 * left["width"]


def test_a_trial_in_the_thousands_is_marked_where_its_steps_are(lab):
    page = lab(ONE_TRIAL | {"design": "2000 A+", "trial": "1,200"})
    expect(page.get_by_label("Trial, slider")).to_have_value("1200")
    control(page, "trial").fill("1 500")
    expect(page.locator("#step caption")).to_have_text("Trial 1,500")
    expect(page.get_by_label("Trial, slider")).to_have_value("1500")


def test_the_lesson_goes_from_ndl_to_ldl(lab):
    page = lab({"example": "ndl-to-ldl"})

    def matrices(trial):
        page.get_by_label("Trial, slider").fill(str(trial))
        expect(page.locator("#matrices caption").nth(2)).to_have_text(
            f"Weights after trial {trial}"
        )
        cells = page.locator("#matrices tbody").evaluate_all(
            "all => all.map(t => [...t.rows].map(r => [...r.cells].map(c => c.textContent)))"
        )
        return [pd.DataFrame(rows).set_index(0).astype(float) for rows in cells]

    first = matrices(1)
    last = matrices(600)
    assert list(first[0].index) == ["hand", "hands", "land", "lands"]
    root = np.sqrt([[10], [20], [8], [3]])
    for C, S, W, end in (first[:4], first[4:]):
        np.testing.assert_allclose(end, np.linalg.pinv(root * C) @ (root * S.values), atol=0.0051)
        one_update = [0.05 * np.outer(C.loc[word], S.loc[word]) for word in C.index]
        assert any(np.allclose(W, each, atol=0.0051) for each in one_update)
    np.testing.assert_allclose(last[6], last[7], atol=0.02)
    expect(page.locator("#matrices")).to_be_in_viewport(ratio=1)


def test_a_link_is_data(lab):
    name = "<img src=x onerror=alert>$x$"
    page = settled(
        lab(ONE_TRIAL | {"design": "1 (<b>$x$ *y*)+", name: "1", "__proto__": "1"}, parts=COSTLY)
    )
    expect(weights(page).first).to_have_text("<b>$x$ *y*")
    expect(page.locator("#notices")).to_contain_text(f"no such control: {name}, __proto__")
    assert page.locator("main b, img[src=x]").count() == 0
    for state, message in [
        ({"rule": "os.system"}, "“Rule” has no choice 'os.system'"),
        ({"learners": "1e6"}, "The lab takes up to"),
    ]:
        page.goto(f"{page.url.partition('#')[0]}#{urlencode(state)}")
        expect(page.locator("#problem")).to_contain_text(message)


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/result", {}, 200),
        ("/result", {"Host": "elsewhere.invalid"}, 403),
        ("/result", {"Origin": "http://elsewhere.invalid"}, 403),
        ("/result", {"Content-Type": "text/plain"}, 403),
        ("/result", {"Content-Length": "99999999"}, 413),
        ("/../server.py", {}, 404),
    ],
)
def test_the_server_answers_only_its_own_page(address, path, headers, status):
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    method = "POST" if path == "/result" else "GET"
    connection.request(method, path, json.dumps({}), {"Content-Type": "application/json"} | headers)
    assert connection.getresponse().status == status
    connection.close()


# After the others, because a new server has to load everything again.
def test_ctrl_c_stops_the_server_and_the_page_goes_on_after_a_restart(lab, server):
    page = lab(ONE_TRIAL)
    server.process.send_signal(signal.SIGINT)
    try:
        assert server.process.wait() == 0
        control(page, "design").fill("2 A+")
        expect(page.locator("#problem")).to_contain_text("does not answer")
    finally:
        server.start()
    expect(weights(page)).to_have_text(["A", "US", "0.7500", "1.0000"])
    expect(page.locator("#problem")).to_be_hidden()


def test_the_windows_of_these_tests_block_whatever_is_outside_their_address(browser, address):
    window = Window(browser, f"{address}lab.css")
    with pytest.raises(Error, match=r"ERR_FAILED|NS_ERROR_ABORT"):
        window.page.goto(f"{address}lab.js")
    window.context.close()
    assert f"{address}lab.js" in window.faults


def test_the_animation_plays_offline_and_can_be_scrubbed(visit):
    run = dl.simulate(dl.design("9 A+"), dl.WidrowHoff(0.3))
    dl.plot.animation(run, "slides.html", frames=3)
    page = visit(Path("slides.html").resolve().as_uri())
    page.wait_for_function("place.value == 2")
    pictures = set()
    for place in "012":
        page.get_by_label("Frame").fill(place)
        page.wait_for_function("frame.complete && frame.naturalWidth > 0")
        pictures.add(page.locator("#frame").get_attribute("src"))
    assert len(pictures) == 3
