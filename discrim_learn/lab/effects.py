"""The table of effects, and the settings at which the lab repeats each of its cells."""

from collections.abc import Mapping
from functools import cache

import discrim_learn as dl
from discrim_learn.datasets import Phenomenon
from discrim_learn.datasets.cells import has_one_order, measured_trial, phase_ends
from discrim_learn.datasets.effects.entry import RULE_FAILS
from discrim_learn.lab import PageData
from discrim_learn.lab.controls import SLOTS, Slot, State, parameter_control
from discrim_learn.plot.effect_table import cell_text
from discrim_learn.rules import RULES
from discrim_learn.rules.base import arguments_of, full_title

LEARNERS = 200
SEED = 0


def title(entry: Phenomenon) -> str:
    """The effect's name, which says nothing of any rule."""
    return entry.title.removesuffix(RULE_FAILS)


def settings(entry: Phenomenon) -> State:
    """The controls at which any rule meets the effect as it does in the table."""
    assert entry.higher is not None and entry.lower is not None
    design = entry.design
    group = design.groups[entry.higher[0]]
    state = {
        "design": entry.notation,
        "rule": _short_name(entry.rule),
        "trial": str(measured_trial(entry, phase_ends(group))),
    }
    outcomes = dict.fromkeys([entry.higher[2], entry.lower[2]])
    if len(outcomes) < len(design.outcomes):
        state["outcomes"] = "\n".join(outcomes)
    if not has_one_order(design):
        state |= {"order": "shuffled", "learners": str(LEARNERS), "seed": str(SEED)}
    # A rule's first variant is set last, so it is the one that the menu gives.
    for rule in reversed(dl.datasets.rival_rules().values()):
        for slot in SLOTS:
            state |= _controls_of(entry.rule_for(rule), slot)
    return state


def _short_name(rule: dl.Rule) -> str:
    return next(name for name, kind in RULES.items() if type(rule) is kind)


def _controls_of(rule: dl.Rule, slot: Slot) -> State:
    """The text of each control that describes the rule."""
    state = {}
    for name in arguments_of(type(rule)):
        control = parameter_control(slot, _short_name(rule), name)
        value = getattr(rule, name)
        if isinstance(value, Mapping):
            pairs = [f"{cue}={size:g}" for cue, size in value.items() if cue is not ...]
            state[f"{control}.by"] = ", ".join(pairs)
            value = value[...]
        state[control] = _typed(value)
    return state


def _typed(value: float | str | None) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else f"{value:g}"


def layout() -> PageData:
    """The table's rows and columns. Together, the `link` of each lead to a cell's simulation."""
    rows = []
    for name, entry in dl.datasets.catalogue().items():
        rows.append({"title": title(entry), "link": {"example": name}})
    usual: State = {}
    columns = []
    for rule in dl.datasets.rival_rules().values():
        controls = _controls_of(rule, "rule")
        usual = controls | usual
        variant = {name: text for name, text in controls.items() if text != usual[name]}
        columns.append({"title": full_title(rule), "link": {"rule": _short_name(rule)} | variant})
    return {"rows": rows, "columns": columns}


@cache
def row(index: int, *, with_shares: bool) -> list[PageData]:
    """The cells of one effect. Their shares of a range of parameters take most of the time."""
    name = list(dl.datasets.catalogue())[index]
    ranges: dict[str, list[float]] | None = None if with_shares else {}
    table = dl.datasets.effect_table(effects=name, learners=LEARNERS, seed=SEED, ranges=ranges)
    cells: list[PageData] = []
    for cell in table.isel(effect=0).fillna({"share": 0}).to_dataframe().itertuples():
        text = cell_text(str(cell.verdict), float(cell.contrast))
        cells.append({"text": text, "verdict": cell.verdict, "share": cell.share})
    return cells
