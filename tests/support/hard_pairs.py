"""Pairs of parts that only part by turning, in millimetres. Each gives a still solid and a moving one."""

import itertools

import manifold3d
import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from .solids import Manifold, block, rod


def wire(points, radius, facets=10):
    """A round wire through these points, with flat ends."""
    points = np.asarray(points, float)
    tangents = np.gradient(points, axis=0)
    tangents /= np.linalg.norm(tangents, axis=1, keepdims=True)
    side, rings = np.cross(tangents[0], (0.3, 0.5, 0.8)), []
    angles = np.arange(facets) * 2 * np.pi / facets
    for point, tangent in zip(points, tangents, strict=True):
        side = side - tangent * (side @ tangent)
        side /= np.linalg.norm(side)
        spokes = np.outer(np.cos(angles), side) + np.outer(np.sin(angles), np.cross(tangent, side))
        rings.append(point + radius * spokes)
    grid = np.arange(len(points) * facets).reshape(-1, facets)
    a, b, c, d = grid[:-1], np.roll(grid, -1, 1)[:-1], np.roll(grid, -1, 1)[1:], grid[1:]
    caps = [((0, n + 1, n), (grid[-1, 0], grid[-1, n], grid[-1, n + 1])) for n in range(1, facets - 1)]
    faces = [np.stack(each, -1).reshape(-1, 3) for each in ((a, b, c), (a, c, d))] + [
        np.reshape(caps, (-1, 3))
    ]
    return Manifold(manifold3d.Mesh64(np.concatenate(rings), np.concatenate(faces).astype(np.uint64)))


def alpha(gap=0.8, loop=9.0, leg=30.0, radius=2.0, fineness=1):
    """Two bent nails. Each one's legs cross `gap` diameters apart, so that the other cannot pass straight."""
    rise = (1 + gap) * 2 * radius
    angles = np.radians(np.linspace(45, 315, 28 * fineness))
    ring = np.column_stack(
        (loop * np.cos(angles), loop * np.sin(angles), np.linspace(-0.5, 0.5, len(angles)) * rise)
    )
    steps = np.linspace(0, leg, 6 * fineness**2)[1:, None]
    first = ring[0] + steps[::-1] * np.array([1, -1, 0]) / np.sqrt(2)
    last = ring[-1] + steps * np.array([1, 1, 0]) / np.sqrt(2)
    nail = wire(np.concatenate((first, ring, last)), radius, 10 * fineness)
    return nail, nail.rotate((90, 0, 180)).translate((-loop, 0, 0))


def bayonet(turn=60.0, play=0.2, detent=0.0, way_out=True):
    """A plug with two pins. With a `detent` it must be pushed in before it turns."""
    pins = rod(2, -15, 15, 16).rotate((0, 90, 0)).translate((0, 0, 18))
    groove = rod(2 + play, -15 - play, 15 + play, 16).rotate((0, 90, 0))
    stops = [(0, 18), *((angle, 18 - detent) for angle in np.linspace(0, turn, 9))] + [(turn, 45)] * way_out
    socket = rod(20, 0, 35) - rod(10 + play, 5, 36)
    for ends in itertools.pairwise(stops):
        socket -= Manifold.batch_hull([groove.rotate((0, 0, a)).translate((0, 0, z)) for a, z in ends])
    return socket, rod(10, 10, 50) + pins


def elbow(play=0.3):
    """A bent pipe in a passage of the same bend."""
    angles = np.radians(np.linspace(-20, 110, 27))
    arc = 30 * np.column_stack((np.cos(angles), np.zeros(27), np.sin(angles)))
    return block((0, 45), (-12, 12), (0, 45)) - wire(arc, 5 + play, 20), wire(arc[2:-2], 5, 20)


def tilted_plate(width=44.0):
    """An oval lid under a hole of the same shape but smaller, as on a boiler: it must be turned on edge."""
    oval = Manifold.cylinder(1, 1, 1, 40)
    tank = block((-40, 40), (-40, 40), (-70, 3)) - block((-37, 37), (-37, 37), (-67, 0))
    return tank - oval.scale((20, 13, 9)).translate((0, 0, -3)), oval.scale((width / 2, 16, 3)).translate(
        (0, 0, -3)
    )


