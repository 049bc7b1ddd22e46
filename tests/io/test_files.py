"""Encodings, damaged files and the limits on size."""

import gzip
from pathlib import Path

import pytest
from table_files import CLEAN, ROWS, file, steps

import discrim_learn as dl
from discrim_learn.io import files, limits

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_named_not_guessed(encoding):
    name = file(CLEAN.encode(encoding))
    with pytest.raises(dl.InputError, match=r"line [12]: this is not utf-8.*encoding="):
        dl.read_events(name)
    assert steps(dl.read_events(name, encoding=encoding)) == ROWS


def test_damaged_and_missing_files():
    Path("cut.gz").write_bytes(gzip.compress(CLEAN.encode())[:-10])
    Path("plain.gz").write_text("Cues")
    cases = {"cut.gz": "cut short", "plain.gz": "not gzip", "none.tsv": "no file", ".": "no file"}
    for name, message in cases.items():
        for read in (dl.read_events, dl.read_words, files.read_text):
            with pytest.raises(dl.InputError, match=message):
                read(name)


def test_limits(monkeypatch):
    with pytest.raises(dl.InputError, match="line 2: the line is longer"):
        dl.read_events(file("Cues\tOutcomes\n" + "a" * 2**25))
    with pytest.raises(dl.InputError, match="line 2.*1,000,000 cues"):
        dl.read_events(file("Cues,Outcomes\n" + "a_" * 10**6 + "a,x\n"))
    name = file("Cues\tOutcomes\n" + "a\tx\n" * 10**6, "repeats.gz")
    assert dl.read_events(name).frequency.tolist() == [10**6]
    monkeypatch.setattr(limits, "GZIP_BYTES", 10**6)
    for read in (dl.read_events, files.read_text):
        with pytest.raises(dl.InputError, match="unpacks to more"):
            read(name)


@pytest.mark.parametrize("read", [dl.read_events, dl.read_words, dl.read_design, dl.read_corpus])
@pytest.mark.parametrize(
    ("name", "kind"), [("a.PDF", "a PDF"), ("a.docx", "a Word document"), ("a.jpg", "an image")]
)
def test_a_document_is_told_what_it_is(read, name, kind):
    Path(name).write_bytes(b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n")
    with pytest.raises(dl.InputError, match=f"is {kind}, not plain text.*CSV") as caught:
        read(name)
    assert "UTF-8" not in str(caught.value)
