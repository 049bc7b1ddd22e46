"""The event files and vectors that a text gives."""

import gzip
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import xarray as xr

import discrim_learn as dl

DIMENSIONS = 300


@dataclass(frozen=True)
class Inputs:
    """A text file, a folder for what is made from it, and any table of fear conditioning."""

    corpus: Path
    folder: Path
    fear: Path | None = None

    def text(self) -> str:
        with (gzip.open if self.corpus.suffix == ".gz" else open)(
            self.corpus, "rt", encoding="utf-8"
        ) as file:
            return file.read()

    def tokens(self) -> list[str]:
        events = dl.Events.from_text(self.text())
        return [events.names[row] for row in events.order]

    def vectors(self, seed: int, tokens: int | None = None) -> xr.DataArray:
        """A random vector of about unit length for each word, or each of the first tokens."""
        words = list(dict.fromkeys(self.tokens()[:tokens]))
        values = np.random.default_rng(seed).normal(size=(len(words), DIMENSIONS))
        coords = {"word": words, "dimension": [f"d{number:03}" for number in range(DIMENSIONS)]}
        return xr.DataArray(values / DIMENSIONS**0.5, coords)

    def ngram_file(self, n: int, copies: int = 1) -> Path:
        """An event for each token: its n-grams, and itself."""
        lines = (f"{_cues(n, word)}\t{word}" for word in self.tokens() * copies)
        return self._file(f"{n}-grams-{copies}", lines)

    def window_file(self, events: int | None = None, copies: int = 1) -> Path:
        """An event for each three running words: all their trigrams, and all three."""
        words = self.tokens()
        windows = list(zip(words, words[1:], words[2:], strict=False))[:events] * copies
        lines = (f"{_cues(3, *window)}\t{'_'.join(dict.fromkeys(window))}" for window in windows)
        return self._file(f"windows-{events}-{copies}", lines)

    def word_file(self, events: int) -> Path:
        return self._file("words", (f"{word}\t{word}" for word in self.tokens()[:events]))

    def _file(self, name: str, lines: Iterable[str]) -> Path:
        path = self.folder / f"{name}.tab.gz"
        if not path.exists():
            with gzip.open(path, "wt", compresslevel=4, encoding="utf-8") as file:
                file.write("cues\toutcomes\n")
                file.writelines(line + "\n" for line in lines)
        return path


def english_words(count: int) -> list[str]:
    """The commonest English words (wordfreq) that have only letters."""
    from wordfreq import top_n_list

    return [word for word in top_n_list("en", 2 * count) if word.isalpha()][:count]


def many_languages() -> list[str]:
    """The 100,000 commonest words of eleven languages (wordfreq), with about 30,000 trigrams."""
    from wordfreq import top_n_list

    languages = ["en", "de", "fr", "es", "pl", "cs", "tr", "fi", "ru", "el", "hu"]
    by_rank = zip(*(top_n_list(language, 12_000) for language in languages), strict=True)
    return list(dict.fromkeys(word for rank in by_rank for word in rank))[:100_000]


@cache
def _cues(n: int, *words: str) -> str:
    padded = [f"#{word}#" for word in words]
    grams = (word[start : start + n] for word in padded for start in range(len(word) - n + 1))
    return "_".join(dict.fromkeys(grams))
