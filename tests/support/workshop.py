"""Machines as a hobbyist draws them: loose, out of phase, with bought parts simplified. In millimetres.

Those that take `fault` then have one thing in the way of their motion.
"""

from typing import NamedTuple

import numpy as np
from manifold3d import CrossSection, Manifold

from support import mechanisms as drawn

X, Y, Z = np.eye(3)
SIDES = 24


class Machine(NamedTuple):
    """`drive` is a part, a point, an axis and its turns. An output is an axis and its turns for one of those.

    An axis of None means no turn at all. `slides` are in millimetres for a turn.
    """

    parts: dict
    drive: tuple
    outputs: dict
    slides: dict = {}  # noqa: RUF012


def cyl(radius, low, high, x=0.0, y=0.0):
    return Manifold.cylinder(high - low, radius, radius, SIDES).translate((x, y, low))


def box(x, y, z):
    return Manifold.cube([each[1] - each[0] for each in (x, y, z)]).translate((x[0], y[0], z[0]))


def prism(points, low, high, twist=0.0):
    outline = CrossSection([np.asarray(points, float)])
    return outline.extrude(high - low, 4 if twist else 0, twist).translate((0, 0, low))


def lathe(points):
    return CrossSection([np.asarray(points, float)]).revolve(2 * SIDES)


