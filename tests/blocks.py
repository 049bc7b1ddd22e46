"""Makes a small lexicon take the path of a large one, which is judged a block at a time."""

from discrim_learn._support import threads
from discrim_learn.prediction import similarity


def limit_blocks(monkeypatch, cells):
    """Until the test ends, no array of a block of words has more than this many numbers."""
    monkeypatch.setattr(similarity, "BLOCK_CELLS", cells)
    monkeypatch.setattr(threads, "WORTH_THREADS", 0)
