"""Group means or shares at test, as papers print them, and the learners that are to match them."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from discrim_learn._support.hints import Hint
from discrim_learn.designs.groups import phase_numbers
from discrim_learn.designs.notation import points_of_probe
from discrim_learn.errors import InputError
from discrim_learn.events import Events
from discrim_learn.events.design import Design, probe_row
from discrim_learn.events.labels import as_labels, coordinate, listed, select
from discrim_learn.events.logs import column, numbers, text_of, texts
from discrim_learn.fitting.observed import Observed
from discrim_learn.fitting.sessions import Sessions, Start
from discrim_learn.fitting.trials import ProbeTrial, groups_of, planned_trials
from discrim_learn.rules import Rule
from discrim_learn.rules.values import Varied

SOURCE = "The observed table"
ROUNDING = 0.03  # Printed shares may miss their total by this much.
COUNT_COLUMNS = ("N", "n")
TEST_COLUMNS = ("Cues", "Group", "Phase")  # These say which test a row is about.


@dataclass(frozen=True)
class ObservedProbe:
    """What a row of the observed table is about: which group met which cues, and when."""

    group: str
    row: Events
    after: int  # How many of the group's phases come before it.
    name: str


class GroupLearners:
    """As `Sessions`, for one stand-in participant whose trials are the rows of the table.

    Each group has `count` simulated learners, and the activations have an entry for each.
    """

    def __init__(
        self,
        design: Design | Events,
        rule: Rule,
        probes: list[ObservedProbe],
        options: list[str],
        count: int,
        seed: int,
        initial: Start = None,
    ) -> None:
        groups = list(groups_of(design))
        planned: dict[str, list[ProbeTrial]] = {group: [] for group in groups}
        for probe in probes:
            planned[probe.group].append(ProbeTrial(probe.row, probe.after))
        trials = planned_trials(design, count, seed, planned)
        self._learner_count = len(trials.rows)  # In all groups together.
        self._sessions = Sessions(trials, rule, [options] * self._learner_count, initial)
        self.problem = self._sessions.problem
        self.targets = self._sessions.targets._replace(unit=1.0)  # A design is in λ's units.
        self.options = [options]
        self.lengths = np.array([len(probes)])
        self.shape = (count, len(probes), len(options))
        self.size = self._sessions.size * self._learner_count

        self._group_of_row = np.array([groups.index(probe.group) for probe in probes])
        self._trial_of_row = np.zeros(len(probes), int)
        for index in range(len(groups)):
            rows = np.flatnonzero(self._group_of_row == index)
            rows_as_met = sorted(rows, key=lambda row: probes[row].after)
            teaches = trials.teaches[trials.rows[index * count]]
            self._trial_of_row[rows_as_met] = np.flatnonzero(~teaches)

    def expect_runs(self, runs: int) -> None:
        """See `Sessions.expect_runs`."""
        self._sessions.expect_runs(runs)

    def activations(
        self, who: np.ndarray, varied: Varied, until: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The activations as (member, learner, row, option), and which members blew up."""
        members = len(who)
        learners = np.tile(np.arange(self._learner_count), members)
        repeated = {key: np.repeat(values, self._learner_count) for key, values in varied.items()}
        activations, diverged = self._sessions.activations(learners, repeated)
        # The axes become (member, learner, group, trial, option).
        by_group = activations.reshape(members, -1, self.shape[0], *activations.shape[2:])
        by_group = by_group.swapaxes(1, 2)
        at_probes = by_group[:, :, self._group_of_row, self._trial_of_row]
        return at_probes, diverged.reshape(members, -1).max(axis=1)


