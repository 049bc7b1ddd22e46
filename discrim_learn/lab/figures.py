"""The package's figures, fitted to the room that the page has for them."""

import base64
import io
import math
from dataclasses import dataclass
from typing import cast

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.legend import Legend

import discrim_learn as dl
from discrim_learn.lab import PageData
from discrim_learn.lab.study import Band, Study
from discrim_learn.plot import fonts

PIXELS_PER_INCH = 112  # On the page, where 10-point text is then 15 pixels high.
LEAST_ROW_PIXELS = 130
GROUPS_ABREAST = 3  # The curves put further groups in another row.
NARROW_PIXELS = 440


@dataclass(frozen=True)
class Room:
    """A size in the page's pixels, each of which is `density` pixels of the screen."""

    width: int
    height: int
    density: float

    @property
    def is_narrow(self) -> bool:
        """Whether labels and legends must give way to the curves."""
        return self.width < NARROW_PIXELS


SLIDE = Room(1280, 720, 1.5)


def curves(studies: list[Study], bands: list[Band], room: Room) -> list[PageData]:
    """Each study's learning curves. Two rules get the same scale of weights."""
    return [_picture(figure, room) for figure in _arranged(studies, bands, room)]


def side_by_side(studies: list[Study], bands: list[Band], titles: list[str]) -> bytes:
    """One picture for a slide, with each study's curves under its title."""
    room = Room(SLIDE.width // len(studies), SLIDE.height, SLIDE.density)
    figures = _arranged(studies, bands, room)
    pixels = []
    for figure, title in zip(figures, titles, strict=True):
        figure.suptitle(title)
        figure.set_dpi(PIXELS_PER_INCH * room.density)
        pixels.append(plt.imread(io.BytesIO(png(figure))))
    with io.BytesIO() as file:
        plt.imsave(file, np.hstack(pixels), format="png")
        return file.getvalue()


def _arranged(studies: list[Study], bands: list[Band], room: Room) -> list[Figure]:
    first_panels = [_draw_curves(study, band) for study, band in zip(studies, bands, strict=True)]
    figures = [_figure_of(panel) for panel in first_panels]
    is_comparison = len(studies) > 1 and studies[0].events is studies[1].events
    if is_comparison:
        _share_scale(first_panels)
    rows = max(map(_rows, figures))
    for figure in figures:
        _make_room(figure, room, rows)
        _resize(figure, room, rows)
        layout = figure.get_layout_engine()
        if room.is_narrow and layout is not None:
            layout.execute(figure)  # This changes the ticks, so that saving lays it out anew.
    if is_comparison and len(studies[0].lengths) <= GROUPS_ABREAST:
        _level(figures)
    return figures


def fitted(ax: Axes, room: Room) -> PageData:
    """Any other figure, as a picture that fills the room."""
    figure = _figure_of(ax)
    _resize(figure, room, _rows(figure))
    return _picture(figure, room)


def full_size_curves(study: Study, band: Band, trial: int | None, title: str = "") -> bytes:
    """The curves as the study's script saves them, with `trial` marked if there is one."""
    return full_size(_draw_curves(study, band, trial), title)


def full_size(ax: Axes, title: str = "") -> bytes:
    """Any figure as a script saves it, under its title if it has one."""
    if title:
        ax.figure.suptitle(title)
    return png(_figure_of(ax))


def _draw_curves(study: Study, band: Band, trial: int | None = None) -> Axes:
    return dl.plot.curves(study.run, expected=band.expected, sd=band.sd, trial=trial)


def _figure_of(panel: Axes) -> Figure:
    return cast(Figure, panel.figure)  # The package's plots make no subfigures.


def _cell(panel: Axes) -> SubplotSpec:
    """The panel's place in its figure's grid."""
    return cast(SubplotSpec, panel.get_subplotspec())


def _rows(figure: Figure) -> int:
    return _cell(figure.axes[0]).get_gridspec().nrows


def _share_scale(panels: list[Axes]) -> None:
    low = min(panel.get_ylim()[0] for panel in panels)
    high = max(panel.get_ylim()[1] for panel in panels)
    for panel in panels:
        panel.set_ylim(low, high)


def _level(figures: list[Figure]) -> None:
    """Make equal weights stand equally high, though one rule has more panels beneath them."""
    plain, tall = sorted(figures, key=_rows)
    if _rows(plain) == _rows(tall):
        return
    for figure in (plain, tall):
        figure.draw_without_rendering()
        figure.set_layout_engine(None)
    boxes_of_tall = {_cell(panel).num1: panel.get_position() for panel in tall.axes}
    for panel in plain.axes:
        box = boxes_of_tall[_cell(panel).num1]
        # A legend at the side may need more room than the other figure's does.
        across = box if plain.legends else panel.get_position()
        panel.set_position((across.x0, box.y0, across.width, box.height))


def _make_room(figure: Figure, room: Room, rows: int) -> None:
    """Widen the panels: one scale for each row, smaller labels, and a short legend beneath."""
    for panel in figure.axes:
        panel.tick_params(labelleft=_cell(panel).is_first_col())
        if room.is_narrow or rows > 2:
            panel.tick_params(labelsize="small")
            panel.xaxis.label.set_fontsize("small")
            panel.yaxis.label.set_fontsize("small")
        legend = panel.get_legend()
        if legend is not None and (room.is_narrow or len(figure.axes) > 1):
            _move_beneath(legend, figure, room)


def _move_beneath(legend: Legend, figure: Figure, room: Room) -> None:
    """Move a legend beneath the figure, if it has no title and fits the room in a few lines."""
    if legend.get_title().get_text():
        return
    texts = [text.get_text().replace("\n", " ") for text in legend.texts]
    most_lines = 3 if room.is_narrow else 2
    for lines in range(1, most_lines + 1):
        beneath = figure.legend(
            cast(list[Artist], legend.legend_handles),
            texts,
            ncols=math.ceil(len(texts) / lines),
            loc="outside lower center",
            frameon=False,
            fontsize="small",
            columnspacing=1,
            handlelength=1.4,
            handletextpad=0.4,
        )
        fonts.cover(beneath)
        if beneath.get_window_extent().width / figure.dpi <= room.width / PIXELS_PER_INCH:
            legend.remove()
            return
        beneath.remove()


def _resize(figure: Figure, room: Room, rows: int) -> None:
    height = max(room.height, rows * LEAST_ROW_PIXELS)
    figure.set_size_inches(room.width / PIXELS_PER_INCH, height / PIXELS_PER_INCH)


def _picture(figure: Figure, room: Room) -> PageData:
    """The figure as a picture, and where its panels are, so that the page can mark a trial."""
    data = png(figure, dpi=PIXELS_PER_INCH * room.density)  # This also settles the layout.
    return {
        "png": base64.b64encode(data).decode(),
        "width": room.width,
        "height": round(figure.get_figheight() * PIXELS_PER_INCH),
        "panels": [_extent(panel) for panel in figure.axes],
    }


def _extent(panel: Axes) -> dict[str, float]:
    """A panel's edges as shares of the picture, and the trials at its left and right."""
    box = panel.get_position()
    first, last = panel.get_xlim()
    return {
        "left": box.x0,
        "right": box.x1,
        "top": 1 - box.y1,
        "height": box.height,
        "first": first,
        "last": last,
    }


def png(figure: Figure, dpi: float | None = None) -> bytes:
    """The figure as the content of a file."""
    with io.BytesIO() as file:
        figure.savefig(file, format="png", dpi=dpi)
        return file.getvalue()


def close_all() -> None:
    """Free every figure, those of a cancelled job too."""
    plt.close("all")
