"""For each sample its verdict, and how hands put it together.

The samples need VRWORKBENCH_SAMPLES. Times are CPU seconds, with the meshes read already.
"""

import argparse
import os
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.assembling import import_arguments, misplacements, out_and_back
from support.command import run_json

from vrworkbench.cad.meshes import load_meshes
from vrworkbench.review.checking.check import check_scene
from vrworkbench.review.planning.plan_export import HANDS_FILE, write_folder
from vrworkbench.review.planning.planner import MAX_TIME_LIMIT, find_plan
from vrworkbench.scene.hands import read_hands
from vrworkbench.scene.reading import read_scene

ENGINE = Path("/usr/share/assimp/models/glTF2/2CylinderEngine-glTF-Binary/2CylinderEngine.glb")
IN_PLACE = 1e-4


def timed(work, *arguments, **options):
    started = time.process_time()
    return work(*arguments, **options), time.process_time() - started


def judge(name, arguments, folder):
    run_json("import", *arguments, "-o", folder / "imported", timeout=3600)
    scene = read_scene(folder / "imported")
    meshes = load_meshes(scene.parts, scene.source)
    found, seconds = timed(check_scene, scene, meshes, time_limit=MAX_TIME_LIMIT)
    kinds = dict(Counter(fault.kind for fault in found.faults))
    print(
        f"{name:16}{found.verdict} in {seconds:.0f} s: {kinds}; "
        f"{len(found.plan.order)} of {len(found.plan.goals)} freed, {len(found.undecided)} undecided",
        flush=True,
    )


def assemble(arguments, folder):
    run_json("import", *arguments, "--accept-clashes", "-o", folder / "imported", timeout=3600)
    scene = read_scene(folder / "imported")
    meshes = load_meshes(scene.parts, scene.source)
    plan = find_plan(scene, meshes, time_limit=MAX_TIME_LIMIT)
    out = folder / "out"
    duration = write_folder(out, scene, meshes, plan)
    played = run_json("simulate", out, "--hands", out / HANDS_FILE, timeout=3600)
    errors = misplacements(out, played["parts"]).values()
    clamped = {row.part for row in read_hands(out / HANDS_FILE) if row.action}
    print(
        f"{'':16}hands, in {duration:.0f} s: {sum(error < IN_PLACE for error in errors)} of {len(errors)} "
        f"within {IN_PLACE * 1000} mm, the worst {max(errors) * 1000:.3f} mm; "
        f"{sum(mate['state'] == 'seated' for mate in played['mates'])} of {len(scene.mates)} mates seated; "
        f"{len(clamped)} clamped on the way",
        flush=True,
    )


def each_step(folder):
    scene = folder / "imported" / "scene.toml"
    plan = run_json("plan", scene, timeout=3600)
    steps = {index: step["parts"][0] for index, step in enumerate(plan["steps"]) if step["moves"]}
    errors = {name: out_and_back(scene, plan, index, folder) for index, name in steps.items()}
    stopped = [name for name, (out, home) in errors.items() if out > 10 * IN_PLACE or home > IN_PLACE]
    print(f"{'':16}{len(steps) - len(stopped)} of {len(steps)} steps go out and back", *stopped, sep="; ")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run only the samples with this in their name")
    parser.add_argument("--hands", action="store_true", help="also let scripted hands follow each plan")
    given = parser.parse_args()
    if not os.environ.get("VRWORKBENCH_SAMPLES"):
        sys.exit("Set VRWORKBENCH_SAMPLES to the folder of sample files.")
    samples = import_arguments(Path(os.environ["VRWORKBENCH_SAMPLES"]))
    mechanisms = Path(os.environ["VRWORKBENCH_SAMPLES"]) / "data" / "mechanisms"
    samples |= {
        path.parent.name: [path] for kind in ("step", "zip") for path in mechanisms.glob(f"*/*.{kind}")
    }
    samples["shredder"] += ["--up", "y"]
    samples["planetary"] = [mechanisms / "planetary", "--unit", "mm"]
    if ENGINE.is_file():
        samples["2CylinderEngine"] = [ENGINE, "--unit", "mm"]
    for name, arguments in samples.items():
        if given.only in name:
            with tempfile.TemporaryDirectory() as folder:
                judge(name, arguments, Path(folder))
                if given.hands:
                    assemble(arguments, Path(folder))
                    each_step(Path(folder))


if __name__ == "__main__":
    main()
