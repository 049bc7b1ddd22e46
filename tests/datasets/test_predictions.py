"""The table of which rule predicts which effect, against what the theories say."""

import re
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from places import ROOT

import discrim_learn as dl
from discrim_learn.cli import main
from discrim_learn.datasets.rivals import RANGES


def test_the_contrast_agrees_with_what_each_entry_says_of_its_rule():
    for name, entry in dl.datasets.catalogue().items():
        table = dl.datasets.effect_table(entry.rule, effects=name, learners=50, ranges={})
        assert (table["verdict"].item() == "yes") == entry.predicted, name


@pytest.mark.parametrize("target", [100, 0.01, -1, {"US": 2}])
def test_the_size_of_the_target_changes_no_cell_of_a_linear_rule(target):
    rules = {
        "usual": dl.RescorlaWagner(0.5, 0.4),
        "other": dl.RescorlaWagner(0.5, 0.4, None, target),
    }
    effects = ["blocking", "learned-irrelevance"]
    table = dl.datasets.effect_table(rules, effects=effects, ranges={"lambda_": [0.01, 50]})
    usual, other = table["contrast"].transpose("rule", "effect").values
    np.testing.assert_allclose(other, usual, atol=1e-12)
    assert table["verdict"].values.tolist() == [["yes", "yes"], ["no", "no"]]
    assert table["share"].values.tolist() == [[1, 1], [0, 0]]


def test_the_table_tells_the_rules_apart_as_their_theories_say():
    rules = dl.datasets.rival_rules()
    textbook = {
        "blocking": {"Rescorla-Wagner": "yes", "Bush-Mosteller": "no"},
        "unblocking": {"Rescorla-Wagner": "yes", "Bush-Mosteller": "no"},
        "overshadowing": {"Mackintosh": "yes", "Bush-Mosteller": "no"},
        "relative-validity": {"Mackintosh": "yes", "Widrow-Hoff": "no"},
        "downshift-unblocking": {"Rescorla-Wagner": "opposite", "Mackintosh": "yes"},
        "backward-blocking": {"Van Hamme-Wasserman": "yes", "Kalman": "yes"},
        "latent-inhibition": {
            "Pearce-Hall": "yes",
            "Mackintosh": "no",
            "Mackintosh with ties": "yes",
        },
        "negative-patterning": {"Rescorla-Wagner": "opposite", "Pearce": "yes"},
        "second-order": {"Rescorla-Wagner": "needs time", "Temporal difference": "yes"},
        "release-from-overshadowing": {"Rescorla-Wagner": "no", "Van Hamme-Wasserman": "yes"},
        "learned-predictiveness": {"Rescorla-Wagner": "no", "Mackintosh": "yes"},
        "negative-transfer": {"Rescorla-Wagner": "opposite", "Pearce-Hall": "yes"},
    }
    assert {type(rule) for rule in rules.values()} == set(dl.rules.RULES.values())
    for effect, verdicts in textbook.items():
        table = dl.datasets.effect_table(
            {name: rules[name] for name in verdicts}, effects=effect, ranges={}
        )
        assert table["verdict"].sel(effect=effect).to_series().to_dict() == verdicts


def test_the_command_adds_a_users_rule_and_reports_one_that_diverges():
    Path("wild.py").write_text(
        "import discrim_learn as dl\nclass Wild(dl.RescorlaWagner):\n    alpha = 90\n"
    )
    flags = ["--effect=blocking", "--rule=wh", "--add=wild.py", "--learners=2", "--out=t.csv"]
    result = CliRunner().invoke(main, ["effects", *flags], catch_exceptions=False)
    assert result.stdout.split() == ["wh", "Wild", "blocking", "yes", "100%", "diverged"]
    # At η = 0.2, a trial leaves 0.8 of the error of one cue, and 0.6 of that of a pair.
    blocking = (1 - 0.8**20) * (1 - 0.6**20) / 2
    assert pd.read_csv("t.csv")["contrast"][0] == pytest.approx(blocking)
    assert Path("effects.png").exists()


