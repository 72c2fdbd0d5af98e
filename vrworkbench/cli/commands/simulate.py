"""`vrworkbench simulate`: the simulation alone, as fast as it can go."""

import math
import time
from pathlib import Path
from typing import Annotated, Any

import typer

from vrworkbench.cli.aid_option import Aid, with_aid
from vrworkbench.cli.output import output
from vrworkbench.errors import InputError, unknown, warn

_IDLE_DURATION = 1.0


def register(app: typer.Typer) -> None:
    app.command()(simulate)


def simulate(
    scene: Annotated[str, typer.Argument(help="A scene file, or a built-in's name.")],
    hands: Annotated[Path | None, typer.Option(help="A hands file to play.")] = None,
    duration: Annotated[
        float | None, typer.Option(help="Seconds to simulate. By default, until the last row, or 1.")
    ] = None,
    only: Annotated[str | None, typer.Option(help="Hold every part but this one fixed.")] = None,
    aid: Aid = None,
) -> None:
    """Run a scene with scripted hands, with no display, as fast as possible."""
    from msgspec.structs import replace

    from vrworkbench.cad.meshes import load_meshes
    from vrworkbench.protocol.events import MateChanged, Notice
    from vrworkbench.protocol.snapshot import STEP_RATE
    from vrworkbench.scene.hands import MAX_TIME, read_hands
    from vrworkbench.scene.reading import read_scene
    from vrworkbench.simulation.simulation import Simulation
    from vrworkbench.tools.scripted import ScriptedHands

    if duration is not None and not 0 <= duration <= MAX_TIME:
        raise InputError(f"--duration is {duration}. Use 0 to {MAX_TIME:g} seconds.")
    loaded = with_aid(read_scene(scene), aid)
    names = dict.fromkeys(part.name for part in loaded.parts)
    if only is not None:
        if only not in names:
            raise InputError(f"--only: {unknown('part', only, names)}")
        parts = tuple(replace(part, fixed=part.fixed or part.name != only) for part in loaded.parts)
        loaded = replace(loaded, parts=parts)
    script = ScriptedHands(read_hands(hands, names) if hands else [])
    if duration is None:
        duration = script.duration if hands else _IDLE_DURATION

    steps = math.ceil(duration * STEP_RATE - 1e-6)
    meshes = load_meshes(loaded.parts, loaded.source)
    with Simulation(loaded) as simulation:
        started = time.process_time()
        for step in range(steps):
            for event in simulation.step(script.due(step / STEP_RATE)):
                if isinstance(event, Notice):
                    warn(f"{hands or loaded.source}: at {step / STEP_RATE:g} s: {event.text}")
        step_seconds = time.process_time() - started
        poses = {name: simulation.pose(name) for name in names}
        state_hash = simulation.state_hash()
        fits = [event for event in simulation.catch_up() if isinstance(event, MateChanged)]

    found: dict[str, Any] = {
        name: {"position": pose.position, "rotation": pose.rotation, "bounds": mesh.bounds(pose)}
        for (name, pose), mesh in zip(poses.items(), meshes, strict=True)
    }
    for part in loaded.parts:
        if part.sphere:  # its mesh is a polyhedron
            centre = poses[part.name].position
            found[part.name]["bounds"] = [[x + side for x in centre] for side in (-part.sphere, part.sphere)]
    mates = [
        {"name": fit.mate, "parts": [loaded.parts[number].name for number in fit.ids], "state": fit.state}
        for fit in fits
    ]
    width = max(map(len, names))
    lines = [
        f"{name:{width}}  at " + " ".join(f"{x:10.5f}" for x in pose.position) for name, pose in poses.items()
    ]
    seated = sum(fit.state == "seated" for fit in fits)
    lines.append(
        f"{steps:,} steps in {step_seconds:.2f} s; {seated} of {len(loaded.mates)} mates are seated."
    )
    document = {"parts": found, "steps": steps, "step_seconds": step_seconds, "log": []}
    output.result(document | {"mates": mates, "state_hash": state_hash}, "\n".join(lines))
