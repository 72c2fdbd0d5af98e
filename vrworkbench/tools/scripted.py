"""Scripted hands: the rows of a hands file as timed commands, the same ones that a live hand sends."""

from collections.abc import Iterable, Iterator

from vrworkbench.protocol.commands import Command, Freeze, FreezeHeld, Grab, MoveHand, Relax, Release
from vrworkbench.protocol.findings import ForcePast
from vrworkbench.scene.hands import HandRow


class ScriptedHands:
    """Hands out each command once, when its time has come."""

    def __init__(self, rows: Iterable[HandRow]) -> None:
        tracks: dict[str, list[HandRow]] = {}
        for row in rows:
            tracks.setdefault(row.hand, []).append(row)
        timed = [entry for track in tracks.values() for entry in _track_commands(track)]
        self._timed = sorted(timed, key=lambda entry: entry[0])
        self._next = 0
        self.duration = max((track[-1].time for track in tracks.values()), default=0.0)

    @property
    def finished(self) -> bool:
        return self._next == len(self._timed)

    def due(self, time: float) -> list[Command]:
        commands = []
        while self._next < len(self._timed) and self._timed[self._next][0] <= time + 1e-9:
            commands.append(self._timed[self._next][1])
            self._next += 1
        return commands


def _track_commands(track: list[HandRow]) -> Iterator[tuple[float, Command]]:
    yield track[0].time, MoveHand(track[0].hand, track[0].pose)
    gripping, held = False, ""
    for row, following in zip(track, [*track[1:], None], strict=True):
        if row.grip and not gripping:
            yield row.time, Grab(row.hand, row.pose, row.part, row.springs, row.attach)
            held = row.part or ""
        if row.action == "relax":
            yield row.time, Relax(row.hand)
        elif row.action == "force":
            yield row.time, ForcePast(held, past=row.part)
        elif row.action:
            frozen = row.action == "freeze"
            yield row.time, Freeze(row.part, frozen) if row.part else FreezeHeld(row.hand, frozen)
        if gripping and not row.grip:
            yield row.time, Release(row.hand)
        gripping = row.grip
        if following:
            yield row.time, MoveHand(row.hand, following.pose, following.time - row.time)
