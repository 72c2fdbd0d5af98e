"""Time and memory of `import`: real assemblies cold and cached, and generated ones at ten times the size.

Run as: python benchmarks/import_speed.py [FILE [OPTION...]]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.cad_files import block, glb, matrix, rod
from support.pulling import write_rows

ENGINE = Path("/usr/share/assimp/models/glTF2/2CylinderEngine-glTF-Binary/2CylinderEngine.glb")


def measure(folder, *arguments):
    """Wall seconds, CPU seconds with the workers', the largest process's MiB, and the JSON."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "vrworkbench", *map(str, arguments), "--json"],
        env=os.environ | {"VRWORKBENCH_CACHE": str(folder / "cache")},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    result = json.loads(process.stdout.read())
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(result["error"])
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, result


def show(label, wall, cpu, memory, _):
    print(f"{label:44}{wall:7.1f} s{cpu:7.1f} s CPU{memory:7.0f} MiB", flush=True)


def real(source, *options):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for label in ("import, cold", "import, cached"):
            show(
                f"{source.name}: {label}", *measure(folder, "import", source, "-o", folder / "out", *options)
            )
        show(
            f"{source.name}: open, cached", *measure(folder, "simulate", folder / "out", "--duration", 0.001)
        )
        if source == ENGINE:
            four_hands(folder)


def four_hands(folder):
    """Hands on the two-cylinder engine: one turns the crank's gear, and three work lifters out and in."""
    parts = measure(folder, "simulate", folder / "out", "--duration", 0)[-1]["parts"]
    centres = {name: np.mean(part["bounds"], axis=0) for name, part in parts.items()}
    rows = []
    for step in range(61):
        seconds = step / 10
        turn = (0, np.sin(seconds * np.pi / 2), 0, np.cos(seconds * np.pi / 2))
        rows.append((seconds, "gear", centres["body_23"], turn, 1, "body_23"))
        for name in [name for name in parts if name.startswith("Lifter")][:3]:
            out = (np.sign(centres[name][0]) * 0.05 * (1 - np.cos(seconds * np.pi * 2 / 3)), 0, 0)
            rows.append((seconds, name, centres[name] + out, (0, 0, 0, 1), 1, name))
    result = measure(folder, "simulate", folder / "out", "--hands", write_rows(folder, rows))[-1]
    print(f"four hands: {result['steps'] / result['step_seconds']:,.0f} steps a second of CPU time")


def stack(cells):
    """Blocks that stand side by side on a plate, each with a bolt in it."""
    side = int(np.ceil(np.sqrt(cells)))
    meshes = {
        "plate": block((-15, -15, -10), (30 * side, 30 * side, 0)),
        "block": block((-15, -15, 0), (15, 15, 20)) - rod(4, (0, 0, 5), 20),
        "bolt": rod(4, (0, 0, 6), 14) + rod(7, (0, 0, 20), 4),
    }
    places = [matrix((30 * (cell % side), 30 * (cell // side), 0)) for cell in range(cells)]
    return glb(
        meshes,
        [{"mesh": "plate"}, *({"mesh": name, "matrix": at} for at in places for name in ("block", "bolt"))],
    )


def fine(splits):
    """A pin in a bored block, with each triangle's edges divided `splits` times."""
    parts = {
        "block": block((-30, -30, 0), (30, 30, 40)) - rod(10, (0, 0, -1), 50, sides=64),
        "pin": rod(10, (0, 0, 0), 60, sides=64),
    }
    return glb({name: solid.refine(splits) for name, solid in parts.items()})


def scaling(small, large):
    figures = []
    for content in (small, large):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "a.glb").write_bytes(content)
            figures.append(
                measure(folder, "import", folder / "a.glb", "-o", folder / "out", "--unit", "mm", "--up", "z")
            )
        report = figures[-1][-1]
        show(f"{len(report['parts']):,} parts, {report['triangles']:,} triangles", *figures[-1])
    print(f"  ratios: CPU {figures[1][1] / figures[0][1]:.1f}, memory {figures[1][2] / figures[0][2]:.1f}")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        real(Path(sys.argv[1]), *sys.argv[2:])
    else:
        scaling(stack(100), stack(1000))
        scaling(fine(12), fine(38))
        real(ENGINE, "--unit", "mm")
