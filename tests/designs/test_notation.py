"""The notation of designs, against trials spelled out by hand."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from spelled_trials import US, spelled

import discrim_learn as dl


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2 A+ | AB-", [[("A", US), ("A", US)], [("A B", {})]]),
        ("2A+/2B-", [[("A", US), ("B", {}), ("A", US), ("B", {})]]),
        ("4A+/2B-", [[("A", US), ("B", {}), ("A", US), ("A", US), ("B", {}), ("A", US)]]),
        ("(red light) B +", [[("B red light", US)]]),
        ("A>(food)(shock=0.5) / B−", [[("A", {"food": 1, "shock": 0.5}), ("B", {})]]),
        ("A+2 | lambda=.5/A+/B+3", [[("A", {"US": 2})], [("A", {"US": 0.5}), ("B", {"US": 1.5})]]),
        ("1A>(US)/1AB", [[("A", US), ("A B", {})]]),
        ("AA'A^2+", [[("A A' A^2", US)]]),
        ("A+ |\n  B-;\n", [[("A", US)], [("B", {})]]),
        ("a\u0308+/ä-", [[("ä", US), ("ä", {})]]),
    ],
)
def test_notation_expands_to_these_trials(text, expected):
    assert spelled(dl.design(text)) == expected


def test_letters_that_only_resemble_a_name_or_a_times_sign_are_cues():
    design = dl.design("2 SC+ / 2 CSA+ / 2 ACS- / 2 x+ / 2 Ax- / xA+ / (CS)+")
    assert design.cues == ["S", "C", "A", "x", "CS"]


def test_a_type_written_twice_is_one_row():
    (phase,) = dl.design("2 AB+ / C- / 3 BA+")
    assert phase.frequency.tolist() == [5, 1]


def test_a_design_without_reinforcement_still_has_the_us():
    assert dl.design("5 A-").outcomes == ["US"]


def test_calmr_and_palms_spellings():
    calmr = dl.design("!10AB>(US)/10#A")
    palms = dl.design("rand/4AB+/4CD-")
    assert spelled(calmr) == [[("A B", US)] * 10]
    assert (calmr.shuffled, calmr.probes) == ({0}, {"A": ("A",)})
    assert spelled(palms) == [[("A B", US), ("C D", {})] * 4]
    assert palms.shuffled == {0}


def test_probes_are_neither_trials_nor_phases():
    with pytest.warns(UserWarning, match="No trial has 'new'"):
        design = dl.design("[Training] 2 A+ / 9 #AB | #(new) | !3 B-")
    assert [len(phase.order) for phase in design] == [2, 3]
    assert (design.names, design.shuffled) == (("Training", "3 B-"), {1})
    assert design.probes == {"AB": ("A", "B"), "(new)": ("new",)}


@pytest.mark.parametrize(
    ("text", "tests"),
    [
        ("2 A+ | #A | 2 A- | #A", [("A", 1), ("A", 2)]),
        ("#A / 2 AB+ / #B / #A", [("A", 0), ("B", 1), ("A", 1)]),
        ("A+ / #A | | #A", [("A", 1)]),
    ],
)
def test_a_test_stands_where_it_is_written(text, tests):
    assert list(dl.design(text).tests) == tests


def test_an_empty_phase_leaves_a_gap_in_the_numbers():
    design = dl.design("a: A- | #A | A+ |\nb: | A+\nc: A+ | [Rest] | B+; d: A+ | |")
    assert [group.numbers for group in design.groups.values()] == [(), (2,), (1, 3), ()]
    assert [len(group) for group in design.groups.values()] == [2, 1, 2, 1]


def test_a_phase_has_rates_of_its_own():
    design = dl.design("| A+ | beta=0.2 / A+ | A- / β2 = 0 / beta1=.5")
    assert design.changes == {1: {"beta1": 0.2}, 2: {"beta2": 0, "beta1": 0.5}}
    assert "phase 3, beta1=0.2: 1 × A → US" in repr(design)


@pytest.mark.filterwarnings("error")
def test_a_probe_of_a_cue_that_another_group_meets_is_no_mistake():
    dl.design("one: A+ | #B; two: B+ | #B")


def test_groups_share_their_labels_however_they_are_written():
    written = {"one": "A>(food) | #A", "two": "CB+ | #B"}
    for text in (written, "one: A>(food) | #A\ntwo: CB+ | #B", "one:A>(food)|#A; two:CB+|#B"):
        design = dl.design(text, seed=3)
        assert list(design.groups) == ["one", "two"]
        for group in design.groups.values():
            assert (group[0].cues, group[0].outcomes) == (["A", "C", "B"], ["food", "US"])
            assert (list(group.probes), group.seed) == (["A", "B"], 3)
        assert spelled(design.groups["two"]) == [[("B C", US)]]


@pytest.mark.filterwarnings("ignore:No trial has")
def test_context_and_configural_cues():
    design = dl.design("AB+ / BA- / AX+ / - | #BA / #AC", context="X", configural=True)
    assert spelled(design) == [[("A AB B X", US), ("A AB B X", {}), ("A X", US), ("X", {})]]
    assert design.probes == {"BA": ("B", "A", "AB", "X"), "AC": ("A", "C", "X")}
    assert dl.design("(tone)(light)+", configural=True).cues == ["tone", "light", "light&tone"]


def test_a_design_prints_its_trials():
    assert repr(dl.design("one: 2 A+0.5 | !B-")).splitlines() == [
        "Design: cues 'A', 'B'; outcomes 'US'",
        "  one",
        "    phase 1: 2 × A → US=0.5",
        "    phase 2, shuffled: 1 × B → nothing",
    ]


@pytest.mark.parametrize(
    ("marked", "cause"),  # The pointer belongs under the character after ».
    [
        ("»", "no trials"),
        ("20 A+ / »| B+", "Expected a trial"),
        ("20 A+ »20 B+", "Expected /"),
        ("20 A+\n»20 B+", "starts another group"),
        ("one: 20 A+; »20 B+", "a name and a colon"),
        ("»one: |", "no trials"),
        ("20 A»* | B+", r"Expected \+, -"),
        ("20 (tone+ »| B+", r"a \) to close"),
        ("20 »light+", r"write \(light\)"),
        ("10 A>»US", r"write \(US\)"),
        ("10 »CS+ / 10 B-", r"write \(CS\)"),
        ("20»xA+", "count needs no sign"),
        ("20 »× A+", "count needs no sign"),
        ("»2.5 A+", "whole number"),
        ("»0 A+", "whole number"),
        ("AB»A+", "twice"),
        ("A+»0", "above 0"),
        ("A>»", "an outcome"),
        ("A+ / »#A+", "probe"),
        ("A+ / #»10A", "Expected a trial"),
        ("»#A", "no trials"),
        ("A+ | »rand", "no trials"),
        ("»5 +", "no cue"),
        ("a: A+\n»a: B+", "already a group"),
        ("A+; »b: B+", "Name every group"),
        ("9999999 A+ | »2 B+", "10,000,000 trials"),
        ("»" + "9" * 25 + " A+", "10,000,000 trials"),
        ("10 A» / 10 B+", "unmarked trial is unreinforced"),
        ("10A»(US)", r">\(US\)"),
        ("A»++", "doubles β"),
        ("beta=0.2/»β1=0.3/A+", "already has"),
        ("beta=»0,2,5/A+", "Expected a rate"),
        ("A+»1,000", "could be 1.000 or 1000"),
        ("»1,000 A+", "with no comma"),
        ("A+», 20 B-", "Expected / before"),
        ("A+1,20 »B-", "Expected / before"),
        ("lambda=1/»lambda=2/A+", "already has"),
        ("A->»(food)", "follow a > alone"),
        ("A>»>B+", "Expected a cue"),
        ("»>A+", "starts with a cue"),
        ("A>»(US)-", "among the cues"),
        ("A>B[2]»", "Add \\+"),
        ("»_[3]+", "no cue"),
        ("A»[0]+", "whole number of moments"),
        ("A»[1.5]+", "whole number of moments"),
        ("A»[3:3]+", "a later end"),
        ("A»[" + "9" * 20 + "]+", "1,000 moments"),
        ("»A[600]>_[401]+", "1,000 moments"),
        ("»A+>B+", "comes twice"),
        ("A+ / »#A>B+", "probe"),
        ("2 »(pitch=5)+", "how far stimuli generalise"),
        ("»width=2 / A+", "No stimulus is on"),
        ("»width(p)=2 / width=1 / (q=1)+", "No stimulus is on p"),
        ("width=2/(p=1)+ | »width=3/A+", "already 2"),
        ("width=»0 / (p=1)+", "above 0"),
        ("width=»0,0 / (p=1)+", "such as 20 or 0.5"),
        ("width=2 / (p=»1.5,2)+", "Expected a value"),
        ("width=2 / (p=»500,600)+", "could be 500.600 or 500600"),
        ("width=2 / (p=»high)+", "Expected a value"),
        ("width=2 / »(p=1..5)+", "Only a probe"),
        ("width=2 / (p=1)+ | #(p=»5..1)", "goes up"),
        ("width=2 / (p=1)+ | #(p=»1..500 by 1)", "201 values"),
        ("width=2 / (p=1)+ | #(p=1..2)»(q=1..2)", "one range"),
        ("width=2 / (p=1)>»(p=2)+", "cannot change within"),
        ("width=2 / »(p=10000000000)+", "too far"),
        ("width=2 / A>(p) / »(p=1)-", "both a cue and an outcome"),
        ("A>B | »B>(US)", "both a cue and an outcome"),
        ("(A»_a)+", "cannot contain _"),
        ("AB+/»a-", "differ only in case"),
    ],
)
def test_a_mistake_is_explained_and_pointed_at(marked, cause):
    with pytest.raises(dl.InputError, match=cause) as caught:
        dl.design(marked.replace("»", ""))
    in_the_lab = caught.value.worded(lambda term: None)
    assert not any(word in in_the_lab for word in ("PALMS", "calmr", "dl."))
    *_, shown, pointer = str(caught.value).split("\n")
    before, after = marked.splitlines()[-1].split("»")
    assert (shown, pointer) == (f"    {before}{after}", " " * (4 + len(before)) + "^")


@pytest.mark.parametrize(
    ("text", "keywords", "cause"),
    [
        (None, {}, "A design is text"),
        ({}, {}, "A design is text"),
        ({"one": 3}, {}, "A design is text"),
        ({"one": "A+", "two": "A?"}, {}, "In the group 'two'"),
        ({"one": "inner: A+"}, {}, "groups of its own"),
        ("A+", {"context": "US"}, "also an outcome"),
        ("A+", {"seed": -1}, "seed"),
        ("AB+ / (AB)-", {"configural": True}, "already has that cue"),
        ("9" * 5000 + " A+", {}, "10,000,000"),
    ],
)
def test_bad_arguments(text, keywords, cause):
    with pytest.raises(dl.InputError, match=cause):
        dl.design(text, **keywords)


PIECES = [*"ABa+-/|()[]#!>=:;.'^_ \n012²λ", "(US)", "rand", "lambda=", "β=", "A+", "3 AB-", "g:"]
PIECES += ["[2]", "[1:3]", "B>A", "width=2/", "(p=1)", "(p=-1..2)"]


@pytest.mark.filterwarnings("ignore:No trial has")
@settings(max_examples=600)
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=10).map("".join), st.booleans())
def test_any_text_is_a_design_or_a_pointed_error(text, configural):
    try:
        design = dl.design(text, configural=configural)
    except dl.InputError as error:
        assert str(error).endswith("^")
    else:
        assert design.cues and all(design.cues + design.outcomes)
        assert repr(design).startswith("Design")


@given(st.lists(st.integers(1, 40), min_size=1, max_size=5))
def test_every_type_keeps_its_count_and_is_spread_evenly(counts):
    (phase,) = dl.design("/".join(f"{n}{cue}+" for n, cue in zip(counts, "ABCDE", strict=False)))
    assert Counter(phase.order.tolist()) == dict(enumerate(counts))
    # At any point, two types have had the same share of their trials, to half a trial each.
    shares = np.cumsum(np.eye(len(counts))[phase.order], axis=0) / counts
    slack = 0.5 / np.array(counts)
    assert ((shares - slack).max(axis=1) <= (shares + slack).min(axis=1) + 1e-12).all()


@pytest.mark.parametrize(
    "text",
    [
        "2 A+ | 3 AB+0,5 | #B",
        "beta=0,125 / lambda=1,5 / 2 A>(food=2,25)",
        "width=1,5 / (p=-0,5)+ | #(p=0,5..1,5 by 0,25)",
    ],
)
def test_a_decimal_comma_means_what_a_point_does(text):
    with_comma = dl.simulate(dl.design(text), dl.RescorlaWagner())
    with_point = dl.simulate(dl.design(text.replace(",", ".")), dl.RescorlaWagner())
    assert with_comma["weights"].values.tolist() == with_point["weights"].values.tolist()
    assert with_comma["cue"].values.tolist() == with_point["cue"].values.tolist()
