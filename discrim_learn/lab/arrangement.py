"""Places the panels and labels of learning curves in a given width, however tall that makes them.

Constrained layout would squeeze the panels to fit a height. Here the texts are measured and the
panels have a least height. Lengths are in the page's pixels.
"""

import math
import textwrap
from typing import cast

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from discrim_learn.plot import fonts, timeline
from discrim_learn.plot.learning_curves import STATE_ROW_HEIGHT

PIXELS_PER_INCH = 112  # On the page, where 10-point text is then 15 pixels high.
PIXELS_PER_POINT = PIXELS_PER_INCH / 72
LEAST_WEIGHTS_HEIGHT = 115
LEAST_PANEL_HEIGHT = 90
NARROW = 440  # Below this width, labels are small.
MARGIN = 4
GAP = 16  # Between panels, and between the numbers along an axis.
ROUND_STEPS = [1, 2, 5, 10]

Column = list[Axes]  # One group's panels: the weights, and beneath them the rule's other state.


def columns(figure: Figure) -> list[Column]:
    """The figure's panels, group by group."""
    panels = figure.axes
    count = len(panels[0].get_shared_x_axes().get_siblings(panels[0]))
    return [panels[start : start + count] for start in range(0, len(panels), count)]


def arrange(figures: list[Figure], width: int, height: int) -> None:
    """Give figures of the same groups this width, and their weights the same size and place.

    The tallest fills the height, or exceeds it if its panels would be too low.
    """
    for figure in figures:
        figure.set_layout_engine(None)
        figure.set_figwidth(width / PIXELS_PER_INCH)
        _set_labels(figure)
        _move_legend_beneath(figure, width - 2 * MARGIN)
        for title in figure.texts:
            _wrap(title, width - 2 * MARGIN)
    groups = [column for figure in figures for column in columns(figure)]
    _spread_across([band for figure in figures for band in _bands(figure)], width)
    heading = max(
        (_size(title).height + GAP for each in figures for title in each.texts), default=0
    )
    above = _fit_headers([column[0] for column in groups])
    beneath = MARGIN + max(_size(each[-1].patch).y0 - _size(each[-1].xaxis).y0 for each in groups)

    def room_for_weights(figure: Figure) -> float:
        states = len(columns(figure)[0]) - 1
        bands = _bands(figure)
        band = (height - heading - _size(figure.legends[0]).height - 2 * MARGIN) / len(bands)
        panels = band - above - beneath - states * GAP
        return min(panels / (1 + states * STATE_ROW_HEIGHT), panels - states * LEAST_PANEL_HEIGHT)

    least = max(LEAST_WEIGHTS_HEIGHT, *(_least_height(column[0]) for column in groups))
    weights = max(least, min(map(room_for_weights, figures)))
    for figure in figures:
        _stack(figure, heading, above, beneath, weights)


def _size(artist: Artist) -> Bbox:
    """The box around all of an artist."""
    figure = cast(Figure, artist.figure)
    box = cast(Bbox, artist.get_tightbbox())
    return Bbox(box.get_points() * PIXELS_PER_INCH / figure.dpi)


def _bands(figure: Figure) -> list[list[Column]]:
    """The groups that stand abreast, from the top down. A narrow figure has two at most."""
    groups = columns(figure)
    abreast = cast(SubplotSpec, figure.axes[0].get_subplotspec()).get_gridspec().ncols
    if _is_narrow(figure):
        abreast = min(abreast, 2)
    return [groups[start : start + abreast] for start in range(0, len(groups), abreast)]


def _is_narrow(figure: Figure) -> bool:
    return figure.get_figwidth() * PIXELS_PER_INCH < NARROW


def _least_height(panel: Axes) -> float:
    return max(LEAST_PANEL_HEIGHT, _size(panel.yaxis.label).height - GAP / 2)


def _wrap(text: Text, width: float) -> None:
    """Break a text into lines that fit the width, and cut it short after six."""
    whole = text.get_text()
    letters = len(whole)
    while letters > 2 and _size(text).width > width:
        letters = int(0.9 * letters)
        text.set_text(textwrap.fill(whole, letters, max_lines=6, placeholder="…"))


def _set_labels(figure: Figure) -> None:
    """One scale for each row, at its left."""
    first = columns(figure)[0]
    size = "small" if _is_narrow(figure) or len(first) > 1 else "medium"
    for row, panel in enumerate(first):
        _number_scale(panel, most_steps=6 if row == 0 else 4)
    for band in _bands(figure):
        for column in band:
            is_left = column is band[0]
            for panel, model in zip(column, first, strict=True):
                panel.tick_params(labelleft=is_left, labelsize=size)
                panel.set_ylabel(model.get_ylabel() if is_left else "", fontsize=size)
                panel.xaxis.label.set_fontsize(size)


