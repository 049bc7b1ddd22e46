"""From a table of trials to `Trials`: its columns are checked, and coded as numbers."""

from dataclasses import replace

import numpy as np
import pandas as pd

from discrim_learn._support.hints import Hint
from discrim_learn.errors import InputError, warn
from discrim_learn.events import Events, logs
from discrim_learn.events.coding import intern
from discrim_learn.events.labels import listed
from discrim_learn.events.log_order import warn_of_order
from discrim_learn.events.numbers import Where, are_numbers
from discrim_learn.events.table import require_untimed
from discrim_learn.fitting import tasks
from discrim_learn.fitting.timed_trials import with_timing
from discrim_learn.fitting.trials import Trials

OPTIONAL_ROLES = ("Participant", "Phase", "Response", "Feedback")
ROLES: logs.Roles = {"Cues": "Cues", "Outcomes": "Outcomes"} | dict.fromkeys(OPTIONAL_ROLES)

MARKS_OF_MISSING = {"NA", "N/A", "#N/A", "NaN", "nan"}
WORDS_FOR_TEST = ("test", "transfer", "probe")
TOO_MANY_FOR_CHANCE = 10  # Feedback does not match the accuracy on so many trials by chance.


def as_trials(frame: object, where: Where = logs.in_table) -> Trials:
    """Check and code a user's table."""
    if not isinstance(frame, pd.DataFrame) or frame.empty:
        raise InputError(
            "Expected a DataFrame with a row for each trial, and the columns Cues and Outcomes.",
            Hint("Read one with {}.", "dl.read_trials"),
        )
    columns = logs.columns_by_role(frame, _roles(frame))
    teaches = logs.feedback(columns.get("Feedback"), len(frame), where)
    participant = logs.participants(columns.get("Participant"), len(frame), where)
    phase = np.full(len(frame), "", object)
    if "Phase" in columns:
        phase = logs.texts(columns["Phase"])
    empty = pd.Series("", frame.index, object)
    cues = columns.get("Cues", empty)
    # What stands for the outcome of a test, such as "?" or NA, must not become an option.
    outcomes = columns.get("Outcomes", empty).astype(object).where(teaches, "")
    events = tasks.with_values(_events(cues, outcomes), frame, teaches, where)
    events = with_timing(events, frame, where)
    offered = tasks.options_offered(frame, where)
    restarts = tasks.restarts(frame, participant)
    trials = Trials(events, participant, phase, teaches, restarts=restarts, offered=offered)
    if tasks.is_instrumental(frame):
        require_untimed(events, "A task with rewards")
        trials = tasks.with_rewards(trials, frame, columns.get("Response"), where)
    elif not events.outcomes:
        raise InputError(
            f"{logs.SOURCE} has no outcomes, so there is nothing to learn. Fill them in."
        )
    elif "Response" in columns:
        known = [*events.outcomes, *tasks.all_offered(offered)]
        trials = replace(trials, response=logs.responses(columns["Response"], known))
    for name, rows, met in zip(trials.participants, trials.rows, trials.labels, strict=True):
        if not met.cues:
            raise InputError(f"{where(rows[0])}: participant {name} has no cues. Fill them in.")

    if trials.response is not None and events.cues:
        has_cues = np.asarray(abs(events.cue_matrix).sum(axis=1)).ravel()[events.order] > 0
        logs.refuse_responses_apart(trials.response != "", has_cues, logs.SOURCE)
        _warn_of_numbers_as_outcomes(set(events.outcomes), set(trials.response))
    if "Feedback" in columns and logs.REWARD in columns:
        _warn_of_feedback_as_reward(teaches, columns[logs.REWARD])
    elif "Feedback" in columns:
        _warn_of_feedback_as_accuracy(trials, columns.get("Outcomes", empty))
    elif not trials.is_instrumental:
        _warn_of_unmarked_tests(trials)
    _warn_of_marks_as_outcomes(events.outcomes)
    _warn_of_ignored_columns(frame, trials)
    warn_of_order(frame, columns, trials.rows)
    return trials


def _roles(frame: pd.DataFrame) -> logs.Roles:
    """Cues and Outcomes are required, unless columns of values or of rewards stand in for them."""
    roles = dict(ROLES)
    is_instrumental = tasks.is_instrumental(frame)
    if is_instrumental or tasks.prefixed(frame, (logs.CUE_VALUE, logs.CUE_ALONG)):
        roles["Cues"] = None
    if is_instrumental or tasks.prefixed(frame, logs.OUTCOME_VALUE):
        roles["Outcomes"] = None
    if is_instrumental:
        roles[logs.REWARD] = None
    return roles | {name: name for name in (logs.FRESH_START, logs.OPTIONS) if name in frame}


