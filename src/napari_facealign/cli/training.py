"""facealign train"""

from pathlib import Path
from typing import Annotated

import typer

from .arguments import Folder
from .progress import progress_bar


def train(
    folder: Folder,
    method: Annotated[
        str | None,
        typer.Option(metavar="M", help="auto, asm, bam or sc-bam. The default is the project's."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Also save the model here, to share it.")
    ] = None,
) -> None:
    """Train a model on the accepted labels."""
    from ..project import Project
    from ..workflow.training import train_project

    with Project(folder, create=False) as project, progress_bar("Training") as progress:
        project.scan()
        model = train_project(project, method=method, progress=progress)
        if output is not None:
            model.save(output)
        saved = output or project.model_path
    typer.echo(f"Trained {model.method} on {len(model.ids)} labels. The model is {saved}")
