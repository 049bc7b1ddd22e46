"""The command line: parse, call, show. Nothing heavy is imported until a command runs.

Start in commands/, which has a file for each subject. options/ has the flags that commands share,
and output.py writes their results and words their messages.
"""

import io
import os
import sys
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

import click

import discrim_learn as dl
from discrim_learn._support.hints import Explained
from discrim_learn.cli import output, start_up
from discrim_learn.cli.commands import (
    classify,
    endstate,
    examples,
    fit,
    fit_words,
    fitting,
    grids,
    lexicon,
    pairs,
    simulation,
)
from discrim_learn.cli.options.rules import failure_of_own_rule

_COMMANDS = [
    examples.demo,
    examples.effects,
    examples.lab,
    simulation.learn,
    simulation.simulate,
    grids.compare,
    grids.sweep,
    endstate.endstate,
    endstate.diagnose,
    lexicon.lexicon,
    lexicon.trial_measures,
    pairs.pair_measures,
    fit_words.fit_words,
    fitting.steps,
    fit.fit,
    fitting.respond,
    fitting.recover,
    classify.classify,
]


def _given(parent: click.Context, command: click.Command, args: list[str]) -> list[click.Parameter]:
    """The command's parameters, each as often as the arguments give it."""
    parser = command.make_parser(click.Context(command, parent, resilient_parsing=True))
    _, _, given = parser.parse_args(list(args))
    return given


def _note_repeated_flags(given: list[click.Parameter]) -> None:
    """Say so if a flag that takes one value is given again, since click keeps only the last."""
    for option, count in Counter(given).items():
        if count == 1 or not isinstance(option, click.Option) or option.multiple:
            continue
        if not option.is_flag or option.secondary_opts:
            flag = " / ".join([option.opts[0], *option.secondary_opts])
            output.note(f"{flag} is given {count} times, and only the last counts.")


class _Commands(click.Group):
    """Shows a user's mistake as one message, and a warning as one note."""

    has_own_process = False

    def main(self, args: Sequence[str] | None = None, *others: Any, **kwargs: Any) -> Any:
        self.has_own_process = args is None  # They come from the shell, and not from a program.
        for stream in (sys.stdout, sys.stderr):  # Windows would encode a pipe as cp1252.
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors=stream.errors)
        return super().main(args, *others, **kwargs)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None:
            given = _given(ctx, command, rest)
            _note_repeated_flags(given)
            flags = {flag for parameter in given for flag in parameter.opts}
            if self.has_own_process and "--help" not in flags:
                start_up.import_libraries(flags)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> object:
        def worded(message: object) -> str:
            if not isinstance(message, Explained):
                return str(message)
            command = self.commands.get(ctx.invoked_subcommand or "", self)
            return message.worded(output.vocabulary_of(command))

        # Figures go to files. A backend inherited from a notebook may not be installed here.
        os.environ["MPLBACKEND"] = "Agg"
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_: output.note(worded(message))
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly when a reader such as `head` has had enough.
        except (dl.InputError, dl.DivergenceError, OSError) as error:
            raise click.ClickException(worded(error)) from error
        except MemoryError as error:
            message = "Out of memory. Choose fewer outcomes, cues, trials or learners."
            raise click.ClickException(message) from error
        except Exception as error:
            failure = failure_of_own_rule(error)
            if failure is None:
                raise
            raise click.ClickException(failure) from error


@click.group(
    cls=_Commands, commands=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(dl.__version__, prog_name="discrim-learn")
def main() -> None:
    """Discriminative learning: curves, and the equilibrium that they head for.

    \b
    Example:
      discrim-learn demo
      discrim-learn simulate "20 A+ | 20 AB+" --alpha 0.3 --beta 1
    """