def hook():
    """A wire that is bent square four times, threaded through a hole in a sheet."""
    corners = np.array([(0, 0, 14), (0, 0, -10), (22, 0, -10), (22, 20, -10)], float)
    corners = np.vstack(([(-20, 18, 14), (-20, 0, 14)], corners))
    ball = Manifold.sphere(2, 12)
    bent = sum(
        (
            Manifold.batch_hull([ball.translate(tuple(at)) for at in leg])
            for leg in itertools.pairwise(corners)
        ),
        Manifold(),
    )
    return block((-45, 45), (-45, 45), (0, 1.5)) - rod(3.4, -1, 3, 24), bent


def notched_rings(notch=2.8):
    """Two linked rings with a gap too narrow for the other's wire, except at a place where that is thin.

    That is 2 mm thick, and the gap is 0.64 mm under `notch` at its narrowest.
    """
    angles = np.radians(np.linspace(0, 360 - np.degrees(notch / 14), 48))
    ring = wire(14 * np.column_stack((np.cos(angles), np.sin(angles), np.zeros(48))), 2)
    ring -= block((-17, -11), (-2.6, 2.6), (1, 3)) + block((-17, -11), (-2.6, 2.6), (-3, -1))
    return ring, ring.rotate((0, 0, 70)).rotate((90, 0, 0)).translate((14, 0, 0)).rotate((0, 0, 100))


def _rounded(points, radius, facets):
    """A wire with round ends."""
    ends = (Manifold.sphere(0.999 * radius, facets).translate(tuple(points[at])) for at in (0, -1))
    return sum(ends, wire(points, radius, facets))


def double_alpha(gap=0.8):
    """Each has two loops, joined by their legs. One's loop hangs in the other's."""
    rise, angles = (1 + gap) * 4, np.radians(np.linspace(45, 315, 60))
    ring = np.column_stack((9 * np.cos(angles), 9 * np.sin(angles), np.linspace(-0.5, 0.5, 60) * rise))
    steps = np.linspace(0, 1, 16)[1:, None] * 24 / np.sqrt(2)
    half = np.concatenate((ring[0] + steps[::-1] * (1, -1, 0), ring, ring[-1] + steps * (1, 1, 0)))
    whole = wire(np.concatenate((half, (half[-2::-1] - half[-1]) * (-1, -1, 1) + half[-1])), 2, 18)
    return whole, whole.rotate((90, 0, 180)).translate((-9, 0, 0))


def claws(gap=0.55):
    """Two bent rings with round tips `gap` diameters apart. They pass tip by tip, if that is over 0.42."""
    edge = np.arcsin((1 + gap) * 2.5 / 13)
    angles = np.linspace(edge, 2 * np.pi - edge, 110)
    reach = 13 + 5 * np.sin(1.5 * (angles - edge) * np.pi / (np.pi - edge)) ** 4
    points = np.column_stack((reach * np.cos(angles), reach * np.sin(angles), 4 * np.cos(2 * angles)))
    claw = _rounded(points, 2.5, 24)
    return claw, claw.rotate((0, 0, 100)).rotate((90, 0, 0)).translate((-15, 0, 0))


def maze(notches=4, play=0.4):
    """A ring round a bar of a grid. Its gap passes only at notches, of which it needs all four in turn."""
    plate = block((-22, 22), (-22, 22), (-2, 2))
    for x, y in itertools.product((-18, 2), repeat=2):
        plate -= block((x, x + 16), (y, y + 16), (-3, 3))
    for x, y in [(-10, 0), (10, 0), (10, 20), (-10, 20)][:notches]:
        for z in ((1.2, 3), (-3, -1.2)):
            plate -= block((x - 2.2, x + 2.2), (y - 3, y + 3), z)
    edge = np.arcsin((1.2 + play / 2) / 11)
    angles = np.linspace(edge, 2 * np.pi - edge, 120)
    ring = wire(11 * np.column_stack((np.cos(angles), np.zeros(120), np.sin(angles))), 1.5, 20)
    ring -= block((0, 20), (-5, 5), (-1.2 - play / 2, 1.2 + play / 2))
    return plate, ring.rotate((0, 100, 0)).translate((0, -10, 0))


