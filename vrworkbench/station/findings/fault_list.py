"""The verdict in the application: its faults as a list, each marked in the scene."""

import textwrap
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from vrworkbench.protocol.events import Rejoined
from vrworkbench.protocol.findings import AcceptOverlap, OverlapAccepted
from vrworkbench.render.frame import Frame, Ghost, Label
from vrworkbench.review.checking.verdict import Fault, Verdict
from vrworkbench.review.checking.worker import Checking, Job
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import Y, add_scaled
from vrworkbench.station.core.add_ons import Action, AddOn, FrameContext
from vrworkbench.station.core.context import StationContext
from vrworkbench.station.core.lists import go_to, show_list
from vrworkbench.station.findings.finding_list import FindingList
from vrworkbench.station.findings.marks import ALARMING, MEASURED, pin, shortened

_LISTED = 6
_WIDTH = 56
_MOST_GHOSTS = 12
_AT_FAULT, _AROUND = (ALARMING, 0.85), (MEASURED, 0.1)


class FaultList(AddOn):
    """Each station checks for itself. After the faults, the list has the doubts and the assumptions."""

    def __init__(self, context: StationContext, board: FindingList) -> None:
        self.verdict: Verdict | None = None
        self.chosen = 0
        self._context, self._board = context, board
        self._checking: Checking | None = None
        self._going = False
        self._ghosts: tuple[Ghost, ...] = ()
        context.stack.callback(self._close)

    def actions(self) -> Sequence[Action]:
        return (
            Action(
                "Can it be built?",
                lambda _: self._switch(),
                "control+shift+g",
                menu="Check/Can it be built?",
                is_on=lambda: bool(self.verdict or self._checking),
            ),
            Action("", lambda _: self._step(1), "control+shift+f", menu="Check/Go to the next fault"),
            Action("", lambda _: self._step(-1), menu="Check/Go to the one before"),
            Action("", lambda _: self._accept(), menu="Check/Accept this interference"),
        )

    def update(self, tick: FrameContext) -> None:
        self._ghosts = ()
        for event in tick.events:
            if isinstance(event, Rejoined):
                self._context.accepted.clear()
                self._close()
            elif isinstance(event, OverlapAccepted):
                self._context.accepted.append(event.parts)
                if self.verdict or self._checking:  # it no longer holds
                    self._close()
                    self._switch()
        if self._checking and (reply := self._checking.outcome):
            self._close()
            self.verdict, self.chosen = reply.verdict, -1
            tick.news.append(reply.verdict.headline if reply.verdict else f"No verdict: {reply.problem}")
        elif self._checking:
            tick.troubles.append(f"Checking whether it can be built. {self._checking.news}".strip())
        if self.verdict:
            show_list(tick, self._list(self.verdict))
            if 0 <= self.chosen < len(self.verdict.faults):
                self._mark(self.verdict.faults[self.chosen], tick)
        self._going = False

    def decorate_frame(self, frame: Frame) -> Frame:
        return replace(frame, ghosts=(*frame.ghosts, *self._ghosts)) if self._ghosts else frame

    def _close(self) -> None:
        if self._checking:
            self._checking.close()
        self._checking = self.verdict = None

    def _switch(self) -> None:
        if self.verdict or self._checking:
            self._close()
        else:
            self._checking = Checking(Job(self._context.work()))

    def _accept(self) -> None:
        faults = self.verdict.faults if self.verdict else ()
        if 0 <= self.chosen < len(faults) and faults[self.chosen].kind == "interference":
            first, second = faults[self.chosen].parts
            self._board.send(AcceptOverlap((first, second)))
        else:
            self._board.news.append("Go to an interference in the list of faults first.")

    def _step(self, direction: int) -> None:
        if self.verdict:
            self.chosen = max(self.chosen + direction, -1) if self.chosen < 0 else self.chosen + direction
            self.chosen %= max(len(_rows(self.verdict)), 1)
            self._going = True
        elif not self._checking:
            self._switch()

    def _list(self, verdict: Verdict) -> Label:
        rows, lines = _rows(verdict), textwrap.wrap(verdict.headline, _WIDTH)
        start = max(min(self.chosen - _LISTED // 2, len(rows) - _LISTED), 0)
        marked = len(lines) + self.chosen - start
        lines += [f"{title}\t{shortened(text, 40)}" for title, text in rows[start : start + _LISTED]]
        if not 0 <= self.chosen < len(rows):
            return Label("\n".join(lines + ["Ctrl+Shift+F\tGo to the next"] * bool(rows)), "lower right")
        lines += textwrap.wrap(shortened(rows[self.chosen][1], 5 * _WIDTH), _WIDTH)
        return Label("\n".join(lines), "lower right", marked=marked)

    def _mark(self, fault: Fault, tick: FrameContext) -> None:
        """Its parts as they are when assembled, round the first wherever that is now."""
        parts = tick.proxies.scenery.parts
        ids = {name: id for name in fault.parts[:_MOST_GHOSTS] if (id := self._board.id_of(name)) is not None}
        if not ids:
            return
        goals = {name: parts[id].goal or parts[id].pose for name, id in ids.items()}
        anchor = next((name for name in ids if name not in fault.poses), None)
        moved = tick.proxies.shown_pose(ids[anchor]) @ goals[anchor].inverse() if anchor else Pose()
        # What is at fault is mostly within the others.
        sizes = {
            name: float(np.ptp(tick.proxies.scenery.meshes[id].bounds(), axis=0).max())
            for name, id in ids.items()
        }
        faulty = min(list(ids)[: 1 if fault.kind in ("tool", "trapped") else 2], key=sizes.__getitem__)
        self._ghosts = tuple(
            Ghost(id, moved @ fault.poses.get(name, goals[name]), *(_AT_FAULT if name == faulty else _AROUND))
            for name, id in ids.items()
        )
        point, size = moved.apply(fault.point), 1 / tick.placement.scale
        glyphs, tag = pin(point, f"{self.chosen + 1}  {fault.kind}", size, ALARMING)
        tick.glyphs += glyphs
        tick.tags.append(tag)
        if self._going:
            distance = min(max(0.4 * size, 3 * sizes[faulty]), 1.5 * size)
            go_to(self._context.site, tick, add_scaled(point, tick.head.turn(Y), -distance), point)


def _rows(verdict: Verdict) -> list[tuple[str, str]]:
    return [
        *((f"{number} {fault.kind}", fault.text) for number, fault in enumerate(verdict.faults, 1)),
        *(("undecided", text) for text in verdict.doubts),
        *(("assumed", text) for text in verdict.assumptions),
    ]
