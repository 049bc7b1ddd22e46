"""One participant goes through the trials, a block at a time, measuring and then learning."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from discrim_learn.events.matrices import Matrix, dense, row_dots, scaled, slices
from discrim_learn.incremental.stepwise import Questions, answer_and_learn, learn_one_by_one
from discrim_learn.lexicon.decision.experiment import Experiment, StartingMapping
from discrim_learn.lexicon.measure_formulas import MEASURES, Evidence, needs_of
from discrim_learn.prediction.rivals import RightMeanings, target_meanings
from discrim_learn.rules import Rates
from discrim_learn.rules.stability import NEUTRAL_GAIN

TRIALS_PER_BLOCK = 256  # Longer blocks pay more for the effect of each trial on the later ones.
BLOCK_CELLS = 2**23  # The most numbers in any array of a block.
CACHED_CELLS = 2**15  # About so many of F's weights are turned into directions at a time.


@dataclass
class Strain:
    """How hard a mapping was driven, in the terms of rules/stability.py."""

    reach: float = 0.0  # The largest reach of a learned trial.
    gain: float = 0.0  # The largest gain of a trial.
    growth: float = 0.0  # The largest final weight, over the largest target or starting weight.

    def note_trials(self, cues: Matrix, rates: Rates, pace: np.ndarray) -> None:
        """Take the reach and the gain of a block of trials into account."""
        reach = row_dots(cues, scaled(cues, columns=rates.alpha))
        self.reach = np.fmax(self.reach, reach[pace > 0].max(initial=0))
        self.gain = np.fmax(self.gain, rates.largest * (reach * pace).max())


class SessionResult(NamedTuple):
    """What a session leaves behind."""

    values: np.ndarray  # Measures × trials.
    strains: dict[str, Strain]  # The strain of "F", and that of "G".


class _Block(NamedTuple):
    """Some of a session's trials, and the vectors that each met."""

    trials: slice
    evidence: Evidence
    ask_G: Callable[[], None] | None  # This fills in the costly part of G's evidence.


