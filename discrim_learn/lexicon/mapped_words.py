"""Words lined up with the mappings F and G, and the vectors that follow for each."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from discrim_learn.events import Events
from discrim_learn.events.forms import Spelling
from discrim_learn.events.labels import find
from discrim_learn.events.matrices import Matrix, equal_rows, stacked, with_columns
from discrim_learn.events.table import relabelled
from discrim_learn.events.weights import Weights
from discrim_learn.lexicon.measure_formulas import MEASURES, Evidence, needs_of, uncertainty
from discrim_learn.lexicon.production.chains import links_of, spelling_of
from discrim_learn.prediction.activation import Network, activate, connect
from discrim_learn.prediction.rivals import Among, competing, network_and_lexicon
from discrim_learn.prediction.similarity import (
    Meanings,
    block_slices,
    judge_in_blocks,
    padded,
    prepare_meanings,
    unit_rows,
)


class MappedWords:
    """Words or nonwords, the mappings that they are measured by, and the meanings that compete."""

    G: Network  # This is set only if `has_G`. Otherwise no measure that reads it is chosen.

    def __init__(
        self, events: Events, F: Weights, G: Weights | None, among: Among, metric: str
    ) -> None:
        if isinstance(among, Iterable):
            among = list(among)  # It is read twice, and may be an iterator.
        self.events = events
        self.competing_tables = competing(events, among)
        self.F, self.lexicon = network_and_lexicon(events, F, among)
        self.meanings = prepare_meanings(self.lexicon, metric)
        self.is_word = self.lexicon.target >= 0
        self.has_G = G is not None
        if G is not None:
            self.G = self._connect_G(G)

    def _connect_G(self, G: Weights) -> Network:
        if self.is_word.all():
            return connect(self.events.swapped(), G)
        # This drops the outcomes that only stand in for a nonword's meaning.
        with_real_meanings = relabelled(self.events, self.events.cues, self.lexicon.outcomes)
        return connect(with_real_meanings.swapped(), G, check_outcomes=False)

    @cached_property
    def spelling(self) -> Spelling | None:
        """How the words became cues, if that is known."""
        return spelling_of(self.events)

    @cached_property
    def links(self) -> list[list[str]]:
        """Each word's n-grams of the largest size, in order."""
        assert self.spelling is not None
        return [links_of(form, self.spelling) for form in self.events.forms]

    def measured(self, names: Sequence[str], neighbours: int) -> np.ndarray:
        """These of `MEASURES` by (measure, word), from one pass over the words."""
        needs = needs_of(names)
        lexicon = self.lexicon
        if "forms" in needs:
            forms = sparse.csr_array(self._forms_in_G(self.events))
        if "last_ngram" in needs:
            last_ngrams = find([links[-1] for links in self.links], self.G.outcomes)
        if "incoming" in needs:
            incoming = self._incoming()

        def measure(rows: slice, predictions: np.ndarray) -> list[np.ndarray]:
            right = lexicon.right(rows, strict=False)
            block = Evidence(self.meanings, predictions, lexicon.target[rows], right, neighbours)
            if "forms" in needs:
                block.forms = forms[rows]
            if "last_ngram" in needs:
                block.last_ngram = last_ngrams[rows]
            if "incoming" in needs:
                block.incoming = incoming
            if "support" in needs:
                block.support = self.G.predict(rows)
            if "feedback" in needs:
                heard = with_columns(predictions, lexicon.outcomes, self.G.cues)
                block.feedback = activate(heard, self.G.weights)
            if "cue_direction" in needs:
                block.cue_direction = self._cue_direction(rows)
            return [MEASURES[name].of(block) for name in names]

        ngram_count = len(self.G.outcomes) if self.has_G else 0
        return np.hstack(judge_in_blocks(measure, self.F, self.meanings, ngram_count))

    def total_distance_f(self) -> np.ndarray:
        """The length of the way from 0 through the rows of F for each word's n-grams."""
        return self._total_distance(self.F.cues, self.F.weights)

    def total_distance_g(self) -> np.ndarray:
        """The length of the way from 0 through the columns of G for each word's n-grams."""
        return self._total_distance(self.G.outcomes, self.G.weights.T)

    def form_uncertainty(self) -> np.ndarray:
        """The `uncertainty` of ĉ = s G among the distinct forms of the words that compete."""
        if not self.is_word.any():
            return np.full(len(self.events), np.nan)
        tables = [self._forms_in_G(table) for table in self.competing_tables]
        tables[0] = tables[0][self.is_word]  # Nonwords do not compete.
        forms = stacked(tables)
        _, first_rows = np.unique(equal_rows(forms), return_index=True)
        rivals = Meanings(forms[first_rows], self.meanings.metric)
        blocks = judge_in_blocks(lambda _, rows: uncertainty(rivals.scores(rows)), self.G, rivals)
        return np.concatenate(blocks)

    def _forms_in_G(self, events: Events) -> Matrix:
        """The events' cue matrix, over the n-grams of G."""
        return with_columns(events.cue_matrix, events.cues, self.G.outcomes)

    def _incoming(self) -> np.ndarray:
        """The sum of |F| over all cues, as one row. Adding row by row saves a copy of F."""
        total = np.zeros(len(self.F.outcomes))
        for row in self.F.weights:
            total += abs(row)
        return padded(total[None], len(self.lexicon.outcomes))

    def _cue_direction(self, rows: slice) -> np.ndarray:
        """For each word, the mean of the unit rows of F for those of its cues that have one."""
        has_cue = sparse.csc_array(self.F.inputs[rows] != 0)
        used_cues = np.flatnonzero(np.diff(has_cue.indptr))
        word_count = has_cue.shape[0]
        width = len(self.lexicon.outcomes)
        totals = np.zeros((word_count, width))
        counts = np.zeros(word_count)
        for block in block_slices(len(used_cues), width):
            cues = used_cues[block]
            units = unit_rows(padded(self.F.weights[cues], width), self.meanings.centred)
            has_direction = ~np.isnan(units[:, 0])
            counted = has_cue[:, cues[has_direction]]
            totals += counted @ units[has_direction]
            counts += counted.sum(axis=1)
        return totals / np.where(counts > 0, counts, np.nan)[:, None]

    def _total_distance(self, ngrams: list[str], points: np.ndarray) -> np.ndarray:
        """The length of each word's way through the `points` of its n-grams.

        Each way starts at 0, and an n-gram that has no point lies there too.
        """
        row_of = {ngram: row for row, ngram in enumerate(ngrams)}
        totals = np.empty(len(self.links))
        for word, links in enumerate(self.links):
            rows = np.array([-1] + [row_of.get(link, -1) for link in links])
            way = points[rows]
            way[rows < 0] = 0
            totals[word] = np.linalg.norm(np.diff(way, axis=0), axis=1).sum()
        return totals
