"""Text files as streams: the same events as in memory, however the text is cut."""

import copy
import gc
import os
import pickle
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import assume, given
from hypothesis import strategies as st
from table_files import file, steps

import discrim_learn as dl
from discrim_learn.cli import main
from discrim_learn.events.stream import chunks, collapsed
from discrim_learn.io.reading import corpus_files, text_streams, token_files

STORY = "The cat saw the dog.\nThe dog saw a Bär, and the ba\u0308r ran.\n\nA cat ran"
WORDS = st.lists(st.sampled_from(["a", "bb", "cc", "dä", "e"]), max_size=7)
FILES = st.lists(st.lists(WORDS, max_size=4), min_size=1, max_size=3)
CAPS = st.none() | st.integers(1, 4)


def written(files):
    return [file("\n".join(map(" ".join, lines)), f"{i}.txt.gz") for i, lines in enumerate(files)]


def capped(documents, cap):
    kept = dict(Counter(word for words in documents for word in words).most_common(cap))
    return [[word for word in words if word in kept] for words in documents]


def cut_small(monkeypatch, size):
    monkeypatch.setattr(corpus_files, "BLOCK_CHARACTERS", size)
    monkeypatch.setattr(token_files, "BLOCK_TOKENS", size)
    monkeypatch.setattr(text_streams, "WORD_TOKENS", size)
    monkeypatch.setattr(text_streams, "WINDOW_CELLS", 4 * size)


@given(FILES, CAPS, st.integers(1, 9))
def test_words_are_those_of_the_text_in_memory(monkeypatch, files, cap, size):
    cut_small(monkeypatch, size)
    (tokens,) = capped([[word for lines in files for words in lines for word in words]], cap)
    assume(tokens)
    stream = dl.stream_text(written(files), n=2, vocabulary=cap)
    whole = dl.Events.from_text(tokens, n=2)
    assert (stream.cues, stream.outcomes, stream.trials) == (
        whole.cues,
        whole.outcomes,
        len(tokens),
    )
    assert steps(stream) == steps(whole)
    rows = collapsed(stream)
    assert dict(zip(rows.names, rows.frequency, strict=True)) == Counter(tokens)


@given(FILES, CAPS, st.integers(1, 9), st.integers(0, 3), st.integers(0, 2), st.booleans())
def test_windows_agree_with_a_plain_loop(monkeypatch, files, cap, size, left, right, by_line):
    cut_small(monkeypatch, size)
    documents = sum(files, []) if by_line else [sum(lines, []) for lines in files]
    assume(left + right and any(documents))
    expected = []
    for words in capped(documents, cap):
        words = ["#", *words]
        for i in range(1, len(words)):
            around = words[max(0, i - left) : i] + words[i + 1 : i + 1 + right]
            expected.append((set(around), {words[i]}, 1))
    how = {"documents": "lines" if by_line else "files", "start": "#", "vocabulary": cap}
    stream = dl.stream_windows(written(files), left=left, right=right, **how)
    assert steps(stream) == expected
    assert stream.trials == len(expected)


def test_learning_from_a_folder_with_meanings_and_counts(monkeypatch):
    cut_small(monkeypatch, 3)
    Path("texts/later").mkdir(parents=True)
    for name, text in {"later/b.txt.gz": STORY, "a.txt": "Ran, ran, ran", "c.csv": "no"}.items():
        file(text, f"texts/{name}")
    texts = ["Ran, ran, ran", STORY]
    rule = dl.WidrowHoff(0.05)
    S = dl.semantics.simulated(dl.Events.from_text(texts).names, 3, seed=1)
    pairs = [
        (dl.stream_text("texts", semantics=S), dl.Events.from_text(texts, semantics=S)),
        (
            dl.stream_windows("texts", duplicates="count"),
            dl.Events.from_windows(texts, duplicates="count"),
        ),
    ]
    for stream, whole in pairs:
        weights = dl.learn(whole, rule, dl.InOrder(2))
        np.testing.assert_allclose(dl.learn(stream, rule, dl.InOrder(2)), weights, atol=1e-12)


