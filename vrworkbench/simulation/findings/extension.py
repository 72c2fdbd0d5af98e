"""Keep everyone's findings, and tell of jams."""

import math
import unicodedata
from collections import deque

import msgspec
from msgspec.structs import replace

from vrworkbench.errors import InputError
from vrworkbench.protocol import findings as say
from vrworkbench.protocol.commands import Command
from vrworkbench.protocol.events import Event
from vrworkbench.review.measuring import read
from vrworkbench.scene.findings import (
    MAX_FINDINGS,
    MAX_PICTURED_POSES,
    MAX_PICTURES,
    MAX_TEXT,
    Feature,
    Finding,
    Picture,
    flaw,
)
from vrworkbench.scene.model import Scene
from vrworkbench.simulation.core.extension import Core, Extension
from vrworkbench.simulation.core.parts import LivePart
from vrworkbench.simulation.findings.forcing import Forcing
from vrworkbench.simulation.findings.jams import WATCH_STEPS, Jams
from vrworkbench.spatial.pose import Pose
from vrworkbench.spatial.vectors import scale

_RESTORABLE = 50
_MOST_APPEARANCE_BYTES = 2**16
_FORCING_STEPS = 20
_UNMOVED = 1e-7


def extension(core: Core) -> Extension:
    return FindingStore(core)


