"""The script that `native` runs: JOB INPUT OUTPUT [TOLERANCE]. It needs nothing else from the package."""

import ctypes
import signal
import sys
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


def _tessellate(job: str, source: str, target: str, tolerance: str) -> None:
    sys.modules["trimesh"] = None  # type: ignore[assignment]  # cascadio would spend a second importing it
    import cascadio

    if job == "iges":
        data = cascadio.load(Path(source).read_bytes(), "iges", float(tolerance), _ANGLE_TOLERANCE)
        Path(target).write_bytes(data)
    else:
        # Only when given a path does it follow references to other files.
        cascadio.step_to_glb(str(Path(source).absolute()), target, float(tolerance), _ANGLE_TOLERANCE)
    if not Path(target).is_file() or not Path(target).stat().st_size:
        sys.exit("it found no solids or surfaces")


if __name__ == "__main__":
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    if sys.argv[1] == "draco":
        _draco(*sys.argv[2:])
    else:
        _tessellate(*sys.argv[1:])
