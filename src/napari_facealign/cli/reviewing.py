"""facealign evaluate, check and subjects"""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from .arguments import Folder
from .progress import progress_bar

_BAR = 40  # characters


def evaluate(
    folder: Folder,
    tolerance: Annotated[
        float,
        typer.Option(
            metavar="PERCENT", help="Of the object's size. A point further off needs a drag."
        ),
    ] = 5,
    output: Annotated[
        Path | None,
        typer.Option(metavar="OUT", help="A folder for the tables and the plot."),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files in OUT.")] = False,
) -> None:
    """Measure the model on labels that it has not seen."""
    from ..project import Project
    from ..workflow.review import agreement, blind, evaluation, plot, tables
    from ..workflow.wording import listed

    with Project(folder, create=False) as project, progress_bar("Evaluating") as progress:
        project.scan()
        result = evaluation.evaluate(project, tolerance / 100, progress)
        recorded = [effort.drags for effort in project.efforts()]
        twins = agreement.agreement(blind.pairs(project), may_reflect=not project.schema.mirror)
        out = output or project.model_path.with_name("evaluation")
    errors = tables.error_figures(result)
    files = {"errors.csv": errors.csv(), "drags.svg": plot.drags_plot(recorded, result.curve)}
    sections = [
        [errors.text()],
        tables.method_notes(result),
        listed("Not found", [record.key for record in result.lost]),
        listed("Left out", result.unreadable),
        _bars(result.curve),
    ]
    if twins is not None:
        files["blind.csv"] = tables.blind_figures(twins, result.landmarks).csv()
        sections.append(["Blind check:", *tables.blind_notes(twins, result.landmarks)])
    typer.echo("\n\n".join("\n".join(lines) for lines in sections if lines))
    tables.write_files(out, files, overwrite=overwrite or output is None)
    typer.echo(f"\nWrote {', '.join(files)} to {out}")


def _bars(curve: dict[int, float]) -> list[str]:
    most = max(curve.values(), default=0) or 1
    return ["labels  drags per image, by a simulated annotator"] * bool(curve) + [
        f"{labels:6} {drags:6.1f}  {'#' * round(_BAR * drags / most)}".rstrip()
        for labels, drags in curve.items()
    ]


def check(
    folder: Folder,
    top: Annotated[int, typer.Option(metavar="N", min=1, help="List at least this many.")] = 10,
) -> None:
    """Look for swapped, mirrored and misplaced points in the finished labels."""
    from ..project import Project
    from ..workflow.review.label_check import check_labels
    from ..workflow.wording import listed

    with Project(folder, create=False) as project, progress_bar("Checking") as progress:
        project.scan()
        result, names = check_labels(project, progress), project.schema.landmarks
    lines = [f"{result.summary} The most suspicious, in multiples of what is usual:"]
    for suspect in result.ranking[: max(top, result.standing_out)]:
        where = suspect.record.key.title
        lines.append(f"{suspect.suspicion:6.1f}  {where}: {suspect.describe(names)}")
    typer.echo("\n".join([*lines, *listed("Left out", result.unreadable)]))


def subjects(
    folder: Folder,
    pattern: Annotated[
        str | None,
        typer.Option(metavar="P", help='Take them from the names: "{subject}-*" or "{subject}/*".'),
    ] = None,
    table: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A CSV with the columns image and subject.")
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Remove every subject.")] = False,
) -> None:
    """Say which images show the same subject, or with no option, list the subjects."""
    from ..project import Project
    from ..workflow.review.subjects import by_pattern, by_table, set_subjects
    from ..workflow.wording import listed

    if (pattern is not None) + (table is not None) + clear > 1:
        raise typer.BadParameter("Give only one of --pattern, --table and --clear.")
    strays: list[str] = []
    with Project(folder, create=False) as project:
        project.scan()
        keys = project.images()
        images = list(dict.fromkeys(key.image for key in keys))
        if pattern is not None:
            set_subjects(project, by_pattern(images, pattern))
        elif table is not None:
            found, strays = by_table(images, table)
            set_subjects(project, found)
        elif clear:
            set_subjects(project, {key.image: None for key in project.overview()})
        stored = project.overview()
        subject_of = {key: project.details(key).subject if key in stored else None for key in keys}
    counts = Counter(filter(None, subject_of.values()))
    without = list(dict.fromkeys(key.image for key in keys if not subject_of[key]))
    lines = [
        *listed("Subjects", [f"{name}: {count} images" for name, count in counts.items()]),
        *listed("Files with no subject", without),
        *listed("Rows that name no one image", strays),
    ]
    typer.echo("\n".join(lines))