class FindingStore(Extension):
    """A finding outlives its part, with the value that it was pinned at."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._switches = core.scene.findings
        self._pinned = {each.number: each for each in core.scene.findings.pinned if not flaw(each)}
        self._last_number = max([core.scene.findings.last_number, *self._pinned])
        self._removed = deque((each for each in core.scene.findings.removed if not flaw(each)), _RESTORABLE)
        self._jams, self._forcing = Jams(core), Forcing(core)

    def handle(self, command: Command) -> bool:
        match command:
            case say.PinFinding():
                self._pin(command)
            case say.RewordFinding():
                finding = self._finding(command.number)
                editor = command.person if command.person != finding.author else ""
                self._keep(replace(finding, text=_one_line(command.text), editor=editor))
            case say.RemoveFinding():
                self._removed.append(self._pinned.pop(self._finding(command.number).number))
                self._core.events.append(say.FindingRemoved(command.number))
            case say.RestoreFinding():
                if not self._removed:
                    raise InputError("No finding has been removed, so there is none to bring back.")
                self._keep(self._removed[-1])
                self._removed.pop()
            case say.ShowClearances():
                chosen = {
                    name: value for name in ("gaps", "jams") if (value := getattr(command, name)) is not None
                }
                self._switches = replace(self._switches, **chosen)
                self._core.events.append(self._shown())
                if not self._switches.jams:
                    self._jams.forget()
            case say.ForcePast(past=str(past)):
                self._force_past(self._core.part(command.part), self._core.part(past), command.person)
            case say.ForcePast():
                self._force(self._core.part(command.part), command.person)
            case say.AcceptOverlap():
                self._accept(*map(self._core.part, command.parts))
            case _:
                return False
        return True

    def _force(self, held: LivePart, person: str) -> None:
        parts = {part.id: part for part in self._core.parts.values()}
        obstacles = self._jams.obstacles(held, self._core.steps()) if held.tools else ()
        if not obstacles:
            raise InputError(
                f'Nothing stops "{held.name}". Hold it against what it must pass, then force it.'
            )
        for obstacle in obstacles:
            moving, other = parts[obstacle.moving], parts[obstacle.other]
            self._note_forcing(moving, Feature(other.name, point=obstacle.points[0]), person)
            self._forcing.begin(held, moving, other)

    def _force_past(self, held: LivePart, other: LivePart, person: str) -> None:
        if not held.tools or other is held:
            raise InputError(f'Take hold of "{held.name}", then force it past another part.')
        self._note_forcing(
            held, Feature(other.name, point=scale(other.box_centre, 1 / self._core.model.factor)), person
        )
        self._forcing.begin(held, held, other, once=False)

    def _note_forcing(self, moving: LivePart, place: Feature, person: str) -> None:
        text = f"{moving.name} was forced past {place.part}."[:MAX_TEXT]
        self._pin(say.PinFinding("note", (place,), text, person=person))

    def _accept(self, one: LivePart, other: LivePart) -> None:
        if not self._core.overlaps.interferes_as_drawn(one, other):
            raise InputError(
                f'"{one.name}" and "{other.name}" have no interference to accept when assembled.'
            )
        self._core.overlaps.accept(one, other)
        self._core.events.append(say.OverlapAccepted((one.name, other.name)))
        self._jams.forget(one)

    def after_step(self, step: int) -> None:
        if step % _FORCING_STEPS == 3 and self._forcing.pairs:
            self._jams.show_inside(self._forcing.inside())
        if step % WATCH_STEPS == 7 and self._switches.jams:
            self._jams.watch(step)

    def part_removed(self, part: LivePart) -> None:
        self._jams.forget(part)
        self._forcing.forget(part)

    def catch_up(self) -> list[Event]:
        opening = self._core.opening.findings
        known = {each.number: each for each in opening.pinned}
        events: list[Event] = [say.FindingRemoved(number) for number in known if number not in self._pinned]
        events += [
            say.FindingPinned(each) for each in self._pinned.values() if each != known.get(each.number)
        ]
        if self._shown() != say.ClearancesShown(opening.gaps, opening.jams):
            events.append(self._shown())
        accepted = [pair for pair in self._core.overlaps.accepted if pair not in self._core.opening.accepted]
        return [*events, *map(say.OverlapAccepted, accepted), *self._jams.jammed.values()]

    def save_state(self, scene: Scene) -> Scene:
        pinned = tuple(self._pinned[number] for number in sorted(self._pinned))
        findings = replace(self._switches, pinned=pinned, last_number=self._last_number)
        return replace(scene, findings=replace(findings, removed=tuple(self._removed)))

    def digest(self) -> bytes:
        return (
            repr([(each.number, each.text) for each in self._pinned.values()]).encode()
            if self._pinned
            else b""
        )

    def _shown(self) -> say.ClearancesShown:
        return say.ClearancesShown(self._switches.gaps, self._switches.jams)

    def _finding(self, number: int) -> Finding:
        if number not in self._pinned:
            raise InputError(f"There is no finding {number}. Someone may have removed it.")
        return self._pinned[number]

    def _pose(self, name: str) -> Pose:
        return self._core.model.outward(self._core.part(name).body.pose)

    def _pin(self, pin: say.PinFinding) -> None:
        picture = pin.picture and replace(pin.picture, poses={})
        finding = Finding(
            self._last_number + 1, pin.kind, pin.features, _one_line(pin.text), pin.person, picture=picture
        )
        _check(finding)
        for feature in finding.features:
            self._core.part(feature.part)
        reading = read(finding, self._pose)
        self._keep(
            replace(finding, value=reading and reading.value, picture=picture and self._taken(picture))
        )
        self._last_number += 1

    def _taken(self, picture: Picture) -> Picture:
        if len(msgspec.msgpack.encode(picture.appearance)) > _MOST_APPEARANCE_BYTES:
            raise InputError(
                "The picture was not pinned: too many parts are hidden. Hide their sub-assembly."
            )
        poses = {name: self._pose(name) for name in self._core.parts}
        moved = {
            name: poses[name]
            for name, part in self._core.parts.items()
            if math.dist(poses[name].row(), part.given.pose.row()) > _UNMOVED
        }
        return replace(picture, poses=moved)

    def _keep(self, finding: Finding) -> None:
        _check(finding)
        after = {**self._pinned, finding.number: finding}
        pictures = [each.picture for each in after.values() if each.picture]
        for count, limit, what in (
            (len(after), MAX_FINDINGS, "findings"),
            (len(pictures), MAX_PICTURES, "pictures"),
            (sum(len(each.poses) for each in pictures), MAX_PICTURED_POSES, "moved parts in its pictures"),
        ):
            if count > limit:
                raise InputError(f"A scene holds at most {limit:,} {what}. Write a report, then remove some.")
        self._pinned = after
        self._core.events.append(say.FindingPinned(finding))


def _check(finding: Finding) -> None:
    if cause := flaw(finding):
        raise InputError(f"The {finding.kind} was refused: {cause}")


def _one_line(text: str) -> str:
    """Joiners and direction marks stay: some scripts cannot be written without them."""
    return "".join(
        " " if unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") else letter for letter in text
    ).strip()
