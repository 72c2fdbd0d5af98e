"""How far to drive a freedom, and whether it is meant to go right round."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from vrworkbench.cad.fasteners.recognition import has_socket
from vrworkbench.cad.fasteners.sections import Spindle
from vrworkbench.cad.mechanisms.freedoms import Freedom, swing_of
from vrworkbench.cad.mechanisms.kinematics import State
from vrworkbench.cad.mechanisms.links import Joint, Links, Outline
from vrworkbench.geometry.cylinders import Cylinder, find_cylinders
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.surface import Surface, across, areas_of, surface_of, unit
from vrworkbench.geometry.trees import TriangleTree
from vrworkbench.review.names import says_lever
from vrworkbench.spatial.pose import Floats
from vrworkbench.spatial.vectors import vector

_DISC = 0.45  # a wheel or a cam reaches at least this share of its most in every direction
_WHEEL = 2.0  # radii of its journal
_FULL = 0.85  # of a disc's two faces
_PLATE = 0.2  # of its radius: a valve's half thickness, and by how much it may be oval
_BEND_HEIGHTS, _BENT = (1.2, 2.0), 0.03  # in radii: where a pipe is looked at, and how far off centre it is
_PIPE_BORE, _SPOKES = (0.4, 0.97), np.arange(24) * math.tau / 24  # of the journal's radius
_WHOLE = 5.5  # radians of a pin's side
_LEAST_THROW = 0.03  # of an eccentric's radius
_MOST_TURNS = 100
_MOST_STATES = 720


class Cycle(NamedTuple):
    """The states each way from the assembled one. One that goes `round` has only the first."""

    ways: tuple[list[State], list[State]]
    round: bool
    whole: bool  # else it was cut short
    could_go_round: bool = False
    overrun: tuple[str, ...] = ()  # the parts of a slide whose stroke is too short for it
    locks: bool = False  # its links end its turn, after more than half of it
    held: bool = False  # it is made to go round, and what holds it may only lack a joint
    pinned: bool = False  # it could go round, and has a crank's pin


def cycle_of(freedom: Freedom) -> Cycle:
    kinematics = freedom.kinematics
    if freedom.slides:
        assert freedom.joint.slide
        step = max(freedom.step, (freedom.joint.slide[1] - freedom.joint.slide[0]) / 200)
        ahead, back = (list(freedom.path(sign, step, 400 * step)) for sign in (1, -1))
        return Cycle((ahead, back), False, True)
    turns = _turns(freedom)
    per_turn = math.ceil(math.tau / freedom.step)
    per_turn = max(
        min(per_turn, _MOST_STATES // math.ceil(turns)), math.ceil(math.tau / freedom.longest_step)
    )
    step, reach = math.tau / per_turn, math.tau * turns
    ahead = list(freedom.path(freedom.sense, step, reach))
    went_round = len(ahead) >= per_turn and not _runs_out(freedom)
    if went_round and _is_meant_to_go_round(freedom, ahead):
        return Cycle((ahead, []), True, len(ahead) * step > reach - step)
    back = list(freedom.path(-freedom.sense, step, reach))
    if not (went_round or _runs_out(freedom)) and (
        len(ahead) + len(back) >= per_turn / 2 or is_crank(freedom)
    ):
        # A piston that meets its cylinder head ends the stroke, but its crank is meant to go round.
        whole = list(replace(freedom, bounded=False).path(freedom.sense, step, reach))
        short = next(filter(None, map(freedom.overrun, whole)), None)
        if short and len(whole) >= per_turn and _is_meant_to_go_round(freedom, whole):
            return Cycle((whole, []), True, True, overrun=short.mates[0].parts)
    if went_round and not kinematics.couplings:
        ahead, back = ahead[: per_turn - 1], back[: per_turn - 1]
    free = not any(swing_of(freedom.joint))
    locks = free and per_turn / 2 < len(ahead) + len(back) < per_turn and _works_links(freedom)
    pinned = went_round and free and _has_crank_pin(freedom)
    return Cycle(
        (ahead, back), False, True, went_round and free, locks=locks and not went_round, pinned=pinned
    )


def _has_crank_pin(freedom: Freedom) -> bool:
    """Whether a pin or a handle stands far out on it, in line with its axis."""
    if any(test(freedom) for test in (_is_servo, _is_adjuster)) or _is_shoulder(freedom, freedom.link):
        return False
    reach = _outline(freedom).reach
    return any(
        pin.length > pin.radius and throw > max(reach / 2, pin.radius) for pin, throw in _rounds(freedom)
    )


def is_eccentric(freedom: Freedom) -> bool:
    """Whether its widest part is a round lobe about its axis, but off centre."""
    reach = _outline(freedom).reach
    return any(
        _LEAST_THROW * lobe.radius < throw < lobe.radius and lobe.radius + throw > 0.98 * reach
        for lobe, throw in _rounds(freedom)
    )


def _rounds(freedom: Freedom) -> Iterator[tuple[Cylinder, float]]:
    """Its whole outer cylinders that are in line with its axis, each with its distance from that."""
    whole, joint = freedom.kinematics.whole, freedom.joint
    for part in whole.parts_of(freedom.kinematics.links[freedom.link]):
        back = whole.poses[part].inverse()
        point, axis = np.array(back.apply(vector(joint.point))), np.array(back.turn(vector(joint.axis)))
        for each in find_cylinders(whole.meshes[part]):
            if not each.inside and each.coverage > _WHOLE and abs(each.direction @ axis) > 0.999:
                yield each, float(np.linalg.norm(np.cross(each.centre - point, axis)))


def _works_links(freedom: Freedom) -> bool:
    """Whether it has a pin off its axis, and neither teeth nor a servo end its turn."""
    kinematics = freedom.kinematics
    if _runs_out(freedom) or _is_servo(freedom) or any(coupling.arcs for coupling in kinematics.couplings):
        return False
    return any(
        freedom.link in ends and not joint.coaxial(freedom.joint, 0.01 * kinematics.size)
        for joint, ends in zip(kinematics.joints, kinematics.ends.tolist(), strict=True)
    )


def _outline(freedom: Freedom) -> Outline:
    whole = freedom.kinematics.whole
    return whole.outline(whole.parts_of(freedom.kinematics.links[freedom.link]), freedom.joint)


def is_disc(freedom: Freedom) -> bool:
    shape = _outline(freedom)
    return shape.narrowest > _DISC * shape.reach


def is_crank(freedom: Freedom) -> bool:
    """Whether its shape alone says that it goes round: a disc, or a long shaft with its throws balanced."""
    shape = _outline(freedom)
    return is_disc(freedom) or (shape.balanced and shape.heights[1] - shape.heights[0] > 2 * shape.reach)


def is_spindle(freedom: Freedom) -> bool:
    """Whether a wheel runs in bearings here, or is fastened to a shaft of its own."""
    whole, joint = freedom.kinematics.whole, freedom.joint
    radius = min((mate.radius for mate in joint.mates if mate.radius), default=math.inf)

    def has_wheel(link: int) -> bool:
        shapes = (whole.outline([part], joint) for part in whole.parts_of(link) if not whole.is_idle(part))
        return any(shape.round and shape.reach > _WHEEL * radius for shape in shapes)

    names, own = {name for mate in joint.mates for name in mate.parts}, freedom.kinematics.links[freedom.link]
    if any(names & set(bearing.parts) for bearing in whole.scene.bearings) or any(
        _is_sleeve(whole, whole.numbers[name], joint) for name in names
    ):
        return any(map(has_wheel, joint.ends))  # the wheel may have been taken for the base
    shafts = (whole.numbers[mate.parts[1]] for mate in whole.scene.mates if mate.keyed)
    return any(whole.link_of[shaft] == own for shaft in shafts) and has_wheel(own)


def _is_sleeve(whole: Links, part: int, joint: Joint) -> bool:
    """Whether it is a bush, or a bearing drawn solid: the shaft of one fit, and the hub of another."""
    name, shape = whole.scene.parts[part].name, whole.outline([part], joint)
    fits = [mate for mate in whole.scene.mates if mate.radius and name in mate.parts]
    outside = max((mate.radius for mate in fits if mate.parts[1] == name), default=0.0)
    return shape.round and shape.reach < 1.5 * outside and any(mate.parts[0] == name for mate in fits)


def _runs_out(freedom: Freedom) -> bool:
    """Whether it drives a rack or a nut, which come to their ends."""
    return any(coupling.kind != "gear" for coupling in freedom.kinematics.couplings) and any(
        slides for _, _, slides in freedom.ratios()
    )


def _turns(freedom: Freedom) -> float:
    """Of the input, until every gear is back where it began; or if that is too many, has been round once."""
    kinematics = freedom.kinematics
    geared = {end for coupling in kinematics.couplings for end in kinematics.coupled(coupling)}
    rates = [
        abs(rate)
        for ends, (rate, _) in zip(kinematics.ends.tolist(), freedom.rates, strict=True)
        if abs(rate) > 1e-5 and not geared.isdisjoint(ends)
    ]
    slides = [
        (joint.slide[1] - joint.slide[0]) / abs(rate * kinematics.size * math.tau)
        for joint, (_, rate) in zip(kinematics.joints, freedom.rates, strict=True)
        if joint.slide and abs(rate) > 1e-7 and _runs_out(freedom)
    ]
    if slides:
        return float(min(slides))
    slowest = math.ceil(1 / min(rates, default=1) - 1e-4)
    again = math.lcm(*(Fraction(rate).limit_denominator(200).denominator for rate in rates))
    return min(again if again <= max(slowest, 4) else slowest, _MOST_TURNS)


def _is_meant_to_go_round(freedom: Freedom, states: list[State]) -> bool:
    """A wheel, a shaft or the crank of a loop is. A lever or a door is not, though its pivot would let it."""
    low, high = swing_of(freedom.joint)
    if high - low:
        return high - low >= math.tau - 1e-9
    kinematics = freedom.kinematics
    if _is_servo(freedom) or _is_valve(freedom) or (freedom.joint.slide and not kinematics.couplings):
        return False
    moved = np.array([state.joints for state in states])
    circling = np.abs(moved[-1, :, 0]) > 0.9 * math.tau
    rocking = ~circling & (np.ptp(moved, axis=0) > (1e-3, 1e-4 * kinematics.size)).any(axis=1)
    host = int(kinematics.ends[freedom.coordinate.joint].sum()) - freedom.link
    on_host = (kinematics.ends == host).any(axis=1)
    if (rocking & on_host).any():
        return True  # it works a rocker or a piston
    if says_lever(freedom.part) and not kinematics.couplings:
        return False  # a switch or a latch can have the shape of a wheel that fouls
    return not any(test(freedom) for test in (_is_adjuster, _is_elbow, _is_pipe, _is_cross)) and all(
        _is_rotor(freedom, int(kinematics.ends[number].sum()) - host, kinematics.joints[number])
        for number in np.flatnonzero(circling & on_host)
    )


def _is_servo(freedom: Freedom) -> bool:
    """Whether it is a horn on a shaft that is off the middle of its motor."""
    kinematics = freedom.kinematics
    if any(freedom.link in kinematics.coupled(coupling) for coupling in kinematics.couplings):
        return False
    whole = kinematics.whole
    driven = kinematics.links[freedom.link]
    motors = [whole.numbers[name] for mate in freedom.joint.mates if mate.spindle for name in mate.parts]
    return any(not whole.outline([n], freedom.joint).balanced for n in motors if whole.link_of[n] != driven)


def _alone(freedom: Freedom) -> tuple[Surface, Floats] | None:
    """If its link is one part that is geared to none: that, and a frame whose z is its axis."""
    whole, joint = freedom.kinematics.whole, freedom.joint
    parts = whole.parts_of(freedom.kinematics.links[freedom.link])
    if len(parts) > 1 or freedom.kinematics.couplings:
        return None
    mesh, frame = whole.meshes[parts[0]], np.eye(4)
    frame[:3] = np.column_stack((*across(joint.axis), joint.axis, joint.point))
    return surface_of(Mesh(whole.poses[parts[0]].apply_all(mesh.vertices), mesh.faces)), frame


def _is_adjuster(freedom: Freedom) -> bool:
    """Whether it is a lone eccentric that a key turns, as a cam clamp is."""
    return bool((alone := _alone(freedom)) and has_socket(*alone))


def _is_elbow(freedom: Freedom) -> bool:
    """Whether it is bent even in its hole. A crank of bent wire is straight there."""
    if not ((radius := max(mate.radius for mate in freedom.joint.mates)) and (alone := _alone(freedom))):
        return False
    spindle = Spindle(*alone)
    for sign in (1, -1):
        near, far = (each.radii for each in spindle.outside(sign * radius * np.array(_BEND_HEIGHTS)))
        if np.isfinite([near, far]).all() and all(
            abs(each.mean() / radius - 1) < 0.2 for each in (near, far)
        ):
            first, second = (2 * abs(np.fft.rfft(each)[1]) / len(each) for each in (near, far))
            if second > 1.5 * first > 1.5 * _BENT * radius:
                return True
    return False


def _is_pipe(freedom: Freedom) -> bool:
    """Whether its journal is a tube whose bore goes round a corner."""
    whole, joint = freedom.kinematics.whole, freedom.joint
    link, mate = freedom.kinematics.links[freedom.link], joint.mates[0]
    part = whole.numbers[mate.parts[1]]
    if freedom.kinematics.couplings or whole.link_of[part] != link or not mate.radius:
        return False
    tree = TriangleTree(whole.poses[part].apply_all(whole.meshes[part].vertices), whole.meshes[part].faces)
    spokes = np.column_stack((np.cos(_SPOKES), np.sin(_SPOKES))) @ across(joint.axis)

    def runs(start: Floats, ways: Floats) -> Floats:
        return tree.cast(np.tile(start, (len(ways), 1)), ways)[1]

    walls = runs(joint.point, spokes)
    if not _PIPE_BORE[0] < walls.min() / mate.radius <= walls.max() / mate.radius < _PIPE_BORE[1]:
        return False
    if np.isinf(tree.cast(joint.point + 1.01 * walls[:, None] * spokes, spokes)[1]).any():
        return False  # those are the sides of a solid shaft, in a bearing whose balls lie further out
    for way in (joint.axis, -joint.axis):
        if (length := runs(joint.point, way[None])[0]) < math.inf:
            onward = unit(np.concatenate([spokes + slope * way for slope in (0, 0.5, 1)]))
            if runs(joint.point + (length - walls.min()) * way, onward).max() > 3 * walls.max():
                return True
    return False


def _is_cross(freedom: Freedom) -> bool:
    """Whether it carries a larger link on an axis that cuts its own squarely, as in a universal joint."""
    kinematics, whole, own = freedom.kinematics, freedom.kinematics.whole, freedom.joint

    def reach(place: int) -> float:
        return whole.outline(whole.parts_of(kinematics.links[place]), own).reach

    return any(
        abs(joint.axis @ own.axis) < 0.01
        and abs((joint.point - own.point) @ np.cross(joint.axis, own.axis)) < 0.01 * reach(freedom.link)
        and reach(sum(ends) - freedom.link) > _WHEEL * reach(freedom.link)
        for joint, ends in zip(kinematics.joints, kinematics.ends.tolist(), strict=True)
        if freedom.link in ends and joint is not own and not kinematics.couplings
    )


def _is_valve(freedom: Freedom) -> bool:
    """Whether it is a thin disc that turns about a diameter. A paddle has corners, or is narrow."""
    whole, joint = freedom.kinematics.whole, freedom.joint
    for part in whole.parts_of(freedom.kinematics.links[freedom.link]):
        shape = whole.outline([part], joint)
        half = (shape.heights[1] - shape.heights[0]) / 2
        if shape.narrowest < _PLATE * shape.reach and abs(half / shape.reach - 1) < _PLATE:
            middle = joint.point + joint.axis * sum(shape.heights) / 2
            points = whole.poses[part].apply_all(whole.meshes[part].vertices)
            full = areas_of(points[whole.meshes[part].faces]).sum() > _FULL * math.tau * half**2
            if full and np.linalg.norm(points - middle, axis=1).max() < (1 + _PLATE) * half:
                return True
    return False


def _is_rotor(freedom: Freedom, place: int, joint: Joint) -> bool:
    whole, link = freedom.kinematics.whole, freedom.kinematics.links[place]
    shape = whole.outline(whole.parts_of(link), joint)
    kinematics = freedom.kinematics
    geared = any(place in kinematics.coupled(coupling) for coupling in kinematics.couplings)
    carries = sum(place in ends for ends in kinematics.ends.tolist()) > 1
    slender = shape.heights[1] - shape.heights[0] > 2 * shape.reach  # a shaft with a fork or a cage
    disc = shape.narrowest > _DISC * shape.reach or shape.is_eccentric
    if disc or (shape.balanced and (geared or slender or not carries)):
        return True
    # A crank has a shaft of its own, and overhangs its bearings. A door hangs between its pins.
    shafts = [mate for mate in joint.mates if whole.link_of[whole.numbers[mate.parts[1]]] == link]
    shafts = [mate for mate in shafts if not mate.unsure and not whole.is_idle(whole.numbers[mate.parts[1]])]
    if not shafts or kinematics.links[0] not in joint.ends or _is_shoulder(freedom, place):
        return False
    points = np.concatenate(
        [whole.poses[p].apply_all(whole.meshes[p].vertices) for p in whole.parts_of(link)]
    )
    heights = (points - joint.point) @ joint.axis
    far = np.linalg.norm(points - joint.point - np.outer(heights, joint.axis), axis=1) > 0.6 * shape.reach
    pins = [whole.poses[whole.numbers[mate.parts[1]]].apply(mate.frames[1].position) for mate in joint.mates]
    bearings = (np.array(pins) - joint.point) @ joint.axis
    beyond = heights[far].min() > bearings.max() or heights[far].max() < bearings.min()
    return bool(
        beyond or abs(heights[far].mean() - (heights.min() + heights.max()) / 2) > 0.12 * np.ptp(heights)
    )


def _is_shoulder(freedom: Freedom, place: int) -> bool:
    """Whether it is the first link of an arm: it carries another along, which is no round knob."""
    kinematics, whole = freedom.kinematics, freedom.kinematics.whole
    return any(
        not whole.outline(whole.parts_of(kinematics.links[sum(ends) - place]), joint).round
        for joint, ends, rates in zip(kinematics.joints, kinematics.ends.tolist(), freedom.rates, strict=True)
        if place in ends and 0 not in ends and np.abs(rates).max() < 1e-5
    )