def widened(table: pd.DataFrame) -> pd.DataFrame:
    """The observed table with a row for each test, indexed by that row's place in the user's.

    A long table, with the columns Outcomes and Share, gets a column for each outcome instead.
    """
    if not isinstance(table, pd.DataFrame) or table.empty:
        raise InputError(Hint("{} must be a DataFrame with a row for each test.", "observed"))
    table = table.reset_index(drop=True)
    outcome_cells = column(table, "Outcomes")
    share_cells = column(table, "Share")
    if outcome_cells is None or share_cells is None:
        return table
    shares = _checked_numbers(share_cells, least=0)
    about = [cells for cells in map(partial(column, table), TEST_COLUMNS) if cells is not None]
    counts = [table[name] for name in COUNT_COLUMNS if name in table.columns]
    first_row_of: dict[tuple[str, ...], int] = {}
    shares_by_row: dict[int, dict[str, float]] = {}
    for row, outcome in enumerate(texts(outcome_cells)):
        first = first_row_of.setdefault(tuple(text_of(cells[row]) for cells in about), row)
        if not outcome:
            raise InputError(f"{_in_results(row)}: the outcome is missing. Fill it in.")
        if outcome in shares_by_row.setdefault(first, {}):
            raise InputError(
                f"{_in_results(row)}: these cues already have a share of {outcome!r}. "
                "Tell the tests apart in a column Group or Phase.",
                Hint("Or choose one experiment's rows with {}.", "where="),
            )
        if any(text_of(cells[row]) != text_of(cells[first]) for cells in counts):
            raise InputError(
                f"{_in_results(row)}: N differs from that of the same test in row {first + 1}. "
                "Give the number of responses to the test, whichever the outcome."
            )
        shares_by_row[first][outcome] = shares[row]
    by_outcome = pd.DataFrame.from_dict(shares_by_row, orient="index").fillna(0)
    kept = table.loc[list(shares_by_row), [cells.name for cells in [*about, *counts]]]
    return kept.join(by_outcome)


def observed_probes(design: Design | Events, table: pd.DataFrame) -> list[ObservedProbe]:
    """What each row of the observed table is about."""
    groups = groups_of(design)
    cue_cells = column(table, "Cues")
    group_cells = column(table, "Group")
    phase_cells = column(table, "Phase")
    if cue_cells is None:
        raise InputError(f"{SOURCE} has no column Cues. Add it.")
    if group_cells is None and len(groups) > 1:
        raise InputError(f"{SOURCE} has no column Group. Add it.")
    if group_cells is None or "" in groups:
        names = coordinate([next(iter(groups))] * len(table))
    else:
        names = texts(group_cells)
    phases = [""] * len(table) if phase_cells is None else texts(phase_cells)
    last_phase = max(number for group in groups.values() for number in phase_numbers(group))
    probes = []
    for row, name, cell, phase in zip(table.index, names, cue_cells, phases, strict=True):
        try:
            group = _group_named(name, groups)
            title, probe = _probe(cell, group, design.cues)
            after = _phases_before(phase, group, last_phase)
        except InputError as error:
            raise InputError(f"{SOURCE}, row {row + 1}: {error}") from error
        if name:
            title = f"{name}: {title}"
        if phase:
            title = f"{title} after {phase}"
        probes.append(ObservedProbe(name, probe, after, title))
    return probes


def probe_names(probes: list[ObservedProbe]) -> np.ndarray:
    """A name for each row; one that occurs again gets the row's number."""
    names = [probe.name for probe in probes]
    return coordinate(
        f"{name} ({number})" if names.count(name) > 1 else name
        for number, name in enumerate(names, 1)
    )


def _group_named(name: str, groups: dict[str, Design]) -> Design:
    if name:
        select(name, list(groups), "group")  # This refuses an unknown name.
    if name not in groups:
        raise InputError("The group is missing.")
    return groups[name]


def _probe(cell: object, group: Design, known: list[str]) -> tuple[str, Events]:
    """The title and the row for a cell, which has the name of a probe, or cues joined by _."""
    if isinstance(cell, str) and cell in group.probes:
        title = " ".join(group.probes[cell]) if group.probe_events is None else cell
        return title, probe_row(group, cell)
    if isinstance(cell, str) and cell not in known and points_of_probe(cell):
        raise InputError(
            f"The design has no probe {cell}. Add it, or write one of {listed(list(group.probes))}."
        )
    cues = as_labels(cell.split("_") if isinstance(cell, str) else cell, "cue")
    cues = [known[place] for place in select(cues, known, "cue")]
    return " ".join(cues), Events.from_pairs([(cues, [])])


