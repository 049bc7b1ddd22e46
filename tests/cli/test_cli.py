"""What all commands do alike: their help, and one message for a mistake."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from command_line import EVENTS, run, write_sources

import discrim_learn as dl
from discrim_learn.cli import main
from discrim_learn.cli.commands.simulation import MEASURES
from discrim_learn.simulation.measures import BUILT_IN


@pytest.fixture(autouse=True)
def files(scratch_folder):
    write_sources()


def test_an_input_is_protected_behind_a_tilde(monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(Path.cwd()))
    for source, out in (("~/events.tsv", "events.tsv"), ("events.tsv", "~/events.tsv")):
        assert "is an input" in run("learn", source, f"--out={out}").stderr


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["learn", "missing.tsv"], "no file missing.tsv"),
        (["learn", "20 A+ 20 B+"], "\\^"),
        (["learn", "A+", "--alpha", "0,1"], "such as 0.1"),
        (["learn", "A+", "--alpha", "A=0.1,A=0.2"], "twice"),
        (["learn", "A+", "--eta", "nan"], "finite"),
        (["learn", "50 AB+", "--eta", "3"], "0.5 or less"),
        (["learn", "A+", "--eta", "0.1", "--alpha", "0.1"], "compare"),
        (["learn", "A+", "--rule", "wh", "--alpha", "0.1"], "--alpha is no part"),
        (["learn", "A+", "--schedule", "sampled"], "needs --trials"),
        (["learn", "events.tsv", "-n", "2"], "does not apply"),
        (["learn", "events.tsv", "--out", "./events.tsv"], "is an input"),
        (["learn", "events.tsv", "--out", "weights.docx"], "End its name"),
        (["learn", "events.tsv", "--out", "no/weights.csv"], "no folder"),
        (["simulate", "events.tsv", "--plot", "curves.doc"], "End its name"),
        (["simulate", "events.tsv", "--outcome", "y"], "no outcome 'y'"),
        (["endstate", "A+ | B+"], "2 phases"),
        (["compare", "events.tsv", "--outcome", "x"], "--outcome does not apply"),
        (["diagnose", "events.tsv", "--out", "events.tsv"], "is an input"),
        (["diagnose", "events.tsv", "--out", "report.nc"], "is a table"),
        (["endstate", "A+", "--types"], "--types does not apply"),
        (["learn", "events.tsv", "--word-column", "Cues"], "does not apply"),
        (["learn", "A+", "--initial", "events.tsv"], "Name a .nc file"),
        (["learn", "A+", "--lambda", "inf"], "--lambda must"),
        (["learn", "A+", "--trials", str(10**13)], "discrim-learn endstate"),
    ],
)
def test_a_mistake_is_one_message(arguments, message):
    result = run(*arguments)
    assert result.exit_code != 0
    assert result.stdout == ""
    assert re.search(message, result.stderr, re.IGNORECASE)
    assert Path("events.tsv").read_text() == EVENTS


def test_messages_name_flags_and_notices_are_one_line():
    Path("old.tsv").write_bytes("Cues\tOutcomes\nbär\t-ed\n".encode("cp1252"))
    assert "--encoding cp1252" in run("learn", "old.tsv").stderr
    assert run("learn", "old.tsv", "--encoding", "cp1252", "-o", "w.csv").stderr.startswith(
        "Note: "
    )


@pytest.mark.parametrize("command", sorted(main.commands))
def test_help_has_an_example(command):
    assert f"discrim-learn {command}" in run(command, "--help").stdout.partition("Example")[2]


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "discrim_learn", "simulate", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Usage: discrim-learn simulate" in result.stdout
    assert not re.search(r"\b(numba|matplotlib|pandas)\b", result.stderr)
    assert dl.__version__ in run("--version").stdout


def test_a_small_run_imports_neither_dask_nor_an_optimiser_nor_the_compiler():
    run("simulate", "3 A+")  # This leaves the compiled loop on disk.
    script = (
        "import sys; from discrim_learn.cli import main; "
        "main(standalone_mode=False); print(*sys.modules)"
    )
    command = [sys.executable, "-c", script, "simulate", "3 A+"]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "xarray" in modules
    assert not {"dask", "scipy.optimize", "numba.np.linalg"}.intersection(modules)


def test_a_command_of_its_own_process_still_has_dask_for_a_store():
    pytest.importorskip("zarr")
    learn = [sys.executable, "-m", "discrim_learn", "learn", "3 A+"]
    subprocess.run([*learn, "--store", "w.zarr"], check=True)
    subprocess.run([*learn, "--initial", "w.zarr", "--out", "w.nc"], check=True)
    assert dl.load("w.nc").item() == pytest.approx(1 - 0.99**6)


def test_the_flag_offers_every_built_in_measure():
    assert list(BUILT_IN) == MEASURES


def test_a_backend_inherited_from_a_notebook_is_not_used(monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "a_notebook_backend")
    line = [sys.executable, "-m", "discrim_learn", "simulate", "3 A+", "--plot", "curve.png"]
    subprocess.run(line, check=True, capture_output=True)
    assert Path("curve.png").exists()


def test_a_curve_without_trials_is_refused():
    Path("table.csv").write_text("Cue,Y\np,x\nq,y\n")
    result = run("classify", "table.csv", "--outcome=Y", "--folds=0", "--trials=0", "--plot=c.png")
    assert result.exit_code == 1 and "no curve to draw" in result.stderr
