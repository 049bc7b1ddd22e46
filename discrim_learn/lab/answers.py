"""The parts of the page, as data. static/show.js shows them, as text and never as markup."""

import base64
import json
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import pandas as pd

import discrim_learn as dl
from discrim_learn.errors import InputError, InputWarning, warn
from discrim_learn.events.labels import union
from discrim_learn.events.weights import UNIT
from discrim_learn.lab import PageData, downloads, effects, figures, limits, sources, tables
from discrim_learn.lab.controls import Slot, State, label
from discrim_learn.lab.form import ByLabel, Form, read_whole
from discrim_learn.lab.study import Band, Study
from discrim_learn.lab.verdicts import verdict_of
from discrim_learn.lab.vocabulary import ControlNames
from discrim_learn.rules.base import full_title, settings_of


class _KeptStudies(NamedTuple):
    settings: State
    studies: list[Study]


# The page asks for its parts one after another, so the studies of the last state are kept.
_kept = _KeptStudies({}, [])


class _Refused(Exception):
    """A problem that is already in the page's words."""


class _Request:
    """One request, and the reply as it grows. What the reply has so far outlasts a problem."""

    def __init__(self, asked: Mapping[str, object], reply: PageData, notes: list[str]) -> None:
        self.asked = asked
        self.reply = reply
        self.notes = notes
        self.form = Form(asked.get("state"))

    def vocabulary(self, slot: Slot) -> ControlNames:
        """The page's words, with the parameters of the rule that this menu has chosen."""
        return ControlNames(self.form.state | {"kind": self.form.kind}, slot)

    @contextmanager
    def wording(self, slot: Slot = "rule", prefix: str = "") -> Iterator[None]:
        """Errors and warnings from within are put in the words of one rule's controls."""
        worded = self.vocabulary(slot).worded
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", InputWarning)
            try:
                yield
            except (InputError, dl.DivergenceError) as error:
                raise _Refused(prefix + worded(error)) from error
            finally:
                self.notes.extend(prefix + worded(warning.message) for warning in caught)

    def studies(self, *, afresh: bool = False) -> list[Study]:
        """The state's studies. Only those that are made afresh give their warnings again."""
        global _kept
        settings = self.form.state | {"trial": ""}  # No study depends on the trial in view.
        if afresh or settings != _kept.settings:
            _kept = _KeptStudies(settings, self._make_studies())
        return _kept.studies

    def _make_studies(self) -> list[Study]:
        """A study for each source and rule. The reply says what was read."""
        read = sources.read(self.form)
        known = union(*(source.events.outcomes for source in read))
        described = sources.described(read[0], self.form.kind)
        self.reply["source"] = described | {"outcomes": known[: limits.LISTED]}
        chosen = self.form.outcomes(known)
        studies = []
        for source in read:
            for slot in self.form.slots():
                with self.wording(slot):
                    studies.append(Study.of(self.form, source, slot, chosen))
        return studies

    def for_each_study(self, entry_of: Callable[[Study], PageData]) -> list[PageData]:
        """Reply with an entry for each study, and return the entries for further additions."""
        entries: list[PageData] = []
        for study in self.studies():
            prefix = "Second rule: " if study.slot == "rival" else ""
            with self.wording(study.slot, prefix):
                entries.append({"title": study.title, **entry_of(study)})
        self.reply["studies"] = entries
        return entries

    def trial(self) -> int:
        """The trial chosen under Step by step."""
        trial = self.form.whole("trial")
        last = self.studies()[0].last_trial
        if trial > last and self.form.is_edited("trial"):
            warn(f"{label('trial')} is {trial:,}, but the run ends at {last:,}, which is shown.")
        return min(trial, last)

    def index(self, name: str, count: int) -> int:
        """Which of so many things is asked for."""
        return read_whole(str(self.asked.get(name)), name, 0, count - 1)

    def room(self) -> figures.Room:
        """The size of a figure."""

        def size(name: str, most: int) -> int:
            return read_whole(str(self.asked.get(name)), f"A figure's {name}", 100, most)

        return figures.Room(size("width", 2400), size("height", 800), size("percent", 200) / 100)


