"""The script that `native` runs, given a job's name and its arguments."""

import ctypes
import json
import signal
import sys
from collections.abc import Callable
from pathlib import Path

_PARENT_DEATH_SIGNAL = 1  # Linux's PR_SET_PDEATHSIG
_ANGLE_TOLERANCE = 0.4  # radians; Open CASCADE halves it, which gives 32 sides to a small circle


def _draco(source: str, target: str) -> None:
    import DracoPy
    import numpy as np

    arrays = []
    with np.load(source) as blocks:
        for index in range(len(blocks)):
            mesh = DracoPy.decode(blocks[f"arr_{index}"].tobytes())
            arrays += [np.asarray(mesh.points), np.asarray(getattr(mesh, "faces", ()))]
    np.savez(target, *arrays)


def _iges(source: str, target: str, tolerance: str) -> None:
    import cascadio

    pieces = json.loads(Path(source).read_text())
    for number, (directory, parameters) in enumerate(pieces["tails"]):
        text = "\n".join([*pieces["head"], *directory, *pieces["middle"], *parameters, ""])
        result = cascadio.load(text.encode("cp1252", "replace"), "iges", float(tolerance), _ANGLE_TOLERANCE)
        Path(f"{target}{number}").write_bytes(result)


def _step(count: str, tolerance: str) -> None:
    import cascadio

    for number in range(int(count)):
        data = Path(f"{number}.staged").read_bytes()
        if result := cascadio.load(data, "step", float(tolerance), _ANGLE_TOLERANCE):
            Path(f"{number}.glb").write_bytes(result)


if __name__ == "__main__":
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    sys.modules["trimesh"] = None  # type: ignore[assignment]  # cascadio would spend a second importing it
    jobs: dict[str, Callable[..., None]] = {"draco": _draco, "iges": _iges, "step": _step}
    jobs[sys.argv[1]](*sys.argv[2:])
