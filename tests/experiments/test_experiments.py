"""The experiments give the right numbers, and the benchmark runs, at a small size."""

import importlib
import subprocess
import sys
from pathlib import Path

import naive
import numpy as np
import pytest
import wordfreq
from click.testing import CliRunner
from PIL import Image
from places import ROOT
from pytest import approx

import discrim_learn as dl
from experiments import inverse_base_rate as base_rate
from experiments.__main__ import NAMES, main


@pytest.fixture
def corpus():
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("aeiklmnost"), rng.integers(2, 7))) for _ in range(150)]
    words = ["the", "lord", "king", "and", *words]
    chances = 1 / np.arange(1, len(words) + 1)
    lines = rng.choice(words, (300, 10), p=chances / chances.sum())
    Path("corpus.txt").write_text("\n".join(map(" ".join, lines)))
    return Path("corpus.txt").resolve()


@pytest.fixture
def run():
    """Run an experiment small, check that it draws its figure, and give its numbers."""

    def small(name, *corpus):
        numbers = importlib.import_module(f"experiments.{name}").main(Path(), True, *corpus)
        assert np.asarray(Image.open(f"{name}.png")).std() > 10
        return numbers

    return small


def trigrams(words):
    """The form matrix, by the obvious loop."""
    grams = [{f"#{word}#"[i : i + 3] for i in range(len(word))} for word in words]
    cues = sorted(set().union(*grams))
    return np.array([[cue in own for cue in cues] for own in grams], float)


def recognised(S_hat, S):
    """Whether each row correlates best with its own meaning, or with one that equals it."""
    r = np.corrcoef(S_hat, S)[: len(S), len(S) :]
    return np.diag(r) > r.max(axis=1) - 1e-9


@pytest.mark.parametrize("name", NAMES)
def test_each_experiment_has_a_figure_in_the_manual_and_a_test_of_its_numbers(name):
    assert f"figures/{name}.png" in (ROOT / "docs" / "gallery.md").read_text(encoding="utf-8")
    assert f"test_{name}" in globals()


def test_the_command_leaves_out_what_needs_a_corpus_unless_it_has_one(corpus):
    arguments = ["lsa_meanings", "rival_rules", "--small", "--out", "small"]
    assert "Left out" in CliRunner().invoke(main, arguments, catch_exceptions=False).output
    assert [path.name for path in Path("small").iterdir()] == ["rival_rules.png"]
    arguments = ["lsa_meanings", "--small", "--out", "small", "--corpus", str(corpus)]
    assert "100 documents" in CliRunner().invoke(main, arguments, catch_exceptions=False).output


def test_conditioning(run):
    # A trial closes a fifth of the gap for each cue that is present.
    alone = 1 - 0.8**20
    together = 1 - 0.6**20
    assert run("conditioning") == approx(
        {
            "Acquisition, Experimental": alone,
            "Acquisition, Control": 0,
            "Overexpectation, Experimental": alone + (1 - 2 * alone) * together / 2,
            "Overexpectation, Control": alone + (1 - alone) * together / 2,
            "Backward blocking (the rule fails), Experimental": together / 2,
            "Backward blocking (the rule fails), Control": together / 2,
        }
    )


def test_corpus_convergence(run, corpus):
    numbers = run("corpus_convergence", corpus)
    tokens = corpus.read_text()[:1_000].split()
    X = trigrams(tokens)
    T = np.array(tokens)[:, None] == "the"
    n = len(tokens)
    danks = np.linalg.pinv(X) @ T
    read = naive.trajectory(X, T, range(n), 0.1, 0.1)[-1]
    left = np.linalg.matrix_power(np.eye(X.shape[1]) - 0.01 * X.T @ X / n, n) @ danks
    assert numbers["the, read"] == approx(np.linalg.norm(read - danks) / np.linalg.norm(danks))
    assert numbers["the, expected"] == approx(np.linalg.norm(left) / np.linalg.norm(danks))
    rates = 0.01 * np.linalg.svd(X, compute_uv=False)[: np.linalg.matrix_rank(X)] ** 2 / n
    assert numbers["all modes"] == len(rates)
    assert numbers["slow modes"] == np.count_nonzero(-1 / np.log1p(-rates) > n)


