"""facealign status"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from .arguments import Folder
from .collecting import long_lived


def status(
    folder: Folder,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")] = False,
) -> None:
    """Say how far the labelling has come."""
    with long_lived():
        facts = _facts(folder)
    if as_json:
        typer.echo(json.dumps(facts, indent=2))
        return
    from ..project import first_step
    from ..workflow.wording import some

    stages = ", ".join(f"{count} {stage}" for stage, count in facts["stages"].items() if count)
    drags = facts["recent_drags"]
    lines = {
        "Project": facts["project"] or f"none yet. {first_step(folder)}",
        "Images": f"{facts['images']} ({stages})" if stages else "0",
        "Landmarks": str(len(facts["landmarks"])),
        "Labels": f"{facts['labels']} to train on",
        "Model": facts["model"] or "none yet",
        "Drags": "" if drags is None else f"{drags:.1f} an instance, recently",
        "Renamed": some([f"{old} -> {new}" for old, new in facts["renamed"].items()]),
        "Replaced": some(facts["replaced"]),
        "Missing": some(facts["missing"]),
    }
    typer.echo("\n".join(f"{title:<10} {text}" for title, text in lines.items() if text))


def _facts(folder: Path) -> dict[str, Any]:
    from ..images import list_images
    from ..project import Project, Stage, has_project

    facts: dict[str, Any] = {
        "project": None,
        "images": 0,
        "stages": dict.fromkeys(Stage, 0),
        "landmarks": [],
        "labels": 0,
        "model": None,
        "recent_drags": None,
        "renamed": {},
        "replaced": [],
        "missing": [],
    }
    if not has_project(folder):  # and asking must not create one
        facts["images"] = facts["stages"][Stage.EMPTY] = len(list_images(folder))
        return facts
    with Project(folder) as project:
        report, stages = project.survey()
        return (
            facts
            | vars(report)
            | {
                "project": str(project.path),
                "images": stages.total(),
                "stages": {stage: stages[stage] for stage in Stage},
                "landmarks": project.schema.landmarks,
                "labels": project.label_count(),
                "model": str(project.model_path) if project.model_path.exists() else None,
                "recent_drags": project.recent_drags(),
            }
        )
