"""Which rules can explain the inverse base-rate effect?

The shares are those of Kruschke (1996, Experiment 1), as the R package catlearn gives them. Each
rule is fitted to five sets of symptoms and then predicts the other four, and is also fitted to all.
"""

import warnings
from dataclasses import replace
from functools import cache
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import discrim_learn as dl

BLOCK = "!3 (I)(PC)>(C) / (I)(PR)>(R) / 3 (Io)(PCo)>(Co) / (Io)(PRo)>(Ro)"
DESIGN = dl.design(" | ".join([BLOCK] * 15))
SHARES = pd.DataFrame.from_dict(
    {
        "I": [0.746, 0.174, 0.049, 0.031],
        "PC": [0.933, 0.031, 0.031, 0.004],
        "PR": [0.040, 0.911, 0.018, 0.031],
        "PC_PR": [0.353, 0.612, 0.022, 0.013],
        "I_PC_PR": [0.580, 0.402, 0.013, 0.004],
        "I_PCo": [0.406, 0.080, 0.469, 0.045],
        "I_PRo": [0.219, 0.085, 0.031, 0.665],
        "PC_PRo": [0.353, 0.027, 0.058, 0.563],
        "I_PC_PRo": [0.719, 0.036, 0.036, 0.210],
    },
    orient="index",
    columns=["C", "R", "Co", "Ro"],
)
RESPONSES = 224  # 56 people met both copies of each set twice.
ALL = tuple(SHARES.index)
UNMIXED = ALL[:5]  # These sets have the symptoms of one pair of diseases.
MIXED = ALL[5:]

RATES = ["beta1", "beta2", "lapse"]
BY_CUE = "R-W, α by cue"
RIVALS = {
    "Rescorla-Wagner": (dl.RescorlaWagner(alpha=0.5), RATES),
    "Bush-Mosteller": (dl.BushMosteller(alpha=0.5), RATES),
    "Van Hamme-Wasserman": (dl.VanHammeWasserman(alpha=0.5), [*RATES, "alpha_absent"]),
    "Mackintosh, linear form": (dl.Mackintosh(), [*RATES, "theta"]),
    "Pearce-Hall": (dl.PearceHall(), [*RATES, "gamma"]),
    "Le Pelley": (dl.LePelley(), [*RATES, "theta1", "theta2"]),
    "Kalman": (dl.Kalman(), ["prior", "drift", "lapse"]),
    # This one is told, and does not learn, that some cues get more attention.
    BY_CUE: (dl.RescorlaWagner(0.3, beta1=1), ["alpha[I]", "alpha[PC]", "alpha[PR]", "lapse"]),
}


@cache
def fitted(name: str, sets: tuple[str, ...], orders: int) -> pd.Series:
    """The estimates and the AIC of a rule that is fitted to these sets."""
    rule, free = RIVALS[name]
    observed = SHARES.loc[list(sets)].reset_index(names="Cues").assign(N=RESPONSES)
    with warnings.catch_warnings():  # The gallery says that the parameters trade off.
        warnings.simplefilter("ignore", UserWarning)
        fit = dl.fit(DESIGN, rule, free, observed=observed, learners=orders, interval=None, seed=1)
    return pd.Series({key: fit[key].item() for key in [*free, "temperature", "aic"]})


def shares(name: str, sets: tuple[str, ...], orders: int) -> pd.DataFrame:
    """The rule's shares for all nine sets, after a fit to some of them."""
    rule, free = RIVALS[name]
    estimates = fitted(name, sets, orders)
    if name == BY_CUE:  # A symptom of the other pair of diseases has the α of its twin.
        alpha = {cue: estimates[f"alpha[{cue}]"] for cue in ["I", "PC", "PR"]}
        rule = replace(rule, alpha=alpha | {f"{cue}o": value for cue, value in alpha.items()})
    else:
        rule = replace(rule, **estimates[free].drop("lapse"))
    probes = {cues: cues.split("_") for cues in ALL}
    run = dl.simulate(replace(DESIGN, seed=1), rule, learners=orders, probes=probes, at=120)
    attentive = dl.choice_probabilities(
        run["activation"].isel(trial=-1), method="softmax", temperature=estimates["temperature"]
    )
    chances = (1 - estimates["lapse"]) * attentive + estimates["lapse"] / len(SHARES.columns)
    return chances.mean("learner").to_pandas().loc[SHARES.index, SHARES.columns]


def largest_miss(ours: pd.DataFrame, sets: tuple[str, ...]) -> float:
    return (ours - SHARES).loc[list(sets)].abs().max(axis=None)


def draw(predictions: dict[str, pd.DataFrame], path: Path) -> None:
    """A panel for each rule: people's shares as bars, and the rule's as dots."""
    rows = -(-len(predictions) // 2)
    figure, panels = plt.subplots(
        rows, 2, figsize=(12, 0.8 + 2.4 * rows), sharex=True, sharey=True, layout="constrained"
    )
    places = np.arange(len(ALL))[:, None] + np.linspace(-0.3, 0.3, 4)
    colours = ["#0072B2", "#D55E00", "#009E73", "#CC79A7"]
    split = len(UNMIXED)
    for ax, (name, ours) in zip(panels.flat, predictions.items(), strict=True):
        ax.axvspan(split - 0.5, len(ALL) - 0.5, color="0.94")
        for x, disease, colour in zip(places.T, SHARES.columns, colours, strict=True):
            ax.bar(x, SHARES[disease], 0.2, color=colour, label=f"People choose {disease}")
        dots = ours.to_numpy()
        ax.plot(places[:split].ravel(), dots[:split].ravel(), "ko", ms=4, label="Fitted")
        ax.plot(places[split:].ravel(), dots[split:].ravel(), "ko", mfc="w", label="Predicted")
        ax.set_xticks(range(len(ALL)), [cues.replace("_", "\n") for cues in ALL])
        ax.set(xlim=(-0.5, len(ALL) - 0.5), ylim=(0, 1.03))
        ax.set_title(name, loc="left")
        ax.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("Symptoms at test")
    figure.supylabel("Share of choices")
    figure.legend(*panels.flat[0].get_legend_handles_labels(), loc="outside upper center", ncols=6)
    figure.savefig(path, dpi=100)
    plt.close(figure)


def main(folder: Path, small: bool = False) -> dict[str, float]:
    names = ["Rescorla-Wagner", "Pearce-Hall"] if small else list(RIVALS)
    orders = 2 if small else 20
    predictions = {name: shares(name, UNMIXED, orders) for name in names}
    rows = {}
    for name, ours in predictions.items():
        lead = ours["C"] - ours["R"]
        rows[name] = {
            **lead[["I", "PC_PR"]],
            "aic": fitted(name, UNMIXED, orders)["aic"],
            "miss, fitted": largest_miss(ours, UNMIXED),
            "miss, predicted": largest_miss(ours, MIXED),
        }
        if name != BY_CUE:  # A fit cannot tie the α of a symptom to that of its twin.
            rows[name]["aic of nine"] = fitted(name, ALL, orders)["aic"]
            rows[name]["miss of nine"] = largest_miss(shares(name, ALL, orders), ALL)
    table = pd.DataFrame(rows).T.sort_values("miss, predicted")
    print("The share of C minus that of R for two sets, and the largest misses of any share:")
    print(table.to_string(float_format="{:.3f}".format))
    draw({name: predictions[name] for name in table.index}, folder / "inverse_base_rate.png")
    return {f"{rule}: {name}": value for (rule, name), value in table.stack().dropna().items()}
