"""The lab's logic, without a browser."""

import base64
import gzip
import json
import lzma
import re
import runpy
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import font_manager

import discrim_learn as dl
from discrim_learn.lab import limits
from discrim_learn.lab.answers import answer
from discrim_learn.lab.form import Form, read_by_label, read_real
from discrim_learn.rules import RULES

EVENT_FILE = b"Cues\tOutcomes\na_b\tx\na\t\n"
UPLOAD = "file-rescorla-wagner-run.csv"  # As a download would be called.
PYTHON = re.compile(r"\bdl\.|\b(?!beta=)[a-z_0-9]{2,}=|\.sel\(|None|PALMS|calmr|/tmp")


def design(text, **more):
    return {"example": "design", "design": text, "learners": "1", "band": "no"} | more


def words(text, **more):
    return {"example": "words", "words": text, "learners": "1"} | more


def file(name, content, **more):
    return {"example": "file", "file": name, "file_data": base64.b64encode(content).decode()} | more


def ask(part, state, **more):
    room = {"width": 400, "height": 260, "percent": 100}
    reply = answer(part, json.dumps({"state": state} | room | more).encode())
    assert not PYTHON.search(" ".join([reply.get("problem", ""), *reply["notes"]]))
    return reply


def first(part, state):
    reply = ask(part, state)
    assert "problem" not in reply, reply["problem"]
    return reply["studies"][0]


def cells(table):
    return [[c if isinstance(c, str) else float(c["text"]) for c in row] for row in table["rows"]]


def download(state, what, study=0):
    reply = ask("download", state, what=what, study=study)
    Path("downloads").mkdir(exist_ok=True)
    path = Path("downloads", reply["name"])
    path.write_bytes(base64.b64decode(reply["data"]))
    return path


@pytest.mark.parametrize(
    ("state", "study"),
    [
        (words("it's 2\n\\n{x} 1", trials="50"), 0),
        ({"example": "ndl-to-ldl", "trials": "20"}, 1),
        (design("it's: !3 A+ / 3 (a\\\"b)- | #A\nb: 2 A+ | 9 A-", learners="3", rival="rw"), 1),
        (file(f"../{UPLOAD}", EVENT_FILE, **{"rw.alpha.by": "a=0,2", "epochs": "600"}), 0),
    ],
)
def test_the_script_remakes_the_table_and_figure_and_spares_the_upload(state, study):
    Path(UPLOAD).write_bytes(EVENT_FILE)
    runpy.run_path(str(download(state, "script", study)))
    for path in (download(state, "run", study), download(state, "figure", study)):
        assert Path(path.name).read_bytes() == path.read_bytes()
    assert "file" not in state or Path(UPLOAD).read_bytes() == EVENT_FILE


def test_the_table_has_every_trial_or_says_how_few():
    table = pd.read_csv(download(design("600 A+ | 600 A-"), "run"))
    assert table["trial"].tolist() == list(range(1201))
    long = design("1100000 A+")
    kept = len(pd.read_csv(download(long, "run")))
    assert first("result", long)["downloads"]["run"] == f"Only {kept} of the 1,100,000 trials"
    assert "Step by step needs at most" in ask("step", long)["notes"][0]


@pytest.mark.parametrize("name", RULES)
def test_every_rule_has_a_control_for_each_parameter(name):
    events = dl.design("A+")
    kind = RULES[name]
    values = {key: parameter.bounds[1] / 2 for key, parameter in kind.parameters.items()}
    state = {f"rival.{name}.{key}": str(value) for key, value in values.items()}
    assert Form(design("A+", rival=name) | state).rule("rival", events) == kind(**values)


def test_patterns_and_moments_are_shown_without_a_network():
    state = design("2 B>A+ | #B", rule="td") | {"td.basis": "presence", "trial": "2"}
    step = first("step", state)["step"]
    assert [row[step["columns"].index("moment")] for row in cells(step)] == ["0", "1"]
    assert [row[-1] == "" for row in cells(step)] == [True, False]
    assert "basis\xa0=\xa0presence" in first("figure", state)["rule"]
    patterns = design("2 AB+ | #A", rule="pearce")
    assert cells(first("result", patterns)["final"])[0][0] == "A B"
    assert "no network" in ask("network", patterns)["notes"][0]


def test_a_rule_without_closed_forms_says_what_it_lacks():
    state = design("2 A+", rule="ph", band="yes")
    assert first("result", state)["final"]["columns"] == ["cue", "outcome", "weight"]
    (report,) = first("diagnosis", state)["reports"]
    assert report["notes"] and not PYTHON.search(report["notes"][0])
    drawn = ask("band", state)
    resized = ask("band", state, width=500)
    assert "figure" in drawn["studies"][0]
    assert drawn["notes"] == resized["notes"] and "No expected band" in drawn["notes"][0]


def test_a_downloaded_figure_can_have_the_trial_marked(drawn):
    download(design("9 A+", trial="4"), "marked")
    (ax,) = drawn[0].axes
    assert [4, 4] in [list(line.get_xdata()) for line in ax.lines]


