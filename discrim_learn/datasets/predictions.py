"""`effect_table`: which rule predicts which effect of the catalogue, and how reliably."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import xarray as xr

from discrim_learn._support.hints import Hint
from discrim_learn._support.progress import progress_bar
from discrim_learn.datasets.cells import Cell, EffectRow, Grid
from discrim_learn.datasets.conditioning import catalogue
from discrim_learn.datasets.effects.entry import RULE_FAILS, Phenomenon
from discrim_learn.datasets.rivals import RANGES, rival_rules
from discrim_learn.errors import InputError, whole_number
from discrim_learn.events.labels import Labels, as_labels, coordinate, listed, select
from discrim_learn.events.weights import provenance
from discrim_learn.rules import Rule
from discrim_learn.rules.base import full_title


def effect_table(
    rules: Rule | Iterable[Rule] | Mapping[str, Rule] | None = None,
    *,
    effects: Labels | Mapping[str, Phenomenon] | None = None,
    learners: int = 200,
    seed: int = 0,
    ranges: Mapping[str, Iterable[float]] | None = None,
) -> xr.Dataset:
    """Run rules on the effects of the catalogue, and say which rule predicts which.

    Each learner meets every phase in an order of their own, so that no result rests on which
    trial came last. A rule keeps the same parameters for all effects, but for the unequal
    saliences that an experiment may call for.

    Parameters
    ----------
    rules : Rule, list or mapping of Rule, optional
        By default those of `rival_rules`. A mapping gives the names. To add your own rule, pass
        ``rival_rules() | {"Mine": Mine()}``.
    effects : str, list of str or mapping of Phenomenon, optional
        Names from the catalogue, or your own entries by name. By default the whole catalogue.
    learners : int
        How many learners each mean is taken over.
    seed : int
        Fixes their orders, which are the same for all rules.
    ranges : mapping, optional
        Values to try for some parameters, such as ``{"gamma": [0.1, 0.5]}``. Each rule meets
        every combination of those that it has. By default a built-in rule has ranges of its own,
        and any other has none. ``{}`` saves that work.

    Returns
    -------
    xarray.Dataset
        Along `effect` and `rule`: the mean `contrast` in λ, its `standard_error`, and a `verdict`.
        That is "yes" or "opposite" if the contrast is further from 0 than both 0.02 and three
        standard errors, and otherwise "no" or "diverged". It is "needs time" if the experiment
        has time within its trials and the rule has none. `share` is the share of the combinations
        at which the verdict is "yes", or NaN if there are none. Along `rule`, `ranges` states them.

    Raises
    ------
    InputError
        For an unknown effect, something that is no rule, or a range that no rule can take.

    Examples
    --------
    >>> import discrim_learn as dl
    >>> rules = [dl.RescorlaWagner(0.5, 0.4), dl.BushMosteller(0.5, 0.4)]
    >>> table = dl.datasets.effect_table(rules, effects="blocking")
    >>> table["verdict"].to_pandas()
    rule     Rescorla-Wagner Bush-Mosteller
    effect
    blocking             yes             no
    >>> table["share"].values
    array([[1., 0.]])
    """
    named_rules = _rules_by_name(rival_rules() if rules is None else rules)
    entries = _entries_by_name(effects)
    learners = whole_number(learners, "learners", least=2)
    grids = _grids(list(named_rules.values()), ranges)
    cells = []
    with progress_bar(len(entries) * len(named_rules), "effects") as bar:
        for entry in entries.values():
            row = EffectRow(entry, learners, seed)
            for rule, grid in zip(named_rules.values(), grids, strict=True):
                cells.append(row.cell(rule, grid))
                bar.update(1)

    variables = {}
    for name, values in zip(Cell._fields, zip(*cells, strict=True), strict=True):
        array = np.array(values, object if name == "verdict" else float)
        variables[name] = ("effect", "rule"), array.reshape(len(entries), len(named_rules))
    titles = [entry.title.removesuffix(RULE_FAILS) for entry in entries.values()]
    headings = [_heading(name, rule) for name, rule in named_rules.items()]
    return xr.Dataset(
        variables,
        coords={
            "effect": coordinate(entries),
            "rule": coordinate(named_rules),
            "title": ("effect", coordinate(titles)),
            "heading": ("rule", coordinate(headings)),
            "parameters": ("rule", coordinate(repr(rule) for rule in named_rules.values())),
            "ranges": ("rule", coordinate(_stated(grid) for grid in grids)),
        },
        attrs=provenance(learners=learners, seed=seed),
    )


def _heading(name: str, rule: Rule) -> str:
    """The rule's name with its variant, unless the user has chosen that name."""
    is_ours = name == rule.title or rival_rules().get(name) == rule
    return full_title(rule) if is_ours else name


def _grids(rules: list[Rule], ranges: Mapping[str, Iterable[float]] | None) -> list[Grid]:
    """For each rule, the values of the parameters that it varies."""
    if ranges is None:
        return [RANGES.get(type(rule), {}) for rule in rules]
    if not isinstance(ranges, Mapping):
        raise InputError(
            Hint("{} must give each parameter's values.", "ranges"),
            Hint("For example: {}.", '{"alpha": [0.1, 0.2]}'),
        )
    grids: list[dict[str, list[float]]] = [{} for _ in rules]
    for name, given in ranges.items():
        if not any(name in rule.parameters for rule in rules):
            known = dict.fromkeys(each for rule in rules for each in rule.parameters)
            raise InputError(
                f"None of these rules has a parameter {name!r}. Choose from {listed(list(known))}."
            )
        values = list(given) if isinstance(given, Iterable) else [given]
        for rule, grid in zip(rules, grids, strict=True):
            if name in rule.parameters:
                one_number = replace(rule.parameters[name], by=None)
                grid[name] = [one_number.checked(value, name) for value in values]
                if not 0 < len(values) == len(set(grid[name]) - {None}):
                    raise InputError(f"Give {name} one or more values, each of them once.")
    return list(grids)


def _stated(grid: Grid) -> str:
    """A grid in words, such as "beta1 0.1, 0.2; theta 0, 1"."""
    lists = {name: ", ".join(f"{value:g}" for value in values) for name, values in grid.items()}
    return "; ".join(f"{name} {values}" for name, values in lists.items())


def _rules_by_name(rules: Rule | Iterable[Rule] | Mapping[str, Rule]) -> dict[str, Rule]:
    """The rules by a mapping's keys, or else by their titles, or in full where titles repeat."""
    if isinstance(rules, Mapping):
        given = list(rules.values())
    elif isinstance(rules, Iterable):
        given = list(rules)
    else:
        given = [rules]
    if not given or not all(isinstance(rule, Rule) for rule in given):
        raise InputError(f"Give one rule, or a list or mapping of them, not {rules!r}.")
    if isinstance(rules, Mapping):
        names = list(rules)
    else:
        titles = [rule.title for rule in given]
        names = [rule.title if titles.count(rule.title) == 1 else repr(rule) for rule in given]
    return dict(zip(as_labels(names, "rule"), given, strict=True))


def _entries_by_name(effects: Labels | Mapping[str, Phenomenon] | None) -> dict[str, Phenomenon]:
    """The user's entries, or those of the catalogue that the user names."""
    if isinstance(effects, Mapping) and all(
        isinstance(entry, Phenomenon) for entry in effects.values()
    ):
        entries = dict(effects)
    else:
        everything = catalogue()
        names = list(everything)
        chosen = [names[position] for position in select(effects, names, "effect")]
        entries = {name: everything[name] for name in chosen}
    if not entries:
        raise InputError("The list of effects is empty. Name at least one.")
    return entries
