"""`effects`: which rule predicts which effect, and whether always, sometimes or never."""

import textwrap

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch, Rectangle
from matplotlib.typing import ColorType

from discrim_learn._support.hints import Hint
from discrim_learn.plot import selection, style
from discrim_learn.plot.style import LegendEntry, Look

SIGNS = {"yes": "✓ ", "opposite": "✗ "}  # A verdict must not rest on colour alone.
WITHOUT_NUMBER = ("diverged", "needs time")
MEANINGS = {
    "always": "always",
    "sometimes": "sometimes: the bar is the share",
    "never": "never",
    "untried": "no range was tried",
    "needs time": "the rule has no time in a trial",
}
EXPLANATION = (
    "Size of the effect at each rule's own parameters, in λ: ✓ predicts it, ✗ the opposite"
)


def effects(table: xr.Dataset, *, ax: Axes | None = None) -> Axes:
    """A row for each effect and a column for each rule, with the contrast in each cell.

    A cell's sign and number are for the rule's own parameters. Its bar is the share of the range of
    parameters in which the effect appears: dark for always, light for sometimes, and none for
    never.

    Parameters
    ----------
    table : xarray.Dataset
        The result of `datasets.effect_table`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    InputError
        If `table` is something else.

    Examples
    --------
    >>> import discrim_learn as dl
    >>> table = dl.datasets.effect_table(dl.WidrowHoff(0.2), effects=["blocking", "extinction"])
    >>> dl.plot.effects(table).figure.savefig("effects.png")
    """
    fix = Hint("Give the result of {}.", "dl.datasets.effect_table")
    verdicts = _by_effect_and_rule(selection.variable(table, "verdict", fix))
    contrasts = _by_effect_and_rule(selection.variable(table, "contrast", fix)).values
    shares = np.full(verdicts.shape, np.nan)  # A table from an earlier release has none.
    if "share" in table:
        shares = _by_effect_and_rule(table["share"]).values
    rows, columns = verdicts.shape

    panel = style.panel(ax, (2.9 + 0.9 * columns, 1.5 + 0.27 * rows))
    kinds = set()
    for (row, column), verdict in np.ndenumerate(verdicts.values):
        share = float(shares[row, column])
        kind = _kind(verdict, share)
        kinds.add(kind)
        _draw_fill(panel, row, column, kind, share)
        _write(panel, row, column, verdict, float(contrasts[row, column]))
    rules = [textwrap.fill(name, 12) for name in _labels(verdicts, "heading", "rule")]
    panel.set_xticks(range(columns), rules)
    panel.set_yticks(range(rows), _labels(verdicts, "title", "effect"))
    panel.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))
    panel.set_xlabel(textwrap.fill(EXPLANATION, 16 + 10 * columns), fontsize="small")
    panel.tick_params(length=0, labelsize="small", labeltop=True, labelbottom=False)
    panel.spines[:].set_visible(False)
    panel.grid(False)
    entries = [
        LegendEntry(Patch(**_look(panel, kind)), meaning)
        for kind, meaning in MEANINGS.items()
        if kind in kinds
    ]
    style.legend(panel, entries, grow=ax is None, title="Over a range of parameters")
    return panel


def _by_effect_and_rule(values: xr.DataArray) -> xr.DataArray:
    values = selection.with_dims(values, "effect", "rule")
    selection.require_dims(values, {"effect", "rule"}, set())
    return values.transpose("effect", "rule")


def _labels(verdicts: xr.DataArray, coordinate: str, dim: str) -> list[str]:
    labels = np.atleast_1d(verdicts.coords.get(coordinate, verdicts[dim]).values)
    return [style.literal(label) for label in labels]


def _kind(verdict: str, share: float) -> str:
    """The cell's key in `MEANINGS`."""
    if verdict == "needs time":
        return verdict
    if np.isnan(share):
        return "untried"
    return {0.0: "never", 1.0: "always"}.get(share, "sometimes")


def _draw_fill(ax: Axes, row: int, column: int, kind: str, share: float) -> None:
    corner = (column - 0.48, row - 0.45)
    ax.add_patch(Rectangle(corner, 0.96, 0.9, **_look(ax, "never" if 0 < share < 1 else kind)))
    if kind == "sometimes":
        ax.add_patch(Rectangle(corner, 0.96 * share, 0.9, **_look(ax, kind)))


def cell_text(verdict: str, contrast: float) -> str:
    """What a cell of the table says."""
    if verdict in WITHOUT_NUMBER:
        return verdict
    return SIGNS.get(verdict, "") + f"{contrast:z.2f}".replace("-", "−")


def _write(ax: Axes, row: int, column: int, verdict: str, contrast: float) -> None:
    text = cell_text(verdict, contrast)
    colour = style.ink() if verdict in SIGNS else style.GREY
    size = "x-small" if verdict in WITHOUT_NUMBER else "small"
    ax.text(column, row, text, ha="center", va="center", fontsize=size, color=colour)


def _look(ax: Axes, kind: str) -> Look:
    if kind in ("untried", "needs time"):
        dashes = ":" if kind == "needs time" else "-"
        return {"fill": False, "ec": _tint(ax, style.GREY, 0.5), "lw": 0.6, "ls": dashes}
    tints = {"always": (style.colour(0), 0.62), "sometimes": (style.colour(0), 0.27)}
    return {"fc": _tint(ax, *tints.get(kind, (style.GREY, 0.07))), "lw": 0}


def _tint(ax: Axes, colour: ColorType, strength: float) -> ColorType:
    """The background of `ax`, with a share of the colour mixed in."""
    paper = np.array(to_rgb(ax.get_facecolor()))
    return tuple(strength * np.array(to_rgb(colour)) + (1 - strength) * paper)
