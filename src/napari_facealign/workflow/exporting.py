"""Write a project's labels for other tools."""

import hashlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from ..formats.columns import STATE_NAMES
from ..formats.common import create, numbered
from ..formats.numerals import spell
from ..formats.staging import staged
from ..formats.table import write_cell
from ..formats.writing import destination, format_for, write_staged
from ..images import find_images
from ..labels import FaceAlignError, Labels, Progress
from ..project import Project, ProjectError, Record
from .headers import Headers
from .wording import listed


def export_project(
    project: Project,
    out: Path,
    format: str | None = None,
    *,
    include_proposals: bool = False,
    provenance: bool = False,
    overwrite: bool = False,
    progress: Progress | None = None,
    helped: bool = True,
) -> list[str]:
    """Write the labels to the file or folder `out`, and return what to tell the user."""
    chosen = format_for(out, format)
    folder, name = destination(out.resolve(), chosen)
    with closing(Headers(project.folder)) as headers:
        if chosen.needs_sizes and helped:  # with no helper, listing the folder serves nobody
            headers.read_ahead(find_images(project.folder), sizes=True, identities=False)
        labels = project.labels(include_proposals=include_proposals)
        if chosen.needs_sizes:
            infos = {one.image: headers.get(one.image) for one in labels.instances}
            labels.sizes = {name: (info.width, info.height) for name, info in infos.items() if info}
            labels.instances = [one for one in labels.instances if one.image in labels.sizes]
    left_out = listed(
        f"Left out, because {chosen.name} needs the image's size", [*headers.faults.values()]
    )
    if not labels.instances:
        hint = "" if include_proposals or left_out else " Proposals need --include-proposals."
        cause = f"{project.folder} has no labels to export.{hint}"
        raise FaceAlignError("\n".join([cause, *left_out]))
    with remembered(project, folder, name or chosen.name, overwrite) as stage:
        notes = left_out + write_staged(labels, chosen, stage, folder, name, progress=progress)
        if provenance:
            table = f"{Path(name).stem}.provenance.csv" if name else "provenance.csv"
            _write_provenance(labels, stage / table)
            notes.append(f"{folder / table} says how each point was made.")
    count = len(labels.instances)
    return [f"Exported {count} instances as {chosen.name} to {folder / (name or '')}", *notes]


@contextmanager
def remembered(project: Project, folder: Path, what: str, overwrite: bool) -> Iterator[Path]:
    """`staged`, with the project remembering its files so that it may write them again."""
    place = f"{folder}\0{what}".encode(errors="replace")
    setting = f"written {hashlib.sha256(place).hexdigest()[:16]}"
    ledger = project.setting(setting, {})
    with staged(folder, overwrite, ledger) as stage:
        yield stage
    with suppress(ProjectError):  # from a read-only project, the next export needs --overwrite
        project.set_setting(setting, ledger)


def _write_provenance(labels: Labels, path: Path) -> None:
    names = [write_cell(name) for name in labels.schema.landmarks]
    with create(path) as file:
        file.write(
            "image,frame,instance,landmark,state,confidence,proposed_x,proposed_y,"
            "model_version,annotator,accepted_at,imported_from\n"
        )
        for number, record in numbered(labels.instances):
            assert isinstance(record, Record)
            model = np.full((len(names), 3), np.nan)
            if record.confidence is not None:
                model[:, 0] = record.confidence
            if record.first_proposal is not None:
                model[:, 1:] = record.first_proposal
            cells = spell(model.round(4))
            states = [STATE_NAMES[state] for state in record.states.tolist()]
            when = record.accepted_at and datetime.fromtimestamp(record.accepted_at, UTC)
            accepted = when.isoformat(timespec="seconds") if when else None
            history = (record.model_version, record.annotator, accepted, record.origin)
            start = f"{write_cell(record.image)},{record.frame},{number},"
            end = "".join(f",{write_cell(str(text or ''))}" for text in history) + "\n"
            rows = zip(names, states, cells[::3], cells[1::3], cells[2::3], strict=True)
            file.writelines(start + ",".join(row) + end for row in rows)
