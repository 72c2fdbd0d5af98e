"""Each eye's picture of a scene, as it starts, on each screen of a site."""

from collections.abc import Mapping
from contextlib import closing
from itertools import product
from pathlib import Path

from vrworkbench.display.offscreen import Offscreen, write_picture
from vrworkbench.errors import InputError
from vrworkbench.proxies.scenery import Scenery
from vrworkbench.render.frame import Frame, part_rows
from vrworkbench.render.renderer import EXACT
from vrworkbench.scene.model import Placement
from vrworkbench.site.model import STEREO_EYES, Site
from vrworkbench.spatial.pose import Pose
from vrworkbench.station.compose import site_eyes


def draw_stills(
    scenery: Scenery, placement: Placement, site: Site, heads: Mapping[str, Pose], folder: Path
) -> list[Path]:
    """For the viewers in `heads`. Whichever collision shapes the scenery has are drawn over the meshes."""
    pictures = list(product(site.screens, heads, STEREO_EYES))
    paths = [folder / f"{screen.name}-{viewer}-{eye}.png" for screen, viewer, eye in pictures]
    taken: set[str] = set()
    for path in paths:
        if path.name.casefold() in taken:
            raise InputError(
                f"{site.source}: two pictures would be {path.name}. Rename a screen or a viewer."
            )
        taken.add(path.name.casefold())
    rows = part_rows(scenery.first_poses()).tobytes()
    frame = Frame(0.0, site_eyes(site, heads), placement, rows, collision_shapes=bool(scenery.shapes))
    with closing(Offscreen(site, scenery, EXACT)) as display:
        for path, (screen, viewer, eye) in zip(paths, pictures, strict=True):
            write_picture(path, display.picture(frame, screen, frame.eyes[viewer].position(eye)))
    return paths
