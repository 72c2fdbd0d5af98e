"""Blend the clips that an avatar is playing into one posture.

A humanoid that lacks a clip borrows it from another rig, limb by limb.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vrworkbench.animation.clips import Clip, blend
from vrworkbench.animation.rig import Gait, Rig, limb_rotations
from vrworkbench.animation.skeleton import Posture
from vrworkbench.protocol.snapshot import STEP_SECONDS
from vrworkbench.scene.avatars import Playing
from vrworkbench.spatial.vectors import ZERO, add_scaled, scale, subtract

FADE_SECONDS = 0.25


class Cue(NamedTuple):
    """A clip that has played for `seconds`, and counts for `weight` now that its fading is reckoned in."""

    playing: Playing
    seconds: float
    weight: float


def eased(share: float) -> float:
    share = min(max(share, 0.0), 1.0)
    return share * share * (3 - 2 * share)


def cues(playing: Iterable[Playing], stopped: Iterable[tuple[Playing, int]], step: float) -> list[Cue]:
    """At a step. Nothing is remembered from frame to frame, so a replay can jump."""
    found = []
    for each, end in (*stopped, *((each, step) for each in playing)):
        rise = eased((min(step, end) - each.step) * STEP_SECONDS / FADE_SECONDS)
        weight = each.weight * rise * (1 - eased((step - end) * STEP_SECONDS / FADE_SECONDS))
        if weight > 0:
            found.append(Cue(each, (step - each.step) * STEP_SECONDS * each.speed, weight))
    return found


def keyed_posture(rig: Rig, playing: list[Cue], walked: float, lender: Rig | None = None) -> Posture:
    """Gaits share the body between them. Other clips lie over that, on the joints that they move."""
    gaits = [cue for cue in playing if cue.playing.gait]
    own = [(rig.gaits[cue.playing.clip], cue) for cue in gaits if cue.playing.clip in rig.gaits]
    local, drift, total = rig.skeleton.rest, ZERO, sum(cue.weight for _, cue in own)
    if own:
        phases = [_phase(gait, cue.seconds, walked) for gait, cue in own]
        poses = [
            gait.clip.sample(phase * gait.clip.duration, local)
            for (gait, _), phase in zip(own, phases, strict=True)
        ]
        local = blend(poses, [cue.weight for _, cue in own])
        for (gait, cue), phase in zip(own, phases, strict=True):
            drift = add_scaled(drift, gait.drift, -phase * cue.weight / total)
    overlaid = 0.0
    for clip, seconds, weight in _overlays(rig, playing):
        local = blend([local, clip.sample(seconds, local)], [1 - weight, weight])
        overlaid = max(overlaid, weight)
    posture = rig.posture(local)
    posture.move(drift)
    if lender and lender is not rig and rig.is_humanoid:
        lacking = (1 - total / sum(cue.weight for cue in gaits)) * (1 - overlaid) if gaits else 0.0
        _borrow(rig, posture, lender, playing, walked, lacking)
    return posture


def _phase(gait: Gait, seconds: float, walked: float) -> float:
    return (walked / gait.stride if gait.stride else seconds / max(gait.clip.duration, 1e-6)) % 1.0


def _overlays(rig: Rig, playing: Iterable[Cue]) -> Iterator[tuple[Clip, float, float]]:
    """Each with its time and its weight. One that plays once holds its last pose as it fades."""
    for cue in playing:
        if not cue.playing.gait and (clip := rig.clip(cue.playing.clip)):
            if cue.playing.loop:
                yield clip, cue.seconds % max(clip.duration, 1e-6), cue.weight
            elif (over := (cue.seconds - clip.duration) / cue.playing.speed) < FADE_SECONDS:
                yield clip, min(cue.seconds, clip.duration), cue.weight * (1 - eased(over / FADE_SECONDS))


def _borrow(rig: Rig, posture: Posture, lender: Rig, playing: list[Cue], walked: float, share: float) -> None:
    """`share` is how much of the gait the rig has no clip for."""
    gaits = [cue for cue in playing if cue.playing.gait and cue.playing.clip not in rig.gaits]
    others = [cue for cue in playing if not cue.playing.gait and not rig.clip(cue.playing.clip)]
    overlays = list(_overlays(lender, others))
    if share < 1e-6 and not overlays:
        return
    lent = keyed_posture(lender, [*gaits, *others], walked)
    rotations = limb_rotations(lender, lent)
    if share >= 1e-6:
        rig.turn_limbs(posture, rotations, share)
        rest = rig.hips(rig.neutral)
        bob = scale(
            subtract(lender.hips(lent), lender.hips(lender.neutral)), rest[2] / lender.hips(lender.neutral)[2]
        )
        posture.move(scale(subtract(add_scaled(rest, bob, 1.0), rig.hips(posture)), share))
    for clip, _, weight in overlays:
        moved = {role: each for role, each in rotations.items() if lender.roles[role] in clip.joints}
        rig.turn_limbs(posture, moved, weight)
