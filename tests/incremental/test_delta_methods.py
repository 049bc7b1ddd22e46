"""The delta rule's fast methods, at the edges that only they have."""

import sys
import tracemalloc
from dataclasses import replace

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from problems import Problem, assert_close, random_problem
from scipy import sparse

import discrim_learn as dl
from discrim_learn import _support
from discrim_learn._support import shelf
from discrim_learn._support.compiling import lane_kernel
from discrim_learn.events import EventStream
from discrim_learn.incremental import learners
from discrim_learn.incremental.delta import backward, blocks, method, panels, repeats, spells, tape

seeds = st.integers(0, 2**32 - 1)


@pytest.fixture
def use(monkeypatch, use_threads):
    """Makes every problem take one method, in small steps on several threads."""
    use_threads(3)
    monkeypatch.setattr(panels, "CUES_PER_STEP", 60)
    monkeypatch.setattr(blocks, "TRIALS_PER_STEP", 22)
    monkeypatch.setattr(learners, "FEW_TRIALS", 0)
    return lambda chosen: monkeypatch.setattr(learners, "choose_method", lambda *_: chosen)


@pytest.fixture
def choices(monkeypatch):
    """The list of the methods that have been chosen so far."""
    made = []

    def choose(weights, stretch):
        made.append(method.choose_method(weights, stretch))
        return made[-1]

    monkeypatch.setattr(learners, "choose_method", choose)
    return made


def windows(rng, cues, outcomes, trials, size):
    """Each trial has the cues and outcomes of `size` running words, some of which have none."""
    words = random_problem(rng, 60, cues, outcomes, trials + size - 1)
    running = np.lib.stride_tricks.sliding_window_view(words.order, size)
    X = words.X[running].max(axis=1)
    T = words.T[running].max(axis=1)
    events = dl.Events.from_matrices(sparse.csr_array(X), sparse.csr_array(T))
    return Problem(X, T, np.arange(trials), events)


@given(
    seeds,
    st.sampled_from([1, 2, 31, 32, 33, 64, 100]),
    st.sampled_from([1, 2, 3, 6]),
    st.booleans(),
    st.sampled_from([0, 0.05]),
)
def test_spells_equal_the_plain_loop(use, seed, trials, size, resumes, decay):
    use(backward.by_spells)
    rng = np.random.default_rng(seed)
    problem = windows(rng, 70, 9, trials, size)
    start = rng.normal(size=(70, 9)) if resumes else None
    wanted = naive.trajectory(
        problem.X, problem.T, problem.order, 0.2, 0.25, decay=decay, start=start
    )[-1]
    initial = problem.labelled(start) if resumes else None
    rule = dl.RescorlaWagner(0.2, 0.25, decay=decay)
    learned = dl.learn(problem.events, rule, initial=initial).values
    assert_close(learned, wanted, 1e-13)
    assert not learned[wanted == 0].any()


@pytest.mark.parametrize("dtype, tolerance", [("float64", 1e-13), ("float32", 1e-5)])
def test_spells_longer_than_a_round_equal_the_plain_loop(use, dtype, tolerance):
    use(backward.by_spells)
    rng = np.random.default_rng(1)
    problem = windows(rng, 40, 9, 12, 2)
    counts = rng.integers(0, 90, 12)
    events = replace(problem.events, repeats=counts.astype(float))
    wanted = naive.trajectory(problem.X, problem.T, problem.order.repeat(counts), 0.2, 0.25)
    assert_close(dl.learn(events, dl.RescorlaWagner(0.2, 0.25), dtype=dtype), wanted[-1], tolerance)


