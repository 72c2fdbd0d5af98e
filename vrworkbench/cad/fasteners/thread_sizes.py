"""Standard screw threads, and the holes in which CAD draws them."""

from typing import NamedTuple

_MM, _INCH = 1e-3, 25.4e-3
# A diameter and its pitches, the coarse one first (ISO 261).
_METRIC = {
    1: (0.25,), 1.2: (0.25,), 1.4: (0.3,), 1.6: (0.35,), 1.8: (0.35,), 2: (0.4, 0.25), 2.2: (0.45,),
    2.5: (0.45, 0.35), 3: (0.5, 0.35), 3.5: (0.6, 0.35), 4: (0.7, 0.5), 4.5: (0.75,), 5: (0.8, 0.5),
    6: (1, 0.75), 7: (1, 0.75), 8: (1.25, 1, 0.75), 10: (1.5, 1.25, 1, 0.75), 12: (1.75, 1.5, 1.25, 1),
    14: (2, 1.5, 1.25, 1), 16: (2, 1.5, 1), 18: (2.5, 2, 1.5, 1), 20: (2.5, 2, 1.5, 1), 22: (2.5, 2, 1.5),
    24: (3, 2, 1.5), 27: (3, 2, 1.5), 30: (3.5, 2, 1.5), 33: (3.5, 2), 36: (4, 3, 2), 39: (4, 3),
    42: (4.5, 3, 2), 45: (4.5, 3), 48: (5, 3, 2), 52: (5, 4), 56: (5.5, 4), 60: (5.5, 4), 64: (6, 4),
}  # fmt: skip
# Those with no coarse pitch: of lock nuts for bearings (ISO 2982), of glands (IEC 60423), and PG (DIN 40430).
_FINE = (
    (15, 1), (17, 1), *((size, 1.5) for size in (25, 26, 32, 33, 35, 36, 40, 42, 45, 48, 50, 63, 75)),
    *((size, 2) for size in (55, 60, 65, 70, 75, 80)),
    (12.5, 1.27), (15.2, 1.41), (18.6, 1.41), (20.4, 1.41), (22.5, 1.41), (28.3, 1.59), (37, 1.59),
)  # fmt: skip
# A diameter and its threads an inch: UNC and UNF (ASME B1.1), then the smaller pipe threads (ISO 228).
_UNIFIED = {
    0.06: (80,), 0.073: (64, 72), 0.086: (56, 64), 0.099: (48, 56), 0.112: (40, 48), 0.125: (40, 44),
    0.138: (32, 40), 0.164: (32, 36), 0.19: (24, 32), 0.216: (24, 28), 0.25: (20, 28), 0.3125: (18, 24),
    0.375: (16, 24), 0.4375: (14, 20), 0.5: (13, 20), 0.5625: (12, 18), 0.625: (11, 18), 0.75: (10, 16),
    0.875: (9, 14), 1: (8, 12), 1.125: (7, 12), 1.25: (7, 12), 1.375: (6, 12), 1.5: (6, 12), 1.75: (5,),
    2: (4.5,), 0.383: (28,), 0.518: (19,), 0.656: (19,), 0.825: (14,), 1.041: (14,), 1.309: (11,),
}  # fmt: skip
# A tapping screw's diameter, its pitch and its minor diameter (ISO 1478).
_TAPPING = (
    (2.2, 0.8, 1.63), (2.9, 1.1, 2.18), (3.5, 1.3, 2.64), (4.2, 1.4, 3.1), (4.8, 1.6, 3.58), (5.5, 1.8, 4.17),
    (6.3, 1.8, 4.88),
)  # fmt: skip
# The outside diameter of a pipe and its threads an inch: NPT (ASME B1.20.1), then R (ISO 7).
_TAPERED = {
    0.405: 27, 0.54: 18, 0.675: 18, 0.84: 14, 1.05: 14, 1.315: 11.5, 1.66: 11.5, 1.9: 11.5,
    2.375: 11.5, 0.383: 28, 0.518: 19, 0.656: 19, 0.825: 14, 1.041: 14, 1.309: 11,
}  # fmt: skip
# A diameter and its pitches (ISO 2902), with the 2 mm that printers have on 8.
_TRAPEZOIDAL = {
    8: (1.5, 2), 10: (2, 3), 12: (2, 3), 14: (3, 4), 16: (4,), 18: (4,), 20: (4,), 22: (5,), 24: (5,),
    30: (6,), 36: (6,), 40: (7,),
}  # fmt: skip
_WIDEST_CORE = 0.9  # of the diameter
# Pitches under the diameter: the tap drill, the nut's minor diameter, and the screw's.
_HOLES = (1.0, 1.0825, 1.2269)
_LOOSE_HOLES = (0.72, 1.36)
_DRILL_ROUNDING = 0.045
_CLEARANCES = (4.3, 4.5, 9, 11, 13, 13.5, 15, 15.5, 17, 17.5, 21, 22)  # of ISO 273, in millimetres
_ALSO_TAPPED = (
    2.4,
    3.2,
    3.4,
    5.3,
    6.4,
    6.6,
    7,
    14,
)  # more of those, which are tap holes of the next size too


