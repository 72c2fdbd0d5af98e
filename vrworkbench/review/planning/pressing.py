"""Ways out that press a coil spring down: for a bayonet that it loads, or for a valve's collets."""

from collections.abc import Iterator, Sequence
from itertools import chain

from vrworkbench.cad.overlaps.solids import Body, Form, Mask
from vrworkbench.review.budget import SECOND
from vrworkbench.review.planning.assumptions import Piece
from vrworkbench.review.planning.detours import QUICK
from vrworkbench.review.planning.flexible import Elastic, pressed_coil, thickness_of
from vrworkbench.review.planning.obstacles import Obstacles
from vrworkbench.review.planning.paths import sampled, stages, stored
from vrworkbench.review.planning.searches import Exit, Searches
from vrworkbench.review.planning.shifting import Shifter
from vrworkbench.scene.guide import Step
from vrworkbench.spatial.pose import IDENTITY, Pose

_PRESSED = 0.85  # of its free travel, which is twice its give
_TRIES, _WAYS = 4, 18


def pressing(
    searches: Searches, obstacles: Obstacles, blocks: Sequence[Piece], present: Mask
) -> Iterator[Exit]:
    """They are found with the spring left out, and then tried against it pressed towards either end."""
    near = obstacles.ways.near
    for coil, shape in obstacles.fits.assumed.flexible.items():
        if not (shape and shape.name == "a coil spring" and (coil,) in blocks):
            continue
        rest, others = present & ~obstacles.mask((coil,)), [block for block in blocks if coil not in block]
        bearing = [block for block in others if any(body in near[coil] for body in block)]
        beside = {other for block in bearing for body in block for other in (body, *near[body])}
        pieces = [block for block in others if not beside.isdisjoint(block)]
        shifter = Shifter(obstacles, pieces, rest, furthest=1.9 * _PRESSED * shape.give, ways=_WAYS)
        for out in chain(
            (out for block in bearing for out in searches.turn(block, rest)),
            (out for block in bearing for out in searches.detour(block, rest, QUICK)),
            *(searches.shifted(shifter, SECOND // 4) for _ in range(_TRIES)),
        ):
            ways = _ways(obstacles, out, thickness_of(coil.form.surface) / 2)
            if any(_is_clear(obstacles, _pressed(coil, shape, sign), ways) for sign in (1, -1)):
                yield out._replace(springs=tuple((coil, body) for body in ways))


def _ways(obstacles: Obstacles, out: Exit, stride: float) -> dict[Body, list[Pose]]:
    """The motions that each part goes through."""
    moves, turns = stored(out.moves)
    step = Step(tuple(body.name for body in out.group), moves, turns=turns, shifts=out.shifts)
    by_name, found = {body.name: body for body in obstacles.fits.bodies}, dict[Body, list[Pose]]()
    for names, move in stages(step):
        for body in (by_name[name] for name in names):
            start = found.setdefault(body, [IDENTITY])[-1]
            corners = start.apply_all(obstacles.corners[body.number])
            found[body] += [motion @ start for motion in sampled([move], corners, stride)]
    return found


def _pressed(coil: Body, shape: Elastic, sign: int) -> Body:
    return Body(coil.number, coil.part, Form(pressed_coil(coil.form, shape, sign, _PRESSED)), coil.pose)


def _is_clear(obstacles: Obstacles, coil: Body, ways: dict[Body, list[Pose]]) -> bool:
    return not any(
        obstacles.fits.pair(coil, body).crossing((motion @ body.pose).inverse() @ coil.pose)
        for body, motions in ways.items()
        for motion in motions
    )
