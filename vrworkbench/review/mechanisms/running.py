"""Run every freedom of a scene within a budget, and gather the collisions, doubts and assumptions."""

import math
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from vrworkbench.cad.mechanisms.freedoms import Motions
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.review.budget import SECOND, Budget, OutOfTime, OutOfWork
from vrworkbench.review.mechanisms.cycles import cycle_of, is_disc
from vrworkbench.review.mechanisms.pairs import Parts
from vrworkbench.review.mechanisms.results import MotionCheck, Run
from vrworkbench.review.mechanisms.runner import Runner
from vrworkbench.review.mechanisms.springs import pressed_springs
from vrworkbench.scene.model import Scene

_WHEELS_WORK, _WHEEL_WORK, _LEVER_WORK = 180 * SECOND, 30 * SECOND, 10 * SECOND  # for all; and for each


def check_motion(
    scene: Scene,
    meshes: Sequence[Mesh],
    time_limit: float = math.inf,
    effort: float = 1.0,
    *,
    tracks: bool = False,
) -> MotionCheck:
    """`time_limit` is only an outer cap. With `tracks`, the runs keep their poses."""
    budget = Budget(time_limit)
    motions = Motions(scene, meshes)
    doubts = [f"{text}." for text in motions.unsolved]
    assumptions = [f"{text}." for text in motions.rigid if text not in motions.unsolved]
    assumptions += [
        f"{' and '.join(c.parts)} were not run together: {c.unsure}."
        for c in scene.couplings
        if not c.rate and c.unsure
    ]
    assumptions += [
        f"{' and '.join(m.parts)} have a {'keyed' if m.keyed else m.kind} joint: {m.unsure}."
        for m in scene.mates
        if m.unsure
    ]
    if not motions.freedoms:
        return MotionCheck(assumptions=tuple(assumptions), doubts=tuple(doubts))
    parts, runners = Parts(scene, meshes, budget, pressed_springs(motions.links)), dict[Runner, Run]()
    cycles = [cycle_of(freedom) for freedom in motions.freedoms]
    indexed: dict[str, Run] = {}
    # Only what goes round can be at fault, so a lever is worth less work.
    wheels = [cycle.round or cycle.locks for cycle in cycles]
    for number, (freedom, cycle, wheel) in enumerate(zip(motions.freedoms, cycles, wheels, strict=True), 1):
        budget.news = f"Running the mechanism: {number:,} of {len(cycles):,} freedoms"
        work = max(_WHEELS_WORK / sum(wheels), _WHEEL_WORK) if wheel else _LEVER_WORK
        budget.limit = budget.spent + max(effort, 1) * work
        try:
            runner = Runner(freedom, parts, motions.freedoms)
            runners[runner] = run = runner.run(cycle, tracks)
            # One turn of its driver takes an indexed wheel only part of the way.
            for other in (
                runner.pusher.indexed(cycle.ways[0][-1]) if run.round and runner.pusher.driving else ()
            ):
                if is_disc(other) and (own := cycle_of(other)).round:  # a rocker only stays where it is left
                    alone = Runner(other, parts, [], runner.moved)
                    indexed[other.part] = alone.run(own, tracks)
        except OutOfTime:
            doubts.append(f"The time ran out before {freedom.part} had been run through its motion.")
        except OutOfWork:
            if wheel:
                doubts.append(f"The budget ran out before {freedom.part} had been run through its motion.")
            else:
                assumptions.append(f"{freedom.part} need not go right round, and its range was not measured.")

    def links_of(names: Iterable[str]) -> frozenset[int]:
        return frozenset(int(motions.links.link_of[motions.links.numbers[name]]) for name in names)

    runs = []
    for runner, first in runners.items():
        run = indexed.get(first.part, first)
        # A follower that its cam drives need not be able to drive the cam. But the cam may not jam.
        driven = {
            links_of(pair)
            for driver, own in runners.items()
            for pair in driver.pusher.driving
            if driver is not runner and (own.round or pair not in runner.jams)
        }
        runs.append(
            replace(run, collisions=tuple(h for h in run.collisions if links_of(h.parts) not in driven))
        )
        stopped = any(links_of(stop.parts) not in driven for stop in run.stops)
        if (run.could_go_round and stopped) or (run.locks and not run.collisions):
            assumptions.append(
                f"{run.part} is taken for a lever that need not go right round: it turns from "
                f"{run.value_text(run.values[0])} to {run.value_text(run.values[-1])}. "
                "Its mate's swing can say otherwise."
            )
    doubts += [doubt for run in runs for doubt in run.doubts]
    return MotionCheck(tuple(runs), tuple(assumptions), tuple(doubts))
