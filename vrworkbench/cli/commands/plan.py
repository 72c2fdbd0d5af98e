"""`vrworkbench plan`: an order in which the parts come out, and so one in which they go together."""

from typing import Annotated

import typer

from vrworkbench.cli.output import output
from vrworkbench.errors import warn


def register(app: typer.Typer) -> None:
    app.command()(plan)


def plan(
    scene: Annotated[str, typer.Argument(help="A scene file, a save, or a built-in's name.")],
    tolerance: Annotated[
        float | None,
        typer.Option(help="Metres by which parts may brush past each other. By default 0.00001."),
    ] = None,
    time_limit: Annotated[float, typer.Option(help="Seconds to search for, at most.")] = 120.0,
) -> None:
    """Find an order in which the parts come out, and name those that it could not free."""
    import time

    import msgspec
    from msgspec.structs import replace

    from vrworkbench.cli.hosting import open_scene
    from vrworkbench.review.planning.planner import check_limits, find_plan
    from vrworkbench.review.planning.wording import CAVEAT, blocked_lines, step_lines

    check_limits(tolerance, time_limit)
    opened, started = open_scene(scene), time.monotonic()
    # In a save, a part with no goal of its own belongs where it was left.
    pairs = zip(opened.scene.parts, opened.as_left().parts, strict=True)
    loaded = replace(opened.scene, parts=tuple(replace(left, goal=part.goal) for part, left in pairs))
    found = find_plan(loaded, tolerance=tolerance, time_limit=time_limit)
    seconds = time.monotonic() - started
    if found.timed_out:
        warn(f"{scene}: the search stopped after {time_limit:g} s. Give it longer with --time-limit.")
    lines = [f"{number:3}. {line}" for number, line in enumerate(step_lines(found), 1)]
    lines.append(f"{len(found.order):,} of {len(found.goals):,} parts freed in {seconds:.1f} s.")
    if found.blocked:
        lines += ["Could not free:", *(f"  {line}" for line in blocked_lines(found)), CAVEAT]
    document = {
        "order": found.order,
        "blocked": found.blocked,
        "blocked_by": found.blocked_by,
        "steps": [msgspec.structs.asdict(step) for step in found.steps],
        "timed_out": found.timed_out,
        "seconds": seconds,
    }
    output.result(document, "\n".join(lines))
