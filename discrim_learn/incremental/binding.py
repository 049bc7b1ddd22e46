"""The trial loop bound to one rule's step, and compiled where that is possible and pays."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock
from typing import NamedTuple

import numpy as np

from discrim_learn import __version__, rules
from discrim_learn._support.compiling import bound, cached_helpers, compiled_with, record_builder
from discrim_learn._support.reach import Reach, reach
from discrim_learn.errors import warn
from discrim_learn.incremental import loop
from discrim_learn.rules import Rule, Trial
from discrim_learn.rules.base import STEP_FAILED, step_inputs
from discrim_learn.rules.units import TimedTrial, predictor, units_of
from discrim_learn.rules.values import record_type

# Compiling a user's step takes about as long as running it in Python for several times this many
# trials. They run as Python even if the compiled step is on disk, so that no rounding depends on
# what is there. The package's own steps are always compiled.
TRIALS_IN_PYTHON = 100_000


class Loop(NamedTuple):
    """`loop.run` for one rule.

    A step in Python may draw random numbers, so neither threads nor the clock may decide the order
    in which it meets its members.
    """

    run: Callable[..., None]
    is_compiled: bool


@dataclass(eq=False)
class _History:
    """What has become of a user's rule so far."""

    # Compiling freezes all that the step reads, so each loop is kept under the digest of that.
    # None stands for a step that has to stay in Python.
    loops: dict[str, Loop | None] = field(default_factory=dict)
    trials_in_python: int = 0  # These are counted since the last look at whether to compile.


_built_in_loops: dict[tuple[type[Rule], Callable], Loop] = {}
_histories: defaultdict[type[Rule], _History] = defaultdict(_History)
_pickers: dict[type[Rule], dict[str, Callable]] = {}
_compiling = Lock()


def bound_loop(rule: Rule, trials: int, example: Callable[[], tuple[object, ...]]) -> Loop:
    """The loop for this rule, which is about to run so many trials in all.

    `example` gives arguments of the right types, with no trials.
    """
    kind = type(rule)
    with _compiling:
        if not is_built_in(kind):
            return _users_loop(kind, trials, example) or _python_loop(kind)
        if (kind, kind.step) not in _built_in_loops:  # These steps stay as they were imported.
            run = compiled_with(_run_for(kind), _parts(kind), trusted=True)
            run(*example())
            _built_in_loops[kind, kind.step] = Loop(run, is_compiled=True)
        return _built_in_loops[kind, kind.step]


def expect(rule: Rule, trials: int) -> None:
    """Count trials that are to come in many small batches towards compiling a user's step."""
    with _compiling:
        _histories[type(rule)].trials_in_python += trials


def is_built_in(rule: type[Rule]) -> bool:
    """Whether the code to compile is the package's own, and not just a wrapper with its name."""
    modules = [getattr(part, "__globals__", {}).get("__name__", "") for part in _own(rule).values()]
    return all(module.startswith(f"{rules.__name__}.") for module in modules)


def _users_loop(
    rule: type[Rule], trials: int, example: Callable[[], tuple[object, ...]]
) -> Loop | None:
    """The compiled loop of a user's step as it is now, or None if that is to run as Python."""
    history = _histories[rule]
    pays = history.trials_in_python + trials > TRIALS_IN_PYTHON
    compiled = None
    if pays or any(history.loops.values()):  # Python reads everything afresh, and needs no digest.
        found = reach(*_own(rule).values())
        if found.doubt:  # numba would draw from a generator of its own, or freeze what may change.
            _note_python(rule, f"it {found.doubt}.")
        else:
            if pays and found.digest not in history.loops:
                history.loops[found.digest] = _compiled_loop(rule, found, example())
            compiled = history.loops.get(found.digest)
    if compiled is None and not pays:
        history.trials_in_python += trials
    else:
        history.trials_in_python = 0
    return compiled


