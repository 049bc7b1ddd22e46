"""What all figures share: labels, legends, the user's style, and fonts."""

import warnings

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from figure_contents import curve, legend_of, written
from matplotlib import cycler, font_manager
from rare_font import FAMILY, RARE_LETTERS, install_rare_font

import discrim_learn as dl
from discrim_learn.plot import fonts

RULE = dl.WidrowHoff(0.25)


@pytest.mark.parametrize(
    "draw",
    [
        lambda events, run: dl.plot.curves(run),
        lambda events, run: dl.plot.heatmap(run),
        lambda events, run: dl.plot.surface(events, RULE, run),
        lambda events, run: dl.plot.distance(
            dl.compare(events, dict.fromkeys(events.cues, RULE), dl.InOrder())
        ),
    ],
)
def test_labels_appear_as_written_and_global_settings_stay(draw):
    events = dl.Events.from_pairs([(["_hidden", r"$\bad$"], ["x"])])
    before = dict(mpl.rcParams)
    page = written(draw(events, dl.simulate(events, RULE)))
    assert "_hidden" in page and r"$\bad$" in page
    assert dict(mpl.rcParams) == before


@pytest.mark.parametrize("own_axes", [False, True])
def test_the_legend_is_beside_the_curves_and_inside_the_figure(own_axes):
    events = dl.Events.from_words(["incomprehensibilities"], n=5)
    ax = plt.subplots()[1] if own_axes else None
    ax = dl.plot.curves(dl.simulate(events, dl.WidrowHoff()), ax=ax, cues=events.cues[:12])
    ax.figure.savefig("plain.png")
    box = ax.get_legend().get_window_extent()
    page = ax.figure.bbox
    assert ax.bbox.x1 <= box.x0 and box.x1 <= page.x1 and page.y0 <= box.y0 <= box.y1 <= page.y1


def test_curves_follow_the_users_style():
    run = dl.simulate(dl.design("A+ | B+ | C+"), RULE)
    with mpl.rc_context({"axes.prop_cycle": cycler(color=["0", "0.5"], linestyle=["-", ":"])}):
        ax = dl.plot.curves(run)
    lines = [curve(ax, cue) for cue in "ABC"]
    looks = [(line.get_color(), line.get_linestyle(), line.get_marker()) for line in lines]
    assert looks == [("0", "-", ""), ("0.5", ":", ""), ("0", "-", "o")]
    assert legend_of(ax).legend_handles[1].get_linestyle() == ":"
    ax.figure.canvas.draw()
    assert not np.ptp(np.asarray(ax.figure.canvas.buffer_rgba())[..., :3], axis=-1).any()


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize(("word", "font"), [("猫ねこ", "CJK"), ("बिल्ली", "Devanagari")])
def test_other_scripts_find_an_installed_font(word, font):
    if not any(font in name for name in font_manager.get_font_names()):
        pytest.skip(f"no {font} font is installed")
    design = dl.design(f"{word}: ({word})+ | ({word})- | #({word})")
    run = dl.simulate(design, RULE)
    for ax in (
        dl.plot.curves(run),
        dl.plot.probes(run),
        dl.plot.heatmap(run.isel(group=0)),
        dl.plot.network(design, run, dl.steps(design, RULE), trial=1),
    ):
        ax.figure.savefig("figure.png", dpi=30)


@pytest.mark.skipif(mpl.__version_info__ < (3, 11), reason="matplotlib warns of each box itself")
def test_missing_letters_get_one_warning_until_a_font_is_installed(tmp_path, monkeypatch, request):
    manager = font_manager.fontManager
    monkeypatch.setattr(manager, "ttflist", manager.ttflist.copy())
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: map(str, tmp_path.glob("*.ttf")))
    request.addfinalizer(fonts._family_for.cache_clear)
    (tmp_path / "damaged.ttf").write_text("no font")
    run = dl.simulate(dl.design(f"({RARE_LETTERS})+"), RULE)

    for draw in (dl.plot.curves, dl.plot.heatmap):
        with pytest.warns(dl.InputWarning, match="No installed font has") as caught:
            draw(run).figure.savefig("boxes.png", dpi=30)
        assert len(caught) == 1

    install_rare_font(tmp_path)
    with warnings.catch_warnings(action="error"):
        ax = dl.plot.curves(run)
        ax.figure.savefig("letters.png", dpi=30)
    assert legend_of(ax).texts[0].get_fontfamily()[-1] == FAMILY
