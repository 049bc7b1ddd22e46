"""A log of trials: which of its columns has which role, and what their cells mean.

Whatever takes a log, as a file or as a frame, asks `find_roles` for its columns. A new way to
name, select or read them belongs here, so that every function that takes a log gets it.
"""

import math
from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pandas as pd

from discrim_learn._support.hints import Hint
from discrim_learn.errors import InputError, warn
from discrim_learn.events.columns import Header, find_column, names_participants, require_column
from discrim_learn.events.labels import as_label, listed
from discrim_learn.events.numbers import Where, parse_numbers, typed_value

SOURCE = "The table of trials"
ONLY_PARTICIPANT = "1"  # The name of the participant in a log that has no such column.

# Further columns of a table of trials, and the prefixes of those that hold a label's values.
REWARD = "Reward"
OPTIONS = "options_offered"
FRESH_START = "fresh_start"
MOMENTS = "trial_moments"
CUE_VALUE = "cue_value_"
CUE_ALONG = "cue_along_"  # A dimension's name follows, then WIDTH and its width.
WIDTH = "_width_"
OUTCOME_VALUE = "outcome_value_"
REWARD_IF = "reward_if_"

# What cells may say, in any case.
YES = {"1", "1.0", "1,0", "true", "t", "yes", "y"}
NO = {"0", "0.0", "0,0", "false", "f", "no", "n", "none"}
MISSED = {"", "na", "n/a", "#n/a", "nan", "none", "null", "."}

# For each role, such as "Cues" or "Participant", the name of a column that must be there. With
# None the role is optional, and goes to the column that has its usual name.
Roles = Mapping[str, str | None]


def find_roles(
    header: Header, roles: Roles, source: str, participant_argument: str = "participant_column"
) -> dict[str, int]:
    """The position of each role's column, for the roles that the log has.

    `participant_argument` is the one with which the caller's user names the participants' column.

    >>> roles = {"Cues": "stimulus", "Participant": None, "Phase": None}
    >>> find_roles(["subject_nr", "Stimulus"], roles, "log.csv")
    {'Cues': 1, 'Participant': 0}
    """
    found = {}
    for role, name in roles.items():
        if name is not None:
            found[role] = require_column(_exact_first(header, name), name, source)
    if len(set(found.values())) < len(found):
        raise InputError("One column has been named for two purposes. Give each its own.")
    spare = [position for position in range(len(header)) if position not in found.values()]
    spare_names = [header[position] for position in spare]
    for role, name in roles.items():
        if name is not None:
            continue
        place = find_column(_exact_first(spare_names, role), role, source)
        if place is None and role == "Participant":
            place = _participant_by_other_name(spare_names, source, participant_argument)
        if place is not None:
            found[role] = spare[place]
    return found


def _exact_first(header: Header, name: str) -> Header:
    """The header, with the other names blanked if one is spelled just so: Answer beats answer."""
    if name not in header:
        return header
    return [other if other == name else "" for other in header]


def _participant_by_other_name(names: list[str], source: str, argument: str) -> int | None:
    """The place of the one name such as Subject or subject_nr, if there is one."""
    places = [place for place, name in enumerate(names) if names_participants(name)]
    if len(places) > 1:
        candidates = [names[place] for place in places]
        raise InputError(
            f"{source} has the columns {listed(candidates)}, and any of them could be the "
            "participant. Rename the right one to Participant.",
            Hint("Or name it with {}.", f"{argument}="),
        )
    return places[0] if places else None


def columns_by_role(
    frame: pd.DataFrame, roles: Roles, participant_argument: str = "participant_column"
) -> dict[str, pd.Series]:
    """The columns of a frame that `find_roles` finds."""
    positions = find_roles(frame.columns, roles, SOURCE, participant_argument)
    return {role: frame.iloc[:, position] for role, position in positions.items()}


def column(frame: pd.DataFrame, name: str) -> pd.Series | None:
    """The column of this name, in any case, if there is one."""
    return columns_by_role(frame, {name: None}).get(name)


def in_table(row: int) -> str:
    """The place of a frame's row, for a message."""
    return f"{SOURCE}, row {row + 1}"


def text_of(cell: object) -> str:
    """A cell as text: "" if it is missing, and "1" for the 1.0 that a gap makes of a 1."""
    if isinstance(cell, float) and math.isfinite(cell):
        return str(int(cell) if cell.is_integer() else cell)
    if not pd.api.types.is_scalar(cell):
        return str(cell)
    if pd.isna(cell) or not str(cell).strip():
        return ""
    return as_label(cell).strip()