def test_effect_map(run):
    assert run("effect_map") == {"Where β1 > β2": 148, "Elsewhere": 0}


def test_feature_label_order(run):
    numbers = run("feature_label_order")
    # A label learns each feature's share: 1/4 + 1/4 for wug, and 3/4 + 0 for niz.
    for case, limit in {
        "Features predict the label, wug": 1,
        "Features predict the label, niz": 0,
        "The label predicts features, wug": 0.5,
        "The label predicts features, niz": 0.75,
    }.items():
        assert numbers[f"{case}, equilibrium"] == approx(limit, abs=1e-9)
        assert numbers[f"{case}, learners"] == approx(limit, abs=0.04)


def test_learning_rate(run):
    numbers = run("learning_rate")
    for eta, trials, floor in (0.1, 1_435, 0.305), (0.01, 14_364, 0.091), (0.001, 143_651, 0.029):
        assert numbers[f"η = {eta}, trials"] == trials
        assert round(numbers[f"η = {eta}, noise floor"], 3) == floor
    early = ["recursive least squares", "η = 0.1", "η = 0.01", "η = 0.001"]
    assert np.all(np.diff([numbers[f"{name}, distance"] for name in early]) > 0)


def test_lsa_meanings(run, corpus):
    numbers = run("lsa_meanings", corpus)
    lines = [line.split() for line in corpus.read_text().splitlines()[:100]]
    words = sorted(set().union(*lines))
    counts = np.array([[line.count(word) for line in lines] for word in words])
    ratio = counts * counts.sum() / np.outer(counts.sum(axis=1), counts.sum(axis=0))
    U, singular, _ = np.linalg.svd(np.log2(ratio.clip(1)))
    assert numbers["largest singular value"] == approx(singular[0])
    U = U[:, :10] * np.sign(U[abs(U).argmax(axis=0), range(len(U))][:10])
    S = U * singular[:10] / np.linalg.norm(U * singular[:10], axis=1, keepdims=True)
    C = trigrams(words)
    F = np.zeros((C.shape[1], 10))
    tokens = [words.index(word) for line in lines for word in line]
    for row in tokens:
        F += 0.01 * np.outer(C[row], S[row] - C[row] @ F)
    read = recognised(C @ F, S)[tokens].mean()
    assert numbers["LSA, One reading of the text: tokens"] == approx(read)
    assert numbers["LSA, End state by types: types"] == 1  # The forms are linearly independent.


def test_ndl_to_ldl(run):
    numbers = run("ndl_to_ldl")
    for meanings, trained, held_out in [
        ("NDL: an outcome for each word", 0.931, 0),
        ("NDL: an outcome for each feature", 1, 0.986),
        ("LDL: a vector for each feature", 1, 0.986),
    ]:
        assert round(numbers[f"{meanings}, Trained forms, end state"], 3) == trained
        assert round(numbers[f"{meanings}, Held-out forms, end state"], 3) == held_out
        assert 0.1 < numbers[f"{meanings}, Trained forms, learner"] < trained


def test_order_effects(run):
    numbers = run("order_effects")
    words = dl.datasets.ten_words()
    X = words.cue_matrix.toarray()
    T = words.outcome_matrix.toarray()
    frequency = words.frequency.astype(int)
    order = np.tile(np.repeat(range(10), frequency), 5)
    gap = naive.trajectory(X, T, order, beta1=0.02)[-1] - naive.limit(X, T, frequency)
    assert numbers["cycle"] == approx(1 / 3)
    assert numbers["word by word"] == approx(np.linalg.norm(gap))
    assert max(numbers["shuffled"], numbers["sampled"]) < numbers["word by word"]


