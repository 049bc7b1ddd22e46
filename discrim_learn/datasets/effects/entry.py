"""`Phenomenon`: an experimental group beside its control, and how the effect is measured."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import xarray as xr

from discrim_learn.designs.notation import design
from discrim_learn.errors import InputError
from discrim_learn.events.design import Design
from discrim_learn.rules import RescorlaWagner, Rule
from discrim_learn.rules.values import with_values
from discrim_learn.simulation.probes import marked_activation

RULE_FAILS = " (the rule fails)"  # This ends the title of an effect that its rule does not predict.
JAMIESON = "Jamieson, Crump & Hannah (2012), Learning & Behavior 40, 61-82"
KAMIN = "Moore & Schmajuk (2008), Kamin blocking, Scholarpedia 3(5), 3542"
LE_PELLEY = "Le Pelley (2004), Quarterly Journal of Experimental Psychology 57B, 193-243"
MILLER = "Miller, Barnet & Grahame (1995), Psychological Bulletin 117, 363-386"
WILLIAMS = "Williams, Mehta & Dumont (2004), J. Exp. Psychol.: Anim. Behav. Process. 30, 148-159"
_USUAL_RULE = RescorlaWagner(alpha=0.4, beta1=0.5)


class Response(NamedTuple):
    """One response in an experiment."""

    group: str
    probe: str
    outcome: str = "US"


@dataclass(frozen=True)
class Phenomenon:
    """An entry of the catalogue. Its design has the groups Experimental and Control.

    Attributes
    ----------
    title : str
        The effect's name.
    notation : str
        The experiment. Its probes are what it tests.
    rule : Rule
        Rescorla-Wagner at rates that suit the experiment, or temporal difference learning if the
        experiment has time within its trials.
    explanation : str
        What happens, and how `rule` accounts for it or why it cannot.
    source : str
        A place to read more.
    predicted : bool
        False where animals or people show the effect and `rule` does not.
    higher, lower : tuple of (group, probe, outcome)
        The effect is that the first of these responses exceeds the second.
    after_share : float
        The share of the last phase after which they are compared. It is below 1 for an effect on
        the speed of learning, which has gone by the end.
    salience : mapping by cue
        The salience of some cues, as a multiple of the others'. `rule_for` gives it to a rule.
    as_progress : bool
        Whether to compare the share of the way to 1 that each response has gone in the last phase.
        A head start then counts for nothing.

    Examples
    --------
    >>> import discrim_learn as dl
    >>> entry = dl.datasets.phenomenon("latent-inhibition")
    >>> entry.predicted, list(entry.design.groups), list(entry.design.probes)
    (False, ['Experimental', 'Control'], ['A'])
    >>> entry.higher
    Response(group='Control', probe='A', outcome='US')
    """

    title: str
    notation: str
    rule: Rule
    explanation: str
    source: str
    predicted: bool
    higher: tuple[str, str, str] | None = None
    lower: tuple[str, str, str] | None = None
    after_share: float = 1.0
    salience: Mapping[str, float] = field(default_factory=dict, hash=False)
    as_progress: bool = False

    @property
    def design(self) -> Design:
        """The notation, ready to simulate."""
        return design(self.notation)

    def rule_for(self, rule: Rule) -> Rule:
        """A rule as it meets this experiment: with the entry's unequal saliences, if there are any.

        Parameters
        ----------
        rule : Rule
            Its `salience` is scaled, or else its `alpha`. It stays as it is if it has neither by
            cue, or already has a value for each cue.

        Returns
        -------
        Rule

        Examples
        --------
        >>> import discrim_learn as dl
        >>> dl.datasets.phenomenon("overshadowing").rule_for(dl.Mackintosh(0.75)).alpha
        {'B': 0.25, Ellipsis: 0.75}
        """
        name = salience_parameter(rule)
        usual = getattr(rule, name) if name else None
        if not self.salience or not isinstance(usual, float):
            return rule
        scaled = {f"{name}[{cue}]": usual * share for cue, share in self.salience.items()}
        return with_values(rule, scaled)

    def contrast(self, run: xr.Dataset) -> xr.DataArray:
        """The size of the effect: the response `higher` less the response `lower`.

        Parameters
        ----------
        run : xarray.Dataset
            The result of `simulate`, `compare` or `sweep` on this entry's design.

        Returns
        -------
        xarray.DataArray
            Positive where the run shows the effect. It keeps the run's other dimensions, such as
            learners, conditions and a sweep's parameters, and is NaN where a run diverged.

        Raises
        ------
        InputError
            If the run has not recorded the two responses.

        Examples
        --------
        >>> import discrim_learn as dl
        >>> entry = dl.datasets.phenomenon("blocking")
        >>> entry.contrast(dl.simulate(entry.design, entry.rule)).round(2).item()
        0.49
        """
        if self.higher is None or self.lower is None:
            raise InputError("This entry names no responses to contrast. Give it higher and lower.")
        higher = measured(self, run, Response(*self.higher))
        lower = measured(self, run, Response(*self.lower))
        return (higher - lower).rename("contrast")


def salience_parameter(rule: Rule) -> str | None:
    """The parameter that holds a cue's salience, if the rule has one."""
    by_cue = [name for name, parameter in rule.parameters.items() if parameter.by == "cue"]
    return next((name for name in ("salience", "alpha") if name in by_cue), None)