def test_copies_in_hidden_folders_are_not_read():
    for name in ("a.txt", ".ipynb_checkpoints/a-checkpoint.txt", "._a.txt", "more.txt/b.txt"):
        Path(".texts", name).parent.mkdir(parents=True, exist_ok=True)
        file("one two", f".texts/{name}")
    assert dl.stream_text(".texts").trials == 4


def test_a_listed_vocabulary_and_another_tokenizer():
    stream = dl.stream_text(file(STORY), vocabulary=["Bär,", "The", "emu"], tokenize=str.split)
    assert (stream.outcomes, stream.trials) == (["The", "Bär,"], 3)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("1 2", {}, "no words"),
        ("a", {"vocabulary": 0}, "1 or more"),
        ("a", {"vocabulary": ["b"]}, "No word of the vocabulary"),
        (b"a\nb\xe4r", {}, "line 2: this is not utf-8"),
        ("a".encode("utf-16-le"), {}, "NUL"),
    ],
)
@pytest.mark.parametrize("read", [dl.stream_text, dl.stream_windows])
def test_refusals(read, content, options, message):
    with pytest.raises(dl.InputError, match=message):
        read(file(content), **options)


@pytest.mark.parametrize("read", [dl.stream_events, dl.stream_text, dl.stream_windows])
def test_copies_of_a_stream_share_its_folder(read):
    stream = read(file("Cues\tOutcomes\na_b\tx\n"))
    expected = steps(stream)
    sent = pickle.dumps(stream)
    assert steps(pickle.loads(sent)) == expected
    stream = copy.deepcopy(stream)
    gc.collect()
    assert steps(stream) == expected
    del stream
    gc.collect()
    with pytest.raises(dl.InputError, match="gone or on another machine"):
        next(chunks(pickle.loads(sent)))


@pytest.mark.parametrize("stream", ["", "--stream"])
def test_text_on_the_command_line(stream):
    cases = {
        "-n 2": dl.Events.from_text(STORY, n=2),
        "--window 1 2": dl.Events.from_windows(STORY, left=1),
        "--window 1 0 --documents lines --start-cue #": dl.Events.from_windows(
            STORY.splitlines(), left=1, right=0, start="#"
        ),
    }
    if stream:
        cases["--vocabulary 1"] = dl.Events.from_text("the " * 4)
    for flags, events in cases.items():
        command = f"learn {file(STORY)} {flags} {stream} --rule wh --eta 0.1 --out w.nc"
        result = CliRunner().invoke(main, command.split())
        assert result.exit_code == 0, result.output
        np.testing.assert_allclose(dl.load("w.nc"), dl.learn(events, dl.WidrowHoff(0.1)))


@pytest.mark.parametrize("flags", ["--vocabulary 3", "--start-cue x", "--window 1 1 -n 2"])
def test_flags_that_do_not_apply(flags):
    result = CliRunner().invoke(main, f"learn {file(STORY)} {flags} --out w.nc".split())
    assert "does not apply" in result.output


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks")
def test_a_forked_child_leaves_the_stream_to_its_parent(tmp_path):
    script = """if True:
        import os, sys, discrim_learn as dl
        from discrim_learn.events.stream import chunks
        streams = [dl.stream_text("story.txt"), dl.stream_windows("story.txt")]
        if not os.fork():
            sys.exit()
        os.wait()
        print([sum(len(chunk.order) for chunk in chunks(stream)) for stream in streams])
    """
    file("the cat saw the dog", "story.txt")
    Path("scratch").mkdir()
    settings = os.environ | {"TMPDIR": str(tmp_path / "scratch")}
    assert subprocess.check_output([sys.executable, "-c", script], env=settings) == b"[5, 5]\n"
    assert not list(Path("scratch").iterdir())
