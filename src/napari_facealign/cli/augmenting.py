"""facealign augment"""

from pathlib import Path
from typing import Annotated

import typer

from .arguments import Folder
from .exchanging import FormatName, Overwrite
from .predicting import Jobs
from .progress import progress_bar


def augment(
    folder: Folder,
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A folder outside the project.")],
    copies: Annotated[int, typer.Option(metavar="N", min=0, help="Of each image.")] = 10,
    format: FormatName = "csv",
    seed: Annotated[int, typer.Option(metavar="S", help="The same seed gives the same set.")] = 0,
    validation: Annotated[
        float, typer.Option(metavar="SHARE", help="Set this share of the images aside, unchanged.")
    ] = 0,
    amounts: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NAME=AMOUNT",
            help="The largest rotation, scale, shift, crop, mirror, warp, shape, light, blur, "
            "noise or occluders. 0 turns it off. May be repeated.",
        ),
    ] = None,
    jobs: Jobs = None,
    overwrite: Overwrite = False,
) -> None:
    """Write an enlarged training set: the labelled images, and changed copies of them."""
    from ..augmentation import Recipe
    from ..workflow import augmenting

    try:
        pairs = (amount.split("=") for amount in amounts or ())
        recipe = Recipe(**{name.strip(): float(value) for name, value in pairs})
    except TypeError, ValueError:
        raise typer.BadParameter("--set takes a name and a number, as in rotation=30.") from None
    with progress_bar("Augmenting") as progress:
        report = augmenting.augment(
            folder,
            out,
            copies,
            format or "csv",
            seed,
            recipe=recipe,
            validation=validation,
            overwrite=overwrite,
            jobs=jobs,
            progress=progress,
        )
    typer.echo("\n".join(report))