def test_pseudoinverse(run):
    # AB+ shares what A left unlearned in proportion to α.
    left = 0.9**20
    ends = {
        "Pseudoinverse": 0.5,
        "Equal α, from 0": 0.5,
        "α = 0.3 and 0.1": 0.75,
        "Equal α, after A+": 1 - left / 2,
    }
    wanted = {f"{case}, A": a for case, a in ends.items()}
    wanted |= {f"{case}, B": 1 - a for case, a in ends.items()}
    assert run("pseudoinverse") == approx(wanted, abs=1e-5)


@pytest.mark.filterwarnings("ignore::discrim_learn.InputWarning")
def test_fear_conditioning(run):
    """In made-up data, everyone learns, and the second group responds a third as strongly."""
    design = dl.design("!10 A+ / 10 B- | !5 A- / 5 B-")
    line = {"slope": [0.9] * 4 + [0.3] * 4, "intercept": 1, "sd": 0.1}
    rule = dl.RescorlaWagner(0.4, 1)
    log = dl.simulate_responses(design, rule, line, participants=8, response="linear", seed=1)
    log["Group"] = np.where(log["Participant"] < "5", "strong", "weak")
    log = log.assign(CS=log["Cues"], US=1 * (log["Outcomes"] != ""), SCR=log["Response"] ** 2)
    log[["Participant", "Group", "Phase", "CS", "US", "SCR"]].to_csv("fear.csv", index=False)
    numbers = run("fear_conditioning", Path("fear.csv"))
    assert numbers["Rescorla-Wagner: evidence"] > numbers["No learning: evidence"] + 100
    assert numbers["slope: difference"] == approx(-0.6, abs=0.15)
    assert numbers["Rescorla-Wagner: means outside the band"] < numbers["means"] / 8
    assert numbers["No learning: means outside the band"] > numbers["means"] / 3


def test_real_latencies(run):
    words = [word for word in wordfreq.top_n_list("en", 400, "small") if word.isalpha()][:150]
    frequency = 1500 // np.arange(1, 151)
    times = np.random.default_rng(0).normal(900 - 40 * np.log(frequency), 20).round()
    lines = [f"{word},{f},{time}" for word, f, time in zip(words, frequency, times, strict=True)]
    Path("times.csv").write_text("\n".join(["Word,Frequency,RT", *lines]))
    numbers = run("real_latencies", Path("times.csv"))
    C = trigrams(words)
    S = dl.semantics.simulated(words, 20, seed=1).values
    gram = C.T * frequency @ C + numbers["Random meanings, alone: best_ridge"] * np.eye(C.shape[1])
    r = np.diag(np.corrcoef(C @ np.linalg.solve(gram, C.T * frequency @ S), S)[:150, 150:])
    wanted = np.corrcoef(r, np.log(times))[0, 1]
    assert numbers["Random meanings, alone: correlation"] == approx(wanted)


def test_real_lexicon(run):
    numbers = run("real_lexicon")
    words = [word for word in wordfreq.top_n_list("en", 400, "small") if word.isalpha()][:300]
    frequency = np.array([wordfreq.word_frequency(word, "en", "small") for word in words])
    C = trigrams(words)
    S = dl.semantics.simulated(words, 30, seed=1).values
    for model, weights in ("types", np.ones(300)), ("tokens", frequency):
        root = np.sqrt(weights)[:, None]
        hits = recognised(C @ np.linalg.lstsq(root * C, root * S)[0], S)
        assert numbers[f"End state by {model}, by type"] == approx(hits.mean())
        assert numbers[f"End state by {model}, by token"] == approx(
            hits @ frequency / sum(frequency)
        )
    assert 0.5 < numbers["Learner, by type"] < numbers["Learner, by token"]


