"""A job's time beside its peer's, and the ratio that the job is meant to reach."""

from dataclasses import dataclass

AGREEMENT = 1e-7  # The peers' pseudoinverses are good to about 1e-8; learners agree to 1e-12.

# The minimum and the aim of each job that has them.
TARGETS = {
    "trigrams": (44, 70),
    "rare-events": (26, 40),
    "dense": (12, 20),
    "danks": (12, 25),
    "mean-curve": (8, 30),
    "late-mean": (1 / 12, 1 / 5),
    "spread": (20, 100),
    "trial-measures": (20, 40),
    "one-run": (1, 3),
    "fit": (50, 300),
    "population": (10, 50),
    "sweep": (100, 500),
    "timed-sweep": (100, 500),
    "start-up": (1 / 1.5, 1),
    "own-rule": (1 / 1.3, 1),
    "ratings": (1 / 1.2, 2),
    "pearce-hall": (4, 10),
    "word-measures": (1 / 2, 1 / 1.3),
    "windows": (3, 10),
    "least-squares": (1, 1),
    "ridge": (2, 4),
    "small-ridge": (1, 3),
    "minimum-norm": (0.4, 1),
}


@dataclass(frozen=True)
class Ratio:
    """One comparison. The first word of `name` selects its targets."""

    name: str
    peer: str
    seconds: tuple[float, float]  # Ours, and the peer's.
    megabytes: tuple[float, ...] = ()  # Likewise, as far as they are known.
    difference: float | None = None

    @property
    def value(self) -> float:
        return self.seconds[1] / self.seconds[0]

    @property
    def agrees(self) -> bool:
        return self.difference is None or self.difference <= AGREEMENT

    def __str__(self) -> str:
        ours, theirs = self.seconds
        line = f"{self.name}: {self.value:.3g}× {self.peer}; {ours:.3g} s against {theirs:.3g} s"
        return line + (
            "" if self.difference is None else f"; largest difference {self.difference:.0e}"
        )


def table(ratios: list[Ratio]) -> str:
    """The ratios as a Markdown table."""
    head = ["Job", "Peer", "Ratio", "Minimum", "Aim", "Reached"]
    head += ["Seconds: ours, peer", "Peak MB: ours, peer", "Largest difference"]
    rows = [head, ["---"] * len(head), *map(_cells, ratios)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cells(ratio: Ratio) -> list[str]:
    targets = ["", "", ""]
    goals = TARGETS.get(ratio.name.split()[0])
    if goals:
        reached = ("neither", "minimum", "aim")[sum(ratio.value >= goal for goal in goals)]
        targets = [*(f"{goal:.3g}×" for goal in goals), reached]
    return [
        ratio.name,
        ratio.peer,
        f"{ratio.value:.3g}×",
        *targets,
        ", ".join(f"{seconds:.3g}" for seconds in ratio.seconds),
        ", ".join(f"{size:.0f}" for size in ratio.megabytes),
        "" if ratio.difference is None else f"{ratio.difference:.0e}",
    ]