def answer(part: str, body: bytes) -> PageData:
    """One of `PARTS` for a request in JSON: its data or a `problem`, and any `notes`."""
    reply: PageData = {}
    notes: list[str] = []
    try:
        request = _Request(_parsed(body), reply, notes)
        with request.wording():
            PARTS[part](request)
    except (_Refused, InputError) as problem:
        reply["problem"] = str(problem)
    finally:
        figures.close_all()
    return {"notes": list(dict.fromkeys(notes)), **reply}


def _parsed(body: bytes) -> Mapping[str, object]:
    """The request's fields. One that is no JSON object has none, and so lacks its state."""
    try:
        asked = json.loads(body)
    except ValueError:
        return {}
    return asked if isinstance(asked, dict) else {}


def _result(request: _Request) -> None:
    """The numbers: final weights, tests and verdicts. The page asks for these first."""
    verdicts = []

    def entry_of(study: Study) -> PageData:
        entry: PageData = {"final": tables.largest_final(study)}
        entry["downloads"] = downloads.offered(study)
        study.warn_of_overshooting()
        verdict = verdict_of(study)
        verdicts.append(verdict)
        if verdict is None:
            return entry
        told = {"word": verdict.word, "headline": verdict.headline, "reason": verdict.reason}
        return entry | {"verdict": told}

    studies = request.studies(afresh=True)
    entries = request.for_each_study(entry_of)
    for entry, tests in zip(entries, tables.tests(studies, verdicts), strict=True):
        entry["tests"] = tests
    first = studies[0]
    request.reply["schedule"] = _schedule_in_words(first)
    request.reply["trials"] = first.last_trial
    request.reply["groups"] = len(first.lengths)
    request.reply["views"] = any(study.views for study in studies)
    request.reply["band"] = request.form.shows_band
    if isinstance(first.events, dl.Design) and isinstance(first.schedule, dl.Sampled):
        warn(f"Each phase draws {first.schedule.trials:,} trials; the counts set proportions.")


def _schedule_in_words(study: Study) -> str:
    """How many trials the schedule makes of what was read."""
    schedule = study.schedule
    if isinstance(schedule, dl.Sampled):
        how = "drawn at random"
    else:
        order = "shuffled" if isinstance(schedule, dl.Shuffled) else "as given"
        how = order if schedule.epochs == 1 else f"in {schedule.epochs:,} passes, {order}"
    lengths = " + ".join(f"{length:,}" for length in study.lengths)
    trials = "trial" if study.lengths == [1] else "trials"
    learners = f", for {study.learners:,} learners" if study.learners else ""
    return f"The run has {lengths} {trials}, {how}{learners}."


def _figure(request: _Request, *, with_band: bool) -> None:
    """The learning curves, each with its caption and its script."""
    bands = []

    def entry_of(study: Study) -> PageData:
        # The band is made here so that its notes are worded for the study's rule.
        band = study.band() if with_band else Band()
        bands.append(band)
        return {"rule": _caption(study), "script": downloads.script(study, band)}

    entries = request.for_each_study(entry_of)
    pictures = figures.curves(request.studies(), bands, request.room())
    for entry, picture in zip(entries, pictures, strict=True):
        entry["figure"] = picture


def _caption(study: Study) -> str:
    """The rule with the values that it ran with, and what the figure leaves out."""
    values = []
    for name, parameter in study.rule.parameters.items():
        value = getattr(study.rule, name)
        is_unused = value is None or (parameter.keyword and not value)
        if not is_unused:
            values.append(f"{parameter.symbol or name}\xa0=\xa0{_spelled(value)}")
    for name, setting in settings_of(type(study.rule)).items():
        value = getattr(study.rule, name)
        if setting.choices or value != setting.default:
            values.append(f"{name}\xa0=\xa0{value}")
    caption = f"{full_title(study.rule)}: {', '.join(values)}."
    if study.source.title:
        caption = f"{study.source.title}, {caption}"
    shown = len(study.outcomes)
    total = len(study.events.outcomes)
    if shown < total:
        caption += f" {shown} of {total:,} outcomes; see {label('outcomes')}."
    return caption


