"""What can be taken away: the figure, the tables, and a script that remakes the run."""

import re
import tempfile
from pathlib import Path

import pandas as pd
import xarray as xr

import discrim_learn as dl
from discrim_learn.errors import InputError
from discrim_learn.lab import figures, limits, tables
from discrim_learn.lab.study import Band, Study
from discrim_learn.lab.verdicts import verdict_of
from discrim_learn.lab.vocabulary import renaming
from discrim_learn.rules.base import full_title

_ENDINGS = {
    "figure": ".png",
    "marked": "-trial.png",
    "errors": "-errors.png",
    "gradient": "-gradient.png",
    "run": "-run.csv",
    "final": "-final.csv",
    "tests": "-tests.csv",
    "script": ".py",
}


def offered(study: Study) -> dict[str, str]:
    """The label of each download."""
    labels = {
        "figure": "Figure",
        "marked": "Figure with the trial marked",
        **{name: f"Figure of the {name}" for name in study.views},
        "run": "Every trial",
        "final": "Final weights",
        "tests": "Tests",
        "script": "Python script",
    }
    if not _can_have_every_trial(study):
        labels["run"] = f"Only {study.run.sizes['trial']:,} of the {study.last_trial:,} trials"
    if "activation" not in study.run:
        del labels["tests"]
    return labels


def file_name(study: Study, what: str) -> str:
    """The example and the rule, and never the name of the file which the script reads."""
    second = "2" if study.slot == "rival" else ""
    stem = _slug(study.example, study.source.title, study.rule.title, second)
    if study.source.file.casefold() in [stem + ending for ending in _ENDINGS.values()]:
        stem += "-result"
    return stem + _ENDINGS[what]


def _slug(*names: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", " ".join(names).lower()))


def _heading(study: Study) -> str:
    """What stands over a figure: what is learned, and by which rule."""
    subject = study.source.title or study.subject
    return f"{subject}: {full_title(study.rule)}" if subject else full_title(study.rule)


def side_by_side(studies: list[Study], *, with_band: bool) -> tuple[str, bytes]:
    """The name and content of a figure with the curves of all studies."""
    titles = [study.title for study in studies]
    name = _slug(studies[0].example, " and ".join(titles))
    bands = [study.band() if with_band else Band() for study in studies]
    headings = [_heading(study) for study in studies]
    return f"{name}.png", figures.side_by_side(studies, bands, headings)


def content(study: Study, what: str, *, with_band: bool, trial: int | None) -> bytes:
    """One of the downloads that are `offered`."""
    match what:
        case "figure" | "marked":
            band = study.band() if with_band else Band()
            return figures.full_size_curves(study, band, trial, _heading(study))
        case "errors" | "gradient" if what in study.views:
            return figures.full_size(study.view(what), _heading(study))
        case "script":
            band = study.band() if with_band else Band()
            return script(study, band).encode()
        case "run":
            trials = range(study.last_trial + 1) if _can_have_every_trial(study) else None
            return _exported(study.run_at(trials), file_name(study, what))
        case "final":
            return _exported(tables.final(study), file_name(study, what))
        case "tests":
            return _exported(tables.responses(study, verdict_of(study)), file_name(study, what))
    raise InputError("There is no such download.")


def _exported(result: xr.Dataset | pd.DataFrame, name: str) -> bytes:
    """What `dl.export` writes to a file of this name."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        with renaming(str(path), name):
            dl.export(result, path)
        return path.read_bytes()


def script(study: Study, band: Band) -> str:
    """The Python that remakes the figure and the table of trials."""
    lines = []
    if study.source.title == "LDL":  # Its meanings are a DataFrame.
        lines += ["import pandas as pd", ""]
    run_arguments = f"events, rule, schedule, outcomes=outcomes, learners={study.learners}"
    lines += [
        "import discrim_learn as dl",
        "",
        f"events = {study.source.code}",
        f"rule = dl.{study.rule!r}",
        f"schedule = dl.{study.schedule!r}",
        f"outcomes = {study.outcomes!r}",
        "",
        f"run = dl.simulate({run_arguments})",
    ]

    band_arguments = 'events, rule, run["trial"], outcomes=outcomes, schedule=schedule'
    plot_arguments = "run"
    if band.expected is not None:
        lines.append(f"expected = dl.expected({band_arguments})")
        plot_arguments += ", expected=expected"
    if band.sd is not None:
        lines.append(f"sd = dl.expected_sd({band_arguments}, seed={study.seed})")
        plot_arguments += ", sd=sd"
    lines += [*_drawing(study, "figure", f"dl.plot.curves({plot_arguments})"), ""]

    if _can_have_every_trial(study) and not _has_every_trial(study):
        lines.append(f"run = dl.simulate({run_arguments}, at=range({study.last_trial + 1}))")
    lines.append(f"dl.export(run, {file_name(study, 'run')!r})")
    for name, call in study.views.items():
        lines += ["", *_drawing(study, name, call)]
    return "\n".join(lines) + "\n"


def _drawing(study: Study, what: str, call: str) -> list[str]:
    """The lines that draw one figure and save it."""
    return [
        f"ax = {call}",
        f"ax.figure.suptitle({_heading(study)!r})",
        f"ax.figure.savefig({file_name(study, what)!r})",
    ]


def _has_every_trial(study: Study) -> bool:
    """Whether the run that the curves show has recorded every trial."""
    return study.run.sizes["trial"] > study.last_trial


def _can_have_every_trial(study: Study) -> bool:
    """Whether the table of trials can have them all, and still open in a spreadsheet."""
    sizes = study.run.sizes
    rows_a_trial = (sizes["cue"] + sizes.get("probe", 0)) * sizes["outcome"] * (study.learners or 1)
    trials = sum(length + 1 for length in study.lengths)
    return _has_every_trial(study) or rows_a_trial * trials <= limits.TABLE_ROWS