def _number_scale(panel: Axes, most_steps: int) -> None:
    """Write each number in full, since a common factor would stand among the phases' names."""
    low, high = panel.get_ylim()
    ticks = MaxNLocator(most_steps, steps=ROUND_STEPS).tick_values(low, high)
    step = ticks[1] - ticks[0]
    values = [round(tick / step) * step for tick in ticks if low <= tick <= high]
    panel.set_yticks(values, [f"{value:.10g}".replace("-", "−") for value in values])


def _move_legend_beneath(figure: Figure, width: float) -> None:
    """Set the legend in as few lines as fit the width."""
    (beside,) = filter(None, (panel.get_legend() for panel in figure.axes))
    beside.remove()
    texts = [text.get_text().replace("\n", " ") for text in beside.texts]
    counts = {math.ceil(len(texts) / lines) for lines in range(1, len(texts) + 1)}
    for count in sorted(counts, reverse=True):
        legend = _legend_beneath(figure, beside, texts, count)
        if _size(legend).width <= width:
            return
        if count > 1:
            legend.remove()
    beside_text = _size(legend).width - max(_size(text).width for text in legend.texts)
    for text in legend.texts:
        _wrap(text, width - beside_text)


def _legend_beneath(figure: Figure, beside: Legend, texts: list[str], count: int) -> Legend:
    legend = figure.legend(
        cast(list[Artist], beside.legend_handles),
        texts,
        ncols=count,
        title=beside.get_title().get_text(),
        title_fontsize="small",
        loc="lower center",
        frameon=False,
        fontsize="small",
        borderpad=0,
        borderaxespad=0.3,
        labelspacing=0.3,
        columnspacing=1,
        handlelength=1.4,
        handletextpad=0.4,
    )
    fonts.cover(legend)
    return legend


def _spread_across(bands: list[list[Column]], width: int) -> None:
    """Give all panels the same width, and as many numbers of trials as that has room for."""
    groups = [column for band in bands for column in band]
    firsts = [panel for band in bands for panel in band[0]]
    left = MARGIN + max(_size(panel.patch).x0 - _size(panel.yaxis).x0 for panel in firsts)
    for column in groups:
        column[-1].set_xticks([column[-1].get_xlim()[1]])
    number = max(_size(column[-1].get_xticklabels()[0]).width for column in groups)
    right = MARGIN + number / 2
    gap = max(right + GAP / 2, GAP + MARGIN)
    abreast = len(bands[0])
    each = (width - left - right - (abreast - 1) * gap) / abreast
    steps = min(5, int(each / (number + GAP / 2)))
    for band in bands:
        for place, column in enumerate(band):
            start = left + place * (each + gap)
            for panel in column:
                box = panel.get_position()
                panel.set_position((start / width, box.y0, each / width, box.height))
    for column in groups:
        if steps > 2:
            column[-1].xaxis.set_major_locator(MaxNLocator(steps, integer=True, steps=ROUND_STEPS))
        else:
            column[-1].set_xticks(column[-1].get_xlim())


def _fit_headers(panels: list[Axes]) -> float:
    """Fit each group's name, and those of its phases, above its panel. Returns their height."""
    names = 0.0
    titles = 0.0
    for panel in panels:
        for name in timeline.refit_names(panel):
            names = max(names, _size(name).height + GAP / 2)
    for panel in panels:
        title = panel.get_title()
        if title:
            pad = (names + 2 * MARGIN) / PIXELS_PER_POINT
            panel.set_title(title, fontsize="medium", y=1, pad=pad)
            fonts.cover(panel.title)
            _wrap(panel.title, _size(panel.patch).width + MARGIN)
            titles = max(titles, _size(panel.title).y1 - _size(panel.patch).y1)
    return MARGIN + max(names, titles, GAP / 2)


def _stack(figure: Figure, heading: float, above: float, beneath: float, weights: float) -> None:
    """Set the panels from the top down, and make the figure as tall as they need."""
    states = columns(figure)[0][1:]
    heights = [weights, *(max(STATE_ROW_HEIGHT * weights, _least_height(each)) for each in states)]
    bottoms = np.cumsum(heights) + GAP * np.arange(len(heights))
    band_height = above + bottoms[-1] + beneath
    bands = _bands(figure)
    legend = _size(figure.legends[0]).height + 2 * MARGIN
    total = round(heading + len(bands) * band_height + legend)
    figure.set_figheight(total / PIXELS_PER_INCH)
    for title in figure.texts:
        title.set_y(1 - GAP / 2 / total)
    for index, band in enumerate(bands):
        top = heading + index * band_height + above
        for column in band:
            for panel, bottom, height in zip(column, bottoms, heights, strict=True):
                box = panel.get_position()
                panel.set_position((box.x0, 1 - (top + bottom) / total, box.width, height / total))
