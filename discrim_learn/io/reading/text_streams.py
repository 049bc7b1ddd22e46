"""Text files of any size as streams of events, with no event file in between."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from discrim_learn.errors import InputError, one_of
from discrim_learn.events import Events, EventStream
from discrim_learn.events.coding import distinct_rows
from discrim_learn.events.corpus import Corpus, as_window, window_cues
from discrim_learn.events.forms import ngram_sizes, tokens
from discrim_learn.events.matrices import slices
from discrim_learn.events.stream import has_negative_outcomes
from discrim_learn.events.tokenizers import Tokenize
from discrim_learn.events.words import Forms, forms_in_text
from discrim_learn.io.files import FilePath
from discrim_learn.io.reading.token_files import END, TokenFile

# A learner needs memory for each distinct row of a chunk. Words repeat, and windows seldom do.
WINDOW_CELLS = 2**18
WORD_TOKENS = 2**20


def stream_text(
    paths: FilePath | Iterable[FilePath],
    *,
    n: int | Iterable[int] = 3,
    vocabulary: int | Iterable[str] | None = None,
    tokenize: Tokenize = tokens,
    speakers: str | Iterable[str] | None = None,
    encoding: str = "utf-8",
    forms: Forms | None = None,
    **coding: Any,
) -> EventStream:
    """Stream an event for each token of some text files, as `Events.from_text` makes them.

    The text is read once. Its tokens wait in a temporary folder, at four bytes each.

    Parameters
    ----------
    paths : str, path or list of them
        Plain text, CHILDES transcripts or CoNLL-U treebanks, each also as gzip. A folder stands
        for the .txt, .cha or .conllu files in and below it, by name, without the hidden ones.
    n : int or list of int, default 3
        The sizes of the n-grams that are a word's cues.
    vocabulary : int or list of str, optional
        How many of the most frequent words to keep, or which words. The others are taken out of
        the text. By default, all are kept.
    tokenize : {"letters", "words", "spaces"} or callable, optional
        What a token is: a lower-cased run of letters, as by default; a lower-cased word with its
        digits, apostrophes and hyphens; or whatever stands between spaces. A function gives the
        tokens of a text.
    speakers : str or list of str, optional
        Whose utterances to keep from CHILDES transcripts, as in `read_corpus`.
    encoding : str, default "utf-8"
        The encoding of the files.
    forms : mapping or pandas.Series, optional
        Each word's form, such as its pronunciation, from which its cues then come.
    **coding
        `semantics`, `boundary`, `sep`, `duplicates`, `background` and `cues`, as in
        `Events.from_words`.

    Returns
    -------
    EventStream
        The events in the order of the text.

    Raises
    ------
    InputError
        If a file cannot be read, or no word is left.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("story.txt").write_text("The cat saw the dog. The dog ran.")
    >>> stream = stream_text("story.txt", vocabulary=2)
    >>> stream, stream.outcomes
    (EventStream: 5 trials, 6 cues, 2 outcomes, ['the', 'dog'])
    """
    if "frequency" in coding:
        raise InputError("A stream of text has its own frequencies. Leave the others out.")
    sizes = ngram_sizes(n)
    file = TokenFile(paths, "files", vocabulary, tokenize, encoding, speakers)
    spoken = forms_in_text(file.words, forms, coding)
    lexicon = Events.from_words(spoken, names=file.words, n=sizes, **coding)
    chunks = partial(_word_chunks, file, lexicon)
    stream = EventStream(lexicon.cues, lexicon.outcomes, float(file.token_count), chunks)
    return replace(stream, has_negative_outcomes=has_negative_outcomes(lexicon))


def stream_windows(
    paths: FilePath | Iterable[FilePath],
    *,
    left: int = 2,
    right: int = 2,
    start: str | None = None,
    duplicates: str = "once",
    documents: str = "files",
    vocabulary: int | Iterable[str] | None = None,
    tokenize: Tokenize = tokens,
    speakers: str | Iterable[str] | None = None,
    encoding: str = "utf-8",
) -> EventStream:
    """Stream each token of some text files with the words around it, as `Events.from_windows`.

    The text is read once. Its tokens wait in a temporary folder, at four bytes each.

    Parameters
    ----------
    paths : str, path or list of them
        Plain text, CHILDES transcripts or CoNLL-U treebanks, each also as gzip. A folder stands
        for the .txt, .cha or .conllu files in and below it, by name, without the hidden ones.
    left, right : int, default 2
        How many words before and after a token are its cues. The token is the outcome.
    start : str, optional
        A cue that stands before each document.
    duplicates : {"once", "count"}, default "once"
        With "count", a word that is in a window k times has the value k.
    documents : {"files", "lines"}, default "files"
        What a document is. No window crosses from one to the next. An utterance of a transcript,
        or a sentence of a treebank, is a line.
    vocabulary : int or list of str, optional
        How many of the most frequent words to keep, or which words. The others are taken out of
        the text before the windows are formed. By default, all are kept.
    tokenize : {"letters", "words", "spaces"} or callable, optional
        What a token is: a lower-cased run of letters, as by default; a lower-cased word with its
        digits, apostrophes and hyphens; or whatever stands between spaces. A function gives the
        tokens of a text.
    speakers : str or list of str, optional
        Whose utterances to keep from CHILDES transcripts, as in `read_corpus`.
    encoding : str, default "utf-8"
        The encoding of the files.

    Returns
    -------
    EventStream
        The events in the order of the text.

    Raises
    ------
    InputError
        If a file cannot be read, no word is left, or the window is empty.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("story.txt").write_text("she likes cats\\nshe likes dogs\\n")
    >>> stream_windows("story.txt", left=1, right=0, start="#", documents="lines")
    EventStream: 6 trials, 5 cues, 4 outcomes
    """
    one_of(duplicates, "duplicates", "once", "count")
    left, right = as_window(left, right)
    file = TokenFile(paths, documents, vocabulary, tokenize, encoding, speakers)
    chunks = partial(_window_chunks, file, left, right, start, duplicates)
    return EventStream(window_cues(file.words, start), file.words, float(file.token_count), chunks)


def stream_cooccurrence(
    paths: FilePath | Iterable[FilePath],
    *,
    duplicates: str = "once",
    documents: str = "lines",
    vocabulary: int | Iterable[str] | None = None,
    tokenize: Tokenize = tokens,
    speakers: str | Iterable[str] | None = None,
    encoding: str = "utf-8",
) -> EventStream:
    """Stream each line's words as both cues and outcomes, as `Events.from_cooccurrence` has them.

    The text is read once. Its tokens wait in a temporary folder, at four bytes each.

    Parameters
    ----------
    paths : str, path or list of them
        Plain text, CHILDES transcripts or CoNLL-U treebanks, or folders, as in `stream_text`.
    duplicates : {"once", "count"}, default "once"
        With "count", a cue that is in an event k times has the value k.
    documents : {"lines", "files"}, default "lines"
        What an event is. An utterance of a transcript, or a sentence of a treebank, is a line.
    vocabulary : int or list of str, optional
        How many of the most frequent words to keep, or which words. By default, all are kept.
    tokenize : {"letters", "words", "spaces"} or callable, optional
        What a token is, as in `stream_text`.
    speakers : str or list of str, optional
        Whose utterances to keep from CHILDES transcripts, as in `read_corpus`.
    encoding : str, default "utf-8"
        The encoding of the files.

    Returns
    -------
    EventStream
        An event for each document that has a word, in the order of the text.

    Raises
    ------
    InputError
        If a file cannot be read, or no word is left.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("story.txt").write_text("she likes cats\\nshe likes dogs\\n")
    >>> stream_cooccurrence("story.txt")
    EventStream: 2 trials, 4 cues, 4 outcomes
    """
    one_of(duplicates, "duplicates", "once", "count")
    file = TokenFile(paths, documents, vocabulary, tokenize, encoding, speakers)
    trials = sum(len(corpus.lengths) for corpus in file.documents(WINDOW_CELLS))
    chunks = partial(_cooccurrence_chunks, file, duplicates)
    return EventStream(file.words, file.words, float(trials), chunks)


def _cooccurrence_chunks(file: TokenFile, duplicates: str) -> Iterator[Events]:
    for corpus in file.documents(WINDOW_CELLS):
        yield Events(file.words, file.words, *corpus.cooccurrence(duplicates))


def _word_chunks(file: TokenFile, lexicon: Events) -> Iterator[Events]:
    """The lexicon, which has a row for each word, in the order of each stretch of the text."""
    for span in slices(file.length, WORD_TOKENS):
        numbers = file.read(span.start, span.stop)
        numbers = numbers[numbers != END]
        if len(numbers):
            yield replace(lexicon, order=numbers)


def _window_chunks(
    file: TokenFile, left: int, right: int, start: str | None, duplicates: str
) -> Iterator[Events]:
    """The tokens of each stretch of the text, with the words around them as cues."""
    for span in slices(file.length, WINDOW_CELLS // (left + right + 1)):
        # The tokens at a chunk's edges have cues beyond it, so a margin is read with it.
        margin = min(left, span.start)
        numbers = file.read(span.start - margin, min(span.stop + right, file.length))
        is_token = numbers != END
        tokens_before = int(is_token[:margin].sum())
        tokens_inside = int(is_token[margin : margin + span.stop - span.start].sum())
        if not tokens_inside:
            continue
        inside = slice(tokens_before, tokens_before + tokens_inside)

        ends = np.flatnonzero(~is_token)
        document_lengths = np.diff(ends, prepend=-1, append=len(numbers)) - 1
        corpus = Corpus(file.words, numbers[is_token], document_lengths)
        around = corpus.contexts(left, right, start)
        cues = around.values[inside]
        outcomes = corpus.occurrences()[inside]
        if duplicates == "once":
            cues.data[:] = 1
        order, first_rows = distinct_rows(cues, outcomes)
        yield Events(around.columns, file.words, cues[first_rows], outcomes[first_rows], order)
