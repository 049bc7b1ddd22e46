"""The tokens of text files as numbers on disk, so that the text is read only once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, count

import numpy as np

from discrim_learn._support.shelf import needing_temporary_room
from discrim_learn.errors import InputError, one_of, whole_number
from discrim_learn.events.coding import intern
from discrim_learn.events.corpus import Corpus
from discrim_learn.events.forms import no_words
from discrim_learn.events.labels import as_labels
from discrim_learn.events.tokenizers import TextCheck, Tokenize
from discrim_learn.io.reading.corpus_files import Paths, corpus_texts
from discrim_learn.io.reading.spool import Scratch

END = -1  # This stands in place of a word's number after each document.
TOKEN_BYTES = 4  # A token is stored as an int32.
BLOCK_TOKENS = 2**20  # So many tokens are counted or renumbered at a time.


class TokenFile:
    """Texts as the number of each token's word, in a temporary file.

    Attributes
    ----------
    words : list of str
        The words that the vocabulary keeps, numbered by first appearance.
    token_count : int
        How many tokens those words have.
    length : int
        How many numbers the file has: one for each of those tokens, and each END.
    """

    def __init__(
        self,
        paths: Paths,
        documents: str,
        vocabulary: int | Iterable[str] | None,
        tokenize: Tokenize,
        encoding: str,
        speakers: str | Iterable[str] | None = None,
    ) -> None:
        one_of(documents, "documents", "files", "lines")
        wanted = _as_vocabulary(vocabulary)
        self._scratch = Scratch()
        texts = corpus_texts(paths, speakers, encoding)
        spellings = self._write(_tokens(texts, documents, tokenize))

        # Two spellings of a word, composed and decomposed, share a number.
        word_of_spelling, words = intern(as_labels(spellings, "word", unique=False))
        counts = np.zeros(len(words), np.int64)
        for block in self._blocks():
            np.add.at(counts, word_of_spelling[block[block != END]], 1)

        is_kept = _kept_words(words, counts, wanted)
        self.words = [words[number] for number in np.flatnonzero(is_kept)]
        self.token_count = int(counts[is_kept].sum())
        number_among_kept = is_kept.cumsum() - 1
        self._renumber(is_kept[word_of_spelling], number_among_kept[word_of_spelling])

    def read(self, start: int, stop: int) -> np.ndarray:
        """The numbers at these positions, which run up to `length`."""
        path = self._scratch.file("tokens")
        return np.fromfile(path, np.int32, stop - start, offset=TOKEN_BYTES * start)

    def documents(self, size: int) -> Iterator[Corpus]:
        """The documents that have words, in runs of about `size` tokens. None is divided."""
        unfinished = np.zeros(0, np.int32)
        for start in range(0, self.length, size):
            numbers = np.concatenate([unfinished, self.read(start, min(start + size, self.length))])
            ends = np.flatnonzero(numbers == END)
            finished, unfinished = np.split(numbers, [ends.max(initial=-1) + 1])
            lengths = np.diff(ends, prepend=-1) - 1
            if lengths.any():
                yield Corpus(self.words, finished[finished != END], lengths[lengths > 0])

    def _write(self, blocks: Iterator[Iterable[str | None]]) -> list[str | None]:
        """Store the number of each token's spelling, and return the spellings in that order."""
        number_of: dict[str | None, int] = defaultdict(count().__next__, {None: END})
        with needing_temporary_room(), self._scratch.file("tokens").open("wb") as file:
            for tokens in blocks:
                file.write(np.fromiter(map(number_of.__getitem__, tokens), np.int32).data)
            self.length = file.tell() // TOKEN_BYTES
        del number_of[None]
        return list(number_of)

    def _blocks(self) -> Iterator[np.ndarray]:
        for start in range(0, self.length, BLOCK_TOKENS):
            yield self.read(start, min(start + BLOCK_TOKENS, self.length))

    def _renumber(self, is_kept: np.ndarray, new_number: np.ndarray) -> None:
        """Drop some tokens and renumber the rest. Both arrays have an entry for each spelling."""
        # END is the index of one more entry, which lets the ends of documents through as they are.
        is_kept = np.append(is_kept, True)
        new_number = np.append(new_number, END)
        # The file is rewritten in place, since the writing never overtakes the reading.
        with self._scratch.file("tokens").open("r+b") as file:
            for block in self._blocks():
                kept = block[is_kept[block]]
                file.write(new_number[kept].astype(np.int32).data)
            self.length = file.truncate() // TOKEN_BYTES


def _as_vocabulary(vocabulary: object) -> int | set[str] | None:
    """The user's choice, checked: how many words to keep, which words, or None for all."""
    if vocabulary is None:
        return None
    if isinstance(vocabulary, Iterable) and not isinstance(vocabulary, str):
        return set(as_labels(vocabulary, "word", unique=False))
    return whole_number(vocabulary, "vocabulary", least=1)


def _kept_words(
    words: list[str], counts: np.ndarray, vocabulary: int | set[str] | None
) -> np.ndarray:
    """A mask of the words to keep. Among equally frequent words, the earlier ones come first."""
    if not words:
        raise no_words()
    if isinstance(vocabulary, set):
        is_kept = np.array([word in vocabulary for word in words])
        if not is_kept.any():
            raise InputError("No word of the vocabulary is in the text. Check their case.")
        return is_kept
    by_frequency = np.argsort(-counts, kind="stable")
    is_kept = np.zeros(len(words), bool)
    is_kept[by_frequency[:vocabulary]] = True
    return is_kept


def _tokens(
    texts: Iterator[Iterator[str]], documents: str, tokenize: Tokenize
) -> Iterator[Iterable[str | None]]:
    """The tokens of each block of each file's text, with None after each document."""
    check = TextCheck(tokenize)
    split = check.split
    for blocks in texts:
        for block in blocks:
            check.see(block)
            unfinished = block  # This is text whose document goes on in the next block.
            if documents == "lines":
                *lines, unfinished = block.split("\n")
                yield chain.from_iterable(chain(split(line), [None]) for line in lines)
            if unfinished:
                yield split(unfinished)
        yield [None]
    check.warn_of_altered_words()