def trial_within(start: int, end: int, share: float) -> int:
    """The trial at which a share of the phase from `start` to `end` has passed."""
    return math.ceil(round(start + share * (end - start), 9))


def measured(entry: Phenomenon, run: xr.Dataset, response: Response) -> xr.DataArray:
    """The response at the probe's last test, or after a share of the group's last phase."""
    try:
        curve = marked_activation(run).sel(response._asdict(), drop=True)
        if "trial" not in curve.dims:
            curve = curve.expand_dims("trial")
        if entry.as_progress:
            before = _at(curve, _is_after_share(run, response.group, 0))
            curve = (curve - before) / (1 - before)
        return _at(curve, is_measured(entry, run, response))
    except (KeyError, TypeError, ValueError, IndexError):  # This is no run of the entry's design.
        raise InputError(
            f"This run lacks the response to {response.probe} in the group {response.group}, at "
            "the trial where the effect shows. Run the entry's whole design, and keep all trials."
        ) from None


def is_measured(entry: Phenomenon, run: xr.Dataset, response: Response) -> xr.DataArray:
    """Which of the run's trials the response is measured at."""
    if entry.after_share < 1:
        return _is_after_share(run, response.group, entry.after_share)
    tests = run["test_number"].sel(group=response.group, probe=response.probe, drop=True)
    if "trial" not in tests.dims:
        tests = tests.expand_dims("trial")
    return tests == tests.max()


def _is_after_share(run: xr.Dataset, group: str, share: float) -> xr.DataArray:
    """Which of the run's trials ends this share of the group's last phase."""
    of_group = run.sel(group=group, drop=True)
    if "phase" in run.dims:
        ends = of_group["phase_end"]
        end = ends.max("phase")
        start = ends.where(ends < end, 0).max("phase")
    else:  # A run of one phase has only its test to say where that ends.
        end = run["trial"].where(of_group["test_number"].notnull()).max(["trial", "probe"])
        start = 0 * end
    return run["trial"] == xr.apply_ufunc(trial_within, start, end, share, vectorize=True)


def _at(curve: xr.DataArray, is_wanted: xr.DataArray) -> xr.DataArray:
    if not is_wanted.any():
        raise KeyError("trial")
    return curve.where(is_wanted).max("trial").reset_coords(drop=True)


def more(probe: str) -> tuple[Response, Response]:
    """The effect is more responding than in the control group."""
    return Response("Experimental", probe), Response("Control", probe)


def less(probe: str) -> tuple[Response, Response]:
    """The effect is less responding than in the control group."""
    return Response("Control", probe), Response("Experimental", probe)


def entry(
    title: str,
    *,
    experimental: str,
    control: str,
    test: str = "",
    contrast: tuple[Response, Response],
    explanation: str,
    source: str,
    rule: Rule = _USUAL_RULE,
    predicted: bool = True,
    after_share: float = 1.0,
    salience: Mapping[str, float] | None = None,
    as_progress: bool = False,
) -> Phenomenon:
    """An entry whose two groups end with the same `test`, unless they have their own."""
    ending = f" | {test}" if test else ""
    higher, lower = contrast
    return Phenomenon(
        title=title if predicted else title + RULE_FAILS,
        notation=f"Experimental: {experimental}{ending}\nControl: {control}{ending}",
        rule=rule,
        explanation=explanation,
        source=source,
        predicted=predicted,
        higher=higher,
        lower=lower,
        after_share=after_share,
        salience=salience or {},
        as_progress=as_progress,
    )