@pytest.mark.parametrize("chosen", [backward.by_trials, panels.forward_merged])
@given(seeds, st.booleans(), st.sampled_from([0, 0.05]))
def test_merged_repeats_equal_the_plain_loop(use, monkeypatch, chosen, seed, has_factors, decay):
    use(chosen)
    monkeypatch.setattr(panels, "MERGED_TRIALS", 70)
    monkeypatch.setattr(panels, "CUES_PER_STEP", 400)
    rng = np.random.default_rng(seed)
    X = (rng.random((8, 20)) < 0.1) * (rng.normal(size=(8, 20)) if has_factors else 1.0)
    T = (rng.random((8, 9)) < 0.2) * 1.0
    order = rng.integers(8, size=200)
    events = dl.Events.from_matrices(sparse.csr_array(X), sparse.csr_array(T))
    events = replace(events, order=order, repeats=None)
    alpha = 0.2 + has_factors * 0.1 * rng.random(20)
    rule = dl.RescorlaWagner(dict(zip(events.cues, alpha, strict=True)), 0.2, decay=decay)
    wanted = naive.trajectory(X, T, order, alpha, 0.2, decay=decay)
    assert_close(dl.learn(events, rule), wanted[-1], 1e-13)


def test_a_repeat_is_merged_unless_one_of_its_cues_came_in_between(use, monkeypatch):
    use(backward.by_trials)
    steps = []
    monkeypatch.setattr(tape.Tape, "record", lambda _, segment, *__: steps.append(segment.steps))
    for words in (["ab", "cd", "ab", "cd", "ab"], ["ab", "bc", "ab", "ab"]):
        dl.learn(dl.Events.from_pairs([(list(word), [word]) for word in words]), dl.WidrowHoff())
    assert steps == [2, 3]


def in_chunks(events, size):
    pieces = [events.order[start : start + size] for start in range(0, len(events.order), size)]
    chunks = [replace(events, order=order, repeats=None) for order in pieces]
    return EventStream(events.cues, events.outcomes, len(events.order), lambda: iter(chunks))


@pytest.mark.parametrize("tape_bytes", [2000, 2**30])
@pytest.mark.parametrize("resumes", [False, True])
def test_a_stream_may_change_its_method_and_keep_its_tape_in_a_file(
    use, monkeypatch, tape_bytes, resumes
):
    use(None)
    by_trials, by_spells = method.TAPING
    turns = iter([by_spells, by_trials, by_spells, panels.forward, by_trials, by_trials])
    monkeypatch.setattr(learners, "choose_method", lambda *_: next(turns))
    monkeypatch.setattr(shelf, "MOST_KEPT_BYTES", 500)
    monkeypatch.setattr(tape, "MOST_BYTES", tape_bytes)
    monkeypatch.setattr(tape, "BLOCK_CELLS", 0)
    monkeypatch.setattr(tape, "NARROWEST_BLOCK", 64)
    rng = np.random.default_rng(2)
    problem = windows(rng, 150, 140, 240, 3)
    start = rng.normal(size=(150, 140)) if resumes else None
    wanted = naive.trajectory(
        problem.X, problem.T, problem.order, 0.1, 0.1, decay=0.01, start=start
    )
    initial = problem.labelled(start) if resumes else None
    rule = dl.RescorlaWagner(0.1, 0.1, decay=0.01)
    assert_close(dl.learn(in_chunks(problem.events, 40), rule, initial=initial), wanted[-1])


def test_more_rows_of_a_panel_than_16_bits_can_number(use):
    use(backward.by_trials)
    T = sparse.csr_array(([1.0, 1.0], ([0, 1], [0, 2**16 - 1])))
    events = dl.Events.from_matrices(sparse.csr_array([[1.0, 0], [1, 1]]), T)
    learned = dl.learn(events, dl.WidrowHoff(0.5)).values
    assert learned[:, [0, -1]].tolist() == [[0.25, 0.5], [-0.25, 0.5]]


