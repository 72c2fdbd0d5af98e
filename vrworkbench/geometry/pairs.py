"""Contact between two parts, as hands, mates and plans all meet it."""

import numpy as np

from vrworkbench.geometry.allowances import NO_ALLOWANCE, Allowance, Zone
from vrworkbench.geometry.guards import guard_for
from vrworkbench.geometry.imprints import imprint_for
from vrworkbench.geometry.mesh import Mesh
from vrworkbench.geometry.missing_holes import Holed, holed_for
from vrworkbench.geometry.probes import probes_for
from vrworkbench.geometry.sunk_liners import clear_of_liners
from vrworkbench.geometry.surface_links import crossing_points, links_between
from vrworkbench.geometry.trees import as_transform
from vrworkbench.geometry.trimming import trim_for
from vrworkbench.geometry.tuning import GIVE, LEAST_FUZZ, LEAST_GUARDED, MOST_FUZZ, PROBE_PLAY
from vrworkbench.native.records import pointer
from vrworkbench.spatial.pose import Floats, Pose
from vrworkbench.spatial.vectors import Vector, vector

_RIM_POINTS = 400
_ON_THE_WAY = 2.0  # an accepted overlap may be this much deeper at its probes, as it can be on the way in
_ROLLING = 1.25  # and this much more of it is trimmed off, so that it slides and turns freely
# In depths of an overlap, the way along a 15° chamfer to its faces; and along a steep one, if it is deep.
_LEAD_IN, _DEEP_LEAD_IN = 4.0, 1.5
_TEETH = 10  # faces
_CHAMFER = 4e-3  # none is longer, but on what is large


