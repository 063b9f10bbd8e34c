"""facealign predict"""

from pathlib import Path
from typing import Annotated

import typer

from .arguments import Folder
from .collecting import long_lived
from .progress import progress_bar

Jobs = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="Cores to use. The default is all.")
]


def predict(
    folder: Folder,
    model: Annotated[
        Path | None,
        typer.Option("--model", metavar="MODEL", help="Another project's model, or its folder."),
    ] = None,
    jobs: Jobs = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
) -> None:
    """Propose landmarks on every image that nobody has labelled."""
    with long_lived():
        from .. import engine
        from ..project import Project
        from ..workflow.batch import current_model, predict_project
        from ..workflow.wording import listed

    if jobs is not None:
        engine.set_threads(jobs)
    if model is not None and (model.is_dir() or model.suffix == ".facealign"):
        with Project(model, create=False) as other, progress_bar("Training") as progress:
            current_model(other, progress)
            model = other.model_path
    elif model is not None:
        engine.load_model(model)  # so that a bad model leaves no new project behind
    with Project(folder, create=model is not None) as project, progress_bar("Predicting") as bar:
        project.scan()
        report = predict_project(project, model, jobs=jobs, scheduler=scheduler, progress=bar)
    lines = [f"Proposed landmarks on {report.proposed} images."]
    if report.earlier:
        lines.append(f"{report.earlier} had this model's proposals already.")
    doubts = [f"{score:.2f}  {key.title}" for score, key in report.least_certain]
    typer.echo("\n".join([*lines, *listed("Least confident", doubts)]))
    for message in listed("Skipped", report.failures):
        typer.echo(message, err=True)
    if report.interrupted:
        typer.echo("Stopped. Run the same command to resume.", err=True)
        raise typer.Exit(130)
    if report.failures and not (report.proposed or report.earlier):
        raise typer.Exit(1)
