"""facealign restore"""

from pathlib import Path
from typing import Annotated

import typer

from .arguments import Folder


def restore(
    folder: Folder,
    backup: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Go back to this backup, even from a sound project."),
    ] = None,
    only_list: Annotated[
        bool, typer.Option("--list", help="List the backups, and change nothing.")
    ] = False,
) -> None:
    """Bring back a damaged or deleted project from its latest backup."""
    from .. import project

    if only_list:
        lines = [
            f"{made_at.astimezone():%Y-%m-%d %H:%M:%S}  {path}"
            for made_at, path in project.list_backups(folder)
        ]
        typer.echo("\n".join(lines) or "There are no backups.")
        return
    used, kept = project.restore(folder, backup)
    typer.echo(f"Restored {used}")
    if kept is not None:
        typer.echo(f"The file that it replaced is kept as {kept}")