def _compiled_loop(rule: type[Rule], found: Reach, example: tuple[object, ...]) -> Loop | None:
    """The loop around a user's step in machine code, or None if numba cannot compile it."""
    identity = found.digest + __version__ if found.is_portable else ""
    run = compiled_with(_run_for(rule), _parts(rule), trusted=False, identity=identity)
    try:
        run(*example)
    except Exception as error:  # numba raises many kinds for code that it does not support.
        _note_python(rule, f"numba cannot compile it: {_reason(error)}")
        return None
    return Loop(_noting_errors(run, rule), is_compiled=True)


def _note_python(rule: type[Rule], reason: str) -> None:
    warn(
        f"The step of {rule.__name__} runs as plain Python, with the same results but more "
        f"slowly, because {reason}",
        once_for=rule,
    )


def _python_loop(rule: type[Rule]) -> Loop:
    noting = {name: _noting_errors(part, rule) for name, part in _own(rule).items()}
    run = bound(_run_for(rule), cached_helpers(loop) | _parts(rule) | noting)
    quiet = np.errstate(all="ignore")(run)  # A blow-up is reported as an error of its own.
    return Loop(quiet, is_compiled=False)


def _noting_errors(function: Callable[..., None], rule: type[Rule]) -> Callable[..., None]:
    """A user's step, or its compiled loop, whose errors say where they arose.

    An error keeps its type, since the user's program may be waiting to catch it.
    """

    def noting(*arguments: object) -> None:
        try:
            function(*arguments)
        except Exception as error:
            last = arguments[-1]
            when = "in compiled code"
            if isinstance(last, Trial | TimedTrial):
                when = f"on trial {last.number + 1}"
            error.add_note(f"{STEP_FAILED} {rule.__name__} failed {when}.")
            raise

    return noting


def _reason(error: Exception) -> str:
    """The first telling line of numba's long message, without its colours."""
    lines = re.sub(r"\x1b\[\d+m", "", str(error)).splitlines()
    telling = [line for line in lines if line and "pipeline" not in line]
    reason = telling[0] if telling else repr(error)
    return reason.strip()[:200]


def _run_for(rule: type[Rule]) -> Callable:
    """The loop with the constants that the rule's units set."""
    units = units_of(rule)
    if units is None:
        return loop.run
    constants = {"IS_TIMED": bool(units.timed), "HAS_OWN_PREDICTION": units.predict is not None}
    return bound(loop.run, constants)


def _own(rule: type[Rule]) -> dict[str, Callable]:
    """The functions that the rule gives the loop."""
    predict = predictor(rule)
    return {"step": rule.step} | ({"predict": predict} if predict else {})


def _parts(rule: type[Rule]) -> dict[str, Callable]:
    """The functions that loop.py leaves open."""
    if rule not in _pickers:
        _pickers[rule] = {"parameters_of": _parameters_of(rule), "state_of": _state_of(rule)}
    return _pickers[rule] | _own(rule)


def _parameters_of(rule: type[Rule]) -> Callable:
    """The function that picks one member's parameters out of a batch's, as a step sees them."""
    items = []
    for place, by in enumerate(step_inputs(rule).values()):
        row = f"min(member, len(arrays[{place}]) - 1)"  # Members that agree share one row.
        index = row if by else f"{row}, 0"
        items.append(f"arrays[{place}][{index}]")
    return record_builder(record_type("Parameters", tuple(step_inputs(rule))), items)


def _state_of(rule: type[Rule]) -> Callable:
    """The function that picks one member's state out of a batch's, as a step sees it."""
    items = ["arrays[0][member]"]
    for place, part in enumerate(rule.state.values(), 1):
        if part.dims == ("cue",):
            index = "member, :, 0"
        elif part.dims == ("outcome",):
            index = "member, 0"
        else:
            index = "member"
        items.append(f"arrays[{place}][{index}]")
    return record_builder(record_type("State", ("weights", *rule.state)), items)