def test_a_narrow_figure_keeps_its_labels_and_legend_inside(drawn):
    ask("figure", {"example": "ndl-to-ldl", "trials": "20"}, width=357)
    ask("figure", {"example": "blocking", "rival": "ph"}, width=357, height=360)
    assert len(drawn) == 4
    for figure in drawn:
        for part in (*figure.legends, figure.axes[0].yaxis):
            box = part.get_tightbbox()
            assert box.x0 >= 0 and box.x1 <= figure.bbox.x1
        assert figure.legends


def test_sampled_phases_and_hidden_curves_can_be_read_on_the_page(drawn):
    ask("figure", design("a: 20 A+ | 20 BX-\nb: 20 A+", order="sampled"), width=800)
    ax = drawn[0].axes[0]
    names = [" ".join(text.get_text().split()) for text in ax.child_axes[0].get_xticklabels()]
    assert names == ["100 trials: A+", "100 trials: BX-"]
    widths = {line.get_label(): line.get_linewidth() for line in ax.lines}
    assert widths["B"] > widths["X"]


@pytest.mark.parametrize(("word", "font"), [("猫ねこ", "CJK"), ("बिल्ली", "Devanagari")])
def test_the_pages_figures_have_the_letters_of_other_scripts(word, font):
    if not any(font in name for name in font_manager.get_font_names()):
        pytest.skip(f"no {font} font is installed")
    for part in ("figure", "network"):
        reply = ask(part, design(f"2 ({word})+"))  # A missing letter would be a note.
        assert reply["studies"][0]["figure"] and reply["notes"] == []


def test_the_lesson_frames_the_homonym_that_the_trial_had():
    state = words("Word Frequency money\nbank 1 1\nbank 1 0", example="ndl-to-ldl", outcomes="")
    for row, trial in enumerate("12"):
        ldl = ask("step", state | {"order": "in-order", "trial": trial})["studies"][1]
        assert ldl["matrices"][1]["current"] == [row]


def test_groups_of_different_lengths_each_show_their_own_end():
    state = design("short: 1 A+ | #A\nlong: 2 A+ | 1 A- | #A", trial="3")
    state |= {"rw.alpha": "1", "rw.beta2": "0.2"}
    result = first("result", state)
    assert [row[-2:] for row in cells(result["final"])] == [[0.5, 1], [0.6, 0]]
    assert [row[-1] for row in cells(result["tests"])] == [0.5, 0.6]
    step = ["long", "A → nothing", "US", 0, 0.75, -0.75, "A: 0.7500 → 0.6000"]
    assert cells(first("step", state)["step"]) == [step]
    assert "figure" in first("network", state)


def test_the_steps_are_those_of_the_first_learner():
    state = design("!9 A+ / 9 A-", learners="4", trial="12")
    run = pd.read_csv(download(state, "run")).query("learner == 0").set_index("trial")["weights"]
    ((*_, prediction, _, change),) = cells(first("step", state)["step"])
    assert (prediction, change) == (round(run[11], 4), f"A: {run[11]:.4f} → {run[12]:.4f}")


@pytest.mark.filterwarnings("ignore:.*is read as")
@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(".,"))
def test_any_number_is_read_back_with_either_mark(value, mark):
    text = repr(value).replace(".", mark)
    assert read_real(text, "α") == value
    assert read_by_label(f"a,b={text},2={text}", "α", ["a,b", "2"]) == {"a,b": value, "2": value}


@pytest.mark.parametrize(
    ("state", "note"),
    [
        (design("A+", **{"rw.lambda_": "1,200"}), "“λ”: 1,200 is read as 1.2"),
        (design("A+", order="sampled", trials="2.000"), "“Trials”: 2.000 is read as 2000"),
        (design("AB+", **{"rw.alpha.by": "A=1"}), "“α” is for 'B' only"),
        (design("AB+", rival="wh", **{"rival.wh.eta": "0.6"}), "“η” of the second rule at 0.5"),
        (design("A+ | #B"), "No trial has 'B'"),
        (design("A+", outcomes="food"), "names 'food', but the outcomes are 'US'"),
        (words("Word;Class\nhand;noun"), "not 'Class'"),
    ],
)
def test_a_doubt_gets_a_note(state, note):
    assert note in " ".join(ask("result", state)["notes"])


@pytest.mark.parametrize(
    ("text", "understood"),
    [
        ("hand\nNA\n007", [("hand", "1"), ("NA", "1"), ("007", "1")]),
        ("hand 10\nbär   2.5\n", [("hand", "10"), ("bär", "2.5")]),
        ("der\t1.200\ndie\t2,5", [("der", "1200"), ("die", "2.5")]),
        ("Haus;120", [("Haus", "120")]),
        ("Haus 12,5\nMaus 3", [("Haus", "12.5"), ("Maus", "3")]),
        ("word\tfrequency\nice cream\t4", [("ice cream", "4")]),
    ],
)
def test_word_lists_as_people_type_them(text, understood):
    assert ask("result", words(text, trials="5"))["source"]["words"] == understood


