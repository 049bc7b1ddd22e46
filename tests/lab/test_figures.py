"""The lab's curves can be read at every size, and two rules can be compared by eye."""

import io
import itertools
import json
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from driver import settled

import discrim_learn as dl
from discrim_learn.lab import answers, figures
from discrim_learn.lab.study import Band


def ask(state, width, height=260, part="figure"):
    request = {"state": state, "width": width, "height": height, "percent": 100}
    reply = answers.answer(part, json.dumps(request).encode())
    assert "problem" not in reply, reply["problem"]
    return reply


def numbers_along(axis):
    low, high = axis.get_view_interval()
    ticks = [tick for tick in axis.get_major_ticks() if low <= tick.get_loc() <= high]
    return [label for tick in ticks for label in (tick.label1, tick.label2)]


def boxes_in(figure):
    """The box of each panel, legend and text, with its name."""
    texts = list(figure.texts)
    parts = [("legend", legend) for legend in figure.legends]
    for panel in figure.axes:
        parts.append(("panel", panel.patch))
        if panel.get_legend():
            parts.append(("legend", panel.get_legend()))
        texts.append(panel.title)
        for axis in (panel.xaxis, panel.yaxis, *(top.xaxis for top in panel.child_axes)):
            texts += [axis.label, axis.offsetText, *numbers_along(axis)]
    parts += [(text.get_text(), text) for text in texts if text.get_visible() and text.get_text()]
    return [(name, part.get_window_extent()) for name, part in parts]


def faults_of(figure):
    figure.set_dpi(112)  # The page's pixels. Closing the figure has reset this.
    figure.draw_without_rendering()
    boxes = boxes_in(figure)
    faults = [
        f"{box.height:.0f} high" for name, box in boxes if name == "panel" and box.height < 89.9
    ]
    for name, box in boxes:
        if not all(figure.bbox.contains(*corner) for corner in box.corners()):
            faults.append(f"{name} is cut off at {box.extents.round()}")
    for (name, box), (other_name, other) in itertools.combinations(boxes, 2):
        if box.overlaps(other):
            faults.append(f"{name} overprints {other_name}")
    return faults


ALL_OUTCOMES = {"outcomes": "US\nleft\nright", "learners": "2", "order": "shuffled"}
FIVE_GROUPS = "\n".join(f"The long name of group {i}: 2000 A+ | 3 AB- | 50 B+" for i in range(5))


def design(text, **more):
    return {"example": "blocking", "design": text} | more


@pytest.mark.parametrize(
    ("state", "width"),
    [
        (
            {"example": "learned-predictiveness", "rule": "lepelley", "rival": "ph"} | ALL_OUTCOMES,
            357,
        ),
        ({"example": "negative-patterning", "rule": "ph", "rival": "rw"}, 320),
        (design(FIVE_GROUPS), 320),
        (design(" | ".join(["3 A+", "3 AB-"] * 10)), 900),
        (design(f"3 ({'long cue ' * 12}x)+0.0000001 | 1 B-"), 320),
    ],
)
def test_panels_are_high_enough_and_nothing_overprints_or_is_cut_off(state, width, drawn):
    studies = ask(state, width)["studies"]
    assert [faults_of(figure) for figure in drawn] == [[] for _ in studies]


def scales(figure):
    return {panel.get_ylabel(): panel.get_ylim() for panel in figure.axes if panel.get_ylabel()}


def test_associabilities_share_a_scale_that_holds_them_all(drawn):
    ask(design("20 A- | 20 A+", rule="lepelley", rival="ph"), 357)
    le_pelley, pearce_hall = map(scales, drawn)
    assert le_pelley["Weight"] == pearce_hall["Weight"]
    assert le_pelley["Associability"] == le_pelley["Salience"] == pearce_hall["Associability"]
    low, high = pearce_hall["Associability"]
    assert low < 0.01 and high > 1  # Pearce-Hall's falls to 0, and Le Pelley's rises to 1.


def test_kalmans_uncertainty_keeps_a_scale_of_its_own(drawn):
    ask(design("20 A- | 20 A+", rule="kalman"), 357)
    ask(design("20 A- | 20 A+", rule="kalman", rival="ph"), 357)
    alone, beside, pearce_hall = map(scales, drawn)
    assert alone["Uncertainty"] == beside["Uncertainty"] != pearce_hall["Associability"]


def studies_of(state):
    ask(state, 357, part="result")
    return answers._kept.studies


@pytest.mark.parametrize(
    ("state", "is_shared"),
    [
        ({"example": "blocking", "rival": "ph"}, True),
        ({"example": "ndl-to-ldl", "trials": "20"}, False),
    ],
)
def test_the_slide_has_each_study_under_its_title(state, is_shared, drawn):
    titles = ["A title that is too long for one line of half a slide, " * 2, "From $1 to $2"]
    data = figures.side_by_side(studies_of(state), [Band(), Band()], titles)
    figures.close_all()
    assert plt.imread(io.BytesIO(data)).shape[:2] == (1080, 1920)
    assert [faults_of(figure) for figure in drawn] == [[], []]
    left, right = drawn
    assert left.get_suptitle().split() == titles[0].split()
    assert right.get_suptitle() == r"From \$1 to \$2"
    assert (left.axes[0].get_ylim() == right.axes[0].get_ylim()) == is_shared


def test_a_download_with_a_title_is_what_a_script_saves():
    (study,) = studies_of(design("3 A+"))
    figure = dl.plot.curves(study.run).figure
    figure.suptitle("Acquisition")
    figure.savefig("script.png")
    data = figures.full_size_curves(study, Band(), None, "Acquisition")
    figures.close_all()
    assert data == Path("script.png").read_bytes()


def test_a_comparisons_panels_are_high_enough_on_a_small_screen(lab):
    state = {"example": "latent-inhibition", "rule": "lepelley", "rival": "ph"}
    page = settled(lab(state, size=(1024, 768), parts=["figure"]))
    heights = [mark.bounding_box()["height"] for mark in page.locator(".mark").all()]
    assert len(heights) == 2 * (3 + 2)
    assert min(heights) >= 89


def test_the_errors_of_two_groups_keep_their_height_where_the_page_scales_them_down():
    reply = ask({"example": "second-order"}, 720, part="views")
    errors = reply["studies"][0]["views"]["errors"]
    on_the_page = errors["height"] * 720 / errors["width"]
    assert min(panel["height"] for panel in errors["panels"]) * on_the_page >= 90
    assert reply["notes"] == []