class Pair:
    """Poses given to it are the first part's in the second's frame.

    An overlap that no allowance covers can be tolerated. Where a part lacks a hole, that is cut. What is
    shallow is trimmed off one part, and what is deep leaves its imprint. In what is buried, all that was
    within the other part has no contact, and probes keep it from going deeper. A guard keeps the last three
    kinds to their own faces.
    One that is `accepted` stays so. One that is `adopted` ends once the parts are clear.
    """

    def __init__(self, first: Mesh, second: Mesh, allowance: Allowance = NO_ALLOWANCE) -> None:
        self._meshes, self._allowance = (first, second), allowance
        self._holed = Holed(self._meshes, allowance, 0.0)
        self.links = self._true = links_between(self._meshes, allowance)
        self.accepted: Pose | None = None
        self.adopted: Pose | None = None
        self.depth = 0.0  # of what is tolerated, roughly

    @property
    def is_deep(self) -> bool:
        """Whether it tolerates an overlap that has no walls."""
        return any(link.record.fuzz > 0 for link in self.links)

    def crossing(self, pose: Pose) -> Vector | None:
        """A point, in the second's frame, where one is in the other beyond what is allowed or tolerated."""
        points = crossing_points(self.links, pose, 1)
        return vector(points[0]) if len(points) else None

    def overlap_points(self, pose: Pose) -> Floats:
        """The corners of their overlap and points round its rim, in the second's frame; or none."""
        link = self._true[0]
        relative, (first, second) = link.relative(pose), (side.surface for side in link.sides)
        rim = link.crossings(relative, 20 * _RIM_POINTS)
        if not len(rim) and not link.is_buried(relative):
            return rim
        own, other = relative.apply_all(first.tree.points), second.tree.points
        back = relative.inverse().apply_all(other)
        own, other, back = own[second.is_near(own)], other[first.is_near(back)], back[first.is_near(back)]
        depths = (second.heights(own)[0], first.heights(back)[0])
        points = second.tree.outward(np.concatenate([rim, own[depths[0] < GIVE], other[depths[1] < GIVE]]))
        return points if link.sides[1].part else pose.apply_all(points)

    def accept(self, pose: Pose | None, band: Zone | None = None) -> None:
        """Tolerate for good the overlap that they have at this pose; or with None, no longer.

        If it is too deep to trim, they have no contact in the `band` that it sweeps as they turn.
        """
        self.accepted, self.adopted = pose, None
        self._restore()
        if not (pose and self.crossing(pose)):
            return
        if self._ease(pose, True, band):
            return
        bare = self._holed.allowance
        if band:
            self._allowance = Allowance((*bare.zones, band), bare.relieved)
            own, *liners = links_between(self._meshes, self._allowance)
            # A flange that is drawn in the other's teeth must pass them too.
            clear = (link for link in liners if not len(link.crossings(link.relative(pose), 1)))
            self.links = self._true = [own, *clear]
        else:
            self._clear_liners(pose)
        # The band excuses no probe: surfaces that cross in it could go on crossing as they leave it.
        self.links[0].record.zone_count -= bool(band)
        self._probe(pose, ends=not band)
        self.links[0].record.zone_count += bool(band)
        self.links[0].record.bands = int(bool(band) and not bare.zones)  # but teeth pass as they are coupled
        self._guard(pose, bare, _DEEP_LEAD_IN, band)

    def adopt(self, pose: Pose, easing: float = 0.0, drawn: Pose | None = None) -> bool:
        """Tolerate whatever overlap they have now, and say if there is any. `easing` pushes it out.

        If it is no deeper than at the `drawn` pose, it is held to that depth.
        """
        if self.adopted:
            self.accept(self.accepted)
        if self.crossing(pose) is None:
            return False
        self.adopted = pose
        for each in () if easing else filter(None, (drawn, pose)):
            self._restore()
            if self._ease(each, False) and not self.crossing(pose):
                return True
        self._restore()
        if not easing:
            self._cut(pose, False)
            self._clear_liners(pose)
        self._probe(pose, easing)
        if not easing:
            self._guard(pose, self._holed.allowance, _DEEP_LEAD_IN)
        return True

    def part(self, pose: Pose) -> bool:
        """End an adopted overlap if they are now clear of each other, and say so. Its links then change."""
        if self.adopted is None:
            return True
        fuzzes = [link.record.fuzz for link in self._true]
        for link in self._true:
            link.record.fuzz = 0.0
        clear = not len(crossing_points(self._true, pose, 1))
        for link, fuzz in zip(self._true, fuzzes, strict=True):
            link.record.fuzz = fuzz
        if clear:
            self.accept(self.accepted)
        return clear

    def _restore(self) -> None:
        self.links, self.depth, self._holed = self._true, 0.0, Holed(self._meshes, self._allowance, 0.0)
        for record in (link.record for link in self.links):
            record.fuzz, record.probe_count, record.contact_count, record.margin = 0.0, 0, 0, 0.0

    def _ease(self, pose: Pose, roomy: bool, band: Zone | None = None) -> bool:
        """Reshape them so that they do not cross, and say if that could be done."""
        if not band and self._cut(pose, roomy):
            return True
        allowance = self._holed.allowance
        if self._trim(
            pose,
            Allowance(allowance.zones, (True, True)) if roomy else allowance,
            _ROLLING if roomy else 1.0,
            band,
        ):
            return True
        return not band and (self._cut(pose, roomy, tight=True) or self._imprint(pose, roomy))

    def _cut(self, pose: Pose, roomy: bool, tight: bool = False) -> bool:
        """Give them the holes that they lack, and say if that leaves no overlap."""
        if not (holed := holed_for(self._meshes, self._allowance, pose, roomy, tight)):
            return False
        if holed.rough and self._imprint(pose, roomy, guiding=True):
            return True
        self._holed, self.depth = holed, holed.depth
        self.links = links_between(holed.meshes, holed.allowance)
        if self.crossing(pose):
            return False
        lead_in = max(_DEEP_LEAD_IN * self.depth, min(_LEAD_IN * self.depth, _CHAMFER))
        if holed.reamed and (
            guard := guard_for(self._meshes, self._allowance, holed.reamed, pose, lead_in, self.links)
        ):
            self.links = [*self.links, guard]
        return True

    def _trim(self, pose: Pose, allowance: Allowance, share: float, band: Zone | None = None) -> bool:
        if trim := trim_for(self._holed.meshes, allowance, pose, share, tips=not band):
            # A spline that is trimmed all round would pass whatever closes its grooves.
            toothed = share == 1 and trim.faces >= _TEETH and not allowance.zones
            if toothed and self._imprint(pose, False, guiding=True):
                return True
            self.links, self.depth = links_between(trim.applied(self._holed.meshes), allowance), trim.depth
            self._guard(pose, allowance, _LEAD_IN, band)
        return trim is not None

    def _imprint(self, pose: Pose, roomy: bool, guiding: bool = False) -> bool:
        found = imprint_for(self._meshes, self._allowance, pose, roomy)
        if not found or (guiding and not found.guides):
            return False
        trim, allowance, _ = found
        self._holed, self.depth = Holed(self._meshes, self._allowance, 0.0), trim.depth
        self.links = links_between(trim.applied(self._meshes), allowance)
        self._guard(pose, allowance, _DEEP_LEAD_IN)
        return True

    def _clear_liners(self, pose: Pose) -> None:
        meshes, allowance = self._holed[:2]
        if (cleared := clear_of_liners(meshes, allowance, pose)) != allowance:
            self.links = links_between(meshes, cleared)

    def _guard(self, pose: Pose, allowance: Allowance, lead_in: float, band: Zone | None = None) -> None:
        bands = [band] if band else []
        if self.depth > LEAST_GUARDED and (
            guard := guard_for(self._holed.meshes, allowance, bands, pose, lead_in * self.depth, self.links)
        ):
            self.links = [*self.links, guard]

    def _probe(self, pose: Pose, easing: float = 0.0, ends: bool = True) -> None:
        for link in self.links:
            record = link.record
            relative = link.relative(pose)
            rim = link.crossings(relative, _RIM_POINTS)
            if not len(rim) and not (link is self.links[0] and link.is_buried(relative)):
                continue
            probes, depth = probes_for(link.sides[0].surface, link.sides[1].surface, relative, rim, ends)
            record.overlapped, record.fuzz = as_transform(relative), min(0.3 * depth, MOST_FUZZ) + LEAST_FUZZ
            record.probes, record.probe_count, record.easing = (
                pointer(probes),
                len(probes),
                easing and max(easing, depth / 200),
            )
            for probe in probes if pose is self.accepted else ():
                probe.depth = probe.depth if probe.reach else _ON_THE_WAY * depth + PROBE_PLAY
            self.depth = max(self.depth, depth)