def _spelled(value: float | ByLabel) -> str:
    if not isinstance(value, Mapping):
        return f"{value:.12g}"
    pairs = [f"{'others' if name is ... else name} {size:.12g}" for name, size in value.items()]
    return f"({', '.join(pairs)})"


def _views(request: _Request) -> None:
    """The error at each moment of a timed design, and the gradient of tests along a dimension."""
    room = request.room()

    def entry_of(study: Study) -> PageData:
        pictures = {}
        for name in study.views:
            try:
                pictures[name] = figures.fitted(study.view(name), room)
            except InputError as reason:
                warn(f"No figure of the {name}.", *reason.sentences)
        return {"views": pictures}

    request.for_each_study(entry_of)


def _step(request: _Request) -> None:
    """What happened on the chosen trial, and the lesson's matrices after it."""
    trial = request.trial()

    def entry_of(study: Study) -> PageData:
        entry: PageData = {}
        if request.form.kind == "lesson":
            entry["matrices"] = tables.matrices(study, trial)
        if study.steps is None:
            warn(f"Step by step needs at most {limits.STEP_ROWS:,} trials × outcomes shown.")
        else:
            entry["step"] = tables.step(study, trial)
        return entry

    request.for_each_study(entry_of)


def _network(request: _Request) -> None:
    """The network on the chosen trial."""
    trial = request.trial()
    room = request.room()

    def entry_of(study: Study) -> PageData:
        if study.steps is None:
            return {}
        if UNIT in study.steps.attrs or "moment" in study.steps:
            warn("There is no network to draw: it cannot show patterns, or moments in a trial.")
            return {}
        run = study.first_learner_at({min(trial, length) for length in study.lengths})
        ax = dl.plot.network(study.events, run, study.steps, trial=trial)
        return {"figure": figures.fitted(ax, room)}

    request.for_each_study(entry_of)


def _diagnosis(request: _Request) -> None:
    """The diagnosis as tables, or the reason why there is none."""

    def report(title: str, rows: list[tuple[str, str]], notes: list[str]) -> PageData:
        return tables.as_table(pd.DataFrame(rows), title) | {"columns": [], "notes": notes}

    def entry_of(study: Study) -> PageData:
        vocabulary = request.vocabulary(study.slot)
        try:
            sections = study.diagnosis(vocabulary)
        except (InputError, dl.DivergenceError) as reason:
            return {"reports": [report("", [], [vocabulary.worded(reason)])]}
        return {"reports": [report(*section) for section in sections]}

    request.for_each_study(entry_of)


def _download(request: _Request) -> None:
    """One file, with its name."""
    studies = request.studies()
    with_band = request.form.shows_band
    what = str(request.asked.get("what"))
    if what == "both":
        name, content = downloads.side_by_side(studies, with_band=with_band)
    else:
        study = studies[request.index("study", len(studies))]
        with request.wording(study.slot):
            trial = request.trial() if what == "marked" else None
            content = downloads.content(study, what, with_band=with_band, trial=trial)
        name = downloads.file_name(study, what)
    request.reply["name"] = name
    request.reply["data"] = base64.b64encode(content).decode()


def _effects(request: _Request) -> None:
    """One row of the table of effects."""
    index = request.index("row", len(dl.datasets.catalogue()))
    request.reply["cells"] = effects.row(index, with_shares=bool(request.asked.get("shares")))


PARTS: dict[str, Callable[[_Request], None]] = {
    "result": _result,
    "figure": partial(_figure, with_band=False),
    "band": partial(_figure, with_band=True),
    "views": _views,
    "step": _step,
    "network": _network,
    "diagnosis": _diagnosis,
    "download": _download,
    "effects": _effects,
}
