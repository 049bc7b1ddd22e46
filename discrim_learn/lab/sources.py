"""What is learned: a design, a word list, an event file or a built-in lexicon."""

import base64
import bz2
import gzip
import lzma
import re
import tempfile
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import discrim_learn as dl
from discrim_learn._support.hints import Term
from discrim_learn.errors import InputError, warn
from discrim_learn.events.labels import listed
from discrim_learn.io.reading.word_tables import read_word_list
from discrim_learn.lab import PageData, limits
from discrim_learn.lab.controls import label
from discrim_learn.lab.form import Form, read_real
from discrim_learn.lab.vocabulary import hints_of, renaming

# These controls bear the names of the arguments of `dl.read_events`.
_FILE_CONTROLS = ["encoding", "decimal", "sep", "cue_column", "outcome_column", "frequency_column"]


@dataclass(frozen=True)
class ScriptedEvents:
    """Events, and the Python that builds them. Users' text enters that only through `repr`."""

    events: dl.Events | dl.Design
    code: str
    title: str = ""  # "NDL" or "LDL" in the lesson, which has both.
    file: str = ""  # The file that `code` reads.

    @property
    def groups(self) -> list[dl.Events | dl.Design]:
        """A design's groups. Whatever has none is one group."""
        if isinstance(self.events, dl.Design) and self.events.groups:
            return list(self.events.groups.values())
        return [self.events]

    @property
    def phases_by_group(self) -> list[list[dl.Events]]:
        """The phases of each group. A table of events is one phase."""
        return [list(group) if isinstance(group, dl.Design) else [group] for group in self.groups]


class _WordList(NamedTuple):
    words: list[str]
    frequency: list[float]
    other_columns: pd.DataFrame


def read(form: Form) -> list[ScriptedEvents]:
    """What the controls say is learned. Only the lesson has two sources."""
    if form.kind == "lesson":
        return _lesson(form)
    readers = {"design": _design, "dataset": _dataset, "words": _words, "file": _file}
    return [readers[form.kind](form)]


def described(source: ScriptedEvents, kind: str) -> PageData:
    """A line that says what was read, and any words with their frequencies."""
    events = source.events
    phases = [phase for group in source.phases_by_group for phase in group]
    trials = _count(sum(phase.frequency.sum() for phase in phases), "trial")
    cues = _count(len(events.cues), "cue")
    outcomes = _count(len(events.outcomes), "outcome")
    words = []
    if isinstance(events, dl.Design):
        summary = f"Read {_count(len(source.groups), 'group')}, {cues}, {outcomes}."
    elif kind == "file":
        summary = (
            f"Read {_count(len(events), 'distinct event')}, {trials}, "
            f"{cues} ({listed(events.cues)}), {outcomes} ({listed(events.outcomes)})."
        )
    else:
        frequencies = [f"{frequency:.10g}" for frequency in events.frequency]
        words = list(zip(events.names or [], frequencies, strict=True))
        shown = f"The first {limits.LISTED}" if len(words) > limits.LISTED else "Words"
        summary = f"Read {_count(len(words), 'word')}, {cues}. {shown} and frequencies:"
    return {"summary": summary, "words": words[: limits.LISTED]}


def _count(number: float, noun: str) -> str:
    ending = "" if number == 1 else "s"
    return f"{number:,.10g} {noun}{ending}"


def _design(form: Form) -> ScriptedEvents:
    text = form["design"]
    seed = form.seed
    lines = text.splitlines(keepends=True)
    literal = repr(text) if len(lines) < 2 else "".join(f"\n    {line!r}" for line in lines)
    return ScriptedEvents(dl.design(text, seed=seed), f"dl.design({literal}, seed={seed})")


def _dataset(form: Form) -> ScriptedEvents:
    name = form.state["example"]  # The form has checked that the menu has this name.
    return ScriptedEvents(getattr(dl.datasets, name)(), f"dl.datasets.{name}()")


def _words(form: Form) -> ScriptedEvents:
    word_list = _word_list(form)
    unused = list(word_list.other_columns)
    if unused:
        warn(f"Only the words and frequencies are used, not {listed(unused)}.")
    return _lexicon(form, word_list)


def _lesson(form: Form) -> list[ScriptedEvents]:
    """The same words twice: each as an outcome for NDL, and with their meanings for LDL."""
    word_list = _word_list(form)
    meanings = _meanings(word_list)
    ndl = _lexicon(form, word_list, "NDL")
    _require_in_lesson(len(word_list.words), limits.LESSON_WORDS, "words")
    _require_in_lesson(len(ndl.events.cues), limits.LESSON_CUES, "cues")
    _require_in_lesson(len(meanings), limits.LESSON_MEANINGS, "columns of meanings")
    return [ndl, _lexicon(form, word_list, "LDL", meanings)]


