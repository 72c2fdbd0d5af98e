"""Guided assembly: a ghost of the next part in its place, the way in, and how many steps are done."""

import itertools
import math
from collections.abc import Sequence

import msgspec
import numpy as np
from msgspec.structs import replace

from vrworkbench.files.system import work_time
from vrworkbench.protocol.events import Grabbed, MateChanged, Rejoined
from vrworkbench.protocol.guide import GuidanceChanged, SetGuidance
from vrworkbench.protocol.limits import MAX_GUEST_MESSAGE_BYTES
from vrworkbench.render.frame import Frame, Ghost, Glyph, Label, Tag
from vrworkbench.review.checking.worker import Checking, Job
from vrworkbench.review.planning.progress import Follower, Progress
from vrworkbench.review.planning.wording import listed, remarks
from vrworkbench.scene.guide import Plan, with_step_moved
from vrworkbench.spatial.pose import IDENTITY
from vrworkbench.spatial.vectors import Vector, add_scaled, subtract, unit
from vrworkbench.station.core.add_ons import Action, AddOn, FrameContext
from vrworkbench.station.core.context import StationContext
from vrworkbench.station.core.overlays import HAND_SIZE, GlyphRow, along, ball

_GREEN = (0.35, 0.95, 0.55)
_LOOK_SECONDS = 0.2
_LOOK_SHARE = 0.03  # of the frame loop's time, at most, goes on judging progress
_SHOW_SECONDS = 2.5  # for the faint ghost to go in once
_SWEPT, _MOST_GHOSTS = 10, 40
_MOST_PLAN_BYTES = MAX_GUEST_MESSAGE_BYTES - 4096