def test_relative_validity_has_the_share_of_the_range_in_which_beta1_is_the_larger():
    rule = dl.datasets.rival_rules()["Rescorla-Wagner"]
    table = dl.datasets.effect_table(rule, effects="relative-validity")
    assert table["ranges"].item() == "beta1 0.1, 0.2, 0.4, 0.8; beta2 0.1, 0.2, 0.4, 0.8"
    assert table["share"].item() == 6 / 16


def test_the_manual_states_every_range():
    manual = (ROOT / "docs" / "effects.md").read_text(encoding="utf-8")
    betas = re.search(r"βs stands for `(.*?)`", manual)[1]
    for kind, ranges in RANGES.items():
        lists = [f"{name} {', '.join(map(str, values))}" for name, values in ranges.items()]
        assert f"| {kind.title} | {'; '.join(lists).replace(betas, 'βs')} |" in manual


@pytest.mark.parametrize("effect", ["overshadowing", "learned-irrelevance", "inverse-base-rate"])
def test_a_share_and_a_contrast_are_those_of_single_runs(effect):
    entry = dl.datasets.phenomenon(effect)
    ranges = {"theta": [0, 0.3], "alpha": [0.5, 0.9]}
    rule = dl.Mackintosh(alpha=0.9, theta=0, tie=0.005)
    table = dl.datasets.effect_table(rule, effects=effect, ranges=ranges, learners=20, seed=3)
    holds = []
    for theta, alpha in product(*ranges.values()):
        each = entry.rule_for(replace(rule, theta=theta, alpha=alpha))
        sizes = entry.contrast(dl.simulate(entry.design, each, dl.Shuffled(seed=3), learners=20))
        holds.append(sizes.mean() > max(0.02, 3 * sizes.std(ddof=1) / 20**0.5))
        if (theta, alpha) == (0, 0.9):
            assert table["contrast"].item() == pytest.approx(sizes.mean().item())
    assert table["share"].item() == np.mean(holds)


def test_the_figure_and_the_file_tell_the_states_apart():
    rules = [dl.Mackintosh(), dl.TemporalDifference(0.5, 0.4), dl.WidrowHoff(0.2)]
    ranges = {"theta": iter([0, 0.9]), "discount": [0.9]}
    effects = ["blocking", "latent-inhibition", "interval"]
    dl.save(dl.datasets.effect_table(rules, effects=effects, ranges=ranges), "table.nc")
    table = dl.load("table.nc")
    wanted = [[0.5, 1, np.nan], [0, 0, np.nan], [np.nan, 1, np.nan]]
    np.testing.assert_array_equal(table["share"], wanted)
    ax = dl.plot.effects(table)
    legend = [text.get_text().split(":")[0] for text in ax.get_legend().get_texts()]
    assert legend[:3] == ["always", "sometimes", "never"] and len(legend) == 5
    assert [text.get_text() for text in ax.texts].count("needs time") == 2
    assert "linear" in ax.get_xticklabels()[0].get_text()
    dl.plot.effects(table.drop_vars(["share", "heading", "ranges"]))  # As a release stored it.


@pytest.mark.parametrize(
    ("ranges", "message"),
    [({"gama": [1]}, "None of these rules"), ({"gamma": [2]}, "from 0 to 1"), ([1], "must give")],
)
def test_bad_ranges_are_refused(ranges, message):
    with pytest.raises(dl.InputError, match=message):
        dl.datasets.effect_table(dl.PearceHall(), effects="blocking", ranges=ranges)


def test_the_command_takes_ranges_and_shows_both_variants():
    flags = ["--effect=latent-inhibition", "--rule=mackintosh", "--ranges=tie=0,0.1"]
    result = CliRunner().invoke(main, ["effects", *flags], catch_exceptions=False)
    wanted = "mackintosh mackintosh with ties latent-inhibition no 50% yes 50%"
    assert result.stdout.split() == wanted.split()


def test_an_own_entry_may_have_groups_of_any_length():
    notation = "Experimental: 3 A+ | #A | 9 A-; Control: 1 A+ | #A"
    entry = replace(dl.datasets.phenomenon("acquisition"), notation=notation)
    table = dl.datasets.effect_table(dl.WidrowHoff(0.2), effects={"mine": entry})
    assert table["contrast"].item() == pytest.approx(0.8 - 0.8**3)