def texts(cells: pd.Series) -> np.ndarray:
    """Each cell by `text_of`."""
    codes, distinct = pd.factorize(cells.astype(object))
    # A missing cell has the code -1, which picks the last text.
    return np.array([*map(text_of, distinct), ""], dtype=object)[codes]


def numbers(cells: pd.Series, what: str, where: Where = in_table) -> np.ndarray:
    """Each cell's value, or NaN if it is no number. Text is read as it would be in a file."""
    values = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
    has_unread_text = any(texts(cells[np.isnan(values)]))
    if has_unread_text:
        return parse_numbers(texts(cells).tolist(), where, what, plain=True)
    return values


def participants(cells: pd.Series | None, row_count: int, where: Where = in_table) -> np.ndarray:
    """Each row's participant. A log without that column has only one."""
    if cells is None:
        return np.full(row_count, ONLY_PARTICIPANT, object)
    names = texts(cells)
    empty = np.flatnonzero(names == "")
    if len(empty):
        raise InputError(
            f"{where(empty[0])}: the participant is missing. Fill it in on every row.",
            Hint("If the row is no trial, choose those that are with {}.", "where="),
            Hint("If each file is one person, pass {}.", participant_column="none"),
        )
    return names


def rows_by_participant(participant: np.ndarray) -> list[np.ndarray]:
    """Each participant's rows from top to bottom, with the participants as they first appear."""
    codes, _ = pd.factorize(participant)
    ends = np.bincount(codes).cumsum()
    return np.split(np.argsort(codes, kind="stable"), ends[:-1])


def feedback(cells: pd.Series | None, row_count: int, where: Where) -> np.ndarray:
    """Whether each trial showed its outcomes. In a log without that column, all did."""
    if cells is None:
        return np.ones(row_count, bool)
    codes, distinct = pd.factorize(texts(cells))
    for code, text in enumerate(distinct):
        if text.casefold() not in YES | NO:
            first_row = int(np.argmax(codes == code))
            raise InputError(
                f"{where(first_row)}: Feedback is {text!r}. It must say "
                "whether the outcomes were shown: yes or no, 1 or 0, TRUE or FALSE. "
                "If the column means something else, rename it.",
                Hint("Or pass {}.", feedback_column="none"),
            )
    return np.array([text.casefold() in YES for text in distinct])[codes]


def responses(cells: pd.Series, outcomes: Collection[str]) -> np.ndarray:
    """Each response as text, and "" if it was missed. NA and None are missed unless outcomes."""
    codes, distinct = pd.factorize(texts(cells))
    kept = ["" if text.casefold() in MISSED and text not in outcomes else text for text in distinct]
    return np.array(kept, dtype=object)[codes]


def refuse_responses_apart(has_response: np.ndarray, has_cues: np.ndarray, source: str) -> None:
    """Refuse a log that keeps its responses on other rows than its cues."""
    if has_response.any() and has_cues.any() and not (has_response & has_cues).any():
        raise InputError(
            f"{source} has responses, but no row has both cues and a response. If each trial is "
            "spread over several rows, join them into one.",
            Hint("If another column has the responses, name it with {}.", "response_column="),
        )


def as_texts(values: object) -> list[str]:
    """One value or several, each as a cell would spell it."""
    if isinstance(values, Iterable) and not isinstance(values, str):
        return [text_of(value) for value in values]
    return [text_of(values)]


def has_any(cells: np.ndarray, values: list[str], name: str, argument: str) -> np.ndarray:
    """Which texts of the column `name` are among the values that the user's `argument` gives."""
    codes, distinct = pd.factorize(cells)
    is_chosen = np.zeros(len(distinct), bool)
    for value in values:
        is_alike = np.array([_says_the_same(cell, value) for cell in distinct], bool)
        if value and not is_alike.any():
            cause = f"{{}} names {value!r}, but {name!r} has only {listed(list(distinct))}."
            warn(Hint(cause, argument))
        is_chosen |= is_alike
    return is_chosen[codes]


def _says_the_same(cell: str, value: str) -> bool:
    """Whether a cell is the value. 2 is also 2.0, and True also TRUE, but 1.1 is not 1.10."""
    if value.casefold() in ("true", "false"):
        return cell.casefold() == value.casefold()
    number = typed_value(value)
    return cell == value or (number.is_integer() and typed_value(cell) == number)
