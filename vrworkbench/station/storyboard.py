"""Pictures of scripted hands at work, for a machine with no display."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Protocol

import msgspec

from vrworkbench.display.offscreen import Offscreen, write_picture
from vrworkbench.errors import LOG
from vrworkbench.protocol.commands import Command
from vrworkbench.protocol.events import Event
from vrworkbench.protocol.snapshot import STEP_RATE, STEP_SECONDS, Snapshot
from vrworkbench.proxies.proxies import Proxies
from vrworkbench.render.renderer import BEST
from vrworkbench.scene.hands import HandRow
from vrworkbench.scene.model import Scene
from vrworkbench.site.reading import read_site
from vrworkbench.station.compose import compose, site_eyes
from vrworkbench.station.playback import HandTracks
from vrworkbench.tools.orbit import Orbit, work_points
from vrworkbench.tools.scripted import ScriptedHands


class Stepper(Protocol):
    """A simulation in this process, which needs no clock."""

    def step(self, commands: Sequence[Command]) -> Sequence[Event]: ...

    def snapshot(self) -> Snapshot: ...


def draw_stages(
    scene: Scene,
    proxies: Proxies,
    simulation: Stepper,
    rows: Sequence[HandRow],
    stages: Sequence[tuple[str, float]],
    folder: Path,
) -> list[Path]:
    """Play all the rows, and write a picture at each stage's time. The proxies end in the final state."""
    site = read_site("desktop")
    screen, viewer = site.screens[0], site.viewers[0]
    placement = Orbit(screen, viewer.position, work_points(proxies.scenery)).placement
    script, tracks = ScriptedHands(rows), HandTracks(rows)
    names = {round(time * STEP_RATE): name for name, time in stages}
    last = max(round(script.duration * STEP_RATE), *names)
    paths: list[Path] = []
    with closing(Offscreen(site, proxies.scenery, BEST)) as display:
        for step in range(last + 1):
            time = step * STEP_SECONDS
            proxies.apply(simulation.step(script.due(time)))
            if step in names or step == last:
                proxies.receive(simulation.snapshot(), time)
                proxies.catch_up()
            if step in names:
                frame = compose(scene, proxies, placement, time=time, hands=tracks.poses(time))
                frame = msgspec.structs.replace(frame, eyes=site_eyes(site, {}))
                paths.append(folder / f"{len(paths) + 1}-{names[step]}.png")
                write_picture(paths[-1], display.picture(frame, screen, viewer.position))
                LOG.info("%4.1f s: %s", time, paths[-1].name)
    return paths
