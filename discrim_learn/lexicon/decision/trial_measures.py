"""`trial_measures`: each trial's measures in a lexical decision experiment, during learning."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr

from discrim_learn._support.hints import Hint, Sentence
from discrim_learn._support.progress import progress_bar
from discrim_learn._support.threads import blas_limited, run_jobs, thread_count
from discrim_learn.errors import InputError, one_of, warn, whole_number
from discrim_learn.events import Events
from discrim_learn.events.coding import intern
from discrim_learn.events.labels import Labels, absent, listed
from discrim_learn.events.table import as_events
from discrim_learn.events.weights import provenance
from discrim_learn.io.tables.text_table import beside
from discrim_learn.lexicon.decision import log
from discrim_learn.lexicon.decision.experiment import Experiment, Vector, prepare_experiment
from discrim_learn.lexicon.decision.session import Session, SessionResult, Strain
from discrim_learn.lexicon.mapped_words import MappedWords
from discrim_learn.lexicon.measure_formulas import MEASURES, tabulate
from discrim_learn.lexicon.word_measures import as_measure_list, choose_measures
from discrim_learn.rules import Rule, stability
from discrim_learn.simulation import cluster

if TYPE_CHECKING:
    from distributed import Client


def trial_measures(
    trials: pd.DataFrame,
    lexicon: Events,
    rule: Rule,
    F: xr.DataArray,
    G: xr.DataArray | None = None,
    *,
    learn: bool = True,
    nonword_target: str = "predicted",
    nonword_vector: Vector | None = None,
    production_rule: Rule | None = None,
    measures: str | Iterable[str] | None = None,
    neighbours: int = 8,
    metric: str = "correlation",
    word: str = "Word",
    form: str | None = None,
    participant: str | None = None,
    lexicality: log.Lexicality = None,
    client: "Client | None" = None,
) -> pd.DataFrame:
    """The measures of `word_measures` for each trial, from mappings that learn as the trials go.

    Every participant starts from F and G. On each trial the measures are taken first. Then F
    learns to map the form to its meaning, and G the meaning to the form.

    Parameters
    ----------
    trials : pandas.DataFrame
        A row for each trial, in order, with a column Word and optionally Participant. Word holds
        the words' names, and a stimulus that the lexicon lacks is a nonword.
    lexicon : Events
        The words and their meanings, from `Events.from_words`.
    rule : Rule
        A delta rule: `WidrowHoff` or `RescorlaWagner`.
    F : xarray.DataArray
        The starting weights from form to meaning.
    G : xarray.DataArray, optional
        The starting weights from meaning to form, which the measures of form need.
    learn : bool
        False gives the static run, in which the weights never change.
    nonword_target : {"predicted", "fixed", "none"}
        What a nonword is learned to mean: its own predicted meaning plus `nonword_vector`, or that
        vector alone. With "none", nonwords are measured but not learned.
    nonword_vector : array, pandas.Series or xarray.DataArray, optional
        The meaning "not a word", matched by label if it has labels, and else in the order of the
        lexicon's dimensions. By default 0.
    production_rule : Rule, optional
        The rule for G, which often needs a lower rate. By default `rule`.
    measures : str or list of str, optional
        As in `word_measures`, without the measures of paths, total distances and form uncertainty.
    neighbours : int
        How many of the closest meanings `semantic_density` averages over.
    metric : {"correlation", "cosine"}
        The similarity in every measure that compares two vectors.
    word, participant : str, optional
        The names of these two columns. By default Word, and Participant or else a column with a
        name such as Subject.
    form : str, optional
        A column with the form that was presented, for a lexicon with `names`. Without one, or in
        an empty cell, a word has the lexicon's form, and a nonword's name is its form.
    lexicality : str or dict, optional
        The log's own column of word or nonword, W or N, 1 or 0. For other codes, give the value of
        the words, as in {"type": 2}. What it calls a nonword is one, even if the lexicon has it.
    client : dask.distributed.Client, optional
        Shares the participants among its workers. By default they share this machine's cores.

    Returns
    -------
    pandas.DataFrame
        The trials, with `in_lexicon`, the lexicon's `frequency` and the measures. A nonword lacks
        those that need its meaning. A column of `trials` with such a name gets the ending _input.

    Raises
    ------
    InputError
        If a column is missing, the rule is no delta rule, or a measure does not apply.
    DivergenceError
        If the rate is so high that the weights blow up.

    Examples
    --------
    >>> import discrim_learn as dl
    >>> lexicon = dl.Events.from_words(["cat", "cap"])
    >>> trials = pd.DataFrame({"Word": ["cat", "cas", "cat"]})
    >>> rule, F = dl.WidrowHoff(0.1), dl.ldl(lexicon)
    >>> table = dl.trial_measures(trials, lexicon, rule, F, nonword_target="fixed")
    >>> table[["Word", "in_lexicon", "activation"]].round(3)
      Word  in_lexicon  activation
    0  cat        True       1.000
    1  cas       False         NaN
    2  cat        True       0.975
    """
    lexicon = as_events(lexicon, "lexicon")
    shown, rows_by_session, nonwords = log.read_log(
        trials, lexicon, word=word, form=form, participant=participant, lexicality=lexicality
    )
    stimulus_of_trial, stimuli = intern(shown)
    _check_learning(learn, rule, nonword_target, nonword_vector)
    one_of(metric, "metric", "correlation", "cosine")
    words = MappedWords(lexicon, F, G, among=(), metric=metric)
    names = _choose_trial_measures(measures, words)
    rule_of_G = rule if production_rule is None else production_rule
    experiment = prepare_experiment(
        stimuli,
        words,
        F,
        G,
        nonwords=nonwords,
        rule=rule if learn else None,
        production_rule=rule_of_G if learn else None,
        nonword_target=nonword_target,
        nonword_vector=nonword_vector,
        measures=names,
        neighbours=whole_number(neighbours, "neighbours", least=1),
    )

    stimuli_by_session = [stimulus_of_trial[rows] for rows in rows_by_session]
    if client is None:
        results = _run_in_threads(experiment, stimuli_by_session)
    else:
        results = cluster.run_each(_run_session, experiment, stimuli_by_session, client)
    for name in ("F", "G"):
        _check_rate(name, [result.strains[name] for result in results])

    values = np.empty((len(names), len(trials)))
    for rows, result in zip(rows_by_session, results, strict=True):
        values[:, rows] = result.values
    lexicon_rows = experiment.lexicon_rows[stimulus_of_trial]
    in_lexicon = lexicon_rows >= 0
    columns = {
        "in_lexicon": in_lexicon,
        "frequency": np.where(in_lexicon, lexicon.frequency[lexicon_rows], 0),
    }
    columns.update(zip(names, values, strict=True))
    table = beside(trials, tabulate(columns))

    learning: dict[str, object] = {}
    if learn:
        learning.update(rule=rule, production_rule=production_rule, nonword_target=nonword_target)
        if nonword_vector is not None:
            learning["nonword_vector"] = repr(experiment.nonword_vector.tolist())
    table.attrs = provenance(**learning, metric=metric, neighbours=neighbours)
    return table


def _check_learning(
    learn: object, rule: Rule | None, nonword_target: object, nonword_vector: object
) -> None:
    """Refuse options of learning that are invalid, or that contradict each other."""
    if learn not in (True, False):
        raise InputError(Hint(f"{{}} must be True or False, not {learn!r}.", "learn"))
    if learn and rule is None:
        raise InputError("There is no rule to learn by.", Hint("Give one, or {}.", learn=False))
    one_of(nonword_target, "nonword_target", "predicted", "fixed", "none")
    if nonword_target == "none" and nonword_vector is not None:
        raise InputError(Hint("{} has no use with {}.", "nonword_vector", nonword_target="none"))


def _choose_trial_measures(measures: Labels | None, words: MappedWords) -> list[str]:
    """A user's `measures`, of which only those in `MEASURES` can be taken trial by trial."""
    wanted = None if measures is None else as_measure_list(measures)
    names = choose_measures(wanted, words)
    refused = absent(names, MEASURES)
    if refused and wanted != ["all"]:
        raise InputError(
            f"The measure {listed(refused)} cannot be taken trial by trial.",
            Hint("For fixed weights, use {}.", "dl.word_measures"),
        )
    if not names:
        raise InputError("No measure is chosen. Name at least one.")
    return [name for name in names if name in MEASURES]