class Session:
    """One participant's trials. `result` is complete once `run` is exhausted."""

    def __init__(self, experiment: Experiment, stimuli: np.ndarray) -> None:
        self.experiment = experiment
        self.stimuli = stimuli  # The number of each trial's stimulus in the experiment.
        self.needs = needs_of(experiment.measures)
        self.is_learned = experiment.is_learned[stimuli]
        self.ages = np.cumsum(self.is_learned) - self.is_learned  # The learned trials before each.
        values = np.empty((len(experiment.measures), len(stimuli)))
        self.result = SessionResult(values, {"F": Strain(), "G": Strain()})

    def run(self, *, overlap: bool = False) -> Iterator[float]:
        """Yield each block's share of the trials. The weights exist only while this runs.

        With `overlap`, three threads each have a block: one learns, one asks G and one measures.
        """
        measures = [MEASURES[name] for name in self.experiment.measures]
        ahead = _made_ahead if overlap else iter
        blocks = ahead(self._learn())
        for trials, evidence, _ in ahead(map(_with_answers, blocks)):
            with np.errstate(over="ignore", invalid="ignore"):  # Divergence is reported later.
                self.result.values[:, trials] = [measure.of(evidence) for measure in measures]
            yield len(evidence.target) / len(self.stimuli)

    def _learn(self) -> Iterator[_Block]:
        """Learn F, and G if it is needed, and yield the evidence of each block."""
        experiment = self.experiment
        F = experiment.F.weights.copy()
        G = None
        if experiment.G is not None:
            G = GrowingMapping(experiment.G, experiment.forms[self.stimuli], self.is_learned)

        widest = max(*experiment.meanings.rows.shape, 2 * experiment.forms.shape[1])
        for trials in slices(len(self.stimuli), min(TRIALS_PER_BLOCK, BLOCK_CELLS / widest)):
            evidence = self._blank_evidence(trials)
            with np.errstate(over="ignore", invalid="ignore"):
                meant = self._listen(F, trials, evidence)
                ask_G = None if G is None else self._speak(G, trials, meant, evidence)
            yield _Block(trials, evidence, ask_G)

        self._note_growth("F", F, experiment.F, experiment.meanings.rows)
        if G is not None:
            self._note_growth("G", G.weights, G.start, experiment.forms)

    def _blank_evidence(self, trials: slice) -> Evidence:
        """The evidence of these trials, with 0 for the vectors that F is to fill in."""
        experiment = self.experiment
        lexicon = experiment.lexicon
        rows = experiment.lexicon_rows[self.stimuli[trials]]
        target = np.where(rows >= 0, lexicon.target[rows], -1)
        word_trials = np.flatnonzero(rows >= 0)
        among_words = lexicon.right(rows[word_trials], strict=False)
        right = RightMeanings(word_trials[among_words.words], among_words.meanings)

        shape = (len(rows), len(lexicon.outcomes))
        predictions = np.zeros(shape)
        evidence = Evidence(experiment.meanings, predictions, target, right, experiment.neighbours)
        if "cue_direction" in self.needs:
            evidence.cue_direction = np.zeros(shape)
        if "incoming" in self.needs:
            evidence.incoming = np.zeros(shape)
        return evidence

    def _listen(self, F: np.ndarray, trials: slice, evidence: Evidence) -> np.ndarray:
        """Learn F and fill in its evidence. Return what each stimulus is taken to mean."""
        experiment = self.experiment
        rates = experiment.F.rates
        forms = experiment.forms[self.stimuli[trials]]
        pace = experiment.F.pace(self.ages[trials], self.is_learned[trials])
        is_word = evidence.target >= 0
        is_relative = ~is_word & experiment.adds_prediction
        targets = target_meanings(evidence.target)
        meant = np.tile(experiment.nonword_vector, (len(is_word), 1))
        meant[targets.words] = dense(experiment.meanings.rows[targets.meanings])

        waiting: dict[int, np.ndarray] = {}  # By trial, the rows of F whose direction is wanted.
        for before in learn_one_by_one(F, rates, forms, meant, pace, is_relative):
            trial = before.trial
            evidence.predictions[trial] = before.prediction
            if not is_word[trial]:
                continue
            if "cue_direction" in self.needs:
                waiting[trial] = before.cue_weights
                if len(waiting) * before.cue_weights.size > CACHED_CELLS:
                    _fill_cue_directions(evidence, waiting)
            if "incoming" in self.needs:
                (outcomes,) = np.nonzero(meant[trial])
                evidence.incoming[trial, outcomes] = abs(F[:, outcomes]).sum(axis=0)
        _fill_cue_directions(evidence, waiting)

        self.result.strains["F"].note_trials(forms, rates, pace)
        meant[is_relative] += evidence.predictions[is_relative]
        return meant

    def _speak(
        self, G: "GrowingMapping", trials: slice, meant: np.ndarray, evidence: Evidence
    ) -> Callable[[], None]:
        """Learn G from what the stimuli are taken to mean. The result completes its evidence."""
        experiment = self.experiment
        stimuli = self.stimuli[trials]
        pace = G.start.pace(self.ages[trials], self.is_learned[trials])
        width = G.widths[trials.stop]
        ngrams = G.ngrams[:width]
        forms = experiment.forms[stimuli][:, ngrams]

        # G is asked for the support of each word's s, and for the feedback from each trial's ŝ.
        supported = np.arange(0)
        if "support" in self.needs:
            supported = np.flatnonzero(experiment.lexicon_rows[stimuli] >= 0)
        fed_back = np.arange(len(stimuli) if "feedback" in self.needs else 0)
        questions = Questions(
            cues=np.vstack([meant[supported], evidence.predictions[fed_back]]),
            trials=np.append(supported, fed_back),
        )
        rates = G.rates.for_outcomes(slice(width))
        answer = answer_and_learn(G.weights[:, :width], rates, meant, forms, pace, questions)
        self.result.strains["G"].note_trials(meant, G.start.rates, pace)

        evidence.supported = supported
        evidence.last_ngram = pd.Index(ngrams).get_indexer(experiment.last_ngrams[stimuli])
        # As in `word_measures`, a form is judged on the n-grams that G has at the time.
        evidence.ngram_counts = G.widths[trials]
        width_at_each_cell = np.repeat(G.widths[trials], np.diff(forms.indptr))
        forms.data[forms.indices >= width_at_each_cell] = 0
        evidence.forms = forms

        def ask_G() -> None:
            evidence.support, evidence.feedback = np.split(answer(), [len(supported)])

        return ask_G

    def _note_growth(
        self, name: str, weights: np.ndarray, start: StartingMapping, outcomes: Matrix
    ) -> None:
        """Record how far a mapping's weights have outgrown their start and their targets."""
        strain = self.result.strains[name]
        if strain.gain <= NEUTRAL_GAIN:  # No trial has increased its error.
            return
        yardsticks = [start.weights, outcomes * start.rates.lambda_, self.experiment.nonword_vector]
        largest = max(abs(values).max() for values in yardsticks)
        strain.growth = abs(weights).max() / (largest if largest else 1)


