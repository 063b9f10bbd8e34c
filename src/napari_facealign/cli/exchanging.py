"""facealign import and facealign export"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from .arguments import Folder
from .collecting import long_lived
from .progress import progress_bar

FormatName = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="F",
        help="csv, wide-csv, tps, pts, asf, ljson, tem, dlib, coco, deeplabcut, sleap, cvat, "
        "labelme, yolo or napari.",
    ),
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Also replace files that this project did not write.")
]


def import_labels(
    folder: Folder,
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="FILE...", help="Label files, or their folders.")
    ] = None,
    format: FormatName = None,
    as_proposals: Annotated[
        bool, typer.Option("--as-proposals", help="They are a model's output, to be corrected.")
    ] = False,
    y_axis: Annotated[
        Literal["up", "down"] | None,
        typer.Option(help="Which way y runs, for a table that does not say."),
    ] = None,
    category: Annotated[
        str | None, typer.Option(metavar="NAME", help="The kind of object, if there are several.")
    ] = None,
    landmarks: Annotated[
        Literal["position", "add"] | None,
        typer.Option(help="If the names are not the project's: match by order, or add them."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Also replace labels that a person made here.")
    ] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the latest import.")] = False,
) -> None:
    """Bring in labels from any supported tool."""
    from ..project import Project
    from ..project.location import locate
    from ..workflow.importing import YAxis, apply_import, plan_import, undo_import
    from ..workflow.matching import LandmarkRule

    if undo == bool(files):
        raise typer.BadParameter("Give the files to import, or --undo alone.")
    if not files:
        with Project(folder, create=False) as project:
            typer.echo("\n".join(undo_import(project)))
        return
    with long_lived(), progress_bar("Importing") as progress:
        images = locate(folder)[0]
        plan = plan_import(
            images, files, format, category=category, as_proposals=as_proposals, progress=progress
        )
        plan.decide(YAxis(y_axis) if y_axis else None)
        with Project(folder) as project:  # only now, so that a bad file leaves no project behind
            project.scan()
            rule = LandmarkRule(landmarks) if landmarks else None
            report = apply_import(project, plan, landmarks=rule, overwrite=overwrite)
    typer.echo("\n".join(report))


def export_labels(
    folder: Folder,
    out: Annotated[
        Path,
        typer.Argument(metavar="OUT", help="A file, or a folder for one file an image."),
    ],
    format: FormatName = None,
    include_proposals: Annotated[
        bool, typer.Option("--include-proposals", help="Also points that nobody has confirmed.")
    ] = False,
    provenance: Annotated[
        bool, typer.Option("--provenance", help="Write beside it how each point was made.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Write the labels for another tool."""
    from ..project import Project
    from ..workflow.exporting import export_project
    from ..workflow.wording import listed

    with long_lived(), Project(folder, create=False) as project, progress_bar("Exporting") as bar:
        changed = project.scan().replaced
        report = export_project(
            project,
            out,
            format,
            include_proposals=include_proposals,
            provenance=provenance,
            overwrite=overwrite,
            progress=bar,
        )
    report += listed("Check these: the image changed after it was labelled", changed)
    typer.echo("\n".join(report))