def linked_rings():
    ring = manifold3d.CrossSection.circle(2, 24).translate((12, 0)).revolve(100)
    return ring, ring.rotate((90, 0, 0)).translate((12, 0, 0))


def _twisted(radii, bottom, top, lead, layers):
    """An outline, given by its radii at even angles, that turns once in each `lead` of height."""
    angles = np.arange(len(radii)) * 2 * np.pi / len(radii)
    outline = manifold3d.CrossSection([np.column_stack((radii * np.cos(angles), radii * np.sin(angles)))])
    solid = outline.extrude(top - bottom, round(layers * (top - bottom) / lead), 360 * (top - bottom) / lead)
    return solid.rotate((0, 0, 360 * bottom / lead)).translate((0, 0, bottom))


def _thread(radius, pitch, bottom, top, facets, starts=1):
    tooth = np.clip(np.abs(np.arange(facets) / facets * starts % 1 - 0.5) * 2.6 - 0.3, 0, 1)
    return _twisted(radius - 0.54 * pitch * tooth, bottom, top, starts * pitch, facets)


def bolt_and_nut(play=0.1, facets=(36, 40), peened=False):
    """M10, with the nut six turns on. If the end is `peened`, it stays."""
    bolt = _thread(5, 1.5, 0, 18, facets[0]) + rod(9, -6, 0.01, 6)
    nut = rod(9, 4, 12, 6) - _thread(5 + play, 1.5, 3, 13.5, facets[1])
    return bolt + rod(6, 17.9, 20) if peened else bolt, nut


def jar(play=0.15):
    """A lid with a thread of three starts, of under half a turn."""
    neck = _thread(20, 3, 20, 24, 90, 3) + rod(18.3, 19, 27, 90) + rod(22, 0, 19.5, 90) - rod(16, 2, 28, 90)
    return neck, rod(23, 20, 29, 90) - _thread(20 + play, 3, 18, 27, 96, 3)


def thin_nut(play=0.06, end=22.0, staked=False):
    """Left-handed, of two turns, and fourteen turns from the end. If the thread is `staked`, it stays."""
    bolt = _thread(4, 1.25, 0, end, 20) + rod(7, -5, 0.01, 6)
    if staked:
        bolt += block((0, 3.9), (-0.2, 0.2), (end - 1.5, end))
    nut = rod(7, 2, 4.5, 6) - _thread(4 + play, 1.25, 1.25, 5, 24)
    return bolt.mirror((1, 0, 0)), nut.mirror((1, 0, 0))


def bulb(play=0.12):
    """A round thread in a socket that is pressed from sheet."""
    wave = 0.5 * np.cos(np.arange(32) * 2 * np.pi / 32)
    socket = _twisted(13.6 + wave, 0, 14, 3.6, 24) + rod(14, -2, 0.01)
    globe = Manifold.sphere(25, 32).translate((0, 0, 45)) + rod(11, 15, 30)
    return socket - _twisted(13 + play + wave, 0.1, 18, 3.6, 24), _twisted(13 + wave, 1, 19, 3.6, 24) + globe


def wood_screw(play=0.08):
    """It tapers to a point, seven turns deep in a block."""

    def tapered(radius, facets):
        def narrow(points):
            points[:, :2] *= np.minimum(0.3 + points[:, 2:] / 14, 1)
            return points

        return _thread(radius, 2.5, 0, 20, facets).warp_batch(narrow)

    host = block((-8, 8), (-8, 8), (-4, 18)) - tapered(3.5 + 3 * play, 28) - rod(1.2, -1, 1)
    return host, tapered(3.5, 24) + rod(6, 19.9, 23)


