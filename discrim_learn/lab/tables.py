"""A study's numbers, as the tables that the page shows. See `table` in static/show.js."""

import math

import numpy as np
import pandas as pd
import xarray as xr

import discrim_learn as dl
from discrim_learn.lab import PageData
from discrim_learn.lab.study import Study
from discrim_learn.lab.verdicts import EffectVerdict
from discrim_learn.rules.offer import Offer

MOST_WEIGHTS = 16
MOST_TESTS = 200
MOST_CHANGES = 12  # In one cell of a step's table.


def as_table(frame: pd.DataFrame, caption: str = "", digits: int = 4, scale: float = 0) -> PageData:
    """The frame's cells. A number comes as text and as a share of `scale`, for its bar or shade."""

    def cell(value: object) -> str | PageData:
        if not isinstance(value, float):
            return str(value)
        size = value / scale if scale > 0 and math.isfinite(value) else 0
        return {"text": _number(value, digits), "size": size}

    rows = [[cell(value) for value in row] for row in frame.itertuples(index=False)]
    return {"caption": caption, "columns": [str(name) for name in frame.columns], "rows": rows}


def _number(value: float, digits: int = 4) -> str:
    if math.isnan(value):
        return ""
    return f"{value:z.{digits}f}" if abs(value) < 1e9 else f"{value:.3e}"


def final(study: Study) -> pd.DataFrame:
    """Each weight after the last trial, beside its equilibrium if the rule has one."""
    run = study.run
    last = xr.DataArray(study.lengths, dims="group") if "group" in run.dims else study.last_trial
    weights = run["weights"].sel(trial=last).reset_coords(drop=True)
    if "learner" in weights.dims:
        columns = {"mean weight": weights.mean("learner"), "SD": weights.std("learner", ddof=1)}
    else:
        columns = {"weight": weights}
    if "equilibrium" in run:
        columns["equilibrium"] = _last_equilibrium(run)
    return dl.tidy(xr.Dataset(columns))


def _last_equilibrium(run: xr.Dataset) -> xr.DataArray:
    """The equilibrium of each group's last phase, averaged over the learners."""
    equilibrium = run["equilibrium"]
    if "phase" in equilibrium.dims:
        last_phase = run["phase_end"].fillna(-1).argmax("phase")
        equilibrium = equilibrium.isel(phase=last_phase)
    if "learner" in equilibrium.dims:
        equilibrium = equilibrium.mean("learner")
    return equilibrium.reset_coords(drop=True)


def largest_final(study: Study) -> PageData:
    """As much of `final` as can be read."""
    frame = final(study)
    if len(frame) <= MOST_WEIGHTS:
        return as_table(frame)
    weights = frame.select_dtypes(float).iloc[:, 0]
    largest = weights.abs().nlargest(MOST_WEIGHTS)
    caption = f"The {MOST_WEIGHTS} largest of {len(frame):,}. “Final weights” below has them all."
    return as_table(frame.loc[largest.index], caption)


def responses(study: Study, verdict: EffectVerdict | None) -> pd.DataFrame:
    """The design's tests. An effect that is measured on another trial adds its two first."""
    tests = dl.probe_table(study.run)
    if verdict is None:
        return tests
    others = verdict.responses[~_is_among(verdict.responses, tests)]
    if others.empty:
        return tests
    groups = tests["group"].unique().tolist()
    others = others.sort_values("group", key=lambda names: names.map(groups.index), kind="stable")
    both = pd.concat([others, tests], ignore_index=True)
    return both[tests.columns].astype({"test": "Int64"})