def test_rival_rules(run):
    # B takes half of what is left after phase 1: all of λ in the control, and 0.8²⁰ after A+.
    assert run("rival_rules") == approx(
        {"blocking, Widrow-Hoff": (1 - 0.8**20) * (1 - 0.6**20) / 2}
    )


def test_ten_words(run):
    numbers = run("ten_words")
    words = dl.datasets.ten_words()
    X = words.cue_matrix.toarray()
    T = words.outcome_matrix.toarray()
    p = words.frequency / words.frequency.sum()
    step = np.eye(X.shape[1]) - 0.05 * X.T @ (p[:, None] * X)

    def distance(trials):
        return np.linalg.norm(np.linalg.matrix_power(step, trials) @ naive.limit(X, T, p))

    assert round(numbers["Danks weight of s for PLURAL"], 4) == 0.8412
    assert numbers["Predicted trials until the mean is within 0.1"] == 2_300
    assert distance(2_300) <= 0.1 < distance(2_299)
    assert numbers["Final distance of the learners' mean"] == approx(distance(500), rel=0.1)
    assert round(numbers["Predicted noise floor of one learner"], 3) == 0.209


def test_inverse_base_rate(run):
    found = run("inverse_base_rate")
    # The weight of I is the sum of those of PC and PR, so the two preferences cannot differ.
    assert found["Rescorla-Wagner: PC_PR"] == approx(found["Rescorla-Wagner: I"])
    assert found["Pearce-Hall: I"] == approx(0.746 - 0.174, abs=2 * 0.04)  # It is two shares.
    assert found["Pearce-Hall: aic"] < 1392.5
    assert found["Rescorla-Wagner: aic"] - found["Pearce-Hall: aic"] > 80
    assert found["Pearce-Hall: miss, fitted"] < 0.04
    assert found["Pearce-Hall: miss, predicted"] > 2 * 0.067  # Twice the sampling error.


def test_a_search_in_five_dimensions_leaves_the_broad_valley():
    """With γ and the temperature near 0, a long valley has an AIC of 1,396.4."""
    assert base_rate.fitted("Pearce-Hall", base_rate.UNMIXED, 20)["aic"] < 1392.5
    # With only two orders, optima of nearly the same likelihood differ in this by 0.03.
    shares = base_rate.shares("Pearce-Hall", base_rate.UNMIXED, 20).loc["PC_PR"]
    assert shares["C"] - shares["R"] == approx(0.353 - 0.612, abs=0.05)


def test_the_base_rate_predictions_come_from_the_learner_that_was_fitted():
    name = "Pearce-Hall"
    ours = base_rate.shares(name, base_rate.ALL, 2).to_numpy()
    people = base_rate.SHARES.div(base_rate.SHARES.sum(axis=1), axis=0).to_numpy()
    log_likelihood = base_rate.RESPONSES * np.sum(people * np.log(ours))
    assert base_rate.fitted(name, base_rate.ALL, 2)["aic"] == approx(2 * 5 - 2 * log_likelihood)


def test_telling_rules_apart(run):
    found = run("telling_rules_apart")
    for rule in ("Rescorla-Wagner", "Pearce-Hall"):
        assert found[f"{rule}, 20 trials"] < 0.75 <= found[f"{rule}, 320 trials"]


def test_the_benchmark_agrees_with_its_peers_on_any_text(corpus):
    pytest.importorskip("pyndl")
    jobs = [f"--only={job}" for job in ("unequal-betas", "dense", "danks")]
    command = [sys.executable, "-m", "experiments.benchmark", corpus, *jobs]
    printed = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout
    assert printed.count("largest difference") == 3


def test_prediction_error(run):
    numbers = run("prediction_error")
    assert [numbers["onset 1"], numbers["outcome 1"]] == [0, 1]
    assert [numbers["onset 80"], numbers["outcome 80"]] == approx([0.95**8, 0], abs=1e-4)
    assert numbers["outcome 81"] == approx(-1)
