"""`vrworkbench plan`: an order in which the parts come out, and so one in which they go together."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from vrworkbench.cli.output import output
from vrworkbench.errors import warn


def register(app: typer.Typer) -> None:
    app.command()(plan)


def plan(
    scene: Annotated[str, typer.Argument(help="A scene file, a save, or a built-in's name.")],
    folder: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="A folder for the parts laid out, the plan, and hands that follow it."
        ),
    ] = None,
    tolerance: Annotated[
        float | None,
        typer.Option(help="Metres by which parts may brush past each other. By default 0.00001."),
    ] = None,
    time_limit: Annotated[float, typer.Option(help="Seconds to search for, at most.")] = 600.0,
    effort: Annotated[float, typer.Option(metavar="N", help="Search N times as long for hard parts.")] = 1.0,
) -> None:
    """Find an order in which the parts come out, and name those that it could not free."""
    import time

    from vrworkbench.cad.meshes import load_meshes
    from vrworkbench.cli.review_input import open_assembled
    from vrworkbench.review.planning.paths import step_document
    from vrworkbench.review.planning.plan_export import HANDS_FILE, check_folder, write_folder
    from vrworkbench.review.planning.planner import check_limits, search_plan
    from vrworkbench.review.planning.wording import blocked_lines, step_lines

    check_limits(tolerance, time_limit, effort)
    loaded, started = open_assembled(scene, as_left=True), time.monotonic()
    if folder:
        check_folder(folder)
    meshes = load_meshes(loaded.parts, loaded.source)
    found, faults, assumptions = search_plan(
        loaded, meshes, tolerance=tolerance, time_limit=time_limit, effort=effort
    )
    seconds = time.monotonic() - started
    if found.timed_out:
        warn(f"{scene}: the search stopped after {time_limit:g} s. Give it longer with --time-limit.")
    for fault in (fault for fault in faults if fault.kind == "tool"):
        warn(f"{scene}: {fault.text}")
    lines = [f"{number:3}. {line}" for number, line in enumerate(step_lines(found), 1)]
    lines.append(f"{len(found.order):,} of {len(found.goals):,} parts freed in {seconds:.1f} s.")
    if found.blocked:
        lines += ["Could not free:", *(f"  {line}" for line in blocked_lines(found))]
    for title, listing in (("Faults:", [fault.text for fault in faults]), ("Assumed:", assumptions)):
        lines += [title, *(f"  {line}" for line in listing)] if listing else []
    mesh_of = {part.name: mesh for part, mesh in zip(loaded.parts, meshes, strict=True)}
    document: dict[str, Any] = {
        "order": found.order,
        "blocked": found.blocked,
        "blocked_by": found.blocked_by,
        "trapped": found.trapped,
        "undecided": found.undecided,
        "steps": [
            step_document(step, mesh_of[step.parts[0]].vertices, found.goals[step.parts[0]])
            for step in (found.steps if output.as_json else ())
        ],
        "assumptions": assumptions,
        "timed_out": found.timed_out,
        "seconds": seconds,
    }
    if folder and found.steps:
        duration = write_folder(folder, loaded, meshes, found)
        document |= {"folder": folder, "hands_seconds": duration}
        there, hands = shlex.quote(str(folder)), shlex.quote(str(folder / HANDS_FILE))
        lines.append(f"To be guided through it: vrworkbench run {there}")
        lines.append(
            f"To watch scripted hands do it, in {duration:.0f} s: vrworkbench run {there} --hands {hands}"
        )
    elif folder:
        warn(f"{folder}: no part came out, so there is nothing to put together and nothing was written.")
    output.result(document, "\n".join(lines))