def _is_among(rows: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    """Which of the responses are also among the others."""
    keys = ["group", "trial", "probe", "outcome"]
    return pd.MultiIndex.from_frame(rows[keys]).isin(pd.MultiIndex.from_frame(others[keys]))


def tests(studies: list[Study], verdicts: list[EffectVerdict | None]) -> list[PageData | None]:
    """Each study's `responses`, with bars on one scale, and those of its verdict marked."""
    # The whole run sets the scale, so that a lone response near 0 gets no long bar.
    scale = max(float(np.nanmax(np.abs(study.run.get("activation", 0)))) for study in studies)
    shown: list[PageData | None] = []
    for study, verdict in zip(studies, verdicts, strict=True):
        frame = responses(study, verdict)
        marked = []
        if verdict is not None:
            marked = np.flatnonzero(_is_among(frame, verdict.responses)).tolist()
        caption = "Tests" if len(studies) == 1 else f"Tests of {study.title}"
        shown.append(_tests(frame, caption, scale) | {"current": marked} if len(frame) else None)
    return shown


def _tests(frame: pd.DataFrame, caption: str, scale: float) -> PageData:
    """The responses with only the columns that tell them apart, to fit beside the figure."""
    columns = {}
    if "group" in frame:
        columns["group"] = frame["group"]
    columns["test"] = frame["probe"]
    if frame["trial"].nunique() > 1:
        columns["trial"] = frame["trial"]
    if frame["outcome"].nunique() > 1:
        columns["outcome"] = frame["outcome"]
    if "sd" in frame:
        columns["mean"] = frame["response"]
        columns["SD"] = frame["sd"].map(_number)  # As text, it gets no bar.
    else:
        columns["response"] = frame["response"]
    shown = pd.DataFrame(columns).head(MOST_TESTS)
    if len(shown) < len(frame):
        caption += f": {MOST_TESTS} of {len(frame):,}"
    return as_table(shown, caption, scale=scale)


def step(study: Study, trial: int) -> PageData:
    """What happened to the first learner on one trial, in a row for each group and outcome."""
    assert study.steps is not None
    before_and_after = [trial - 1, trial]
    run = study.first_learner_at(before_and_after)
    rows = []
    of_trial = study.steps[study.steps["trial"] == trial]
    # A timed trial has a row for each moment, and its changes stand beside the last.
    is_last = ~of_trial.duplicated(list(of_trial.filter(["group", "outcome"])), keep="last")
    for record, shows_changes in zip(of_trial.to_dict("records"), is_last, strict=True):
        group = {"group": record["group"]} if "group" in record else {}
        learner = run.sel(group).sel(outcome=record["outcome"], trial=before_and_after)
        event = record["event"]
        row = group | {"event": f"{event} nothing" if event.endswith("→") else event}
        for name in of_trial.filter(["moment", "outcome", "target", "prediction", "error"]):
            row[name] = record[name]
        row["weights that change"] = _changes(learner["weights"]) if shows_changes else ""
        for name in run.attrs.get("state", "").split():
            row[name] = _changes(learner[name])
        rows.append(row)
    whose = " of the first learner" if study.learners else ""
    return as_table(pd.DataFrame(rows), f"Trial {trial:,}{whose}")


def _changes(values: xr.DataArray) -> str:
    """A line for each cue whose value differs between two trials."""
    before, after = values.transpose("trial", "cue").values
    lines = [
        f"{cue}: {_number(old)} → {_number(new)}"
        for cue, old, new in zip(values["cue"].values, before, after, strict=True)
        if old != new
    ]
    if len(lines) > MOST_CHANGES:
        lines[MOST_CHANGES:] = [f"and {len(lines) - MOST_CHANGES} more"]
    return "\n".join(lines) or "none"


def matrices(study: Study, trial: int) -> list[PageData]:
    """The lesson: C, S, the first learner's weights so far, and the end state."""
    events = study.events
    assert isinstance(events, dl.Events)
    run = study.all_outcomes_at(trial)
    cues = _by_word(events, "cue", events.cues)
    meanings = _by_word(events, "outcome", events.outcomes)
    current_rows = _rows_of_trial(study, meanings, trial)

    shown = []
    for caption, frame in {"C: the cues": cues, "S: the meanings": meanings}.items():
        is_whole = (frame % 1 == 0).all(axis=None)
        matrix = _matrix(frame, caption, digits=0 if is_whole else 2, scale=_largest(frame))
        shown.append(matrix | {"current": current_rows})

    weights = {f"Weights after trial {trial:,}": run["weights"].isel(trial=0).to_pandas()}
    if "equilibrium" in run:
        weights["End state"] = run["equilibrium"].to_pandas()
    scale = max(_largest(frame) for frame in weights.values())
    for caption, frame in weights.items():
        shown.append(_matrix(frame, caption, digits=2, scale=scale))
    return shown


def _by_word(events: dl.Events, side: str, labels: list[str]) -> pd.DataFrame:
    """The matrix of the cues or of the outcomes, with a row for each word."""
    cells = dl.tidy(events)
    frame = cells[cells["side"] == side].pivot(index="row", columns="label", values="value")
    frame = frame.reindex(range(1, len(events) + 1), columns=labels).fillna(0.0)
    return frame.set_axis(events.names)


def _rows_of_trial(study: Study, meanings: pd.DataFrame, trial: int) -> list[int]:
    """The row of the trial's word, or of all its homonyms that the targets cannot tell apart."""
    if study.steps is None:
        return []
    steps = study.steps[study.steps["trial"] == trial]
    rows = np.flatnonzero(meanings.index == steps["event"].iloc[0])
    targets_are_meanings = Offer(study.rule).lambda_ == 1
    if targets_are_meanings:
        meant = meanings.iloc[rows][steps["outcome"]].to_numpy()
        rows = rows[np.isclose(meant, steps["target"]).all(axis=1)]
    return rows.tolist()


def _largest(frame: pd.DataFrame) -> float:
    return frame.abs().max(axis=None)


def _matrix(frame: pd.DataFrame, caption: str, *, digits: int, scale: float) -> PageData:
    """A table whose first column has the frame's row labels."""
    labelled = frame.astype(float).rename_axis(index="").reset_index(allow_duplicates=True)
    return as_table(labelled, caption, digits, scale)
