"""Run the benchmark on a text file, print each result, and end with a table of ratios."""

import os
import tempfile
from functools import partial
from pathlib import Path

import click
from threadpoolctl import threadpool_info

from experiments.benchmark import (
    cholmod,
    corpora,
    dynamics,
    fitting,
    growth,
    least_squares,
    peers,
    populations,
    start_up,
    word_fits,
    word_measures,
)
from experiments.benchmark.inputs import Inputs
from experiments.benchmark.ratios import Ratio, table
from experiments.benchmark.timing import CORES

# Each part takes the inputs, and yields ratios or lines of text.
PARTS = {
    **{name: partial(peers.race, name) for name in peers.JOBS},
    **cholmod.MEASUREMENTS,
    **dynamics.MEASUREMENTS,
    **fitting.MEASUREMENTS,
    **populations.MEASUREMENTS,
    **least_squares.MEASUREMENTS,
    **word_fits.MEASUREMENTS,
    **word_measures.MEASUREMENTS,
    **start_up.MEASUREMENTS,
    **growth.MEASUREMENTS,
    **corpora.MEASUREMENTS,
}
ALL_PARTS = PARTS | corpora.ON_REQUEST


@click.command()
@click.argument("text", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--only", type=click.Choice(list(ALL_PARTS)), multiple=True, help="[default: all but billion]"
)
@click.option(
    "--fear",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    help="The gallery's table of fear conditioning. Without it, the fits to it are left out.",
)
def main(text: Path, only: tuple[str, ...], fear: Path | None) -> None:
    """Time discrim_learn against its peers on TEXT, a plain or gzip file."""
    os.environ["TQDM_DISABLE"] = "1"
    kernels = {library.get("architecture", "") for library in threadpool_info()}
    click.echo(f"{CORES} cores; BLAS kernels: {' '.join(sorted(kernels))}")
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for name in only or PARTS:
            for result in ALL_PARTS[name](Inputs(text, Path(folder), fear)):
                click.echo(result)
                if isinstance(result, Ratio):
                    ratios.append(result)
    if ratios:
        click.echo("\n" + table(ratios))
    wrong = [ratio.name for ratio in ratios if not ratio.agrees]
    if wrong:
        raise SystemExit(f"The results disagree in: {', '.join(wrong)}.")


if __name__ == "__main__":
    main()
