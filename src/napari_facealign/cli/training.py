"""facealign train"""

from pathlib import Path
from typing import Annotated

import typer

from ..labels import FaceAlignError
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
    from ..workflow.wording import listed

    if output is not None:
        _check_replaceable(output)
    left_out: list[str] = []
    with Project(folder, create=False) as project, progress_bar("Training") as progress:
        project.scan()
        model = train_project(project, method, progress, left_out.extend)
        if output is not None:
            model.save(output)
        saved = output or project.model_path
    typer.echo(f"Trained {model.method} on {len(model.ids)} labels. The model is {saved}")
    for line in listed("Left out", left_out):
        typer.echo(line, err=True)


def _check_replaceable(output: Path) -> None:
    """A slip of the hand must not put a model in place of an image or of labels."""
    from ..engine import load_model

    if output.exists() and output.stat().st_size:
        try:
            load_model(output)
        except FaceAlignError:
            raise FaceAlignError(
                f"{output} is already there, and is not a model. Choose another name."
            ) from None