class Guide(AddOn):
    """The plan and the switch are shared. Every station judges the progress from the same poses."""

    def __init__(self, context: StationContext) -> None:
        self._context, self._proxies = context, context.proxies
        self._plan: Plan | None = None
        self._on = False
        self._planning: Checking | None = None
        self._follower: Follower | None = None
        self._ids: dict[str, int] = {}
        self._seated: set[tuple[str, tuple[int, int]]] = set()
        self._due, self._judged = 0.0, b""
        self._ghosts: tuple[Ghost, ...] = ()
        self._last_held: int | None = None
        self._reordering = False
        self._news: list[str] = []
        self._refusal = ""  # it was waited for, so it stays until a part is taken
        self.progress: Progress | None = None
        context.stack.callback(self._stop_planning)

    def actions(self) -> Sequence[Action]:
        if self._context.replaying:
            return ()
        wanted = lambda: self._on or self._planning is not None  # noqa: E731
        return [
            Action("Assembly guide", self._toggle, "control+g", menu="Work/Assembly guide", is_on=wanted),
            Action("", lambda _: self._put_off(), menu="Check/Guide: put this step off"),
            Action("", lambda _: self._bring_forward(), menu="Check/Guide: last held part next"),
        ]

    def update(self, tick: FrameContext) -> None:
        for event in tick.events:
            match event:
                case Rejoined():
                    self._plan, self._on, self._follower = None, False, None
                    self._seated.clear()
                case GuidanceChanged():
                    self._on = event.guidance.on
                    if event.guidance.plan:
                        self._plan, self._follower = event.guidance.plan, None
                case Grabbed():
                    self._last_held, self._refusal = event.id, ""
                case MateChanged():
                    (self._seated.add if event.state == "seated" else self._seated.discard)(
                        (event.mate, event.ids)
                    )
                    self._judged = b""
        if self._planning:
            self._refusal = ""
            self._await_plan(self._planning, tick)
        tick.troubles += filter(None, [self._refusal])
        tick.news += self._news
        self._news, self._ghosts = [], ()
        if not (self._on and self._plan):
            self.progress, self._due, self._judged = None, 0.0, b""
            return
        if self._follower is None:
            self._follower, self._due, self._judged = self._follow(self._plan), 0.0, b""
        if self._follower:
            self._judge(self._follower, tick.now)
            self._show(self._follower, self._plan, tick)

    def decorate_frame(self, frame: Frame) -> Frame:
        return replace(frame, ghosts=(*frame.ghosts, *self._ghosts)) if self._ghosts else frame

    def _toggle(self, _hand: str | None) -> None:
        self._refusal = ""
        if self._planning:
            self._stop_planning()
        elif self._on or (self._plan and self._plan.steps):
            self._context.connection.send([SetGuidance(not self._on)])
        else:
            self._planning, self._reordering = Checking(Job(self._context.work())), False

    def _put_off(self) -> None:
        if self._plan and self.progress and self.progress.waiting:
            first, *later = self.progress.waiting
            within = self._plan.steps[first].within
            self._reorder(
                first, next((each for each in later if self._plan.steps[each].within == within), None)
            )

    def _bring_forward(self) -> None:
        if not (self._plan and self.progress and self._last_held in self._ids.values()):
            self._news.append("Switch the guide on, and take hold of the part that is to come next.")
            return
        steps, name = self._plan.steps, self._proxies.scenery.parts[self._last_held or 0].name
        own = next((each for each in self.progress.waiting if name in steps[each].parts), None)
        if own is None:
            self._news.append(f"{name} has no step left.")
        else:
            self._reorder(
                own, next(each for each in self.progress.waiting if steps[each].within == steps[own].within)
            )

    def _reorder(self, index: int, past: int | None) -> None:
        if past in (None, index):
            self._news.append("There is no step for it to change places with.")
        elif self._planning:
            self._news.append("Another order is still being tried. Wait for that.")
        elif self._plan and past is not None:
            job = Job(self._context.work(), with_step_moved(self._plan, index, past))
            self._planning, self._reordering = Checking(job), True

    def _stop_planning(self) -> None:
        if self._planning:
            self._planning.close()
            self._planning = None

    def _await_plan(self, planning: Checking, tick: FrameContext) -> None:
        if (reply := planning.outcome) is None:
            doing = "Trying that order" if self._reordering else "Looking for an order of assembly"
            tick.troubles.append(f"{doing}. {planning.news}".strip())
            return
        self._stop_planning()
        if (plan := reply.plan) is None:
            self._refusal = (
                f"{'That order fails' if self._reordering else 'No plan was made'}: {reply.problem}"
            )
        elif not plan.steps:
            tick.news.append("No part could be freed, so there is nothing to guide.")
        elif len(msgspec.msgpack.encode(plan)) > _MOST_PLAN_BYTES:
            tick.news.append("The plan is too large to share. Use: vrworkbench plan SCENE -o FOLDER")
        else:
            tick.send([SetGuidance(True, plan)])
            tick.news += ["That order works."] * self._reordering

    def _follow(self, plan: Plan) -> Follower | None:
        """None while one of its parts has yet to arrive."""
        scenery = self._proxies.scenery
        self._ids = {scenery.parts[id].name: id for id in np.flatnonzero(self._proxies.present).tolist()}
        if not self._ids.keys() >= plan.goals.keys():
            return None
        parts = {name: (scenery.parts[id], scenery.meshes[id]) for name, id in self._ids.items()}
        return Follower(plan, parts, self._context.scene.mates, self._context.scene.placement.scale)

    def _judge(self, follower: Follower, now: float) -> None:
        if now < self._due or (poses := self._proxies.poses.tobytes()) == self._judged:
            return
        started, parts = work_time(), self._proxies.scenery.parts
        seated = {frozenset(parts[id].name for id in ids) for _, ids in self._seated}
        self.progress = follower.progress(lambda name: self._proxies.pose(self._ids[name]), seated)
        self._due, self._judged = (
            now + max(_LOOK_SECONDS, (work_time() - started) / _LOOK_SHARE),
            poses,
        )

    def _show(self, follower: Follower, plan: Plan, tick: FrameContext) -> None:
        if self.progress is None:
            return
        done, total, coming, _ = self.progress
        count = f"{done} of {total}"
        lines = [f"Assembled\t{count}", f"Next\t{listed(list(coming.places))}" if coming else "All in place"]
        lines += (
            [f"\t{remark}" for remark in remarks(replace(coming.step, needs_holding=False))] if coming else []
        )
        if coming and coming.needs_holding:
            lines.append("\tNothing holds it yet: freeze it there")
        if plan.blocked:
            lines.append(f"Not separated\t{len(plan.blocked)} parts{', when time ran out' * plan.timed_out}")
        tick.labels.append(Label("\n".join(lines), "lower right"))
        if coming is None:
            return
        size, lead = HAND_SIZE / tick.placement.scale, next(iter(coming.places))
        tick.glyphs += _arrow(coming.path, size)
        # The words also stand in the world, since a corner of the screen may be far from where one looks.
        if self._ids[lead] in self._proxies.holders.values():
            tick.tags.append(Tag(f"{count} done", coming.path[0], _GREEN))
        else:
            where = follower.middle(lead, self._proxies.shown_pose(self._ids[lead]))
            tick.tags.append(Tag(f"{count} done. Take {lead}", where, _GREEN))
            tick.glyphs.append(along(Glyph.ROD, where, coming.path[0], 0.008 * size, _GREEN))
        # Faint copies along its way stand for the volume that it sweeps.
        count_swept = min(_SWEPT, _MOST_GHOSTS // len(coming.places))
        shown = [(IDENTITY, 0.4), (coming.on_the_way(1 - tick.now / _SHOW_SECONDS % 1), 0.2)]
        shown += [(coming.on_the_way(number / count_swept), 0.05) for number in range(1, count_swept + 1)]
        self._ghosts = tuple(
            Ghost(self._ids[name], motion @ place, opacity=opacity)
            for name, place in coming.places.items()
            for motion, opacity in shown
        )
        aside = itertools.islice(coming.aside.items(), _MOST_GHOSTS)
        self._ghosts += tuple(Ghost(self._ids[name], place, opacity=0.25) for name, place in aside)


def _arrow(path: list[Vector], size: float) -> list[GlyphRow]:
    rows = [along(Glyph.ROD, start, end, 0.04 * size, _GREEN) for start, end in itertools.pairwise(path)]
    rows.append(ball(path[0], 0.1 * size, _GREEN))
    for start, end in itertools.pairwise(path):
        if math.dist(start, end) < 0.02 * size:
            continue
        tip = add_scaled(start, subtract(end, start), 0.5)
        base = add_scaled(tip, unit(subtract(start, end)), min(0.6 * size, math.dist(start, end) / 2))
        rows.append(along(Glyph.CONE, tip, base, 0.0, _GREEN, radius=0.2 * size))
    return rows


def add_ons(context: StationContext) -> Sequence[AddOn]:
    return [Guide(context)]
