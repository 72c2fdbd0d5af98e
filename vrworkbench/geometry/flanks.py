"""Whether a gear's flanks are true ones, rather than a sketch of teeth, and their base pitch.

Every normal of an involute flank has the same moment about the axis, and that of a bevel gear's is in
proportion to the distance from its apex. Gears run together only if those moments are as their teeth.
"""

import math

import numpy as np

from vrworkbench.geometry.rows import LEAST_TEETH
from vrworkbench.geometry.surface import crosses, dots
from vrworkbench.geometry.teeth import ToothedRing
from vrworkbench.spatial.pose import Floats

_STEEP = 0.5  # of the usual moment: less is a tip, a root or an end
_WINDOW = (0.25, 0.04)  # in modules, and as a share: a straight flank's moments span 2.2 modules
_TRUE = 0.36  # of the flanks' area, which takes in fillets and what is within the base circle
_LEAST_POINTS = 50


def base_pitch(
    ring: ToothedRing, points: Floats, normals: Floats, module: float, scales: Floats | float = 1.0
) -> float | None:
    """Along the normals, given points that are spread evenly on its teeth. None if they are not true."""
    if ring.teeth < LEAST_TEETH:  # a worm's facets lean too much to give a moment
        moments = np.abs(normals @ ring.axis / ring.twist)
    else:
        moments = np.abs(dots(crosses(ring.axis, points - ring.origin), normals)) * scales
    if len(moments) < _LEAST_POINTS:
        return None
    moments = np.sort(moments[moments > _STEEP * np.quantile(moments, 0.8)])
    width = 2 * min(_WINDOW[0] * module, _WINDOW[1] * float(np.median(moments)))
    ends = np.searchsorted(moments, moments + width)
    start = int((ends - np.arange(len(ends))).argmax())
    alike = moments[start : ends[start]]
    return math.tau * float(np.median(alike)) / ring.teeth if len(alike) > _TRUE * len(moments) else None