def _events(cues: pd.Series, outcomes: pd.Series) -> Events:
    """Events with a step for each row. Each distinct row is parsed once."""
    rows = list(zip(cues.tolist(), outcomes.tolist(), strict=True))
    try:
        order, distinct = intern(rows)
        events = _parsed(distinct)
    except (InputError, TypeError):
        # Cells that are lists cannot be hashed, and an error must name the table's own row.
        return _parsed(rows)
    return replace(events, order=events.order[order])


def _parsed(rows: list[tuple[object, object]]) -> Events:
    """Outcomes that are numbers are spelled as responses are, so that the two can be matched."""
    spelled = []
    for cues, outcomes in rows:
        if isinstance(outcomes, float) and not np.isnan(outcomes):
            outcomes = logs.text_of(outcomes)
        spelled.append((cues, outcomes))
    return Events.from_frame(pd.DataFrame(spelled, columns=["Cues", "Outcomes"], dtype=object))


def _warn_of_unmarked_tests(trials: Trials) -> None:
    """Without Feedback, a test would be learned as extinction."""
    has_outcome = np.diff(trials.events.outcome_matrix.indptr)[trials.events.order] > 0
    for phase in pd.unique(trials.phase):
        is_test = any(word in phase.casefold() for word in WORDS_FOR_TEST)
        if is_test and not has_outcome[trials.phase == phase].any():
            warn(
                f"The phase {phase!r} has no outcomes, so its trials teach that nothing follows "
                "their cues. If they gave no feedback, add a column Feedback that says no for "
                "them.",
                Hint("Or name their rows with {}.", "no_feedback="),
            )


def _warn_of_feedback_as_accuracy(trials: Trials, outcomes: pd.Series) -> None:
    if trials.response is None or trials.teaches.all():
        return
    truth = logs.texts(outcomes)
    is_scored = (trials.response != "") & (truth != "")
    is_shown = trials.teaches[is_scored]
    is_right = (trials.response == truth)[is_scored]
    if len(is_shown) >= TOO_MANY_FOR_CHANCE and not is_shown.all() and (is_shown == is_right).all():
        warn(
            "Feedback says no on just the trials with a wrong response, so nothing is learned from "
            "those. If it means right or wrong, rename the column.",
            Hint("Or pass {}.", feedback_column="none"),
        )


def _warn_of_numbers_as_outcomes(outcomes: set[str], responses: set[str]) -> None:
    """Ratings of an outcome such as 0 or 50 are about its size, which a label does not have."""
    is_yes_or_no = {outcome.casefold() for outcome in outcomes} == {"true", "false"}
    are_sizes = len(outcomes) > 1 and (are_numbers(outcomes) or is_yes_or_no)
    if are_sizes and are_numbers(responses) and not responses <= outcomes | {""}:
        warn(
            f"The responses look like ratings, but {listed(sorted(outcomes))} in Outcomes are "
            "taken for the names of separate outcomes.",
            Hint("If they are the sizes of one, name their column with {}.", "outcome_values="),
        )


def _warn_of_feedback_as_reward(is_shown: np.ndarray, cells: pd.Series) -> None:
    rewards = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
    is_shown = is_shown[~np.isnan(rewards)]
    is_gain = rewards[~np.isnan(rewards)] > 0
    if len(is_shown) >= TOO_MANY_FOR_CHANCE and not is_shown.all() and (is_shown == is_gain).all():
        warn(
            "Feedback says no on just the trials without a gain, so nothing is learned from "
            "those. If it means won or lost, rename the column.",
            Hint("Or pass {}.", feedback_column="none"),
        )


def _warn_of_marks_as_outcomes(outcomes: list[str]) -> None:
    for name in MARKS_OF_MISSING.intersection(outcomes):
        warn(
            f"{name!r} is taken for an outcome, and for a choice of it in Response. If it marks a "
            "missing value, empty those cells of Outcomes.",
            Hint("Or read the log with {}.", missing=name),
        )


def _warn_of_ignored_columns(frame: pd.DataFrame, trials: Trials) -> None:
    """Group and Frequency mean something in other tables, but not in a table of trials."""
    cells = logs.column(frame, "Group")
    if cells is not None:
        groups = logs.texts(cells)
        if any(len(set(groups[rows]) - {""}) > 1 for rows in trials.rows):
            warn(
                "One participant has rows in several groups, and one learner meets them all. If "
                "these are different people, give each their own label in a column Participant."
            )
    if trials.response is None and logs.column(frame, "Frequency") is not None:
        warn("Each row of a table of trials is learned once, whatever its Frequency.")
