"""The list of commands, and how they fail."""

import atexit
import gc
import io
import sys
from collections.abc import Sequence

import typer

from ..labels import FaceAlignError
from . import augmenting, exchanging, predicting, restoring, reviewing, status, training, window

app = typer.Typer(
    name="facealign",
    help="Landmark a folder of images: label one, then correct the proposals on the rest.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("augment")(augmenting.augment)
app.command("check")(reviewing.check)
app.command("demo")(window.demo)
app.command("evaluate")(reviewing.evaluate)
app.command("export")(exchanging.export_labels)
app.command("import")(exchanging.import_labels)
app.command("open")(window.open_folder)
app.command("predict")(predicting.predict)
app.command("restore")(restoring.restore)
app.command("status")(status.status)
app.command("subjects")(reviewing.subjects)
app.command("train")(training.train)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: with 0 on success, 1 on bad input and 2 on bad arguments."""
    # On Windows, redirected output has a code page that cannot spell every file name.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    atexit.register(gc.freeze)  # the last collection would spend 0.3 s on numba's objects
    try:
        app(arguments, prog_name="facealign")
    except (FaceAlignError, OSError) as error:  # the second for a disk that fails anywhere else
        typer.echo(f"Error: {error}", err=True)
        raise SystemExit(1) from None
