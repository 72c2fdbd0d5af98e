"""Put a station together, run it, and take it down again however it ends."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from vrworkbench.cad.meshes import load_meshes
from vrworkbench.cad.shapes import load_shapes
from vrworkbench.display.base import Display
from vrworkbench.geometry.mesh import Mesh, Shape
from vrworkbench.proxies.proxies import Proxies
from vrworkbench.proxies.scenery import Scenery
from vrworkbench.scene.hands import HandRow
from vrworkbench.scene.model import Part, Scene
from vrworkbench.site.model import Site
from vrworkbench.station.connection import Connection
from vrworkbench.station.playback import Playback
from vrworkbench.station.station import Station
from vrworkbench.station.tracked import TrackedInputs
from vrworkbench.transport.link import Address, StationLink


def load_proxies(scene: Scene) -> Proxies:
    """Read every mesh and build every collision shape, which reports bad input and warms the cache."""

    def load_added(part: Part) -> tuple[Mesh, Shape]:
        meshes = load_meshes([part], scene.source)
        return meshes[0], load_shapes([part], meshes)[0]

    meshes = load_meshes(scene.parts, scene.source)
    return Proxies(Scenery(list(scene.parts), meshes, load_shapes(scene.parts, meshes)), load_added)


def open_display(site: Site, scenery: Scenery, title: str, *, headless: bool) -> Display:
    # Each is imported only when wanted: a server may have no window system's libraries.
    if headless:
        from vrworkbench.display.offscreen import Offscreen

        return Offscreen(site, scenery)
    from vrworkbench.display.window import Window

    return Window(site, scenery, title)


@contextmanager
def open_station(
    scene: Scene,
    site: Site,
    proxies: Proxies,
    address: Address,
    *,
    headless: bool,
    rows: Sequence[HandRow] | None = None,
    check: Callable[[], None] = lambda: None,
) -> Iterator[Station]:
    """A station of the simulation at `address`, which plays `rows` once that is stepping."""
    source = Path(scene.source).absolute()
    title = f"{source.parent.name if source.stem == 'scene' else source.stem} - vrworkbench"
    with ExitStack() as stack:
        tracked = stack.enter_context(closing(TrackedInputs(site.devices)))
        display = stack.enter_context(closing(open_display(site, proxies.scenery, title, headless=headless)))
        connection = stack.enter_context(closing(Connection(StationLink(address))))
        playback = None if rows is None else stack.enter_context(closing(Playback(rows, connection)))
        yield Station(scene, site, proxies, display, connection, tracked, playback, check)