def _phases_before(phase: str, group: Design, last_phase: int) -> int:
    """How many of the group's phases are over after the one of this number or name."""
    if not phase:
        return len(group)
    if phase.isdecimal():
        if int(phase) > last_phase:
            raise InputError(f"There is no phase {phase}. The last is {last_phase}.")
        return sum(number <= int(phase) for number in phase_numbers(group)[: len(group)])
    return int(select(phase, list(group.names), "phase")[0]) + 1


def observed_means(table: pd.DataFrame) -> Observed:
    """The column Mean, in which every row counts alike."""
    cells = column(table, "Mean")
    if cells is None:
        raise InputError(
            f"{SOURCE} has no column Mean. Add it.",
            Hint("For shares of choices, pass {}.", response="softmax"),
        )
    means = _checked_numbers(cells)
    return Observed(means[None, :, None], np.ones((1, len(cells))), np.ones(1, int))


def observed_shares(table: pd.DataFrame, options: list[str]) -> Observed:
    """A column for each option, as shares, percentages or counts. One option may be left out."""
    table = table.rename(columns=str)
    left_out = _option_left_out(list(table.columns), options)
    count = _response_counts(table, options)
    shares = np.column_stack(
        [_checked_numbers(table[option], least=0) for option in options if option != left_out]
    )
    if left_out is not None:
        if (shares.sum(axis=1) > 1 + ROUNDING).any():
            raise InputError(f"{SOURCE} leaves out {left_out!r}, so give shares from 0 to 1.")
        rest = (1 - shares.sum(axis=1)).clip(0)
        shares = np.insert(shares, options.index(left_out), rest, axis=1)
    sums = shares.sum(axis=1)
    is_whole = np.isclose(sums, 1, ROUNDING) | np.isclose(sums, 100, ROUNDING) | (sums == count)
    if not is_whole.all():
        row = is_whole.argmin()
        raise InputError(
            f"{_in_results(table.index[row])}: the shares add up to {sums[row]:g}. "
            "They must add up to 1, 100 or N."
        )
    return Observed((shares / sums[:, None])[None], count[None], np.array([len(options)]))


def _option_left_out(header: list[str], options: list[str]) -> str | None:
    """The one option that has no column, if there is one."""
    missing = [option for option in options if option not in header]
    others = {name.casefold(): name for name in header if name not in [*options, *COUNT_COLUMNS]}
    for option in missing:
        if option.casefold() in others:
            raise InputError(
                f"{SOURCE} has a column {others[option.casefold()]!r}, but the option is "
                f"{option!r}. Spell them alike."
            )
    if len(missing) > 1 or len(options) < 2:
        raise InputError(
            f"{SOURCE} needs a column of shares for each of two options or more, and the options "
            f"are {listed(options)}.",
            "A table with a row for each outcome needs the columns Outcomes and Share.",
            Hint("If they are others, list them with {}.", "choices="),
            Hint("For a column Mean, pass {}.", response="linear"),
        )
    return missing[0] if missing else None


def _response_counts(table: pd.DataFrame, options: list[str]) -> np.ndarray:
    for name in COUNT_COLUMNS:
        if name in table.columns and name not in options:
            return _checked_numbers(table[name], least=1)
    raise InputError(
        f"{SOURCE} has no column N. Add it, with the number of responses that each row rests "
        "on, or of participants if that is not known."
    )


def _checked_numbers(cells: pd.Series, least: float = -np.inf) -> np.ndarray:
    values = numbers(cells, str(cells.name), _in_results)
    is_wrong = ~np.isfinite(values) | (values < least)
    if is_wrong.any():
        row = is_wrong.argmax()
        wanted = f"a number of {least:g} or more" if np.isfinite(least) else "a number"
        raise InputError(
            f"{_in_results(row)}: {cells.name} must be {wanted}, not {cells.tolist()[row]!r}."
        )
    return values


def _in_results(row: int) -> str:
    return f"{SOURCE}, row {row + 1}"
