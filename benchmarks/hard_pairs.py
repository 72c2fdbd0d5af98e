"""Generated pairs that part only by turning, and twins that never do, as OBJ files through the commands.

Seeds take turns at a scene file 10 m across with both parts free, an imported folder 100 mm across, and a
scene file with one part fixed and a slight overlap. Times are CPU seconds of `plan`, on both its threads.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import numpy as np
from support import hard_pairs as made
from support.assembling import out_and_back
from support.in_process import run_json

from vrworkbench.spatial.pose import Pose

PAIRS = {
    "bolt": lambda: made.bolt_and_nut(facets=(24, 28)),
    "thin nut": made.thin_nut,
    "bulb": made.bulb,
    "wood screw": made.wood_screw,
    "hooked nails": made.hooked_nails,
    "key ring": made.key_ring,
    "flat keys": made.flat_keys,
    "jar": made.jar,
    "bayonet": lambda: made.bayonet(detent=3),
    "alpha": lambda: made.alpha(fineness=3),
    "double alpha": made.double_alpha,
    "claws": made.claws,
    "maze": made.maze,
    "notched rings": made.notched_rings,
    "ball screw": made.ball_screw,
    "corkscrew": made.corkscrew,
    "twisted bar": made.twisted_bar,
    "key": made.key_in_lock,
    "oval lid": made.tilted_plate,
    "bent wire": made.hook,
}
TWINS = {
    "peened bolt": lambda: made.bolt_and_nut(facets=(24, 28), peened=True),
    "closed bayonet": lambda: made.bayonet(way_out=False),
    "tight alpha": lambda: made.alpha(gap=0.2, fineness=2),
    "tight nails": lambda: made.hooked_nails(gap=0.6),
    "tight claws": lambda: made.claws(gap=0.3),
    "tight rings": lambda: made.notched_rings(2.5),
    "linked rings": made.linked_rings,
}


def attempt(pair, seed, folder, given):
    meshes, kind = list(made.as_published(pair, seed, sunk=0.001 * (seed % 3 == 2))), seed % 3
    scene, scale = made.write_pair(folder, meshes, kind == 2, "cm" if kind else "m"), 0.01 if kind else 1.0
    if kind == 1:
        scene.unlink()
        run_json("import", folder, "--unit", "cm", "--up", "z", "-o", scene := folder / "imported")
    started = time.process_time()
    plan = run_json("plan", scene, "--effort", given.effort)
    seconds = time.process_time() - started
    words = f"{sum(len(faces) for _, faces in meshes):7,} triangles, {seconds:4.0f} s: "
    if not plan["order"]:
        return words + ("trapped" if plan["trapped"] else "undecided")
    step = plan["steps"][0]
    path, moving = np.array(step["path"]) / ((scale,) * 3 + (1,) * 4), "ab".index(step["parts"][0])
    # `import` makes like parts share one mesh, so the second has a pose where its file had none.
    poses = [Pose.from_row(each) for each in path]
    path = np.array([(each @ poses[0].inverse()).row() for each in poses]) if kind == 1 else path
    row, start, worst = made.path_faults(meshes[1 - moving], meshes[moving], path, given.poses)
    words += f"freed; rows {row:.2%} apart; overlap {start:.3%} at first, {worst:.3%} at most"
    if given.hands and kind:
        out, back = out_and_back(scene, plan, 0, folder)
        words += f"; hands end {out * 1000:.2f} mm from out, {back * 1000:.2f} mm from home"
    return words


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"by default all of: {', '.join(PAIRS | TWINS)}")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--effort", type=float, default=1.0)
    parser.add_argument("--poses", type=int, default=40, help="of each path, to test by exact booleans")
    parser.add_argument("--hands", action="store_true", help="also let a scripted hand follow each path")
    given = parser.parse_args()
    for name in given.names or PAIRS | TWINS:
        for seed in given.seeds:
            with tempfile.TemporaryDirectory() as folder:
                found = attempt((PAIRS | TWINS)[name](), seed, Path(folder), given)
                print(f"{name:15}{seed:3}{found}", flush=True)


if __name__ == "__main__":
    main()