def _run_in_threads(
    experiment: Experiment, stimuli_by_session: list[np.ndarray]
) -> list[SessionResult]:
    """Share the sessions among this machine's cores."""
    sessions = [Session(experiment, stimuli) for stimuli in stimuli_by_session]
    trial_count = sum(len(stimuli) for stimuli in stimuli_by_session)
    work = float(trial_count) * experiment.meanings.rows.size
    cores_each = max(1, thread_count() // len(sessions))
    jobs = [session.run(overlap=cores_each > 1) for session in sessions]
    with blas_limited(cores_each // 2), progress_bar(1, "measuring") as bar:
        run_jobs(jobs, work, bar.update)
    return [session.result for session in sessions]


def _run_session(experiment: Experiment, stimuli: np.ndarray) -> SessionResult:
    """One whole session, as a job for a worker."""
    session = Session(experiment, stimuli)
    for _ in session.run():
        pass
    return session.result


def _check_rate(name: str, strains: list[Strain]) -> None:
    """Refuse a rate at which the mapping blew up in some session, and warn of one that overshot.

    An experiment is short, so errors that grow may spoil it long before they blow up.
    """
    if all(strain.gain <= stability.NEUTRAL_GAIN for strain in strains):
        return
    safe = 1 / max(strain.reach for strain in strains)
    advice = f"Lower the rate of {name} to {stability.rounded_down(safe):g} or less."
    fixes: list[Sentence] = [advice]
    if name == "G":
        fixes.append(Hint("{} gives G a rate of its own.", "production_rule"))
    growth = [strain.growth for strain in strains]
    if not stability.is_bounded(growth, stability.MOST_WEIGHT_GROWTH):
        cause = f"{name} blew up: trials overshoot their targets."
        raise stability.blow_up_error(cause, *fixes, safe=safe)
    warn(f"Some trials overshoot so far that they increase the error of {name}.", *fixes)