def hooked_nails(gap=0.75):
    """An alpha puzzle of a thousand triangles each, with a head on one leg and a crook in the other."""
    rise, angles = (1 + gap) * 4, np.radians(np.linspace(45, 315, 30))
    ring = np.column_stack((8 * np.cos(angles), 8 * np.sin(angles), np.linspace(-0.5, 0.5, 30) * rise))
    steps = np.linspace(0, 20, 5)[1:, None] / np.sqrt(2)
    bend = np.radians(np.linspace(0, 150, 9))[1:, None]
    crook = 6 * (np.sin(bend) * (1, 1, 0) / np.sqrt(2) + (1 - np.cos(bend)) * (0, 0, 1))
    last = ring[-1] + steps * (1, 1, 0)
    points = np.concatenate((ring[0] + steps[::-1] * (1, -1, 0), ring, last, last[-1] + crook))
    nail = wire(points, 2, 12) + Manifold.sphere(3.2, 12).translate(tuple(points[0]))
    return nail, nail.rotate((90, 0, 180)).translate((-8, 0, 0))


def key_ring(play=0.4):
    """A key goes nearly twice round a split ring, between its coils."""
    angles = np.linspace(0, 3.7 * np.pi, 150)
    coil = np.column_stack((13 * np.cos(angles), 13 * np.sin(angles), angles * (3.6 + play) / (2 * np.pi)))
    key = manifold3d.CrossSection.circle(0.9, 12).translate((5.5, 0)).revolve(40) + block(
        (5, 30), (-2, 2), (-0.8, 0.8)
    )
    return wire(coil, 0.9, 12), key.rotate((90, 0, -20)).translate((13.2, -4.8, 2.5))


def flat_keys(play=0.3):
    """Two flat links with square edges. Each one's slit passes only the other's groove."""
    link = block((-16, 16), (-11, 11), (-2, 2)) - block((-11, 11), (-6, 6), (-3, 3))
    link -= block((-1 - play / 2, 1 + play / 2), (0, 12), (-3, 3))
    for z in ((1, 3), (-3, -1)):
        link -= block((-17, -10), (-2 - play - 0.5, 2 + play + 0.5), z)
    return link, link.rotate((90, 0, 180)).translate((22 - 4, 0, 0))


def twisted_bar(play=0.15):
    """Of three lobes, through a block."""
    lobes = 5 + 1.5 * np.cos(3 * np.arange(60) * 2 * np.pi / 60)
    hole = _twisted(lobes + play, -12, 12, 45, 110)
    return block((-15, 15), (-15, 15), (-10, 10)) - hole, _twisted(lobes, -25, 25, 45, 100)


def ball_screw(play=0.2):
    """Its nut slides on the lands, and only a few balls that are fixed in it follow the groove."""
    groove = np.sqrt(np.clip(1 - ((np.arange(40) / 40 - 0.5) / 0.3) ** 2, 0, 1))
    angles = np.linspace(0, 3 * np.pi, 12)
    places = np.column_stack((-13.5 * np.cos(angles), -13.5 * np.sin(angles), 24 + 6 * angles / np.pi))
    balls = (Manifold.sphere(3 - play, 12).translate(each) for each in places)
    nut = sum(balls, rod(20, 18, 48) - rod(13.5, 17, 49))
    return _twisted(13 - 3 * groove, 0, 60, 12, 40) + rod(19, -5, 0.01), nut


def corkscrew(play=0.5):
    """A coil that is wound through a hole in a plate."""
    angles = np.linspace(-2.5 * 2 * np.pi, 2.5 * 2 * np.pi, 240)
    coil = np.column_stack((8 * np.cos(angles), 8 * np.sin(angles), angles * 7 / (2 * np.pi)))
    return block((-20, 20), (-20, 20), (-1, 1)) - wire(coil[100:140], 1.2 + play, 16), wire(coil, 1.2, 14)


