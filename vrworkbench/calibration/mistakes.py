"""Name the usual slips behind data that will not fit."""

import itertools
import math

import numpy as np

from vrworkbench.calibration.outcome import UndeterminedError, degrees
from vrworkbench.calibration.poses import swings
from vrworkbench.spatial.pose import Floats
from vrworkbench.spatial.units import METRES_PER_UNIT

LEAST_SWING = math.radians(4)
GOOD_SWING = math.radians(10)

MIRRORED = (
    "one frame is mirrored (left-handed): a reflection fits, and no rotation does. Two axes were swapped "
    "or one was negated. Turn y-up data by (x, y, z) → (x, −z, y)."
)
_UNIT_NAMES = {"mm": "millimetres", "in": "inches", "m": "metres", "cm": "centimetres", "ft": "feet"}


def wrong_scale(scale: float, first: str, second: str) -> UndeterminedError:
    """For lengths in `second` that are `scale` times those in `first`."""
    ratio = f"the {second} are {scale:.4g} times the scale of the {first}"
    for one, other in itertools.permutations(_UNIT_NAMES, 2):
        if abs(scale * METRES_PER_UNIT[other] / METRES_PER_UNIT[one] - 1) < 0.06:
            return UndeterminedError(
                f"{ratio}, so their units differ: {_UNIT_NAMES[one]} taken for {_UNIT_NAMES[other]}, or the "
                f"reverse. If so, give --unit {one} --second-unit {other}."
            )
    return UndeterminedError(f"{ratio}. Check the unit of each, and give --unit and --second-unit.")


def require_turns(poses: Floats, what: str, cure: str) -> float:
    """The swing of the least moved direction, which limits how well an offset can be found."""
    most, _, least = swings(poses)
    if least >= LEAST_SWING:
        return float(least)
    if most > 2.5 * least and most > LEAST_SWING:
        raise UndeterminedError(
            f"{what} turns about one axis only ({degrees(least)} of swing across it), so the offset along "
            f"that axis cannot be determined. {cure}"
        )
    raise UndeterminedError(
        f"{what} was barely swung ({degrees(least)} RMS, where {np.degrees(LEAST_SWING):g}° "
        f"is the least), so the offset cannot be determined. {cure}"
    )


def size_warnings(size: float, most: float, what: str) -> list[str]:
    """A length past `most` metres suggests that a file's unit was left out."""
    if size <= most:
        return []
    return [f"{what} {size:.4g} m. If the file is in millimetres or inches, give --unit mm or --unit in."]