def _meanings(word_list: _WordList) -> dict[str, list[float]]:
    """The numbers in each of the list's other columns."""
    meanings = {}
    for name, cells in word_list.other_columns.items():
        meanings[name] = [
            read_real(cell, f"In {label('words')}, {name!r} of {word!r}")
            for word, cell in zip(word_list.words, cells, strict=True)
        ]
    if not meanings:
        raise InputError(
            f"LDL needs meanings. Start {label('words')} with a line such as “Word Frequency size "
            "many”, and give each word a number in each further column."
        )
    return meanings


def _require_in_lesson(size: int, most: int, what: str) -> None:
    if size > most:
        raise InputError(f"The lesson shows up to {most} {what}, not {size}. Use fewer.")


def _word_list(form: Form) -> _WordList:
    if not form["words"].strip():
        raise InputError(f"Type some words under {label('words')}, one on each line: hand 10")
    with _as_file(form["words"].encode(errors="replace"), "words.txt", label("words")) as path:
        table = read_word_list(path, decimal=form["decimal"] or None)
    words = table.pop(table.columns[0]).tolist()
    frequency = table.pop("frequency").tolist() if "frequency" in table else [1.0] * len(words)
    return _WordList(words, frequency, table)


def _lexicon(
    form: Form,
    word_list: _WordList,
    title: str = "",
    meanings: dict[str, list[float]] | None = None,
) -> ScriptedEvents:
    words, frequency, _ = word_list
    n = form.whole("n", most=limits.LETTERS_IN_A_CUE)
    arguments = [repr(words), f"n={n}", f"frequency={frequency!r}"]
    semantics = None
    if meanings is not None:
        semantics = pd.DataFrame(meanings, words)
        arguments.append(f"semantics=pd.DataFrame({meanings!r}, {words!r})")
    events = dl.Events.from_words(words, n=n, frequency=frequency, semantics=semantics)
    lines = "".join(f"    {argument},\n" for argument in arguments)
    return ScriptedEvents(events, f"dl.Events.from_words(\n{lines})", title)


def _file(form: Form) -> ScriptedEvents:
    # Only the last part of the name is kept, so that a script reads nothing outside its folder.
    name = re.split(r"[/\\:]", form["file"])[-1]
    if not name:
        raise InputError(f"To begin, choose a table under {label('file')}.")
    content = _decoded(form.state["file_data"], name)
    options: dict[str, Any] = {key: form[key] for key in _FILE_CONTROLS if form[key]}
    with _as_file(content, name, name) as path:
        if _unpacked_size(path) > limits.UNPACKED_BYTES:
            most = limits.UNPACKED_BYTES / 1e6
            raise InputError(f"{name} unpacks to over {most:g} MB. {limits.ASK_FOR_LESS}")
        with _asking_for_the_decimal_mark():
            events = dl.read_events(path, **options)
    arguments = "".join(f", {key}={value!r}" for key, value in options.items())
    return ScriptedEvents(events, f"dl.read_events({name!r}{arguments})", file=name)


def _decoded(data: str, name: str) -> bytes:
    """The content of the uploaded file."""
    if not data:
        raise InputError(
            f"{name} is empty, or was too large for the address. Choose it under {label('file')}."
        )
    try:
        content = base64.b64decode(data, validate=True)
    except ValueError:
        raise InputError(f"{name} is damaged. Choose it again under {label('file')}.") from None
    limits.require(len(content), limits.UPLOAD_BYTES, "bytes in a file")
    return content


@contextmanager
def _asking_for_the_decimal_mark() -> Iterator[None]:
    """A reader's guess at 1.200 stops the run, since a class would overlook a note."""
    with warnings.catch_warnings(record=True) as caught:
        yield
    for warning in caught:
        hints = hints_of(warning.message)
        if any(Term("decimal", ",") in hint.terms for hint in hints):
            raise InputError("A frequency could be read in two ways.", *hints)
        warn(*hints)


def _unpacked_size(path: Path) -> int:
    """The bytes in a packed file, which are counted only until they pass the limit."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as workbook:
        return sum(part.file_size for part in workbook.infolist())
    for packer in (gzip, bz2, lzma):  # R saves its data with any of these.
        with suppress(OSError, EOFError, zlib.error, lzma.LZMAError), packer.open(path) as file:
            return len(file.read(limits.UNPACKED_BYTES + 1))
    return 0  # The file is not packed, or the reader will say what is wrong with it.


@contextmanager
def _as_file(content: bytes, name: str, shown_as: str) -> Iterator[Path]:
    """A temporary file for a reader, whose messages then call it `shown_as`."""
    with tempfile.TemporaryDirectory() as folder:
        # Only the suffixes come from the browser: they give the format.
        suffixes = re.search(r"(\.[A-Za-z0-9]{1,8}){0,2}\Z", name)
        path = Path(folder, "input" + (suffixes[0] if suffixes else ""))
        path.write_bytes(content)
        with renaming(str(path), shown_as):
            yield path
