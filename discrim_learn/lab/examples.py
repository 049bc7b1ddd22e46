"""The lab's menu: for each example, a few words and where the controls start."""

import itertools
import re
from dataclasses import asdict, dataclass, field
from functools import cache

import discrim_learn as dl
from discrim_learn.datasets import Phenomenon
from discrim_learn.lab import PageData, effects, limits
from discrim_learn.lab.controls import CONTROLS, DEFAULTS, SLOTS, State, parameter_control
from discrim_learn.rules import RULES

FIRST = "blocking"

_LESSON = """\
Word   Frequency  body  place  many
hand   10         0.9   0.1    0
hands  20         0.9   0.1    1
land   8          0.2   0.8    0
lands  3          0.2   0.8    1"""

_GRADIENTS = """\
One tone: width=20 / 20 (pitch=550)+ | #(pitch=480..620)
Two tones: 20 (pitch=550)+ / 20 (pitch=560)- | #(pitch=480..620)"""


@dataclass(frozen=True)
class Example:
    """An entry of the menu."""

    title: str
    kind: str  # "design", "words", "file", "dataset", "lesson" or "table".
    explanation: str
    settings: State  # Where they differ from the controls' defaults.
    # The controls that the explanation is about. It goes when one of them is edited.
    about: list[str] = field(default_factory=list)


def start(name: str) -> State:
    """The whole state with which an example opens."""
    return DEFAULTS | {"example": name} | examples()[name].settings


def setup() -> PageData:
    """All that the page needs to build itself."""
    return {
        "first": FIRST,
        "controls": [asdict(control) for control in CONTROLS.values()],
        "examples": [
            asdict(example) | {"name": name, "start": start(name)}
            for name, example in examples().items()
        ],
        "effects": effects.layout(),
        "limits": {
            "upload": limits.UPLOAD_BYTES,
            "file_in_address": limits.FILE_IN_ADDRESS_BYTES,
            "request": limits.REQUEST_BYTES,
        },
    }


@cache
def examples() -> dict[str, Example]:
    """The menu, by the names that addresses use. A dataset's name is its name in `dl.datasets`."""
    rates = _in_every_rule({"alpha": "0.4", "beta1": "0.1", "eta": "0.04"})
    lexicon = rates | {"order": "sampled", "trials": "2000", "learners": "10", "band": "yes"}
    menu = {
        "design": Example(
            "Your own design",
            "design",
            "",
            _in_every_rule({"alpha": "0.4", "beta1": "0.5", "eta": "0.2"})
            | {"design": "!75 A+ / 25 A-", "learners": "20", "band": "yes"},
        ),
        "words": Example(
            "Your own word list",
            "words",
            "Type or paste one word on each line, with its frequency if you like. Each word is an "
            "outcome, and its letter n-grams are the cues. # marks a word's edge.",
            lexicon | {"words": "hand 10\nhands 20\nland 8\nlands 3\nand 35"},
        ),
        "file": Example(
            "Your own event file",
            "file",
            "A .tsv, .csv or .xlsx table with the columns Cues and Outcomes, and Frequency if you "
            "like. The file stays on this computer.",
            rates,
        ),
        "ndl-to-ldl": Example(
            "From NDL to LDL",
            "lesson",
            "Only S differs. In NDL each word is its own outcome, and no weights fit: s would "
            "have to signal hands at one time and lands at another. In LDL a meaning is a row of "
            "numbers, and s signals “many”. Drag Trial: one rule takes both to their end state.",
            lexicon
            | {"words": _LESSON, "n": "1", "rule": "wh", "wh.eta": "0.05", "trials": "600"}
            | {"learners": "1", "band": "no", "outcomes": "hands\nmany"},
            ["words", "n", "rule"],
        ),
        "ten_words": Example(
            "NDL: ten words",
            "dataset",
            "Letters compete to predict meanings. The dashed lines solve the Danks equations: "
            "they are where this same rule is heading, found without running it. "
            "Source: Baayen et al. (2011).",
            lexicon | {"trials": "5000", "outcomes": "PLURAL"},
            ["rule"],
        ),
        "time_lime_thyme": Example(
            "LDL: time, lime, thyme",
            "dataset",
            "Now a meaning is a vector of real numbers. The rule still moves each weight by a "
            "rate times the error, and the dashed lines are LDL's least-squares solution. "
            "Time and thyme sound alike, so some error always remains. "
            "Source: after Gahl & Baayen (2024).",
            lexicon | {"rule": "wh", "wh.eta": "0.02", "trials": "1000", "outcomes": "S000"},
            ["rule"],
        ),
        "prediction_error": Example(
            "The error moves to the cue",
            "design",
            "After a gap, _, the cue A is on for 8 moments, and then the outcome comes. At first "
            "the outcome is the surprise. With training the surprise moves back to A's onset, and "
            "leaving the outcome out then gives a dip at the moment when it was due. "
            "See the figure beneath the curves.",
            {"design": "60 _[2]>A[8]+>_[2] | 5 _[2]>A[8]>_[2]-", "rule": "td"}
            | _in_every_rule({"alpha": "0.5", "beta1": "0.6"}),
            ["design", "rule"],
        ),
        "gradient": Example(
            "A generalisation gradient",
            "design",
            "Tones of nearby pitch excite the same units, over about the width that is given. "
            "What is learned about one tone therefore spreads to its neighbours, and a tone "
            "without the outcome pushes the peak away from itself. See the figure beneath the "
            "curves.",
            {"design": _GRADIENTS} | _in_every_rule({"alpha": "0.4", "beta1": "0.5", "eta": "0.2"}),
            ["design", "rule"],
        ),
        "effects": Example(
            "Which rule has which effect?",
            "table",
            "Choose a cell to open its simulation. The number is the size of the effect, in λ, at "
            "the rule's usual parameters: ✓ shows it, and ✗ the opposite. The shading is the share "
            "of a range of parameters at which the rule shows it.",
            {},
        ),
    }
    for name, entry in dl.datasets.catalogue().items():
        menu[name] = _of_catalogue(entry)
    return menu


def _of_catalogue(entry: Phenomenon) -> Example:
    """A conditioning effect, as the table of effects measures it."""
    # The page may be running another rule than the one that the entry speaks of.
    account, mentions = re.subn(r"\b[Tt]he rule\b", entry.rule.title, entry.explanation)
    if not mentions:
        account = f"By {entry.rule.title}: {account}"
    explanation = f"{account} Source: {entry.source}."
    return Example(effects.title(entry), "design", explanation, effects.settings(entry), ["design"])


def _in_every_rule(values: dict[str, str]) -> State:
    """Give these values to all rules that have the parameters, so that rules can be compared."""
    settings = {}
    for slot, rule in itertools.product(SLOTS, RULES):
        for name, value in values.items():
            control = parameter_control(slot, rule, name)
            if control in CONTROLS:
                settings[control] = value
    return settings
