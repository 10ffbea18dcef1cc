"""The `fewcase` program."""

import atexit
import gc
import sys

import typer

from fewcase.cli.features import features
from fewcase.cli.fitting import fit, predict
from fewcase.cli.plan import plan
from fewcase.cli.study import demo, study
from fewcase.errors import InputError

app = typer.Typer(
    help="Classification when labelled cases are few and costly.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (demo, plan, study, fit, predict, features):
    app.command()(command)


def main() -> None:
    """Run a command. Bad input ends with one message and exit status 2."""
    # Importing the scientific libraries makes a million lasting objects. Scanning them again and
    # again for garbage, and once more at exit, would be a third of a short command's time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        app()
    except InputError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)
