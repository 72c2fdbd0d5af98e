"""`vrworkbench render`: stereo pictures of a scene on a site's screens."""

import math
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vrworkbench.cli.output import output
from vrworkbench.errors import InputError, unknown

if TYPE_CHECKING:
    from vrworkbench.site.model import Site
    from vrworkbench.spatial.vectors import Vector


def register(app: typer.Typer) -> None:
    app.command("render")(render)


def render(
    scene: Annotated[str, typer.Argument(metavar="SCENE", help="A scene file, or a built-in's name.")],
    folder: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="Where the pictures go.")],
    site: Annotated[str, typer.Option(metavar="SITE", help="A site file, or a built-in's name.")] = "desktop",
    head: Annotated[
        list[str] | None,
        typer.Option(
            metavar="VIEWER=X,Y,Z",
            help="Where a viewer's head is, in the room. It may repeat. Without it, all are at rest.",
        ),
    ] = None,
    collision_shapes: Annotated[
        bool, typer.Option("--collision-shapes", help="Draw the collision shapes over the meshes.")
    ] = False,
) -> None:
    """Draw each eye's picture of a scene on each screen of a site."""
    from vrworkbench.scene.reading import read_scene
    from vrworkbench.site.reading import read_site

    world, room = read_scene(scene), read_site(site)
    heads = _heads(head or [], room)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: this is a file. Give -o a folder for the pictures.")

    from vrworkbench.cad.meshes import load_meshes
    from vrworkbench.proxies.placement import home_placement
    from vrworkbench.proxies.scenery import Scenery
    from vrworkbench.spatial.pose import Pose
    from vrworkbench.station.stills import draw_stills
    from vrworkbench.tools.orbit import desktop_orbit

    scenery = Scenery(list(world.parts), load_meshes(world.parts, world.source))
    if collision_shapes:
        from vrworkbench.cad.shapes import load_shapes

        scenery.shapes = load_shapes(scenery.parts, scenery.meshes)
    placement = home_placement(room, world.placement)
    if not heads:
        heads = {viewer.name: viewer.position for viewer in room.viewers}
        if orbit := desktop_orbit(room, scenery):
            placement = orbit.placement
    paths = draw_stills(scenery, placement, room, {name: Pose(at) for name, at in heads.items()}, folder)
    output.result({"pictures": paths}, "\n".join(map(str, paths)))


def _heads(given: list[str], site: "Site") -> dict[str, "Vector"]:
    from vrworkbench.site.reading import MAX_DISTANCE

    names = [viewer.name for viewer in site.viewers]
    heads = {}
    for text in given:
        name, _, place = (piece.strip() for piece in text.rpartition("="))
        try:
            x, y, z = map(float, re.sub(r"[][()]", "", place).replace("−", "-").split(","))
        except ValueError:
            x = y = z = math.nan
        if not name or not math.hypot(x, y, z) <= MAX_DISTANCE:
            raise InputError(
                f'--head "{text}": give a viewer\'s name and three numbers in metres, within '
                f"{MAX_DISTANCE:g} m of the origin, such as --head {names[0]}=0,0,1.6"
            )
        if name not in names:
            raise InputError(f'--head "{text}": {site.source}: {unknown("viewer", name, names)}')
        if name in heads:
            raise InputError(f'--head "{text}": viewer "{name}" is given twice. Give each viewer one head.')
        heads[name] = (x, y, z)
    return heads