def ball(radius):
    return Manifold.sphere(radius, SIDES // 2)


def torus(radius, wire):
    return CrossSection.circle(wire, SIDES).translate((radius, 0)).revolve(2 * SIDES)


def at(solid, x=0.0, y=0.0, z=0.0, turn=0.0):
    return solid.rotate((0, 0, turn)).translate((x, y, z))


def along_x(solid, y=0.0, z=0.0):
    return solid.rotate((0, 90, 0)).translate((0, y, z))


def along_y(solid, x=0.0, z=0.0):
    return solid.rotate((-90, 0, 0)).translate((x, 0, z))


def cut(solid, *tools):
    for tool in tools:
        solid -= tool
    return solid


def join(solid, *others):
    for other in others:
        solid += other
    return solid


def circle(radius, count, start=0.0):
    turns = np.radians(start) + np.arange(count) * 2 * np.pi / count
    return list(zip(radius * np.cos(turns), radius * np.sin(turns), strict=True))


def tube(inner, outer, low, high, x=0.0, y=0.0):
    return cyl(outer, low, high, x, y) - cyl(inner, low - 1, high + 1, x, y)


def d_shaft(radius, low, high, x=0.0, y=0.0, start=None):
    flat = box((x + 0.8 * radius, x + 9), (y - 9, y + 9), (low - 1 if start is None else start, high + 1))
    return cyl(radius, low, high, x, y) - flat


def teeth(count, module, low, high, helix=0.0, **shape):
    twist = np.degrees((high - low) * np.tan(np.radians(helix)) / (module * count / 2))
    return prism(drawn.involute(count, module, **shape).to_polygons()[0], low, high, twist)


def ring_gap(count, module, low, high, helix=0.0):
    return teeth(count, module, low, high, helix, backlash=-0.1, addendum=1.25, dedendum=0.85)


def chevron(draw, count, module, low, high, helix):
    middle = (low + high) / 2
    twist = np.degrees((middle - low) * np.tan(np.radians(helix)) / (module * count / 2))
    upper = at(draw(count, module, middle, high, -helix), turn=twist)
    return draw(count, module, low, middle, helix) + upper


def screw(radius, low, high, x=0.0, y=0.0):
    """With its head on `high`."""
    socket = at(prism(circle(0.95 * radius, 6), high + radius, high + 3 * radius), x, y)
    return cyl(radius, low, high, x, y) + cyl(1.8 * radius, high, high + 2 * radius, x, y) - socket


def nut(radius, low, x=0.0, y=0.0):
    return at(prism(circle(2.1 * radius, 6), low, low + 1.6 * radius) - cyl(radius, low - 1, low + 9), x, y)


def bar(start, end, low, high, width=5.0, holes=(2.15, 2.15)):
    way = np.subtract(end, start)
    shank = at(
        box((0, np.hypot(*way)), (-width, width), (low, high)),
        *start,
        turn=np.degrees(np.arctan2(*way[::-1])),
    )
    solid = join(shank, cyl(width, low, high, *start), cyl(width, low, high, *end))
    return cut(solid, *(cyl(r, low - 1, high + 1, *p) for r, p in zip(holes, (start, end), strict=True) if r))


def stepper():
    """One solid, with its face on z = 0."""
    holes = [cyl(1.25, -4.5, 1, *p) for p in circle(21.92, 4, 45)]
    return join(cut(box((-21, 21), (-21, 21), (-34, 0)), *holes), cyl(11, 0, 2), d_shaft(2.5, 2, 22, start=5))


def motor_mount(thickness):
    holes = [cyl(1.7, -1, thickness + 1, *p) for p in circle(21.92, 4, 45)]
    screws = {f"mount {n}": screw(1.5, -4, thickness, *p) for n, p in enumerate(circle(21.92, 4, 45))}
    return join(cyl(11.3, -1, thickness + 1), *holes), screws


def reducer(fault=False):
    """A stepper, a double gear that idles on a bolt, and an output on a D-shaft in two solid bearings."""
    holes, screws = motor_mount(4)
    plate = box((-28, 105), (-35, 35), (0, 4)) + cyl(15, -14, 0, 68, 0) + cyl(5, 4, 9, 33, 0)
    plate = cut(
        plate, holes, cyl(2.6, -1, 10, 33), cyl(11.1, -15, 5, 68) - cyl(12, -7, -3, 68), cyl(8, -8, 0, 68)
    )
    idler = at(teeth(52, 1, 10, 16) + teeth(15, 1, 16, 25), 33, turn=1) - cyl(2.75, 0, 30, 33)
    parts = {
        "plate": plate,
        "motor": stepper(),
        "pinion": teeth(14, 1, 9, 17) - d_shaft(2.6, 0, 30),
        "idler": idler,
        "axle": screw(2.5, -6, 25.4, 33),
        "axle nut": nut(2.5, -4, 33),
        "wheel": at(teeth(55, 1, 18, 24) + cyl(8, 4.5, 18), 68) - d_shaft(4.1, 0, 30, 68),
        "shaft": d_shaft(4, -30, 26, 68, start=4.2),
        "upper": tube(4, 11, -3, 4, 68),
        "lower": tube(4, 11, -14, -7, 68),
    }
    if fault:
        parts["wheel"] += box((68 + 7, 68 + 25), (-2, 2), (17, 18.5))
        parts["plate"] = plate + box((66, 70), (21, 25), (3, 17.6))
    outputs = {"idler": (Z, -14 / 52), "shaft": (Z, 14 / 52 * 15 / 55)}
    return Machine(parts | screws, ("pinion", (0, 0, 13), Z, None), outputs)


def loose_train(fault=False):
    """Printed gears, 0.3 loose on printed pegs. The teeth overlap."""
    places = ((0, 0), (29.6, 0), (29.6, 37.3))
    base = join(box((-20, 65), (-28, 70), (-4, 0)), *(cyl(2.5, -1, 16, *p) for p in places))
    parts = {
        "base": base + box((27, 32), (-15, -11), (-1, 3)) if fault else base,
        "a": teeth(10, 1.5, 0, 6) + cyl(5, 6, 15) - cyl(2.8, -1, 20),
        "b": at(teeth(30, 1.5, 0, 5) + teeth(12, 1.5, 5, 12) - cyl(2.8, -1, 20), *places[1]),
        "c": at(teeth(38, 1.5, 6.5, 12) + cyl(4.5, 0, 7) - cyl(2.8, -1, 20), *places[2]),
    }
    if fault:
        parts["b"] -= box((25, 34), (-17, -9), (-1, 4))
    return Machine(parts, ("a", (0, 0, 8), Z, None), {"b": (Z, -1 / 3), "c": (Z, 12 / 38 / 3)})


def set_screw_train(fault=False):
    """Helical gears with set screws, on rods in flanged bushes between two plates on spacers."""
    shafts, posts = ((0, 0), (36, 0), (36, 39)), ((-22, -30), (72, -30), (72, 72), (-22, 72))
    holes = [cyl(5, -9, 60, *p) for p in shafts] + [cyl(2.2, -9, 60, *p) for p in posts]
    parts = {f"plate {z}": cut(box((-30, 80), (-38, 80), (z, z + 4)), *holes) for z in (-4, 44)}
    for n, p in enumerate(posts):
        parts[f"post {n}"], parts[f"bolt {n}"] = tube(2.1, 4, 0, 44, *p), screw(2, -9, 48, *p)
        parts[f"nut {n}"] = nut(2, -7.2, *p)
    for n, p in enumerate(shafts):
        parts[f"rod {n}"] = cyl(2.98, -6, 62 if n != 1 else 50, *p)
        parts[f"bush {n}"] = tube(3, 5, -4, 0, *p) + tube(3, 6.5, 0, 1, *p)
        parts[f"top bush {n}"] = tube(3, 5, 44, 48, *p) + tube(3, 6.5, 43, 44, *p)
    for name, n, count, z, helix in (
        ("a", 0, 16, 2, 20),
        ("b", 1, 32, 2, -20),
        ("c", 1, 17, 22, 20),
        ("d", 2, 35, 22, -20),
    ):
        long = 14 if fault and name == "a" else 0
        hub = teeth(count, 1.5, z, z + 8, helix) + cyl(7, z + 8, z + 16)
        parts[name] = at(cut(hub, cyl(3.05, 0, 60), along_y(cyl(1.25, -9, 0), 0, z + 12)), *shafts[n])
        parts[f"grub {name}"] = at(along_y(cyl(1.5, -7.5 - long * 1.7, -2.98), 0, z + 12), *shafts[n])
    return Machine(parts, ("rod 0", (0, 0, 56), Z, None), {"rod 1": (Z, -0.5), "rod 2": (Z, 17 / 70)})


def printed_planetary(fault=False):
    """Herringbone, on a stepper. The planets run on solid bearings, bolted between two carrier plates."""
    holes, screws = motor_mount(3)
    corners, planets = circle(36, 4), circle(15, 3, 10)
    foot = cut(cyl(41, 0, 3) + tube(31, 41, 3, 11), holes, *(cyl(1.25, 1, 12, *p) for p in corners))
    ring = cut(
        cyl(41, 11, 21), chevron(ring_gap, 48, 1, 10.9, 21.1, -25), *(cyl(1.7, 0, 30, *p) for p in corners)
    )
    parts = {"motor": stepper(), "foot": foot, "ring": ring, **screws}
    parts["sun"] = chevron(teeth, 12, 1, 11, 21, 25) - d_shaft(2.6, 0, 30)
    upper, lower = cyl(20, 23, 27) + cyl(4, 27, 42), tube(7, 18.5, 7, 10)
    for n, p in enumerate(planets):
        parts[f"planet {n}"] = at(chevron(teeth, 18, 1, 11, 21, -25) - cyl(5.05, 0, 30), *p, turn=7 * n)
        parts[f"bearing {n}"], parts[f"pin {n}"] = tube(1.5, 5, 14, 18, *p), screw(1.5, 7, 27, *p)
        upper = upper + cyl(2.4, 18, 23, *p) - cyl(1.6, 0, 30, *p)
        lower = lower + cyl(2.4, 10, 14, *p) - cyl(1.3, 0, 30, *p)
    if fault:
        lower += box((-23, -15), (-2, 2), (5, 8))
    parts |= {f"screw {n}": screw(1.5, 3, 21, *p) for n, p in enumerate(corners)}
    return Machine(
        parts | {"upper": upper, "lower": lower}, ("sun", (0, 0, 16), Z, None), {"upper": (Z, 0.2)}
    )


def two_stage_planetary(fault=False):
    """One long ring. The first carrier is the second sun, and nothing but its teeth centres it."""
    housing = cut(cyl(36, -4, 30), ring_gap(42, 1.25, 0, 31), cyl(3.2, -5, 1))
    parts = {"housing": housing, "input": cyl(3, -18, 0.5) + teeth(12, 1.25, 0.5, 8)}
    for stage, z in enumerate((0, 14)):
        carrier = cyl(22, z + 8.5, z + 12) + (cyl(5, 26, 48) if stage else teeth(12, 1.25, 12, 22))
        for n, p in enumerate(circle(16.875, 3, 35 * stage)):
            carrier += cyl(2.5, z + 1, z + 9, *p)
            parts[f"planet {stage}{n}"] = at(teeth(15, 1.25, z + 0.5, z + 8) - cyl(2.7, -1, 40), *p)
        parts[f"carrier {stage}"] = carrier
    parts["cover"] = tube(5.2, 36, 30, 34)
    if fault:
        parts["cover"] += cyl(2, 27, 31, 0, 15)
        parts["carrier 1"] += cyl(2, 25, 29, 15, 0)
    outputs = {"carrier 0": (Z, 1 / 4.5), "carrier 1": (Z, 1 / 4.5**2)}
    return Machine(parts, ("input", (0, 0, -10), Z, None), outputs)


def internal_pair(fault=False):
    frame = box((-50, 50), (-50, 50), (-6, 0)) + cyl(4, -1, 20) - cyl(3.2, -7, 1, 21, 0)
    drum = cut(cyl(38, 1, 16), ring_gap(40, 1.5, 0, 11), cyl(4.2, 0, 20))
    if fault:
        frame, drum = frame + cyl(3, -1, 9, 44, 0), drum + box((-2, 2), (37, 44), (3, 8))
    parts = {"frame": frame, "drum": drum, "pinion": at(teeth(12, 1.5, 1, 10) + cyl(3, -20, 2), 21)}
    return Machine(parts, ("pinion", (21, 0, -12), Z, None), {"drum": (Z, 0.3)})


def mitre_box(fault=False):
    """Bevel gears on cross-pinned shafts, in solid bearings."""
    frame = box((-30, 52), (-30, 30), (-44, -30)) + box((38, 52), (-30, 30), (-31, 16))
    frame = cut(frame, cyl(8, -45, -29), along_x(cyl(8, 37, 53)))
    pin = along_y(cyl(1, -7, 7), 0, -25)
    gear = drawn.bevel(20, 20) + cyl(7, -29, -20) - cyl(4.05, -40, 0) - pin
    parts = {"frame": frame, "a": gear, "pin a": pin, "shaft a": cyl(4, -60, -15) - pin}
    parts |= {f"bearing a{z}": tube(4, 8, z, z + 5) for z in (-44, -35)}
    parts |= {
        name.replace("a", "b", 1) if name == "a" else name[:-1] + "b": parts[name].rotate((0, -90, 0))
        for name in ("a", "pin a", "shaft a")
    }
    parts |= {f"bearing b{z}": along_x(tube(4, 8, z, z + 5)) for z in (38, 47)}
    if fault:
        parts["pin b"] = along_y(cyl(1, -7, 34), 0, -25).rotate((0, -90, 0))
    return Machine(parts, ("shaft a", (0, 0, -52), Z, None), {"shaft b": (X, 1.0)})


def worm_box(fault=False):
    """A two-start worm on a D-shaft, and a helical wheel with a key."""
    frame = box((-40, 50), (-36, 36), (-20, -12))
    for y in (-34, 27):
        frame += box((22, 42), (y, y + 7), (-13, 16))
    frame = cut(frame + cyl(12, -13, -1), cyl(5.1, -21, 0), along_y(cyl(6.5, -40, 40), 31.5, 5))
    worm = at(drawn.thread(9, 1.5 * np.pi, 30, 2, depth=3.3, sides=10), z=-15) - d_shaft(3.1, -20, 20)
    key = box((3.5, 6.5), (-1.5, 1.5), (1, 9))
    parts = {
        "frame": frame,
        "worm": along_y(worm, 31.5, 5),
        "input": along_y(d_shaft(3, -36, 50) + cyl(3, -36, -16) + cyl(3, 26, 50), 31.5, 5),
        "wheel": cut(teeth(32, 1.5, 0, 10, 11), cyl(5.05, -1, 11), box((0, 6.7), (-1.55, 1.55), (-1, 11))),
        "key": key,
        "output": cyl(5, -26, 30) - key,
    }
    parts |= {f"bearing {y}": along_y(tube(3, 6.5, y, y + 7), 31.5, 5) for y in (-34, 27)}
    if fault:
        parts["output"] += box((-40, 0), (-3, 3), (14, 18))
    return Machine(parts, ("input", (31.5, 44, 5), Y, None), {"output": (Z, -2 / 32)})


def rack_gripper():
    """One pinion between two racks, which lie loose in open channels."""
    body = box((-60, 60), (-26, 26), (-5, 8)) - box((-61, 61), (-20.3, 20.3), (0, 9)) - cyl(3.2, -6, 1)
    rack = at(drawn.rack(14, 1.5, 7.5, 8.0), -33, -12, 0.2)
    parts = {
        "body": body,
        "pinion": teeth(16, 1.5, 0.3, 7.7) + cyl(3, -15, 1),
        "a": rack,
        "b": at(rack, turn=180),
    }
    return Machine(
        parts,
        ("pinion", (0, 0, -10), Z, 0.25),
        {"a": (None, 0)},
        {"a": (X, 24 * np.pi), "b": (X, -24 * np.pi)},
    )


def printer_axis():
    """A four-start screw on a coupler, a flanged nut, and linear bushes on two rods."""
    holes, screws = motor_mount(5)
    rods = {f"rod {x}": cyl(4, 0, 130, x) for x in (-34, 34)}
    thread = at(drawn.thread(4, 2, 84, 4, sides=6), z=26)
    flange = cut(cyl(5.1, 62, 77) + cyl(11, 62, 65.5), cyl(1.6, 60, 70, 0, 8), cyl(1.6, 60, 70, 0, -8))
    carriage = cut(
        box((-46, 46), (-13, 13), (65.5, 89.5)), cyl(5.3, 60, 95), *(cyl(7.55, 60, 95, x) for x in (-34, 34))
    )
    parts = {
        "foot": cut(box((-46, 46), (-24, 24), (0, 5)), holes, *rods.values()),
        "head": cut(box((-46, 46), (-12, 12), (122, 130)), *rods.values()),
        "motor": stepper(),
        "coupler": cut(cyl(9.5, 12, 37), cyl(2.5, 11, 24), cyl(4, 24, 38)),
        "screw": thread,
        "nut": flange - thread,
        "carriage": cut(carriage, *(cyl(1.25, 60, 75, 0, y) for y in (-8, 8))),
        **{f"bush {x}": tube(4, 7.5, 65.5, 89.5, x) for x in (-34, 34)},
        **{f"nut screw {y}": screw(1.5, -72, -62, 0, y).rotate((180, 0, 0)) for y in (-8, 8)},
    }
    return Machine(
        parts | rods | screws, ("coupler", (0, 0, 25), Z, 2), {"carriage": (None, 0)}, {"carriage": (Z, -8)}
    )


def vice(thread=None):
    """The screw travels through the fixed body and pushes a jaw on a dovetail."""
    thread = at(thread or drawn.thread(6, 3, 60, sides=12), z=-10)
    spindle = join(thread, cyl(3, -20, -9), cyl(4.4, -24, -20), cyl(8, 50, 64)) - along_y(
        cyl(2.6, -9, 9), 0, 57
    )
    tail = [(-8, -18), (8, -18), (11, -13), (-11, -13)]
    body = join(
        box((-20, 20), (-28, -18), (-70, 30)),
        box((-20, 20), (-19, 12), (12, 30)),
        box((-20, 20), (-19, 14), (-70, -58)),
    )
    jaw = box((-20, 20), (-17.8, 14), (-30, -12)) - prism(
        [(-8.24, -18.85), (8.24, -18.85), (11.33, -12.85), (-11.33, -12.85)], -31, -11
    )
    parts = {
        "body": body + prism(tail, -59, 13) - thread,
        "spindle": spindle,
        "jaw": cut(jaw, cyl(3.15, -20, -11), cyl(4.6, -24.2, -19.8)),
        "handle": along_y(cyl(2.5, -12, 12), 0, 57),
    }
    return Machine(parts, ("spindle", (0, 0, 57), Z, 2), {"jaw": (None, 0)}, {"jaw": (Z, 3)})


def round_threaded_vice():
    """A circle off the axis, twisted, as printed screws often are. It has no crest to tell its axis by."""
    return vice(CrossSection.circle(5.4, 24).translate((0.6, 0)).extrude(60, 479, 360 * 20))


def _housed(rings, bore, outer, width, fault):
    housing = cut(box((-34, 34), (-30, 30), (-4, width)), cyl(outer + 0.05, 0, 40), cyl(outer - 2, -5, 1))
    shaft = join(cyl(bore, -12, width + 12), box((0, 26), (-3, 3), (width + 6, width + 12)))
    housing += cyl(2, width - 1, width + (8 if fault else 5.6), -22, 12)
    outputs = {"inner": (Z, 1.0), "outer": (None, 0)}
    return Machine(
        {"housing": housing, "shaft": shaft, **rings}, ("shaft", (0, 0, width + 9), Z, None), outputs
    )


def skate_bearing(fault=False):
    """Seven balls that overlap their races, a ribbon cage and two shields."""
    places, race = circle(7.5, 7), at(torus(7.5, 1.95), z=3.5)
    balls = {f"ball {n}": at(ball(2), *p, 3.5) for n, p in enumerate(places)}
    rings = {"outer": tube(8.8, 11, 0, 7) - race, "inner": tube(4, 6.2, 0, 7) - race}
    rings["cage"] = cut(tube(6.9, 8.1, 1.2, 4.2), *balls.values())
    rings |= {f"shield {z}": tube(6.4, 9, z, z + 0.3) for z in (0.3, 6.4)}
    return _housed(rings | balls, 4, 11, 7, fault)


def taper_bearing(fault=False):
    cup = lathe([(17.6, 0), (22, 0), (22, 12), (20.8, 12)])
    cone = lathe([(8, 0), (13.2, 0), (13.2, 0.8), (12.6, 0.8), (15.35, 11), (16.2, 11), (16.2, 12), (8, 12)])
    roller = at(cyl(2.45, -4.3, 4.3).rotate((0, 15, 0)), 16.6, 0, 5.6)
    rollers = {f"roller {n}": at(roller, turn=n * 360 / 14) for n in range(14)}
    cage = cut(lathe([(14.7, -1.2), (15.5, -1.2), (18.7, 11), (17.9, 11)]), *rollers.values())  # it overhangs
    return _housed({"outer": cup, "inner": cone, "cage": cage, **rollers}, 8, 22, 12, fault)


def guide_wheel(fault=False):
    """An eccentric sets it against a wall. Its bolt is drawn at the root, and its bearing has no balls."""
    plate = cut(box((-30, 30), (-20, 20), (-6, 0)) + box((12.85, 30), (-20, 20), (-1, 14)), cyl(3.6, -7, 1))
    bush = cyl(3.55, -2.5, 1) + prism(circle(5.8, 6), 0, 6)
    parts = {"plate": plate, "bush": bush - cyl(2.5, -3, 7, 0.8), "bolt": screw(2.07, -11, 11, 0.8)}
    parts |= {"nut": at(prism(circle(4.6, 6), -10, -6) - cyl(2.5, -11, 0), 0.8)}
    parts |= {"inner": tube(2.5, 4, 6, 11, 0.8), "outer": tube(6.5, 8, 6, 11, 0.8)}
    parts |= {f"shield {z}": tube(4, 6.5, z, z + 0.2, 0.8) for z in (6.2, 10.6)}
    parts["wheel"] = tube(8, 12, 6, 11, 0.8) + cyl(1, 10, 13, -10.6 if fault else -9.5)
    return Machine(parts, ("wheel", (0.8, 0, 8), Z, None), {"outer": (Z, 1), "inner": (None, 0)})


def bolted_hub(fault=False):
    """It turns in a plain bore, and a ring of bolts through its spigot holds a retainer on."""
    holes = [cyl(2.15, -30, 30, *place) for place in circle(12, 3)]
    frame = box((-45, 45), (-45, 45), (-10, 0)) - cyl(20.05, -11, 1) + cyl(2, -1, 8 if fault else 1, 36, 0)
    hub = cut(cyl(20, -10.1, 1) + cyl(26, 0.05, 6) + box((-3, 3), (20, 40), (2, 6)), *holes)
    parts = {"frame": frame, "hub": hub, "retainer": cut(cyl(26, -14, -10.1), *holes)}
    for number, place in enumerate(circle(12, 3)):
        parts |= {f"bolt {number}": screw(2, -19, 6, *place), f"nut {number}": nut(2, -17.2, *place)}
    return Machine(parts, ("hub", (0, 0, 3), Z, None), {"retainer": (Z, 1), "frame": (None, 0)})


def grinder(fault=False):
    """The wheel is far heavier than its stand."""
    posts = [box((-20, 170), (-20, 20), (z, z + 6)) for z in (-32, 26)]
    frame = join(box((162, 170), (-100, 100), (-40, 40)), *posts) - cyl(7.53, -50, 50)
    wheel = tube(7.5, 125, -20, 20) + cyl(6, 19, 30 if fault else 24, 0, 100)
    parts = {"frame": frame, "wheel": wheel, "shaft": cyl(7.5, -40, 40)}
    return Machine(parts, ("wheel", (0, 0, 0), Z, None), {"frame": (None, 0)})


def turntable(fault=False):
    """A wide disc on a post, over a small square plate."""
    base = box((-80, 80), (-80, 80), (0, 12)) + cyl(20, 11, 25) + cyl(12.5, 24, 75)
    top = cyl(25, 25, 70) + cyl(120, 60, 72) + cyl(5, 50, 61, 0, 70) - cyl(12.53, 0, 99)
    parts = {"base": base + cyl(5, 11, 55 if fault else 45, 70, 0), "top": top}
    return Machine(parts, ("top", (0, 0, 66), Z, None), {"base": (None, 0)})


def loose_wheel(fault=False):
    """It has end float on a bolt that is tapped into its bracket, and its back brushes that."""
    bracket = box((-20, 80), (-20, 20), (-10, 0)) + box((70, 80), (-80, 80), (-60, 60)) - cyl(3.4, -11, 1)
    wheel = tube(4.1, 60, 0, 15) + cyl(4, -8 if fault else 14, 18, 0, 45)
    parts = {"bracket": bracket, "wheel": wheel, "washer": tube(4.2, 8, 15.5, 17), "bolt": screw(4, -8, 17)}
    return Machine(parts, ("wheel", (0, 0, 8), Z, None), {"bracket": (None, 0)})


def mower(fault=False):
    """One bolt in the end of the spindle holds the blade on."""
    deck = cyl(160, -80, 0) - cyl(155, -75, 1) + cyl(30, -120, -60) - cyl(7.53, -200, 0)
    parts = {
        "deck": deck + box((140 if fault else 152, 156), (-10, 10), (-76, 0)),
        "spindle": cyl(7.5, -130, -30) + cyl(40, -135, -120) - cyl(3.4, -55, -29),
        "blade": box((-20, 20), (-148, 148), (-30, -27)) - cyl(4.2, -50, 0),
        "bolt": screw(4, -47, -27),
    }
    return Machine(parts, ("spindle", (0, 0, -125), Z, None), {"blade": (Z, 1), "deck": (None, 0)})


def inset_lid():
    """It lies within the opening of its case, as if it could slide out."""
    case = box((-118.5, 1.5), (-87, -7), (0, 200)) - box((-115.5, -1.5), (-84, 0), (3, 197))
    lid = box((-115, -2), (-11, -7), (3.5, 196.5))
    for z in (20, 150):
        case += cyl(5, z, z + 15) + box((-1.5, 1.5), (-8, -3), (z, z + 15))
        lid += cyl(5, z + 15, z + 30) + box((-8.5, -3.5), (-8, 0), (z + 15, z + 30))
    parts = {"case": case - cyl(2.03, 0, 200), "lid": lid - cyl(2.03, 0, 200)}
    parts |= {f"pin {z}": cyl(2, z, z + 30) for z in (20, 150)}
    return Machine(parts, ("lid", (0, 0, 100), Z, -0.2), {"case": (None, 0)})


def needle_bearing(fault=False):
    """The needles run on the shaft itself."""
    needles = {f"needle {n}": cyl(1, 1, 11, *p) for n, p in enumerate(circle(7, 16))}
    cup = tube(6.6, 9, 0, 12) - cyl(8.02, 0.9, 11.1)
    machine = _housed({"outer": cup, **needles}, 5.98, 9, 12, fault)
    return machine._replace(outputs={"outer": (None, 0)})


def lazy_susan(fault=False):
    """Pellets lie unevenly in V-grooves between two printed plates."""
    groove = lathe([(30, -4.4), (34.4, 0), (30, 4.4), (25.6, 0)])
    base = box((-48, 48), (-48, 48), (-8, -1)) - groove + cyl(2, -2, 6 if fault else 0.5, 44, 0)
    top = cyl(38, 1, 8) + box((-3, 3), (36, 45), (2, 6)) - groove
    turns = np.radians(np.cumsum(np.tile((14, 22, 30, 24), 4)))
    pellets = {f"pellet {n}": at(ball(3), 30 * np.cos(t), 30 * np.sin(t)) for n, t in enumerate(turns)}
    return Machine({"base": base, "top": top, **pellets}, ("top", (0, 0, 5), Z, None), {"base": (None, 0)})


def _pivots(points, spans):
    parts = {}
    for n, (p, (low, high)) in enumerate(zip(points, spans, strict=True)):
        parts[f"bolt {n}"], parts[f"nut {n}"] = screw(2, low - 4, high, *p), nut(2, low - 3.2, *p)
    return parts


def bolted_four_bar(fault=False):
    """Each pivot is a bolt with a nut and a washer between the links."""
    a, b, c, d = (0, 0), (0, 16), (55, 42), (60, 0)
    frame = cut(box((-30, 90), (-30, 10), (-4, 0)), cyl(2.15, -5, 1), cyl(2.15, -5, 1, *d))
    parts = {
        "frame": frame + cyl(3, -1, 12, 0, -19 if fault else -26),
        "crank": bar(a, b, 8, 12),
        "spacer": tube(2.1, 4, 0, 8),
        "coupler": bar(b, c, 17, 21),
        "rocker": bar(d, c, 8, 12),
        "spacer d": tube(2.1, 4, 0, 8, *d),
        **{f"washer {n}": tube(2.1, 4, 12, 17, *p) for n, p in enumerate((b, c))},
    }
    parts |= _pivots((a, b, c, d), ((-4, 12), (8, 21), (8, 21), (-4, 12)))
    return Machine(parts, ("crank", (0, 0, 10), Z, None), {"frame": (None, 0)})


def lamp_arm():
    """A parallelogram whose pins are left out, with holes of two sizes and air between the links."""
    a, d, b, c = (0, 0), (0, 30), (70, 35), (70, 65)
    post = cut(
        box((-10, 10), (-40, 40), (-5, 0)) + box((-40, 40), (-46, -39), (-30, 30)),
        cyl(2, -6, 1),
        cyl(2, -6, 1, *d),
    )
    head = bar(b, c, -5, 0, 7, (2, 2)) + box((72, 100), (45, 55), (-5, 0))
    parts = {"post": post, "lower": bar(a, b, 1, 4), "upper": bar(d, c, 1, 4), "head": head}
    return Machine(parts, ("lower", (0, 0, 2), Z, -0.12), {"upper": (Z, 1.0), "head": (None, 0)})


def coupled_wheels(fault=False):
    """Three wheels and one plate on their pins: a parallelogram with a link to spare."""
    places = ((0, 0), (90, 0), (45, 40))
    frame = cut(box((-25, 115), (-25, 52), (-8, 0)), *(cyl(3.1, -9, 1, *p) for p in places))
    parts = {"frame": frame + cyl(2, -3, 10 if fault else 5, 45, -14)}
    for n, (x, y) in enumerate(places):
        parts[f"wheel {n}"] = join(
            cyl(18, 0.5, 6, x, y),
            cyl(3, -8, 1, x, y),
            cyl(
                2,
                5,
                11,
                x + 6,
                y + 10,
            ),
        )
    rod = bar((0, 0), (90, 0), 6.5, 10, 4.5) + bar((45, 0), (45, 40), 6.5, 10, 4.5, (0, 2.15))
    outputs = {"wheel 1": (Z, 1.0), "rod": (None, 0)}
    return Machine(parts | {"rod": at(rod, 6, 10)}, ("wheel 0", (0, 0, 3), Z, None), outputs)


def air_engine(fault=False):
    """A slider-crank with a flywheel, and an O-ring on its piston."""
    frame = box((-30, 110), (-36, -30), (-30, 22)) + box((-10, 10), (-31, 10), (-16, -1)) - cyl(4.1, -17, 0)
    frame += box((48, 100), (-31, 12), (-3, 21))
    frame -= along_x(cyl(9.1, 47, 83 if fault else 96), 0, 9)
    pin, wrist = (0, 10), (np.sqrt(62**2 - 100), 0)
    piston = along_x(cyl(9, 54, 78) - tube(7.2, 10, 72, 74.4), 0, 9)
    parts = {
        "frame": frame,
        "crank": join(cyl(15, 0, 6), cyl(4, -28, 1), cyl(2, 5, 12, *pin)),
        "flywheel": tube(4, 27, -27, -18),
        "rod": bar(pin, wrist, 7, 11, 3.5, (2.1, 2.1)),
        "piston": cut(piston, box((50, 67), (-10, 10), (6.7, 11.3)), cyl(2, -5, 25, *wrist)),
        "wrist": cyl(2, 1, 17, *wrist),
        "seal": along_x(at(torus(8.15, 1), z=73.2), 0, 9),
    }
    return Machine(parts, ("flywheel", (0, 0, -22), Z, None), {"crank": (Z, 1.0), "frame": (None, 0)})


def scotch_yoke(fault=False):
    frame = box((-80, 80), (-30, 30), (-6, 0)) - cyl(3.15, -7, 1)
    for x in (-52, 42):
        frame += box((x, x + 10), (-9, 9), (-1, 16)) - box((x - 1, x + 11), (-4.2, 4.2), (6.8, 12.2))
    slot = bar((0, -15), (0, 15), 0, 20, 3.15, (0, 0))
    yoke = box((-70, 70), (-4, 4), (7, 12)) + box((-8, 8), (-22, 22), (7, 12)) - slot
    crank = join(cyl(18, 0.5, 6), cyl(3, -16, 1), cyl(3, 5, 13, 0, 12))
    frame += cyl(2, -1, 11, 20 if fault else 25, 20)
    return Machine(
        {"frame": frame, "crank": crank, "yoke": yoke}, ("crank", (0, 0, -10), Z, None), {"yoke": (None, 0)}
    )


def roller_cam(fault=False):
    """A pear cam on a D-shaft lifts a rocker by its roller."""
    turns = np.arange(72) * np.pi / 36
    radii = 12 + 7 * np.clip(np.cos(turns + np.pi / 2), 0, 1) ** 3
    cam = prism(np.column_stack((radii * np.cos(turns), radii * np.sin(turns))), 1, 7) - d_shaft(3.1, 0, 9)
    frame = box((-55, 30), (-30, 45), (-6, 0)) + cyl(3, -1, 14, -40, 17.1) - cyl(3.15, -7, 1)
    parts = {
        "frame": frame + cyl(2, -1, 13, 0, 27 if fault else 36),
        "shaft": d_shaft(3, -18, 7, start=0.5),
        "cam": cam,
        "rocker": bar((-40, 17.1), (0, 17.1), 8, 12, 5, (3.15, 0)) + cyl(2, 1, 9, 0, 17.1),
        "roller": tube(2.1, 5, 1, 7, 0, 17.1),
    }
    return Machine(parts, ("shaft", (0, 0, -12), Z, None), {"cam": (Z, 1.0)})


def six_slot_geneva(fault=False):
    """At rest, locked by the driver's disc."""
    reach = 50 * np.cos(np.pi / 6)
    slots = [at(bar((22, 0), (50, 0), 0, 20, 2.7, (0, 0)), turn=30 + 60 * n) for n in range(6)]
    hollows = [cyl(19.3, 0, 20, *p) for p in circle(50, 6)]
    wheel = at(cut(cyl(reach, 5.5, 10), *slots, *hollows) + cyl(6, 0.5, 6) - cyl(3.2, 0, 20), 50)
    driver = join(cyl(30, 0.5, 5), cyl(19, 4, 10) - cyl(reach + 1, 5, 11, -50, 0), cyl(2.5, 4, 10, -25, 0))
    frame = join(box((-40, 105), (-52, 52), (-5, 0)), cyl(3, -1, 11), cyl(3, -1, 11, 50))
    if fault:
        frame, driver = frame + cyl(2, -1, 4, 0, 35), driver + box((-2, 2), (-36, -29), (1, 4))
    parts = {"frame": frame, "driver": driver - cyl(3.2, 0, 20), "wheel": wheel}
    return Machine(parts, ("driver", (0, 0, 3), Z, None), {"wheel": (Z, -1 / 6)})


def cardan():
    """Two forks and a cross, bent by 20°."""
    fork = join(
        cyl(4, -60, -16),
        box((-13, 13), (-5, 5), (-20, -15)),
        *(box((x, x + 4), (-5, 5), (-16, 5)) for x in (-13, 9)),
    )
    fork -= along_x(cyl(2.1, -14, 14))
    cross = join(box((-4, 4), (-4, 4), (-3, 3)), along_x(cyl(2, -13, 13)), along_y(cyl(2, -13, 13)))
    block = box((-10, 10), (-34, 10), (-48, -32)) - cyl(4.1, -50, -30)

    def bent(solid):
        return solid.rotate((0, 180, 0)).rotate((0, 20, 0))

    frame = join(box((-40, 50), (-40, -33), (-60, 60)), block, bent(block))
    parts = {"frame": frame, "input": fork, "cross": cross, "output": bent(at(fork, turn=90))}
    way = (np.sin(np.radians(20)), 0, np.cos(np.radians(20)))
    return Machine(parts, ("input", (0, 0, -55), Z, None), {"output": (np.array(way), 1.0)})


def pinned_cardan():
    """Its block fills the forks, and has four loose pins."""
    fork = cyl(5, -70, -26) + box((-18, 18), (-6, 6), (-26, 6)) - box((-12, 12), (-7, 7), (-18, 7))
    fork -= along_x(cyl(3.03, -20, 20))
    pins = [along(cyl(3, *ends)) for along in (along_x, along_y) for ends in ((5, 18), (-18, -5))]
    cross = cut(box((-11.9, 11.9), (-6, 6), (-6, 6)) + box((-6, 6), (-11.9, 11.9), (-6, 6)), *pins)
    post = box((-12, 12), (-34, 12), (-65, -50)) - cyl(5.05, -70, -40)
    frame = join(box((-40, 50), (-40, -33), (-70, 70)), post, post.rotate((0, 200, 0)))
    parts = {"frame": frame, "input": fork, "cross": cross, "output": at(fork, turn=90).rotate((0, 200, 0))}
    way = np.array((np.sin(np.radians(20)), 0, np.cos(np.radians(20))))
    parts |= {f"pin {n}": pin for n, pin in enumerate(pins)}
    return Machine(parts, ("input", (0, 0, -68), Z, None), {"output": (way, 1.0)})


def twin_gears():
    """Two like pairs on the flats of two shafts."""
    frame = cut(box((-35, 85), (-45, 45), (-15, 0)), cyl(5.05, -16, 1), cyl(5.05, -16, 1, 48))
    shafts = [d_shaft(5, -15, 40, x, start=3) + cyl(7, 0, 3, x) for x in (0, 48)]
    parts = {"frame": frame, "input": shafts[0], "output": shafts[1]}
    for z in (3, 22):
        parts[f"pinion {z}"] = teeth(16, 2, z, z + 10) - shafts[0]
        parts[f"wheel {z}"] = at(teeth(32, 2, z, z + 10), 48, turn=180 / 32) - shafts[1]
    ratios = {"output": (Z, -0.5), "wheel 3": (Z, -0.5), "wheel 22": (Z, -0.5)}
    return Machine(parts, ("input", (0, 0, 38), Z, None), ratios)


def scissor_lift():
    """Two crossed links, each with one end on a pivot and a pin in a slot at the other."""

    def deck(y, low):
        return cut(
            box((-12, 100), (y - 8, y + 8), (low, low + 4)),
            cyl(2.15, -20, 20, 0, y),
            bar((50, y), (90, y), -20, 20, 2.15, (0, 0)),
        )

    parts = {
        "floor": deck(0, -4.5) + box((-12, 100), (-14, -7), (-20, 20)),
        "table": deck(50, -4.5),
        "a": join(
            bar((0, 0), (70, 50), 0, 4, 5, (0, 0)), cyl(2, -5, 1), cyl(2, -5, 1, 70, 50), cyl(2, 3, 9, 35, 25)
        ),
        "b": join(bar((0, 50), (70, 0), 4.5, 8.5, 5, (0, 0)), cyl(2, -5, 5, 0, 50), cyl(2, -5, 5, 70, 0))
        - cyl(2.15, 0, 20, 35, 25),
    }
    return Machine(parts, ("a", (0, 0, 2), Z, 0.06), {"table": (None, 0)})


def hexagon(across_flats, low, high, x=0.0, y=0.0):
    return at(prism(circle(across_flats / np.sqrt(3), 6), low, high), x, y)


def hex_gearbox(fault=False):
    """Pocketed gears on hexagon shafts, in bearings of two bare rings, between bolted plates."""
    posts = ((-25, -35), (85, -45), (85, 45), (-25, 35))
    holes = [cyl(11, -9, 60, x) for x in (0, 45)] + [cyl(2.2, -9, 60, *p) for p in posts]
    parts = {f"plate {z}": cut(box((-35, 95), (-55, 55), (z, z + 5)), *holes) for z in (-5, 16)}
    for n, p in enumerate(posts):
        parts[f"post {n}"], parts[f"bolt {n}"] = tube(2.1, 4, 0, 16, *p), screw(2, -10, 21, *p)
    for x, count in ((0, 20), (45, 52)):
        pockets = [cyl(6, 0, 20, *p) for p in circle(19, 6)] if x else []
        parts[f"gear {x}"] = at(cut(teeth(count, 1.25, 3, 13), hexagon(9.6, 0, 20), *pockets), x)
        parts[f"shaft {x}"] = hexagon(9.5, -20, 24, x)
        for z in (-5, 16):
            parts[f"outer {x} {z}"] = tube(9, 11, z, z + 5, x)
            parts[f"inner {x} {z}"] = cyl(7.5, z, z + 5, x) - hexagon(9.55, -9, 30, x)
    if fault:
        parts["plate -5"] += cyl(2, -1, 5, 45 + 19, 0)
    return Machine(parts, ("shaft 0", (0, 0, -12), Z, None), {"shaft 45": (Z, -20 / 52)})


def square_shaft_train(fault=False):
    """Square shafts that turn on their corners in round holes, and gears with blunt straight teeth."""

    def blunt(count):
        turns = (np.arange(count)[:, None] + (-0.3, -0.14, 0.14, 0.3)).ravel() * 2 * np.pi / count
        radii = count + np.tile((-2.2, 1.6, 1.6, -2.2), count)
        return prism(np.column_stack((radii * np.cos(turns), radii * np.sin(turns))), 1, 6)

    frame = box((-25, 95), (-45, 45), (-4, 12)) - box((-26, 90), (-46, 46), (0, 8))
    parts = {"frame": cut(frame, cyl(2.35, -5, 13), cyl(2.35, -5, 13, 48))}
    for x, count in ((0, 12), (48, 36)):
        parts[f"gear {x}"] = at(blunt(count) - box((-1.65, 1.65), (-1.65, 1.65), (0, 9)), x)
        parts[f"shaft {x}"] = box((x - 1.6, x + 1.6), (-1.6, 1.6), (-8, 25))
    if fault:
        parts["frame"] += cyl(2, 6.5, 9, 48, 20)
        parts["gear 48"] += cyl(2, 5, 7.5, 68, 0)
    return Machine(parts, ("shaft 0", (0, 0, 20), Z, None), {"shaft 48": (Z, -1 / 3)})


def clockwork(fault=False):
    """Thin spoked wheels on arbors with pivots. Their holes were never cut, and their centres are wide."""
    places = (0, 26.2, 50.4)
    frame = box((-30, 75), (-30, 30), (-2, 16)) - box((-31, 72), (-31, 31), (0, 14))
    parts = {"frame": cut(frame, *(cyl(0.65, -3, 17, x) for x in places))}
    for n, x in enumerate(places):
        parts[f"arbor {n}"] = cyl(1.2, 0.1, 13.9, x) + cyl(0.6, -2, 16 if n else 24, x)
    windows = [cyl(6.5, 0, 20, *p) for p in circle(12, 4)]
    parts["a"] = cut(teeth(96, 0.5, 2, 3), *windows)
    parts["b"], parts["c"] = at(teeth(8, 0.5, 1, 5), 26.2), at(cut(teeth(84, 0.5, 8, 9), *windows), 26.2)
    parts["d"] = at(teeth(12, 0.5, 7, 11), 50.4)
    if fault:
        parts["frame"] += cyl(1, -1, 2.5, 12, 0)
    return Machine(
        parts, ("arbor 2", (50.4, 0, 6), Z, None), {"arbor 1": (Z, -1 / 7), "arbor 0": (Z, 1 / 84)}
    )


def lantern_and_crown(fault=False):
    """A mill's drive: a wheel with pegs on its face, and a pinion of staves."""
    crown = join(cyl(36, 0.5, 5), cyl(4, -16, 1), *(cyl(1.8, 4, 13, *p) for p in circle(30, 24, 7.5)))
    lantern = join(cyl(3, 37, 70), cyl(12.5, 36, 39), cyl(12.5, 21, 24))
    lantern = along_x(join(lantern, *(cyl(1.8, 23, 37, *p) for p in circle(10, 8))), 0, 20)
    frame = box((-40, 56), (-40, 40), (-8, 0)) + box((44, 56), (-10, 10), (-1, 30))
    frame = cut(frame, cyl(4.15, -9, 1), along_x(cyl(3.15, 40, 60), 0, 20))
    if fault:
        frame, crown = frame + cyl(1.5, -1, 4, 0, 38.2), crown + box((-39, -35), (-2, 2), (1, 4))
    parts = {"frame": frame, "crown": crown, "lantern": lantern}
    return Machine(parts, ("lantern", (62, 0, 20), X, None), {"crown": (Z, 1 / 3)})


def differential(fault=False):
    """A spur pinion turns the cage. With both axles free, they go round with it."""
    cage = cyl(32, -28, 28) - box((-33, 33), (-23.5, 23.5), (-23.5, 23.5)) + teeth(40, 2, -30, -24)
    cage = cut(join(cage, cyl(8, -42, -27), cyl(8, 27, 42)), cyl(4.1, -50, 50), along_y(cyl(3, -40, 40)))
    frame = box((-45, 70), (-52, 12), (-42, 42)) - box((-46, 71), (-45, 13), (-32, 32))
    parts = {
        "frame": cut(frame, cyl(8.15, -50, 50), cyl(3.1, -50, 50, 52)),
        "cage": cage,
        "pin": along_y(cyl(3, -31, 31)),
        "pinion": at(teeth(12, 2, -31, -23) + cyl(3, -55, 42), 52),
    }
    gear = drawn.bevel(20, 20, bore=3.1)
    for side in (0, 180):
        parts[f"side {side}"] = (gear + cyl(4, -60, -18)).rotate((side, 0, 0))
        parts[f"spider {side}"] = gear.rotate((side + 90, 0, 0))
    if fault:
        parts["pin"] = along_y(cyl(3, -31, 48))
    return Machine(parts, ("pinion", (52, 0, -48), Z, None), {"cage": (Z, -0.3)})


def crossed_helicals(fault=False):
    frame = box((-25, 55), (-30, 30), (-30, -22)) + box((22, 42), (10, 20), (-23, 10)) + cyl(9, -23, -6)
    frame = cut(frame, cyl(3.1, -31, 0), along_y(cyl(3.1, 0, 30), 32))
    parts = {
        "a": teeth(24, 1.6, -4, 4, 45) + cyl(3, -45, 0),
        "b": along_y(teeth(16, 1.6, -4, 4, 45) + cyl(3, 0, 35), 32),
    }
    if fault:
        parts["a"] += box((-30, 0), (-2, 2), (-5.5, -4.5))
    return Machine(parts | {"frame": frame}, ("a", (0, 0, -38), Z, None), {"b": (Y, -1.5)})


def meet(one, near, other, far, side):
    way = np.subtract(other, one)
    apart = np.hypot(*way)
    along = (near**2 - far**2 + apart**2) / (2 * apart)
    return tuple(one + (along * way + side * np.sqrt(near**2 - along**2) * way[::-1] * (-1, 1)) / apart)


def walking_leg(fault=False):
    """Jansen's linkage in layers, with up to three links on a pin, and triangles made of bars."""
    o, p, c = (0, 0), (-76, -15.6), (0, 30)
    b, d = meet(c, 100, p, 83, -1), meet(c, 123.8, p, 78.6, 1)
    e = meet(b, 111.6, p, 80.2, -1)
    f = meet(e, 78.8, d, 73.4, -1)
    bars = {"j": (c, b, 5), "k": (c, d, 6), "b": (p, b, 1), "d": (p, e, 2), "e": (b, e, 3), "c": (p, d, 3)}
    bars |= {"f": (e, f, 1), "g": (f, d, 2)}
    parts = {name: bar(s, t, 3.5 * z, 3.5 * z + 3, 4) for name, (s, t, z) in bars.items()}
    parts["frame"] = cut(box((-90, 40), (-28, 12), (-9, 0)), cyl(3.1, -10, 1), cyl(2, -10, 1, *p))
    parts["frame"] += cyl(2, -1, 2.5 if fault else 0.2, 15, 0)
    parts["crank"] = bar(o, c, 0.5, 3, 5, (0, 2)) + cyl(3, -20, 1)
    spans = {c: (0.5, 24), b: (3.5, 20.5), d: (7, 24), e: (3.5, 13.5), f: (3.5, 10), p: (-9, 13.5)}
    parts |= {f"pin {n}": cyl(2, *span, *point) for n, (point, span) in enumerate(spans.items())}
    return Machine(parts, ("crank", (0, 0, -15), Z, None), {"frame": (None, 0)})


def quick_return(fault=False):
    """A block on the crank's pin slides in the slot of a lever."""
    frame = box((-70, 45), (-35, 35), (-6, 0)) + cyl(3, -1, 12, -50) - cyl(3.1, -7, 1)
    lever = bar((-50, 0), (32, 0), 6, 11, 9, (3.15, 0)) - box((-26, 26), (-5.1, 5.1), (0, 20))
    parts = {
        "frame": frame + cyl(2, -1, 10, 25, 27) if fault else frame,
        "crank": join(cyl(20, 0.5, 5), cyl(3, -16, 1), cyl(2.5, 4, 12, 15)),
        "block": box((8, 22), (-5, 5), (6, 11)) - cyl(2.6, 0, 20, 15),
        "lever": lever,
    }
    return Machine(parts, ("crank", (0, 0, -10), Z, None), {"frame": (None, 0)})


def trammel():
    """Two shuttles in crossed grooves, and the bar on their pins."""
    grooves = [at(box((-61, 61), (-5.15, 5.15), (-5.2, 1)), turn=turn) for turn in (0, 90)]
    parts = {"base": cut(box((-60, 60), (-60, 60), (-10, 0)), *grooves)}
    parts["a"] = box((12, 36), (-5, 5), (-5, 0)) + cyl(2, -1, 6, 24)
    parts["b"] = box((-5, 5), (20, 44), (-5, 0)) + cyl(2, -1, 6, 0, 32)
    parts["bar"] = bar((24, 0), (0, 32), 0.5, 5)
    return Machine(parts, ("bar", (24, 32, 3), Z, 0.04), {"a": (None, 0), "b": (None, 0)})


def oldham(fault=False):
    hub = cyl(12, -12, -3) + cyl(3, -40, -11) + box((-11.5, 11.5), (-2, 2), (-4, -0.7))
    disc = cut(
        cyl(12, -2.9, 2.9), box((-13, 13), (-2.1, 2.1), (-4, -0.5)), box((-2.1, 2.1), (-13, 13), (0.5, 4))
    )
    frame = box((-20, 20), (-26, 17), (-28, 28)) - box((-21, 21), (-20, 18), (-13, 13))
    parts = {
        "frame": cut(frame, cyl(3.1, -30, 0), cyl(3.1, 0, 30, 2.5))
        + cyl(1, -14, 0, 1.25, 13.9 if fault else 15),
        "input": hub,
        "disc": at(disc, 2.5),
        "output": at(hub.rotate((180, 0, 0)), 2.5, turn=90),
    }
    return Machine(parts, ("input", (0, 0, -34), Z, None), {"output": (Z, 1.0)})


def barrel_cam(fault=False):
    """A swash groove round a drum, and a slider on two rods with a peg in it."""
    groove = (cyl(20, -2.3, 2.3) - cyl(11, -9, 9)).rotate((0, 15, 0))
    drum = cyl(14, -14, 14) - groove + cyl(3, -40, 28)
    rods = {f"rod {x}": cyl(2, -28, 28, x, 22) for x in (-8, 8)}
    frame = cut(
        box((-18, 18), (-26, 28), (-28, 28)),
        box((-19, 19), (-20, 29), (-20, 20)),
        cyl(3.1, -30, 30),
        *rods.values(),
    )
    slider = cut(box((-13, 13), (16, 27), (-4, 4)), *(cyl(2.08, -9, 9, x, 22) for x in (-8, 8)))
    if fault:
        frame += box((-3, 3), (18, 26), (6, 21))
    parts = {"frame": frame, "drum": drum, "slider": slider + along_y(cyl(2, 12, 17)), **rods}
    return Machine(parts, ("drum", (0, 0, -34), Z, None), {"slider": (None, 0)})


def twin_engine(fault=False):
    """A crankshaft in split mains, with two rods whose caps are bolted on. The shaft lies along z."""
    shaft = join(cyl(6, -25, 0), cyl(6, 22, 30), cyl(6, 52, 68))
    block = box((0, 90), (-30, 30), (-14, 66)) - box((-1, 32), (-27, 27), (-1, 53)) - cyl(6.05, -30, 70)
    sump = box((-30, 0), (-30, 30), (-14, 66)) - box((-27, 1), (-27, 27), (-1, 53)) - cyl(6.05, -30, 70)
    parts = {}
    for n, (z, y) in enumerate(((11, 10), (41, -10))):
        shaft = join(shaft, cyl(5, z - 7, z + 7, 0, y), cyl(16, z - 11, z - 5), cyl(16, z + 5, z + 11))
        wrist, turn = np.sqrt(55**2 - 100), np.degrees(np.arcsin(-y / 55))
        holes = [cyl(5.05, -9, 9), *(along_x(cyl(1.25, -9, 7), side) for side in (-7.5, 7.5))]
        rod = cut(
            bar((8, 0), (55, 0), -4.5, 4.5, 3.5, (0, 2.05)) + box((0, 8), (-10, 10), (-4.5, 4.5)), *holes
        )
        clear = [along_x(cyl(1.6, -9, 1), side) for side in (-7.5, 7.5)]
        own = {"rod": rod, "cap": cut(box((-7, 0), (-10, 10), (-4.5, 4.5)), holes[0], *clear)}
        own |= {f"screw {s}": screw(1.5, -5, 7, 0, s).rotate((0, -90, 0)) for s in (-7.5, 7.5)}
        parts |= {f"{name} {n}": at(solid, 0, y, z, turn) for name, solid in own.items()}
        piston = along_x(cyl(12, wrist - 8, wrist + 12), 0, z) - box((0, wrist + 6), (-7, 7), (z - 5, z + 5))
        parts[f"piston {n}"], parts[f"wrist {n}"] = (
            piston - cyl(2, -20, 80, wrist),
            cyl(2, z - 11, z + 11, wrist),
        )
        block -= along_x(cyl(12.05, 20, 72 if fault else 91), 0, z)
    parts |= {"block": block, "sump": sump, "shaft": shaft}
    return Machine(parts, ("shaft", (0, 0, -20), Z, None), {"sump": (None, 0)})


def rail_stage():
    """A table on two blocks of a profile rail, and a single-start screw in a nut block and two bearings."""
    rail = cut(box((-6, 6), (0, 8), (-70, 70)), *(box((x, x + 3), (3, 5.5), (-71, 71)) for x in (-7.5, 4.5)))
    gap = cut(
        box((-6.1, 6.1), (0, 8.1), (-70, 70)), *(box((x, x + 3), (3.1, 5.4), (-71, 71)) for x in (-7.6, 4.6))
    )
    thread = at(drawn.thread(5, 3, 90, sides=12), 30, 10, -45)
    bed = join(box((-15, 45), (-6, 0), (-80, 80)), *(box((18, 42), (-1, 20), (z, z + 10)) for z in (-60, 50)))
    parts = {"bed": bed - cyl(7, -70, 70, 30, 10), "rail": rail, "screw": thread + cyl(3, -75, 60, 30, 10)}
    parts |= {f"block {z}": box((-13, 13), (2, 13), (z, z + 20)) - gap for z in (-26, 6)}
    parts |= {f"bearing {z}": tube(3, 7, z, z + 10, 30, 10) for z in (-60, 50)}
    parts["table"] = box((-15, 42), (13, 25), (-26, 26)) - box((17, 43), (12, 19), (-27, 27))
    parts["nut"] = box((20, 40), (1, 19), (-8, 8)) - thread
    return Machine(parts, ("screw", (30, 10, -68), Z, 3), {"table": (None, 0)}, {"table": (Z, -3)})


def _loop(circles, thickness, low, high):
    inner, outer = (
        Manifold.batch_hull(
            [Manifold.cylinder(height, r + more, r + more, 96).translate((x, 0, z)) for x, r in circles]
        )
        for more, z, height in ((0, low - 1, high - low + 2), (thickness, low, high - low))
    )
    return outer - inner


def toothed_belt(fault=False):
    """Its teeth are left out, so it lies a little within those of its flanged pulleys."""
    parts = {"frame": cut(box((-30, 130), (-40, 40), (-10, 0)), cyl(2.52, -11, 1), cyl(2.52, -11, 1, 90))}
    for name, x, count in (("small", 0, 20), ("large", 90, 60)):
        radius = count / np.pi
        grooves = [cyl(0.6, 3, 10, *at) for at in circle(radius - 0.3, count)]
        pulley = cut(Manifold.cylinder(9, radius - 0.254, -1, 240), *grooves).translate((0, 0, 2))
        flanges = cyl(radius + 1.5, 1, 5) + cyl(radius + 1.5, 11.9, 13) + cyl(radius - 1, 4, 12)
        parts[name] = at(pulley + flanges - cyl(2.5, 0, 14), x)
        parts[f"{name} shaft"] = cyl(2.5, -16, 14, x)
    parts["belt"] = _loop([(0, 20 / np.pi - 0.5), (90, 60 / np.pi - 0.5)], 1.2, 5.5, 11.5)
    parts["large"] += cyl(1.5, 0.2, 2, 102)
    parts["frame"] += cyl(1.5, -1, 0.8 if fault else 0.1, 78)
    return Machine(parts, ("small", (0, 0, 7), Z, 0), {"large": (Z, 1 / 3), "belt": (None, 0)})


def flat_belt():
    """Three pulleys on fixed pins. A belt's middle does not stretch, so that gives the ratio."""
    places = {"a": (0, 0, 15), "b": (120, 0, 40), "c": (50, 90, 22)}
    parts = {name: tube(4.02, r, 1, 13, x, y) for name, (x, y, r) in places.items()}
    inner, outer = (
        Manifold.batch_hull([cyl(r + more, *ends, x, y) for x, y, r in places.values()])
        for more, ends in ((0, (0, 14)), (2, (2, 12)))
    )
    frame = join(box((-30, 170), (-50, 120), (-8, 0)), *(cyl(4, -1, 16, x, y) for x, y, _ in places.values()))
    outputs = {"b": (Z, 16 / 41), "c": (Z, 16 / 23), "belt": (None, 0)}
    return Machine({"frame": frame, "belt": outer - inner, **parts}, ("a", (0, 0, 7), Z, 0), outputs)


MACHINES = (
    *(reducer, loose_train, set_screw_train, printed_planetary, two_stage_planetary, internal_pair),
    *(mitre_box, worm_box, rack_gripper, printer_axis, vice, skate_bearing, taper_bearing, needle_bearing),
    *(lazy_susan, bolted_four_bar, lamp_arm, coupled_wheels, air_engine, scotch_yoke, roller_cam),
    *(six_slot_geneva, cardan, scissor_lift, hex_gearbox, square_shaft_train, clockwork, lantern_and_crown),
    *(differential, crossed_helicals, walking_leg, quick_return, trammel, oldham, barrel_cam, twin_engine),
    *(rail_stage, guide_wheel, bolted_hub, grinder, turntable, loose_wheel, mower, inset_lid),
    *(round_threaded_vice, pinned_cardan, twin_gears, toothed_belt, flat_belt),
)


def butterfly(stops):
    """The plate goes through a slot in the spindle, which must first be turned to face along the bore."""
    body = cyl(35, -20, 20) - cyl(25, -30, 30) - along_x(cyl(4.03, -40, 40))
    for z in stops:
        body += box((-5, 5), (22, 26), z)
    spindle = along_x(cyl(4, -40, 50)) - box((-25, 25), (-5, 5), (-1.02, 1.02))
    return {"body": body, "spindle": spindle, "plate": cyl(24.5, -1, 1)}
