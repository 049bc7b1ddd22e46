"""The package's figures, fitted to the room that the page has for them."""

import base64
import io
from collections import defaultdict
from dataclasses import dataclass
from typing import cast

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import discrim_learn as dl
from discrim_learn.lab import PageData, arrangement
from discrim_learn.lab.arrangement import PIXELS_PER_INCH
from discrim_learn.lab.study import Band, Study
from discrim_learn.plot import fonts, style

# Le Pelley's salience is the associability of Pearce and Hall under another name.
SCALE_OF_STATE = {"Salience": "Associability"}


@dataclass(frozen=True)
class Room:
    """A size in the page's pixels, each of which is `density` pixels of the screen."""

    width: int
    height: int
    density: float


SLIDE = Room(1280, 720, 1.5)


def curves(studies: list[Study], bands: list[Band], room: Room) -> list[PageData]:
    """Each study's learning curves. They are taller than the room if they need to be."""
    figures = _on_shared_scales(studies, bands, room)
    arrangement.arrange(figures, room.width, room.height)
    return [_picture(figure, room) for figure in figures]


def side_by_side(studies: list[Study], bands: list[Band], titles: list[str]) -> bytes:
    """One picture for a slide, with each study's curves under its title."""
    figures = _on_shared_scales(studies, bands, SLIDE)
    for figure, title in zip(figures, titles, strict=True):
        fonts.cover(figure.suptitle(style.literal(title)))
    arrangement.arrange(figures, SLIDE.width // len(figures), SLIDE.height)
    pictures = [plt.imread(io.BytesIO(png(figure, dpi=figure.dpi))) for figure in figures]
    height = max(map(len, pictures))
    for index, picture in enumerate(pictures):
        lacking = height - len(picture)
        pictures[index] = np.pad(picture, [(0, lacking), (0, 0), (0, 0)], mode="edge")
    with io.BytesIO() as file:
        plt.imsave(file, np.hstack(pictures), format="png")
        return file.getvalue()


def fitted(ax: Axes, room: Room) -> PageData:
    """Any other figure. It is never below its own size, so the page may have to scale it down."""
    figure = _figure_of(ax)
    inches = np.array([room.width, room.height]) / PIXELS_PER_INCH
    figure.set_size_inches(*np.maximum(inches, figure.get_size_inches()))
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


def _on_shared_scales(studies: list[Study], bands: list[Band], room: Room) -> list[Figure]:
    """The curves. For the same events, rows that show the same kind of thing get one scale."""
    figures = []
    rows_by_scale = defaultdict(list)
    for study, band in zip(studies, bands, strict=True):
        figure = _figure_of(_draw_curves(study, band))
        figure.set_dpi(PIXELS_PER_INCH * room.density)  # Texts are measured as they are drawn.
        figures.append(figure)
        weights, *states = arrangement.columns(figure)[0]
        rows_by_scale[id(study.events), "Weight"].append(weights)
        for state in states:
            name = state.get_ylabel()
            rows_by_scale[id(study.events), SCALE_OF_STATE.get(name, name)].append(state)
    for rows in rows_by_scale.values():
        limits = [row.get_ylim() for row in rows]
        for row in rows:
            row.set_ylim(np.min(limits), np.max(limits))
    return figures


def _picture(figure: Figure, room: Room) -> PageData:
    """The figure as a picture, and where its panels are, so that the page can mark a trial."""
    data = png(figure, dpi=PIXELS_PER_INCH * room.density)  # This also settles the layout.
    return {
        "png": base64.b64encode(data).decode(),
        "width": round(figure.get_figwidth() * PIXELS_PER_INCH),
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
