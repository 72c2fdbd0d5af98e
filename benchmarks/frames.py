"""The station's processor time for a frame.

python benchmarks/frames.py          1,000 moving parts in 8 views, with a driver that does nothing
python benchmarks/frames.py engine   the engine in a desktop's picture, with the real driver
"""

import gc
import os
import sys
import time
from contextlib import closing

if sys.argv[1:] != ["engine"]:
    os.environ["GALLIUM_NOOP"] = "1"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from msgspec.structs import replace

from vrworkbench.cad.meshes import load_meshes
from vrworkbench.display.offscreen import Offscreen
from vrworkbench.protocol.snapshot import Snapshot
from vrworkbench.proxies.proxies import Proxies
from vrworkbench.proxies.scenery import Scenery
from vrworkbench.render.gl import renderer_name
from vrworkbench.scene.model import Part, Scene
from vrworkbench.scene.reading import read_scene
from vrworkbench.site.model import Screen, Site, Viewer
from vrworkbench.site.reading import read_site
from vrworkbench.spatial.pose import Pose
from vrworkbench.station.compose import compose, site_eyes
from vrworkbench.tools.orbit import desktop_orbit


def frame_times(scene, site, count):
    """From a snapshot to a finished picture, with every loose part moving."""
    proxies = Proxies(Scenery(list(scene.parts), load_meshes(scene.parts, scene.source)))
    orbit = desktop_orbit(site, proxies.scenery)
    placement = orbit.placement if orbit else scene.placement
    ids = np.flatnonzero(proxies.movable).astype("<i4")
    poses, times = proxies.poses[ids], []
    with closing(Offscreen(site, proxies.scenery)) as display:
        print(renderer_name())
        gc.collect()
        gc.freeze()
        for number in range(count + 3):
            poses[:, 2] += 1e-5
            snapshot, now = Snapshot(number * 11, ids.tobytes(), poses.tobytes()), number * 0.011
            began = time.process_time()
            proxies.receive(snapshot, now)
            proxies.advance(now)
            display.show(replace(compose(scene, proxies, placement, time=now), eyes=site_eyes(site, {})))
            times.append(time.process_time() - began)
    median, slow = 1000 * np.percentile(times[3:], (50, 99))
    return f"{median:.2f} ms of processor time a frame (median), {slow:.2f} ms (99th percentile)"


def main():
    if sys.argv[1:] == ["engine"]:
        print("The engine at 1280 × 800:", frame_times(read_scene("engine"), read_site("desktop"), 60))
        return
    places = np.random.default_rng(0).uniform(-1, 1, (1000, 3)).tolist()
    wall = Screen("wall", (-1, 1.5, 0), (1, 1.5, 0), (-1, 1.5, 1.5), (640, 480))
    for shapes in (1, 1000):
        sizes = [(0.02, 0.02, 0.02 + number % shapes * 1e-5) for number in range(1000)]
        parts = tuple(Part(str(n), box=sizes[n], pose=Pose(tuple(at))) for n, at in enumerate(places))
        times = frame_times(Scene(parts), Site((wall,) * 4, (Viewer("a"),)), 2000)
        print(f"1,000 moving parts of {shapes:,} shapes in 8 views: {times}")


if __name__ == "__main__":
    main()