def test_progress_is_not_complete_before_the_carry_is(use, monkeypatch):
    use(backward.by_trials)
    reports = []

    def watched_tape(weights, _):
        return tape.Tape(weights, lambda trials: reports.append((trials, weights.copy())))

    monkeypatch.setattr(learners, "Tape", watched_tape)
    events = dl.Events.from_pairs([(["a"], ["x"]), (["b"], ["y"])])
    dl.learn(events, dl.WidrowHoff(0.5), initial=dl.learn(events, dl.WidrowHoff(0.5)) * 2)
    trials, weights = zip(*reports, strict=True)
    assert sum(trials) == pytest.approx(2 + 2)
    assert trials[-1] > 0
    assert weights[-1].tolist() == [[1, 0], [0, 1]]


def test_a_carry_is_never_whole_in_memory(use, monkeypatch):
    use(backward.by_trials)
    monkeypatch.setattr(panels, "CUES_PER_STEP", 10**6)
    monkeypatch.setattr(shelf, "MOST_KEPT_BYTES", 0)
    monkeypatch.setattr(tape, "BLOCK_CELLS", 0)
    cues = 2000
    events = dl.Events.from_pairs([([f"c{cue}"], ["x"]) for cue in range(cues)])
    start = dl.learn(events, dl.WidrowHoff(0.5))
    tracemalloc.start()
    learned = dl.learn(events, dl.WidrowHoff(0.5), initial=start)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (learned == 0.75).all()
    assert peak < 8 * cues**2 / 2


@given(seeds, st.integers(1, 50), st.sampled_from([1, 8, 9, 30]))
def test_blocks_record_what_the_plain_loop_has(use, seed, trials, outcomes):
    use(blocks.delta_rule)
    rng = np.random.default_rng(seed)
    problem = random_problem(rng, 9, 7, outcomes, trials, dense=True)
    wanted = naive.trajectory(problem.X, problem.T, problem.order, beta1=0.2)
    at = np.unique(rng.integers(trials + 1, size=4))
    cues = ["2", "5"]
    how = problem.events, dl.WidrowHoff(0.2)
    run = dl.simulate(*how, at=at, cues=cues, equilibrium=False)
    assert_close(run["weights"], wanted[at][:, [2, 5]])
    before = np.einsum("tc,tco->to", problem.X[problem.order], wanted[:-1])
    assert_close(dl.steps(*how)["prediction"], before.ravel())


def test_blocks_teach_each_learner_its_own_order_and_notice_a_blow_up(use):
    events = random_problem(np.random.default_rng(3), 30, 20, 20, 90, dense=True).events
    runs = []
    for chosen in (panels.forward, blocks.delta_rule):
        use(chosen)
        how = {"learners": 2, "at": [7, 90], "equilibrium": False}
        runs.append(dl.simulate(events, dl.WidrowHoff(0.2), dl.Shuffled(seed=0), **how)["weights"])
        with pytest.raises(dl.DivergenceError):
            dl.learn(events, dl.WidrowHoff(4.0))
    assert_close(*runs)


@pytest.mark.parametrize("chosen", [backward.by_trials, backward.by_spells, blocks.delta_rule])
def test_the_number_of_threads_changes_no_bit(use, use_threads, chosen):
    use(chosen)
    events = windows(np.random.default_rng(4), 150, 70, 200, 3).events
    results = []
    for count in (1, 2, 5):
        use_threads(count)
        results.append(dl.learn(events, dl.RescorlaWagner()).values.tobytes())
    assert len(set(results)) == 1


def test_spells_are_chosen_only_for_overlapping_trials_without_factors(choices, monkeypatch):
    monkeypatch.setattr(method, "WORTH_COMPILING", 0)
    events = windows(np.random.default_rng(5), 100, 400, 500, 4).events
    rule = dl.RescorlaWagner()
    dl.learn(events, rule)
    assert choices.pop() is backward.by_spells
    dl.learn(events, rule, dl.Shuffled(seed=0))
    dl.learn(events, dl.RescorlaWagner(lambda_=2))
    dl.learn(events, dl.RescorlaWagner({"0": 0.2, ...: 0.1}))
    dl.learn(replace(events, cue_matrix=events.cue_matrix * 0.5), rule)
    assert choices == [backward.by_trials] * 4


