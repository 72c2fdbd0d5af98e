"""`vrworkbench run`: the application. This process is the station; the simulation gets its own."""

import importlib
import math
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated

import typer

from vrworkbench.cli.output import output
from vrworkbench.errors import LOG, InputError, WorkbenchError, warn

if TYPE_CHECKING:
    from vrworkbench.scene.model import Scene

ENGINE = "engine"


def register(app: typer.Typer) -> None:
    app.command("run")(run)


def run(
    scene: Annotated[str, typer.Argument(metavar="[SCENE]", help="A scene file, or a built-in's name.")] = "",
    site: Annotated[str, typer.Option(metavar="SITE", help="A site file, or a built-in's name.")] = "desktop",
    headless: Annotated[bool, typer.Option("--headless", help="Draw off screen, with no window.")] = False,
    frames: Annotated[int | None, typer.Option(metavar="N", min=1, help="End after N frames.")] = None,
    duration: Annotated[float | None, typer.Option(metavar="S", help="End after S seconds.")] = None,
    hands: Annotated[Path | None, typer.Option(metavar="FILE", help="Play a hands file.")] = None,
    no_mirror: Annotated[bool, typer.Option("--no-mirror", help="Leave out a headset's window.")] = False,
    demo: Annotated[bool, typer.Option("--demo", help="Watch scripted hands assemble the engine.")] = False,
    pictures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write pictures of the demo there, with no window.")
    ] = None,
) -> None:
    """Open a scene, by default the engine, and work on it with spring hands."""
    from vrworkbench.files.folders import data_folder, library_folder
    from vrworkbench.scene.hands import read_hands
    from vrworkbench.scene.reading import read_scene
    from vrworkbench.site.reading import read_site

    if duration is not None and not 0 <= duration < math.inf:
        raise InputError(f"--duration is {duration:g}. Give a number of seconds, from 0.")
    engine = library_folder("scenes") / ENGINE / "scene.toml"
    world, room = read_scene(scene or engine), read_site(site)
    rows = None if hands is None else read_hands(hands, dict.fromkeys(part.name for part in world.parts))
    is_engine = engine.samefile(world.source)
    limited = frames is not None or duration is not None
    if (demo or pictures) and (hands or not is_engine):
        raise InputError("--demo and --pictures play the engine's own hands. Leave out SCENE and --hands.")
    if pictures and limited:
        raise InputError("--pictures plays the whole demo. Leave out --frames and --duration.")
    if not (headless or pictures) and (reason := _why_no_window()):
        if limited or hands:
            warn(f"{reason} Drawing off screen, as with --headless.")
            headless = True
        elif is_engine:
            LOG.info("%s Assembling the engine with scripted hands instead.", reason)
            pictures = data_folder() / "pictures"
        else:
            raise WorkbenchError(f"{reason} Use --headless, or `vrworkbench render` for pictures.")
    if pictures:
        return _write_demo(world, pictures)
    if demo:
        rows = _engine_script().assembly_rows()

    from vrworkbench.server.process import SimulationProcess
    from vrworkbench.station.startup import load_proxies, open_display, open_station
    from vrworkbench.station.station import Limits

    proxies = load_proxies(world)
    limits = Limits(frames, duration, end_of_script=headless and not limited)
    with (
        open_display(world, room, proxies, headless=headless, rows=rows) as display,
        SimulationProcess(world) as simulation,
        open_station(
            world, room, proxies, display, simulation.address, rows=rows, check=simulation.check
        ) as station,
    ):
        interrupted = False
        try:
            station.run(limits)
        except KeyboardInterrupt:
            interrupted = True
    output.result(
        {"frames": station.frames, "longest_frame": station.longest_frame, "parts": proxies.report()},
        f"{station.frames:,} frames; the longest took {1000 * station.longest_frame:.0f} ms.",
    )
    if interrupted:
        raise KeyboardInterrupt
    return None


def _engine_script() -> ModuleType:
    return importlib.import_module(f"vrworkbench.library.scenes.{ENGINE}.assembly")


def _why_no_window() -> str | None:
    from vrworkbench.display.base import NoDisplayError
    from vrworkbench.display.window import start_window_system

    try:
        start_window_system()
    except NoDisplayError as error:
        return str(error)
    return None


def _write_demo(scene: "Scene", folder: Path) -> None:
    from vrworkbench.simulation.simulation import Simulation
    from vrworkbench.station.startup import load_proxies
    from vrworkbench.station.storyboard import draw_stages

    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: this is a file. Give --pictures a folder.")
    proxies, script = load_proxies(scene), _engine_script()
    stages = (("parts", 0.0), *script.STAGES)
    with Simulation(scene) as simulation:
        paths = draw_stages(scene, proxies, simulation, script.assembly_rows(), stages, folder.absolute())
    output.result(
        {"frames": len(paths), "parts": proxies.report(), "pictures": paths},
        "\n".join([f"The pictures are in {folder.absolute()}:", *map(str, paths)]),
    )
