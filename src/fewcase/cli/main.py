"""The `fewcase` program."""

import atexit
import gc
import sys

import click

from fewcase.cli.commands import demo, features, fit, predict, study
from fewcase.cli.plan import plan
from fewcase.core.errors import InputError


@click.group(
    commands=[demo, plan, study, fit, predict, features],
    context_settings={"show_default": True, "max_content_width": 100},
)
@click.version_option(package_name="fewcase", message="fewcase %(version)s")
def app() -> None:
    """Classification when labelled cases are few and costly. To begin, try `fewcase demo`."""


def main() -> None:
    """Run a command. Bad input ends with one message and exit status 2."""
    # Importing the scientific libraries makes a million lasting objects. Scanning them again and
    # again for garbage, and once more at exit, would be a third of a short command's time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        app()
    except InputError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2)