def test_repeats_are_merged_going_forward_only_if_nothing_is_recorded(choices, monkeypatch):
    monkeypatch.setattr(method, "WORTH_COMPILING", 0)
    targets = np.random.default_rng(8).normal(size=(5, 100))
    events = dl.Events.from_matrices(sparse.eye_array(5, format="csr"), targets)
    learned = dl.learn(events, dl.WidrowHoff(0.01), dl.InOrder(50))
    assert_close(learned, targets * (1 - 0.99**50))
    dl.simulate(events, dl.WidrowHoff(0.01), dl.InOrder(50), at=[9, 250], equilibrium=False)
    assert (choices[0], choices[-1]) == (panels.forward_merged, panels.forward)


def test_the_chunks_of_a_stream_share_the_cost_of_a_carry(choices, monkeypatch):
    """No chunk of 200 trials is worth a carry of 400 × 400 cues, but a hundred chunks are."""
    monkeypatch.setattr(method, "WORTH_COMPILING", 0)
    rng = np.random.default_rng(9)
    cues = sparse.random_array((500, 400), density=0.01, format="csr", rng=rng)
    outcomes = sparse.random_array((500, 2000), density=0.001, format="csr", rng=rng)
    events = dl.Events.from_matrices(cues, outcomes)
    events = replace(events, order=rng.integers(500, size=20_000), repeats=None)
    start = dl.learn(events, dl.WidrowHoff(0.01))
    choices.clear()
    dl.learn(replace(events, order=events.order[:200]), dl.WidrowHoff(0.01), initial=start)
    assert choices.pop() not in method.TAPING
    dl.learn(in_chunks(events, 200), dl.WidrowHoff(0.01), initial=start)
    assert choices == [backward.by_trials] * 100


def test_dense_curves_take_blocks_unless_snapshots_are_close_together(choices):
    events = random_problem(np.random.default_rng(6), 20, 64, 64, 2000, dense=True).events
    for at in ([1000, 2000], range(2001)):
        dl.simulate(events, dl.WidrowHoff(), at=at, cues="0", equilibrium=False)
    assert (choices[0], choices[-1]) == (blocks.delta_rule, panels.forward)


@pytest.mark.parametrize("chosen", [panels.forward, blocks.delta_rule])
def test_a_large_error_is_no_blow_up_once_the_rate_is_too_low_to_overshoot(use, chosen):
    use(chosen)
    X = np.array([[1.0], [20.0]])
    T = np.ones((2, 1))
    order = np.repeat([0, 1], [2000, 1])
    events = replace(dl.Events.from_matrices(X, T), order=order, repeats=None)
    wanted = naive.trajectory(X, T, order, beta1=0.5, decay=1.0)
    assert_close(dl.learn(events, dl.WidrowHoff(0.5, decay=1.0)), wanted[-1])
    with pytest.raises(dl.DivergenceError):
        dl.learn(events, dl.WidrowHoff(0.5))


@pytest.mark.parametrize(
    ("chosen", "module", "kernel"),
    [
        (panels.forward, panels, "_learn_forward"),
        (blocks.delta_rule, blocks, "_learn_blocks"),
        (backward.by_trials, repeats, "_learn_backward"),
        (backward.by_spells, spells, "learn_spells"),
    ],
)
def test_each_method_gives_the_same_without_vector_instructions(
    use, monkeypatch, chosen, module, kernel
):
    use(chosen)
    events = windows(np.random.default_rng(7), 70, 9, 50, 3).events
    rule = dl.RescorlaWagner(0.2, 0.25, decay=0.05)
    wanted = dl.learn(events, rule)

    monkeypatch.delattr(_support, "vectors")
    monkeypatch.setitem(sys.modules, "discrim_learn._support.vectors", None)
    monkeypatch.setattr(module, kernel, lane_kernel(getattr(module, kernel).__wrapped__))
    with pytest.warns(RuntimeWarning, match="cannot compile its vector instructions"):
        assert_close(dl.learn(events, rule), wanted, 1e-14)
