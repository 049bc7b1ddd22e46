"""The axis of trials, with the phases and a chosen trial marked on it."""

import textwrap
from typing import NamedTuple, cast
from weakref import WeakKeyDictionary

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from discrim_learn.designs.notation import as_run
from discrim_learn.plot import fonts, style
from discrim_learn.plot.style import Look

LOG_FROM_ZERO: Look = {"linthresh": 1, "linscale": 0.3}  # Trial 0 has no logarithm.
MARKED_TRIAL: Look = {"color": style.GREY, "linewidth": 5, "alpha": 0.35, "linestyle": "-"}
SLANTED: Look = {"rotation": 35, "ha": "left", "rotation_mode": "anchor"}
# These sizes decide how the names of phases are set.
WIDEST_NAME_INCHES = 3
SLANTED_NAME_INCHES = 0.2
MOST_SLANTED_LETTERS = 24
NAME_GAP_INCHES = 0.06
UPRIGHT: Look = {"rotation": 90, "ha": "center", "rotation_mode": "default"}
LEVEL: Look = UPRIGHT | {"rotation": 0}

# The names over each panel, and the two trials between which each belongs.
_named: WeakKeyDictionary[Axes, tuple[list[str], np.ndarray]] = WeakKeyDictionary()


class PhaseSpan(NamedTuple):
    """A phase: the trial before it, its last trial, its number and its name."""

    start: float
    end: float
    number: int
    name: str


def phase_spans(run: xr.Dataset) -> list[PhaseSpan]:
    """The phases of one group's run, and none if it has only one."""
    if "phase_end" not in run.coords or "phase" not in run.dims:
        return []
    ends = run["phase_end"].values.astype(float)
    names = run["phase_name"].values if "phase_name" in run.coords else [""] * len(ends)
    spans = []
    start = 0.0
    for end, number, name in zip(ends, run["phase"].values, names, strict=True):
        if not np.isfinite(end):  # This group lacks the phase.
            continue
        title = name if isinstance(name, str) and name else f"Phase {number}"
        spans.append(PhaseSpan(start, end, number, as_run(title, int(end - start))))
        start = end
    return spans


def trial_axis(ax: Axes, log: bool) -> None:
    """Make the horizontal axis one of whole trials."""
    if log:
        ax.set_xscale("symlog", **LOG_FROM_ZERO)
    else:
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.margins(x=0)


def mark_trial(ax: Axes, trial: int) -> None:
    """A band at the trial, if the curves reach it."""
    if ax.dataLim.x0 <= trial <= ax.dataLim.x1:
        ax.axvline(trial, zorder=0, clip_on=False, in_layout=False, **MARKED_TRIAL)


def mark_phases(ax: Axes, phases: list[PhaseSpan], log: bool, *, named: bool) -> None:
    """A line between the phases that the curves reach, and their names along the top."""
    first, last = ax.dataLim.intervalx
    shown = [phase for phase in phases if phase.start < last and phase.end > first]
    for phase in shown[1:]:
        ax.axvline(phase.start, color=style.GREY, linewidth=0.6, linestyle="-", zorder=0)
    if named and shown and first < last:
        edges = np.clip([(phase.start, phase.end) for phase in shown], first, last)
        _name_phases(ax, [phase.name for phase in shown], edges, log)


def _name_phases(ax: Axes, names: list[str], edges: np.ndarray, log: bool) -> None:
    """Set each name over the middle of its phase, whose two trials are a row of `edges`."""
    _named[ax] = (names, edges)
    if log:
        edges = np.log1p(edges)
    middles = edges.mean(axis=1)
    inches = middles / np.ptp(edges) * ax.bbox.width / ax.figure.dpi
    trials = np.expm1(middles) if log else middles

    # Names wrap when they would run into each other, then slant, and at last some are left out.
    labels = names
    widths = style.LETTER_INCHES * np.array([len(name) for name in names])
    if _collide(widths, inches) or widths.max() > WIDEST_NAME_INCHES:
        labels = [_wrapped(name) for name in names]
        longest_lines = [max(label.splitlines(), key=len) for label in labels]
        widths = style.LETTER_INCHES * np.array([len(line) for line in longest_lines])
    look: Look = {}
    if _collide(widths, inches):
        kept = _far_enough_apart(inches)
        trials = trials[kept]
        labels = [_shortened(names[index]) for index in kept]
        look = SLANTED

    top = ax.secondary_xaxis("top")
    if log:  # A secondary axis does not inherit this scale.
        top.set_xscale("symlog", **LOG_FROM_ZERO)
    top.set_xticks(trials, [style.literal(label) for label in labels], **look)
    top.tick_params(which="both", length=0, labelsize="small", labelcolor=style.GREY)
    top.spines["top"].set_visible(False)


