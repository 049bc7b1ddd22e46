"""Each effect opens as the table of effects measures it, and each rule gets the table's verdict."""

import re

import pandas as pd
import pytest
from driver import control, download, responses, settled
from playwright.sync_api import expect

import discrim_learn as dl
from discrim_learn.lab import effects
from discrim_learn.lab.answers import _Request
from discrim_learn.lab.verdicts import verdict_of

CATALOGUE = dl.datasets.catalogue()
COLUMNS = effects.layout()["columns"]


def study_of(state):
    (study,) = _Request({"state": state}, {}, []).studies()
    return study


@pytest.mark.parametrize("name", CATALOGUE)
def test_every_cell_opens_on_what_the_table_measures(name):
    entry = CATALOGUE[name]
    row = dl.datasets.effect_table(effects=name, ranges={}).isel(effect=0)
    for column, rule in zip(COLUMNS, row["rule"].values, strict=True):
        request = _Request({"state": {"example": name} | column["link"]}, {}, [])
        (study,) = request.studies()
        cell = row.sel(rule=rule)
        if cell["verdict"] == "needs time":
            with pytest.raises(dl.InputError, match="has no time within a trial"):
                verdict_of(study)
            continue
        verdict = verdict_of(study)
        assert (study.title, verdict.word) == (cell["heading"], cell["verdict"])
        assert set(study.outcomes) == {entry.higher[2], entry.lower[2]}
        assert set(verdict.responses["trial"]) == {request.trial()}
        if entry.as_progress:  # Only the sentence has that, to two places.
            higher, lower = map(
                float, re.search(r"is (\S+) against (\S+)\.", verdict.reason).groups()
            )
        else:
            higher, lower = verdict.responses["response"]
        tolerance = 0.01 if entry.as_progress else 1e-5
        assert higher - lower == pytest.approx(cell["contrast"].item(), abs=tolerance)


def test_a_verdict_follows_edits_for_as_long_as_the_effect_can_be_read():
    def verdict(design, **more):
        return verdict_of(study_of({"example": "blocking", "design": design} | more))

    # A trial of AB+ gives B 0.2, or 0.2 · 0.8 after one of A+.
    short = verdict("Experimental: A+ | AB+ | #B\nControl: AB+ | #B")
    assert short.reason == (
        "At trial 1 and 2, Control should exceed Experimental: it is 0.20 against 0.16."
    )
    assert verdict("Experimental: AB+ | #B\nControl: 9 A+ | AB+ | #B").word == "opposite"
    mixed = verdict("Experimental: A+ / AB+ | #B\nControl: AB+ | #B", outcomes="", epochs="3")
    assert "one learner" in mixed.reason and mixed.responses["trial"].tolist() == [3, 6]
    for design in (
        "20 A+ | 20 AB+ | #B",
        "Experimental: AB+ | #A\nControl: AB+ | #A",
        "Experimental: AB+ | #B\nControl: AB+",
        "Experimental: AB>(food) | #B\nControl: AB>(food) | #B",
    ):
        assert verdict(design) is None


@pytest.mark.parametrize("name", ["blocking", "learned-irrelevance"])
@pytest.mark.parametrize(
    "target",
    [{"rw.lambda_": text} for text in ("0.01", "2", "100", "-1")] + [{"rw.lambda_.by": "US=2"}],
)
def test_the_size_of_the_target_changes_no_verdict_of_a_linear_rule(name, target):
    usual = verdict_of(study_of({"example": name, "rw.beta2": ""}))
    scaled = verdict_of(study_of({"example": name, "rw.beta2": ""} | target))
    assert scaled.word == usual.word
    assert scaled.reason.startswith(f"{usual.reason} These are shares of λ")


def test_a_verdict_owns_up_to_a_rate_that_overshoots():
    state = {"example": "blocking", "rule": "wh"}
    assert "too high" not in verdict_of(study_of(state)).reason
    assert "too high" in verdict_of(study_of(state | {"wh.eta": "1.05"})).reason


def test_a_target_of_zero_has_no_verdict():
    assert verdict_of(study_of({"example": "blocking", "rw.lambda_": "0"})) is None


def test_a_verdict_says_when_it_comes_later_than_the_tables():
    verdict = verdict_of(study_of({"example": "latent-inhibition", "rule": "ph", "epochs": "3"}))
    assert "15 trials into the last phase, and the table measures after 5" in verdict.reason
    assert "the table" not in verdict_of(study_of({"example": "latent-inhibition"})).reason


@pytest.mark.firefox
def test_latent_inhibition_is_tested_while_it_lasts(lab):
    page = lab({"example": "latent-inhibition"}, parts=["figure"])
    control(page, "rule").select_option("mackintosh")
    control(page, "rival").select_option("ph")
    expect(page.locator("#verdicts:not(.stale) b")).to_have_text(
        ["Mackintosh (linear form) does not show the effect.", "✓ Pearce-Hall shows the effect."]
    )
    expect(page.locator("#title")).to_have_text("Latent inhibition")
    expect(page.locator("#explanation")).to_contain_text("Rescorla-Wagner is not")
    expect(control(page, "trial")).to_have_value("25")

    run = dl.simulate(CATALOGUE["latent-inhibition"].design, dl.PearceHall(beta1=0.4, beta2=0.2))
    slow, fast = run["weights"].sel(trial=25, cue="A", outcome="US").values
    measured = page.locator("#tests table").last.locator(".current td.number")
    expect(measured).to_have_text([f"{slow:.4f}", f"{fast:.4f}"])
    short, long = (bar.bounding_box()["width"] for bar in measured.locator(".bar").all())
    assert short / long == pytest.approx(slow / fast, abs=0.02) and short < long / 2
    for part in settled(page).locator("#verdicts, #figures .mark").all():
        expect(part).to_be_in_viewport(ratio=1)
    tests = pd.read_csv(download(page, "Tests"))
    assert tests["trial"].tolist() == [25, 25, 40, 40]


def test_a_cell_of_the_table_leads_to_its_simulation(lab):
    page = lab({"example": "blocking"})
    page.get_by_role("link", name="All effects").click()
    cells = page.locator("#effects td a")
    expect(cells).to_have_count(len(CATALOGUE) * len(dl.datasets.rival_rules()))
    expect(cells.first).to_have_text(f"✓ {1 - 0.8**20:.2f}")

    row = page.get_by_role("row").filter(has_text="Latent inhibition")
    with_ties = list(dl.datasets.rival_rules()).index("Mackintosh with ties")
    row.locator("td a").nth(with_ties).click()
    verdict = page.locator("#verdicts b")
    expect(verdict).to_have_text("✓ Mackintosh (linear, 1975 ties) shows the effect.")
    expect(page.locator("#effects")).to_be_hidden()
    page.go_back()
    expect(cells.first).to_be_visible()
    lab({"example": "blocking"})  # This ends the work on the table.


@pytest.mark.parametrize(("effect", "rule"), [("renewal", "pearce"), ("second-order", "td")])
def test_rules_with_patterns_and_time_have_their_effects(lab, effect, rule):
    page = lab({"example": effect, "rule": rule}, parts=["figure"])
    expect(page.locator(".verdict")).to_contain_text("shows the effect")
    expect(page.locator("#figures img")).to_be_visible()
    assert float(responses(page).first.inner_text()) > 0.1
    control(page, "rule").select_option("rw")
    answer = page.locator("#verdicts:not(.stale), #problem:visible")
    expect(answer).to_contain_text(re.compile("Rescorla-Wagner (does not show|has no time)"))