def key_in_lock():
    """Its bit goes through three wards, whose slots are at different angles."""
    lock = rod(16, 0, 30, 64) - rod(3.3, 2, 31, 64)
    for level, angle in enumerate((130, -70, 20)):
        lock -= rod(12, 2 + 9 * level, 8.5 + 9 * level, 64)
        lock -= block((0, 11), (-1.5, 1.5), (8 + 9 * level, 13 + 9 * level)).rotate((0, 0, angle))
    return lock, rod(3, 2.5, 45, 64) + block((0, 10.5), (-1.2, 1.2), (2.5, 7.5)) + block(
        (-9, 9), (-1, 1), (44, 54)
    )


def as_published(pair, seed, sunk=0.0, size=10.0):
    """As such files come: dense, askew, `size` across, and to six decimals.

    The second is moved until it touches the first, and on by `sunk` of the size. Gives vertices and faces.
    """
    random, solids = np.random.default_rng(seed), [askew(solid, seed) for solid in pair]
    across = np.ptp(np.reshape([solid.bounding_box() for solid in solids], (-1, 3)), axis=0).max()
    way, low, high = Rotation.random(rng=seed + 1).apply((0, 0, 1)), 0.0, 1e-4 * across
    while high < across and (solids[0] ^ solids[1].translate(tuple(high * way))).is_empty():
        low, high = high, 1.5 * high
    for _ in range(8 if low else 0):
        middle = (low + high) / 2
        free = (solids[0] ^ solids[1].translate(tuple(middle * way))).is_empty()
        low, high = (middle, high) if free else (low, middle)
    solids[1] = solids[1].translate(tuple((low + sunk * across) * way))
    for solid in solids:
        edge = across / random.uniform(35, 60)
        found = (solid.refine_to_length(edge) if solid.num_tri() < 10_000 else solid).to_mesh64()
        vertices, faces = np.array(found.vert_properties)[:, :3], np.array(found.tri_verts, np.int64)
        yield np.round((vertices - (40, -70, 15)) * size / across, 6), faces


def write_pair(folder, meshes, fixed=False, unit="m"):
    """A scene of two OBJ files, each with a few triangles missing."""
    text = "format = 1\n"
    for name, (vertices, faces) in zip("ab", meshes, strict=True):
        kept = np.delete(faces, np.random.default_rng(0).integers(len(faces), size=6), axis=0)
        lines = [f"v {x:.6f} {y:.6f} {z:.6f}" for x, y, z in vertices.tolist()]
        (folder / f"{name}.obj").write_text("\n".join(lines + [f"f {a} {b} {c}" for a, b, c in kept + 1]))
        text += f'[[part]]\nname = "{name}"\nmesh = "{name}.obj"\nunit = "{unit}"\n'
        text += "fixed = true\n" * (fixed and name == "a")
    (folder / "scene.toml").write_text(text)
    return folder / "scene.toml"


def path_faults(still, moving, path, poses=150):
    """For rows of world poses from the identity, as shares of the moving mesh's longest extent.

    The furthest that a point goes between rows; and by exact booleans, the thickest overlap at the start
    and on the way, as twice its volume over its area.
    """
    path, size = np.asarray(path, float), np.ptp(moving[0], axis=0).max()
    turns, hull = Rotation.from_quat(path[:, 3:]).as_matrix(), moving[0][ConvexHull(moving[0]).vertices]
    points = hull[:: len(hull) // 300 + 1] @ turns.transpose(0, 2, 1) + path[:, None, :3]
    one, other = (
        Manifold(manifold3d.Mesh64(np.ascontiguousarray(v), f.astype(np.uint64))) for v, f in (still, moving)
    )
    thickest = []
    for row in np.linspace(0, len(path) - 1, poses).astype(int):
        lumps = (one ^ other.transform(np.column_stack((turns[row], path[row, :3])))).decompose()
        thickest.append(max((2 * lump.volume() / (lump.surface_area() + 1e-30) for lump in lumps), default=0))
    return (
        np.linalg.norm(np.diff(points, axis=0), axis=2).max() / size,
        thickest[0] / size,
        max(thickest) / size,
    )


def askew(solid, seed):
    angles = Rotation.random(rng=seed).as_euler("xyz", degrees=True)
    return solid.rotate(tuple(angles)).translate((40, -70, 15))