def refit_names(ax: Axes) -> list[Text]:
    """Set the phases' names anew, as measured, over a linear panel whose width is now final.

    They wrap, then stand upright, and at last some are left out. Returns those that are shown.
    """
    if ax not in _named:
        return []
    names, edges = _named[ax]
    top = cast(Axes, ax.child_axes[0])
    scale = (0, ax.bbox.width / ax.figure.dpi)
    spans = np.interp(edges, ax.get_xlim(), scale)
    middles = spans.mean(axis=1)

    def set_names(labels: list[str], inches: np.ndarray, look: Look) -> list[Text]:
        trials = np.interp(inches, scale, ax.get_xlim())
        top.set_xticks(trials, [style.literal(label) for label in labels], **look)
        fonts.cover(top.xaxis)
        return top.get_xticklabels()

    ways = [(spell, LEVEL) for spell in (str, _wrapped, _narrow, _word_by_word)]
    for spell, look in [*ways, (_shortened, UPRIGHT)]:
        labels = [spell(name) for name in names]
        texts = set_names(labels, middles, look)
        widths = np.array([text.get_window_extent().width for text in texts]) / ax.figure.dpi
        places = _nudged_apart(middles, widths + NAME_GAP_INCHES, scale[1])
        leeway = np.maximum(widths, np.ptp(spans, axis=1)) / 2 + NAME_GAP_INCHES
        if (abs(places - middles) <= leeway).all():  # Each is still over its phase.
            return set_names(labels, places, look)
    kept = _far_enough_apart(middles)
    return set_names([_shortened(names[index]) for index in kept], middles[kept], UPRIGHT)


def _nudged_apart(middles: np.ndarray, widths: np.ndarray, room: float) -> np.ndarray:
    """Middles near these at which no names overlap or jut far out. Infinite if there are none."""
    start = -NAME_GAP_INCHES
    end = room + NAME_GAP_INCHES
    if widths.sum() > end - start:
        return np.full_like(middles, np.inf)
    places = middles.copy()
    for index, width in enumerate(widths):
        places[index] = max(places[index], start + width / 2)
        start = places[index] + width / 2
    for index, width in reversed(list(enumerate(widths))):
        places[index] = min(places[index], end - width / 2)
        end = places[index] - width / 2
    return places


def _collide(widths: np.ndarray, middles: np.ndarray) -> bool:
    return bool(((widths[1:] + widths[:-1]) / 2 > np.diff(middles)).any())


def _far_enough_apart(inches: np.ndarray) -> list[int]:
    """The indices of the places that leave room for a slanted name at each."""
    kept = [0]
    for index in range(1, len(inches)):
        if inches[index] - inches[kept[-1]] > SLANTED_NAME_INCHES:
            kept.append(index)
    return kept


def _wrapped(name: str) -> str:
    """A line for each type of trial, up to three."""
    lines = name.replace(": ", ":\n", 1).replace(" / ", " /\n").splitlines()
    if len(lines) > 3:
        lines = [*lines[:2], f"{lines[2]} …"]
    return "\n".join(lines)


def _narrow(name: str) -> str:
    """A line for each of the first two types of trial, or for each word if there is one type."""
    lines = name.split(" / ")
    if len(lines) == 1:
        return _word_by_word(name)
    return " /\n".join(lines) if len(lines) == 2 else "\n".join([*lines[:2], "…"])


def _word_by_word(name: str) -> str:
    return textwrap.fill(name, 4, break_long_words=False, max_lines=4, placeholder="…")


def _shortened(name: str) -> str:
    if len(name) <= MOST_SLANTED_LETTERS:
        return name
    return name[: MOST_SLANTED_LETTERS - 1] + "…"