class GrowingMapping:
    """A participant's G, which gains a column whenever a form with a new n-gram is learned.

    N-grams that are still to come, or that only others meet, must not count in a correlation. So
    the columns are laid out in the order of their arrival, and each trial uses only the first ones.
    """

    def __init__(
        self, start: StartingMapping, forms: sparse.csr_array, is_learned: np.ndarray
    ) -> None:
        self.start = start
        starting_width = start.weights.shape[1]
        cells = forms.tocoo()  # `forms` has a row for each trial, so the cells come in their order.
        is_new = is_learned[cells.row] & (cells.col >= starting_width)
        _, first_cells = np.unique(cells.col[is_new], return_index=True)
        first_cells.sort()
        new_ngrams = cells.col[is_new][first_cells]
        arrivals = cells.row[is_new][first_cells]

        # `ngrams` gives each column's n-gram, as a column of the experiment's forms.
        self.ngrams = np.concatenate([np.arange(starting_width), new_ngrams])
        # `widths` gives the number of columns before each trial, and after the last.
        self.widths = starting_width + np.searchsorted(arrivals, np.arange(len(is_learned) + 1))
        self.weights = np.asfortranarray(np.pad(start.weights, [(0, 0), (0, len(new_ngrams))]))
        self.rates = start.rates.for_outcomes(self.ngrams)


def _fill_cue_directions(evidence: Evidence, waiting: dict[int, np.ndarray]) -> None:
    """Give each waiting trial the mean direction of its cues' weights, and empty `waiting`."""
    if not waiting:
        return
    units = evidence.unit(np.vstack(list(waiting.values())))
    trial_of_row = np.arange(len(waiting)).repeat([len(rows) for rows in waiting.values()])
    has_direction = ~np.isnan(units[:, 0])
    is_counted = trial_of_row[has_direction] == np.arange(len(waiting))[:, None]
    counts = is_counted.sum(axis=1, keepdims=True)
    totals = is_counted @ units[has_direction]
    evidence.cue_direction[list(waiting)] = totals / np.where(counts > 0, counts, np.nan)
    waiting.clear()


def _with_answers(block: _Block) -> _Block:
    """The block with all its evidence, and without the copy of G that it was holding for that."""
    if block.ask_G is not None:
        with np.errstate(over="ignore", invalid="ignore"):
            block.ask_G()
    return block._replace(ask_G=None)


def _made_ahead(blocks: Iterator[_Block]) -> Iterator[_Block]:
    """The same blocks, each made in another thread while the one before is in use."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, blocks, None)
        while True:
            block = coming.result()
            if block is None:
                return
            coming = pool.submit(next, blocks, None)
            yield block
