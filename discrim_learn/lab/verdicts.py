"""Whether a study shows its example's effect, judged as the table of effects judges it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

import discrim_learn as dl
from discrim_learn.datasets import Phenomenon, cells
from discrim_learn.datasets.effects.entry import Response, is_measured, measured
from discrim_learn.errors import InputError
from discrim_learn.lab.study import Study

_HEADLINES = {
    "yes": "✓ {} shows the effect.",
    "no": "{} does not show the effect.",
    "opposite": "✗ {} shows the opposite.",
    "diverged": "{} cannot be judged.",  # As when a response has no way to λ left to go.
}


@dataclass(frozen=True)
class EffectVerdict:
    """One of the table's verdicts, and the two responses that it rests on."""

    word: str
    headline: str
    reason: str
    responses: pd.DataFrame  # With the columns of `dl.probe_table`.


def verdict_of(study: Study) -> EffectVerdict | None:
    """None if the example is no effect, or its design has lost what the effect is measured by."""
    entry = dl.datasets.catalogue().get(study.example)
    if entry is None or entry.higher is None or entry.lower is None:
        return None
    pair = [Response(*entry.higher), Response(*entry.lower)]
    target = cells.target_of(entry, study.rule)
    if target == 0 or not all(_is_tested(response, study) for response in pair):
        return None

    run = dl.simulate(
        study.events,
        study.rule,
        study.schedule,
        at=cells.trials_read(entry, study.phase_ends),
        cues=[],
        outcomes=list({response.outcome: None for response in pair}),
        learners=study.learners,
        equilibrium=False,
        state=False,
    )
    in_targets = cells.in_targets(run, target)
    try:
        contrasts = np.atleast_1d(entry.contrast(in_targets).values)
    except InputError:  # The test has been moved to where the effect cannot be read.
        return None
    standard_error = contrasts.std(ddof=1) / np.sqrt(len(contrasts)) if study.learners else 0
    word = cells.verdicts(contrasts.mean(keepdims=True), np.array(standard_error)).item()

    responses = pd.DataFrame([_response(entry, run, response) for response in pair])
    trials = responses["trial"].unique().tolist()
    reason = _comparison(entry, in_targets, pair, trials)
    if target != 1:
        reason += f" These are shares of λ = {target:g}."
    if word == "no" and abs(contrasts.mean()) >= cells.SMALLEST_EFFECT / 4:
        reason += (
            f" A difference counts beyond {cells.SMALLEST_EFFECT} "
            f"and {cells.STANDARD_ERRORS} standard errors."
        )
    if word != "yes":
        reason += _note_if_late(entry, study, pair[0].group, trials[0])
    if study.overshoots:
        reason += " The rate is too high for these numbers to mean much."
    assert isinstance(study.events, dl.Design)
    if study.learners is None and not cells.has_one_order(study.events):
        reason += " This is one learner: another order of trials may differ."
    return EffectVerdict(word, _HEADLINES[word].format(study.title), reason, responses)


def _note_if_late(entry: Phenomenon, study: Study, group: str, trial: int) -> str:
    """A longer last phase is measured later, when an effect on the speed of learning has gone."""
    assert isinstance(study.events, dl.Design)
    ends = study.phase_ends[list(study.events.groups).index(group)]
    usual_ends = cells.phase_ends(entry.design.groups[group])
    here = trial - max(ends[:-1], default=0)
    usual = cells.measured_trial(entry, usual_ends) - max(usual_ends[:-1], default=0)
    if here <= usual:
        return ""
    return (
        f" That is {here:,} trials into the last phase, and the table measures after {usual}: "
        "an effect can pass with more training."
    )


def _is_tested(response: Response, study: Study) -> bool:
    design = study.events
    assert isinstance(design, dl.Design)
    has_test = response.group in design.groups and response.probe in design.probes
    return has_test and response.outcome in design.outcomes


def _response(entry: Phenomenon, run: xr.Dataset, response: Response) -> dict[str, object]:
    """The response on the trial at which the effect is measured."""
    trial = int(run["trial"][is_measured(entry, run, response)].item())
    values = run["activation"].sel(response._asdict()).sel(trial=trial)
    row = response._asdict() | {"trial": trial, "response": float(values.mean())}
    if "learner" in values.dims:
        row["sd"] = float(values.std(ddof=1))
    return row


def _comparison(entry: Phenomenon, run: xr.Dataset, pair: list[Response], trials: list[int]) -> str:
    """The two measures, each named by what sets it apart from the other."""
    differences = [names for names in zip(*pair, strict=True) if names[0] != names[1]]
    higher, lower = (" ".join(names) for names in zip(*differences, strict=True))
    sizes = [f"{float(measured(entry, run, response).mean()):z.2f}" for response in pair]
    when = " and ".join(f"{trial:,}" for trial in trials)
    where = f" in {pair[0].group}" if pair[0].group == pair[1].group else ""
    what = " in the share gained of what was left to learn" if entry.as_progress else ""
    return (
        f"At trial {when}{where}, {higher} should exceed {lower}{what}: "
        f"it is {sizes[0]} against {sizes[1]}."
    )