class Size(NamedTuple):
    diameter: float
    pitch: float
    coarse: bool


_SIZES = [
    *(Size(d * _MM, pitch * _MM, pitch == all_[0]) for d, all_ in _METRIC.items() for pitch in all_),
    *(Size(d * _INCH, _INCH / count, count == all_[0]) for d, all_ in _UNIFIED.items() for count in all_),
    *(Size(d * _MM, pitch * _MM, False) for d, pitch in _FINE),
]


def thread_size(shank: float, hole: float, fastener: bool) -> Size | None:
    """The thread that these diameters stand for.

    Unless one part is known to be a `fastener`, only a coarse thread drawn to its exact sizes counts:
    otherwise most oversize shafts would pass for some fine thread.
    """
    for size in _SIZES:
        under = (size.diameter - hole) / size.pitch
        oversize = shank / size.diameter - 1
        near = -0.025 <= oversize <= 0.006 and _LOOSE_HOLES[0] <= under <= _LOOSE_HOLES[1]
        exact = abs(oversize) <= 0.003 and min(abs(under - each) for each in _HOLES) <= _DRILL_ROUNDING
        if near and (fastener or (size.coarse and exact)):
            return size
    for diameter, pitch, minor in _TAPPING if fastener else ():
        if abs(shank / _MM / diameter - 1) <= 0.006 and minor <= hole / _MM + 0.01 <= _WIDEST_CORE * diameter:
            return Size(diameter * _MM, pitch * _MM, False)
    return None


def is_trapezoidal(shank: float, hole: float) -> bool:
    pitches = _TRAPEZOIDAL.get(round(shank / _MM), ()) if abs(shank / _MM - round(shank / _MM)) < 0.03 else ()
    return any(0.8 < (shank - hole) / _MM / pitch < 1.3 for pitch in pitches)


def taper_size(shank: float) -> Size | None:
    """The pipe thread that is so thick somewhere along it."""
    sizes = (Size(diameter * _INCH, _INCH / count, False) for diameter, count in sorted(_TAPERED.items()))
    return next((size for size in sizes if 0.955 < shank / size.diameter < 1.006), None)


def is_thread_diameter(shank: float) -> bool:
    return any(0.975 < shank / size.diameter < 1.006 for size in _SIZES) or bool(taper_size(shank))


def is_standard(diameter: float, pitch: float) -> bool:
    alike = (size for size in _SIZES if abs(diameter / size.diameter - 1) < 0.04)
    return any(abs(pitch / size.pitch - 1) < 0.1 for size in alike)


def is_clearance(hole: float, *, under_head: bool = False) -> bool:
    return any(abs(hole / _MM - each) < 0.02 for each in _CLEARANCES + _ALSO_TAPPED * under_head)