@pytest.mark.parametrize(
    ("state", "message"),
    [
        (None, "not a state"),
        ({"example": "catalogue"}, "not a state"),
        (design("A+", seed=1), "not a state"),
        (design("A+", band="maybe"), "“Show the expected band” has no choice"),
        (design("A+", **{"rw.alpha.by": "B=0.3"}), "“α by cue” names 'B', which does not occur"),
        (design("A+", **{"rw.alpha.by": "A=nan"}), "“α by cue” needs names with numbers"),
        (design("A+", **{"rw.alpha": "1e999"}), "“α” needs a number"),
        (design("A+", **{"rw.alpha": "-1"}), "“α” must be"),
        (design("A+", rival="ph", **{"rival.ph.gamma": "2"}), "“γ” of the second rule must be"),
        (design("99 AB+", **{"rw.beta1": "9"}), "“β1”"),
        (design("99 AB+", rule="ph", **{"ph.beta1": "9"}), "blew up"),
        (design("A+", epochs="1,5"), "“Passes” needs a whole number"),
        (design("20 A"), r"Add \+"),
        (design("20 A++"), r"\+\+"),
        (design("20 Aa+"), "case"),
        (design("One: 20 A+\n20 B+"), "[Nn]ame"),
        (design("99999 A+", learners="999"), "up to 20,000,000 trials"),
        (design("A+ |" * 60 + "A+"), "up to 50 phases"),
        (design("A+" + " " * 60_000), "up to 50,000 characters"),
        (words("hand 2.5\nland 1", order="in-order"), "“Sampled” under “Order of trials”"),
        (words("hand 10, hands 20"), "“Words”"),
        (words("die\t3\nder\t1.200"), "line 2: .* 1.2 or 1200.*“Decimal mark”"),
        (words("der,1.200"), "line 1: .* 1.2 or 1200.*“Decimal mark”"),
        (words("Wort\tHäufigkeit\nder\t3"), "call its columns Word and Frequency"),
        (words(" "), "Type some words"),
        (words("hand", example="ndl-to-ldl"), "LDL needs meanings"),
        (words("Word,size\nhand,big", example="ndl-to-ldl"), "'size' of 'hand' needs a number"),
        (words("Word s\na -1", example="ndl-to-ldl", rule="rw"), "“Widrow-Hoff” under “Rule”"),
        ({"example": "file"}, "choose a table"),
        (file("a.tsv", b"Cues\tOutcomes\tFrequency\na\tx\t1.200"), "a.tsv, line 2.*“Decimal mark”"),
        (file("bad.tsv", b"x"), "^bad.tsv"),
        (file("a.tsv", EVENT_FILE, file_data="?"), "damaged"),
        (file("a.tsv", EVENT_FILE, encoding="zip"), "“Encoding” has no choice"),
    ],
)
def test_bad_input_is_explained_in_the_pages_words(state, message):
    assert re.search(message, ask("result", state)["problem"])


def test_a_packed_file_is_limited_by_its_unpacked_size(monkeypatch):
    state = file("a.tsv.gz", gzip.compress(EVENT_FILE + b"a\tx\n" * 1000))
    assert "1,002 trials" in ask("result", state)["source"]["summary"]
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    for each in (state, file("a.rds", lzma.compress(bytes(2000)))):
        assert "unpacks to over" in ask("result", each)["problem"]


def test_the_manuals_five_minutes_on_blocking():
    def responses(state, study=0):
        return [row[-1] for row in cells(ask("result", state)["studies"][study]["tests"])]

    errors = [
        row[5] for row in cells(first("step", {"example": "blocking", "trial": "21"})["step"])
    ]
    assert errors == [0.0115, 1]
    assert responses(design("3 A+ | 20 AB+ | #B")) == [0.256]
    assert responses(design("20 A+ | 20 AB+2 | #B")) == [0.5057]
    experimental, control = responses({"example": "backward-blocking", "rival": "kalman"}, 1)
    assert experimental < control / 2


@pytest.mark.parametrize(
    "text",
    ["@Begin\n*CHI:\tmore .\n%mor:\tqn|more .\n", "1\tmore\tmore\tADV\t_\t_\t0\troot\t_\t_\n"],
)
def test_the_annotation_of_a_corpus_is_not_learned(text):
    for state in (words(text), file("corpus.txt", text.encode())):
        assert "where a table is needed" in ask("result", state)["problem"]


@pytest.mark.parametrize(
    ("example", "view"), [("prediction_error", "errors"), ("gradient", "gradient")]
)
def test_a_design_with_time_or_a_dimension_has_a_figure_that_its_script_remakes(example, view):
    state = {"example": example}
    assert ask("result", state)["views"] and not ask("result", design("A+ | #A"))["views"]
    assert list(first("views", state)["views"]) == [view]
    runpy.run_path(str(download(state, "script")))
    figure = download(state, view)
    assert figure.read_bytes() == Path(figure.name).read_bytes()
