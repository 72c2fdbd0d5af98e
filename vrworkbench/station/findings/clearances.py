"""The live gaps round held parts, and jams: where they are, and what can be done about them."""

from collections.abc import Sequence
from functools import partial

from vrworkbench.protocol.events import Event, Grabbed, Rejoined
from vrworkbench.protocol.findings import (
    AcceptOverlap,
    ClearancesShown,
    ForcePast,
    Jammed,
    Obstacle,
    OverlapAccepted,
    PinFinding,
    ShowClearances,
)
from vrworkbench.review.measuring import length_text
from vrworkbench.review.queries import Answer, Gap, WhichGaps
from vrworkbench.review.query_client import QueryClient
from vrworkbench.scene.findings import MAX_TEXT, Feature
from vrworkbench.station.core.add_ons import Action, AddOn, FrameContext
from vrworkbench.station.core.context import StationContext
from vrworkbench.station.core.overlays import ball
from vrworkbench.station.findings.finding_list import FindingList
from vrworkbench.station.findings.marks import AIMED, ALARMING, MEASURED, middle, pin, shortened, span

_TOUCHING = 5e-6
_MOST_HELD = 4
_JAM_SPOT = 0.003  # metres in the room


class Clearances(AddOn):
    """Each station works the gaps out for itself. With nothing held, they are the last held part's."""

    def __init__(self, context: StationContext, board: FindingList, queries: QueryClient) -> None:
        self.gaps: dict[int, tuple[Gap, ...]] = {}
        self._context, self._board, self._queries = context, board, queries
        self._shown = ClearancesShown(context.scene.findings.gaps, context.scene.findings.jams)
        self._jams: dict[int, Jammed] = {}
        self._last_held: int | None = None
        self._last_jam: Obstacle | None = None
        self._asked: dict[int, WhichGaps] = {}

    def actions(self) -> Sequence[Action]:
        send = self._board.send
        return (
            Action(
                "",
                lambda _: self._switch_gaps(),
                "shift+j",
                "gap",
                menu="Measure/Live gap",
                is_on=lambda: self._shown.gaps,
            ),
            Action("", lambda _: self._pin_gap(), "control+j", menu="Measure/Pin the gap"),
            Action(
                "",
                lambda _: send(ShowClearances(jams=not self._shown.jams)),
                menu="Measure/Show jams",
                is_on=lambda: self._shown.jams,
            ),
            Action("", lambda _: self._pin_jam(), "control+shift+j", menu="Measure/Pin the last jam"),
            Action("", lambda _: self._force(), "control+shift+x", menu="Measure/Force it past"),
            Action("", lambda _: self._accept(), menu="Measure/Accept the overlap"),
        )

    def update(self, tick: FrameContext) -> None:
        for event in tick.events:
            self._hear(event)
        self._queries.deliver()
        if not (self._jams or self._shown.gaps):
            return
        if not self._queries.busy:
            self._ask()
        for jam in self._jams.values():
            for obstacle in jam.obstacles:
                self._draw_jam(obstacle, tick)
        if self._shown.gaps:
            for id, gaps in self.gaps.items():
                self._draw_gaps(id, gaps, tick)

    def _hear(self, event: Event) -> None:
        proxies = self._context.proxies
        match event:
            case Rejoined():
                opening = self._context.scene.findings
                self._shown, self._jams, self._last_held = (
                    ClearancesShown(opening.gaps, opening.jams),
                    {},
                    None,
                )
            case ClearancesShown():
                self._shown, self.gaps, self._asked = event, {}, {}
            case Grabbed() if event.id not in proxies.spared:
                self._last_held = event.id
            case OverlapAccepted():
                self._board.news.append(f"The overlap of {' and '.join(event.parts)} is accepted.")
            case Jammed():
                ids = {id for each in event.obstacles for id in (each.moving, each.other)}
                self._jams.pop(event.id, None)
                if ids and min(ids) >= 0 and max(ids) < len(proxies.poses):
                    if all(proxies.scenery.parts[id].is_hand_tool for id in ids & proxies.spared):
                        self._jams[event.id] = event
                    if not ids & proxies.spared:
                        self._last_jam = event.obstacles[0]

    def _switch_gaps(self) -> None:
        wanted = ShowClearances(gaps=not self._shown.gaps)
        if self._context.replaying:  # a recording's gaps can be looked at, even if nobody did then
            self._hear(ClearancesShown(not self._shown.gaps, self._shown.jams))
        else:
            self._board.send(wanted)
        self._board.news.append(f"The gap round a held part is {'shown' if wanted.gaps else 'hidden'}.")

    def _ask(self) -> None:
        proxies = self._context.proxies
        if not self._shown.gaps:
            return
        held = [id for id in dict.fromkeys(proxies.holders.values()) if id not in proxies.spared]
        last = [] if self._last_held is None else [self._last_held]
        held = [id for id in held[:_MOST_HELD] or last if proxies.present[id]]
        self.gaps = {id: gaps for id, gaps in self.gaps.items() if id in held}
        self._asked = {id: question for id, question in self._asked.items() if id in held}
        among = proxies.present & ~proxies.sight.spared
        for id in held:
            question = WhichGaps(proxies.poses.tobytes(), among.tobytes(), id)
            if question != self._asked.get(id):
                self._asked[id] = question
                self._queries.ask(question, partial(self._measured, id))

    def _measured(self, id: int, answer: Answer) -> None:
        self.gaps[id] = answer.gaps
        self._board.news += filter(None, [answer.problem])

    def _name(self, id: int) -> str:
        return self._context.proxies.scenery.parts[id].name

    def _draw_gaps(self, id: int, gaps: tuple[Gap, ...], tick: FrameContext) -> None:
        proxies, size = tick.proxies, 1 / tick.placement.scale
        lines = [f"{shortened(self._name(gap.other), 24)} {_gap_text(gap)}" for gap in gaps]
        tick.troubles.append(
            f"Gap from {shortened(self._name(id), 24)}: {'; '.join(lines) or 'no neighbours'}"
        )
        for gap in gaps[:1]:
            ends = (
                proxies.shown_pose(id).apply(gap.points[0]),
                proxies.shown_pose(gap.other).apply(gap.points[1]),
            )
            color = MEASURED if gap.distance < _TOUCHING else AIMED
            stalk, tag = pin(middle(ends), _gap_text(gap), size * 0.6, color)
            tick.glyphs += span(ends, size, color)
            if id not in self._jams:  # whose words it would cover
                tick.glyphs += stalk
                tick.tags.append(tag)

    def _draw_jam(self, obstacle: Obstacle, tick: FrameContext) -> None:
        size = 1 / tick.placement.scale
        points = [tick.proxies.shown_pose(obstacle.other).apply(point) for point in obstacle.points]
        words = f"Interference: {length_text(obstacle.interference)}" if obstacle.interference else "Jam"
        for point in points[:1]:
            stalk, tag = pin(point, "Forced" if obstacle.forced else words, size, ALARMING, rank=2)
            tick.glyphs += stalk
            tick.tags.append(tag)
        tick.glyphs += [ball(point, _JAM_SPOT * size * (1 + obstacle.forced), ALARMING) for point in points]
        tick.troubles += self._sentences(obstacle)

    def _sentences(self, obstacle: Obstacle) -> list[str]:
        parts = [self._context.proxies.scenery.parts[id] for id in (obstacle.moving, obstacle.other)]
        names = [shortened(part.name, 32) for part in parts]
        if obstacle.forced:
            return [f"{' is being forced through '.join(names)}."]
        sentences = [f"{' is jammed against '.join(names)}."]
        if obstacle.interference:
            sentences.append(f"Assembled, they overlap by {length_text(obstacle.interference)}.")
        boxed = [name for name, part in zip(names, parts, strict=True) if part.collision_boxes]
        return sentences + [f"The collision_boxes of {name} stand for its mesh." for name in boxed]

    def _force(self) -> None:
        """The jammed part of whoever asks, if they hold one."""
        holders, person = self._context.proxies.holders, self._context.person
        own = [id for hand, id in holders.items() if id in self._jams and hand.rpartition("/")[0] == person]
        if jammed := [id for id in own or self._jams if id not in self._context.proxies.spared]:
            self._board.send(ForcePast(self._name(jammed[0])))
        else:
            self._board.news.append("Hold a part against what stops it, until it shows red. Then force it.")

    def _accept(self) -> None:
        if self._last_jam is None:
            self._board.news.append("No part has jammed yet.")
            return
        self._board.send(AcceptOverlap((self._name(self._last_jam.moving), self._name(self._last_jam.other))))

    def _pin_gap(self) -> None:
        found = [(gaps[0], id) for id, gaps in self.gaps.items() if gaps and self._shown.gaps]
        if not found:
            self._board.news.append("Switch the live gap on, and take hold of a part.")
            return
        gap, id = min(found, key=lambda pair: pair[0].distance)
        ends = (
            Feature(self._name(id), point=gap.points[0]),
            Feature(self._name(gap.other), point=gap.points[1]),
        )
        self._board.send(PinFinding("distance", ends, "Where the gap was smallest"))

    def _pin_jam(self) -> None:
        if self._last_jam is None:
            self._board.news.append("No part has jammed yet.")
            return
        obstacle = self._last_jam
        place = Feature(self._name(obstacle.other), point=obstacle.points[0])
        self._board.send(PinFinding("note", (place,), " ".join(self._sentences(obstacle))[:MAX_TEXT]))


def _gap_text(gap: Gap) -> str:
    return "touching" if gap.distance < _TOUCHING else length_text(gap.distance)
